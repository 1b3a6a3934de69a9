// The scope of a metered call. Its keys are those of the Python client, so either can resume it.

import type { Client } from "./client.js";
import { MeterDeclined, suppressing } from "./errors.js";
import { wholeNumber } from "./json.js";
import { checkKey } from "./keys.js";
import type { Outcome, Succeeded } from "./outcomes.js";
import { Turns } from "./turns.js";
import type { Keyed, Reply } from "./types.js";

// Leaves room for the suffixes of the keys that derive from it.
const MAX_KEY_LENGTH = 220;
const MAX_RESUMES = 20;

export interface Terms extends Omit<Keyed<"hold">, "amount" | "expires_in" | "cash_only"> {
  /** What is held at first, and the step by which the hold grows. */
  amount: number | bigint;
  /** How long the hold outlives a process that dies. By default 60 seconds. */
  expires_in?: number;
  /** Captures what was used, in place of releasing it, when the work throws. */
  chargeOnError?: boolean;
}

export interface Meter {
  /** Counts `amount` once it is held, and throws if it cannot be. Await it before serving. */
  use(amount: number | bigint): Promise<void>;
  readonly used: number;
  readonly holdId: string;
  /** Aborts when the hold could not be extended, for work that is between two calls of `use`. */
  readonly signal: AbortSignal;
}

export type Work<Value> = (meter: Meter) => Value | Promise<Value>;

export interface Metered<Value> {
  /** What the work returned. */
  value: Value;
  /** The capture. */
  payment: Reply<"capture">;
}

export class MeteredCall implements Meter {
  readonly #client: Client;
  readonly #terms: Keyed<"hold"> & { expires_in: number };
  readonly #chargeOnError: boolean;
  readonly #turns = new Turns();
  readonly #stop = new AbortController();
  #holdId = "";
  #used = 0;
  #held: number;
  #step: number;
  #resumes = 0;
  #growths = 0;
  #renewals = 0;
  #lastsUntil = 0;
  #isOpen = false;
  #renewalTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(client: Client, { chargeOnError = false, expires_in = 60, ...terms }: Terms) {
    checkKey(terms.key, MAX_KEY_LENGTH);
    this.#client = client;
    this.#terms = { ...terms, expires_in };
    this.#chargeOnError = chargeOnError;
    this.#held = this.#step = wholeNumber("amount", terms.amount);
  }

  get used(): number {
    return this.#used;
  }

  get holdId(): string {
    return this.#holdId;
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  async run<Value>(work: Work<Value>): Promise<Metered<Value>> {
    await this.#open();
    let value: Value;
    try {
      value = await work(this);
    } catch (error) {
      const wasStopped = await this.#close();
      // Work that the meter itself stopped was served up to there, and is owed.
      await this.#settleAfter(error, wasStopped || this.#chargeOnError);
      throw error;
    }
    const wasStopped = await this.#close();
    const payment = await this.#capture();
    // Work that caught the stop, or ended quietly on the signal, did not run to its end.
    if (wasStopped) throw this.signal.reason;
    return { value, payment };
  }

  async use(amount: number | bigint): Promise<void> {
    const more = wholeNumber("amount", amount);
    if (more < 0) throw new RangeError("amount cannot be negative");
    if (!this.#isOpen) throw new Error("a meter is used only inside its scope");
    await this.#extendOrStop(async () => {
      // Renewals fall behind if the process is paused, or its event loop is blocked.
      if (Date.now() >= this.#lastsUntil) await this.#renew();
      const shortfall = more - (this.#held - this.#used);
      if (shortfall > 0) await this.#grow(shortfall);
      this.#used += more;
    });
    this.signal.throwIfAborted();
  }

  async #open(): Promise<void> {
    this.#lastsUntil = Date.now() + this.#terms.expires_in * 1000;
    const hold = demand(await this.#client.hold(this.#terms));
    this.#holdId = hold.record.id;
    // A replay shows the hold as it once was. Only a new extension proves that it is still open,
    // and the number of that one keeps this run's keys apart from an earlier run's.
    let isStale = hold.replayed;
    while (isStale) {
      if (++this.#resumes > MAX_RESUMES) {
        throw new Error(`${this.#terms.key} has been resumed ${MAX_RESUMES} times already`);
      }
      isStale = (await this.#prolong(`resume-${this.#resumes}`)).replayed;
    }
    this.#isOpen = true;
    this.#renewLater();
  }

  #renewLater(): void {
    const renew = async () => {
      await this.#extendOrStop(() => this.#renew());
      if (this.#isOpen && !this.signal.aborted) this.#renewLater();
    };
    this.#renewalTimer = setTimeout(renew, (this.#terms.expires_in * 1000) / 3);
  }

  /** Takes its turn. Any failure stops the call for good, and becomes the signal's reason. */
  #extendOrStop(extend: () => Promise<unknown>): Promise<void> {
    return this.#turns.take(async () => {
      try {
        if (!this.signal.aborted) await extend();
      } catch (error) {
        this.#stop.abort(error);
      }
    });
  }

  async #grow(shortfall: number): Promise<void> {
    if (this.#step > shortfall) {
      if ((await this.#reserve(this.#step)).outcome === "succeeded") return;
      // The account cannot pay for a whole step, but may for the work.
      this.#step = 0;
    }
    demand(await this.#reserve(shortfall));
  }

  async #reserve(amount: number): Promise<Outcome> {
    const key = this.#key(`more-${this.#resumes}-${++this.#growths}`);
    const extension = await this.#client.extend(this.#holdId, { key, amount });
    if (extension.outcome === "succeeded") this.#held += amount;
    return extension;
  }

  #renew(): Promise<Succeeded> {
    return this.#prolong(`renew-${this.#resumes}-${++this.#renewals}`);
  }

  async #prolong(suffix: string): Promise<Succeeded> {
    const sent = Date.now();
    const request = { key: this.#key(suffix), expires_in: this.#terms.expires_in };
    const extension = demand(await this.#client.extend(this.#holdId, request));
    this.#lastsUntil = sent + request.expires_in * 1000;
    return extension;
  }

  /** Waits for extensions that are under way. True if one had failed before the work ended. */
  async #close(): Promise<boolean> {
    const wasStopped = this.signal.aborted;
    this.#isOpen = false;
    clearTimeout(this.#renewalTimer);
    await this.#turns.idle();
    return wasStopped;
  }

  async #settleAfter(error: unknown, isOwed: boolean): Promise<void> {
    try {
      if (isOwed) await this.#capture();
      // A release is declined only if the hold has ended, which frees as much.
      else await this.#client.release(this.#holdId, { key: this.#key("release") });
    } catch (failure) {
      if (isOwed) throw suppressing(error, failure);
      // The work's own error matters more, and the hold expires by itself.
      console.warn(`payonce did not release the hold of ${this.#terms.key}. ${failure}`);
    }
  }

  async #capture(): Promise<Reply<"capture">> {
    const request = { key: this.#key("capture"), amount: this.#used };
    return demand(await this.#client.capture(this.#holdId, request)).record;
  }

  #key(suffix: string): string {
    return `${this.#terms.key}:${suffix}`;
  }
}

function demand<Record>(outcome: Outcome<Record>): Succeeded<Record> {
  if (outcome.outcome === "declined") throw new MeterDeclined(outcome);
  return outcome;
}
