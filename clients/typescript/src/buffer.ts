// A buffer of usage. A payment stays in it until it is paid or reported.

import { type BatchResult, toWire, withoutOutcome } from "./batch.js";
import type { Client } from "./client.js";
import { BufferFull, Refused, suppressing, UnsettledUsage } from "./errors.js";
import { encode } from "./json.js";
import type { Succeeded } from "./outcomes.js";
import { Turns } from "./turns.js";
import type { Usage } from "./types.js";

// The server's limits, less room for the commas and brackets of a batch.
const MAX_BATCH_SIZE = 1000;
const MAX_BATCH_BYTES = 1_000_000;
const MAX_PAYMENT_BYTES = 64 * 1024;

export type Unpaid = Exclude<BatchResult, Succeeded>;

export interface BufferOptions {
  /** Hears of each payment that leaves without being known as paid. If it throws, that stays. */
  onUnpaid(payment: Usage, result: Unpaid): unknown;
  /** Hears of a flush in the background that left payments for the next. By default it warns. */
  onDelay?(error: unknown): void;
  /** By default 500. */
  batchSize?: number;
  /** By default 10,000. */
  maxPending?: number;
  /** Seconds between flushes. By default 1. */
  interval?: number;
}

interface Entry {
  payment: Usage;
  bytes: number;
  /** An earlier flush may have stored it. */
  inDoubt: boolean;
}

export class UsageBuffer {
  readonly #client: Client;
  readonly #options: Required<BufferOptions>;
  readonly #entries = new Set<Entry>();
  readonly #turns = new Turns();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isSending = false;
  #isOpen = true;

  constructor(client: Client, options: BufferOptions) {
    const {
      onUnpaid,
      onDelay = warn,
      batchSize = 500,
      maxPending = 10_000,
      interval = 1,
    } = options;
    if (typeof onUnpaid !== "function") throw new TypeError("onUnpaid must be a function");
    if (!(batchSize >= 1 && batchSize <= MAX_BATCH_SIZE && maxPending >= 1 && interval > 0)) {
      throw new RangeError(
        `batchSize is 1 to ${MAX_BATCH_SIZE}, and the other figures are above 0`,
      );
    }
    this.#client = client;
    this.#options = { onUnpaid, onDelay, batchSize, maxPending, interval };
  }

  get pending(): Usage[] {
    return [...this.#entries].map((entry) => entry.payment);
  }

  /** Queues a payment, and never waits. Throws `BufferFull` if there is no room. */
  add(usage: Usage): void {
    const { batchSize, maxPending, interval } = this.#options;
    if (!this.#isOpen) throw new Error("the buffer is closed");
    if (this.#entries.size >= maxPending) {
      throw new BufferFull(`${maxPending} payments are waiting already`);
    }
    // A copy, since the caller may go on to change its metadata.
    const payment = structuredClone(usage);
    const bytes = new TextEncoder().encode(encode(toWire({ ...payment, type: "payment" }))).length;
    if (bytes > MAX_PAYMENT_BYTES) {
      throw new RangeError(`a payment has at most ${MAX_PAYMENT_BYTES} bytes`);
    }
    this.#entries.add({ payment, bytes, inDoubt: false });
    if (this.#entries.size === batchSize) this.#flushIn(0);
    else if (this.#timer === undefined) this.#flushIn(interval);
  }

  /** Sends everything now. Throws `UnsettledUsage` with what is left, and keeps that. */
  flush(): Promise<void> {
    return this.#turns.take(async () => {
      const failedReports: unknown[] = [];
      try {
        for (const batch of this.#batches()) await this.#settle(batch, failedReports);
        if (failedReports.length > 0) throw failedReports[0];
      } catch (error) {
        throw new UnsettledUsage(this.pending, error);
      }
    });
  }

  /** Takes no more, and flushes. */
  close(): Promise<void> {
    this.#isOpen = false;
    clearTimeout(this.#timer);
    return this.flush();
  }

  async closeAfter<Value>(work: (buffer: UsageBuffer) => Value | Promise<Value>): Promise<Value> {
    let value: Value;
    try {
      value = await work(this);
    } catch (error) {
      await this.close().catch((unsettled: unknown) => {
        throw suppressing(error, unsettled);
      });
      throw error;
    }
    await this.close();
    return value;
  }

  // The timer also keeps Node running for as long as a payment is pending.
  #flushIn(seconds: number): void {
    if (this.#isSending || !this.#isOpen) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flushInBackground(), seconds * 1000);
  }

  async #flushInBackground(): Promise<void> {
    const { batchSize, interval, onDelay } = this.#options;
    let wait = interval;
    this.#timer = undefined;
    this.#isSending = true;
    try {
      await this.flush();
      if (this.#entries.size >= batchSize) wait = 0;
    } catch (error) {
      onDelay(error);
    } finally {
      this.#isSending = false;
      if (this.#entries.size > 0) this.#flushIn(wait);
    }
  }

  /** Of what is here now, so that a flush ends however fast payments are added. */
  *#batches(): Generator<Entry[]> {
    let batch: Entry[] = [];
    let bytes = 0;
    for (const entry of [...this.#entries]) {
      if (batch.length >= this.#options.batchSize || bytes + entry.bytes > MAX_BATCH_BYTES) {
        yield batch;
        batch = [];
        bytes = 0;
      }
      batch.push(entry);
      bytes += entry.bytes;
    }
    if (batch.length > 0) yield batch;
  }

  async #settle(batch: Entry[], failedReports: unknown[]): Promise<void> {
    const operations = batch.map(({ payment }) => ({ ...payment, type: "payment" as const }));
    const results = await this.#client.batch(operations);
    const obstacles: Error[] = [];
    for (const [position, entry] of batch.entries()) {
      try {
        const obstacle = await this.#conclude(entry, results[position] as BatchResult);
        if (obstacle) obstacles.push(obstacle);
      } catch (error) {
        // It stays for the next flush, and must not hold up the payments behind it.
        failedReports.push(error);
      }
    }
    if (obstacles.length > 0) throw new AggregateError(new Set(obstacles), "a batch is unsettled");
  }

  /** Takes the payment out, or gives why it is unanswered. Throws what `onUnpaid` throws. */
  async #conclude(entry: Entry, answered: BatchResult): Promise<Error | undefined> {
    const { payment, inDoubt } = entry;
    const result =
      answered.outcome === "rejected"
        ? withoutOutcome(payment.key, answered.refusal, inDoubt)
        : answered;
    entry.inDoubt = result.outcome !== "rejected";
    if (result.outcome === "unsettled" && !(result.cause instanceof Refused)) return result.cause;
    if (result.outcome !== "succeeded") await this.#options.onUnpaid(payment, result);
    this.#entries.delete(entry);
    return undefined;
  }
}

function warn(error: unknown): void {
  console.warn(`payonce keeps usage for the next flush. ${error}`);
}
