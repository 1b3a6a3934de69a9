import { type BatchResult, settleBatch } from "./batch.js";
import { type BufferOptions, UsageBuffer } from "./buffer.js";
import { isObject } from "./json.js";
import { checkKey } from "./keys.js";
import { type Metered, MeteredCall, type Terms, type Work } from "./meter.js";
import { type Outcome, outcomeOf } from "./outcomes.js";
import { settle } from "./retry.js";
import { type Call, type Options, Transport } from "./transport.js";
import type { BatchOperation, Body, Item, Key, Keyed, Operation, Query, Reply } from "./types.js";

/** Has a method for each operation of the description, which `implements` checks. */
export class Client implements Record<Operation, unknown> {
  readonly #transport: Transport;
  readonly #prefer: string | undefined;

  constructor(options: Options) {
    this.#transport = new Transport(options);
    this.#prefer = options.withBalance ? "balance" : undefined;
  }

  /** Holds funds, runs the work, and captures what it used. If it throws, releases the hold. */
  async meter<Value>(terms: Terms, work: Work<Value>): Promise<Metered<Value>> {
    return new MeteredCall(this, terms).run(work);
  }

  /** A buffer that lives until you close it. */
  buffer(options: BufferOptions): UsageBuffer {
    return new UsageBuffer(this, options);
  }

  /** A buffer that is closed, and so flushed, however the work ends. */
  async withBuffer<Value>(
    options: BufferOptions,
    work: (buffer: UsageBuffer) => Value | Promise<Value>,
  ): Promise<Value> {
    return this.buffer(options).closeAfter(work);
  }

  /** Resends what is unsettled, and gives a result for each operation, in order. */
  batch(operations: readonly BatchOperation[]): Promise<BatchResult[]> {
    return settleBatch(this.#transport, operations);
  }

  pay(request: Keyed<"pay">): Promise<Outcome<Reply<"pay">>> {
    return this.#move("pay", [], request);
  }

  deposit(request: Keyed<"deposit">): Promise<Outcome<Reply<"deposit">>> {
    return this.#move("deposit", [], request);
  }

  expire(depositId: string, request: Keyed<"expire">): Promise<Outcome<Reply<"expire">>> {
    return this.#move("expire", [depositId], request);
  }

  refund(paymentId: string, request: Keyed<"refund">): Promise<Outcome<Reply<"refund">>> {
    return this.#move("refund", [paymentId], request);
  }

  hold(request: Keyed<"hold">): Promise<Outcome<Reply<"hold">>> {
    return this.#move("hold", [], request);
  }

  extend(holdId: string, request: Keyed<"extend">): Promise<Outcome<Reply<"extend">>> {
    return this.#move("extend", [holdId], request);
  }

  capture(holdId: string, request: Keyed<"capture">): Promise<Outcome<Reply<"capture">>> {
    return this.#move("capture", [holdId], request);
  }

  release(holdId: string, request: Keyed<"release">): Promise<Outcome<Reply<"release">>> {
    return this.#move("release", [holdId], request);
  }

  transfer(request: Keyed<"transfer">): Promise<Outcome<Reply<"transfer">>> {
    return this.#move("transfer", [], request);
  }

  refundTransfer(
    transferId: string,
    request: Keyed<"refundTransfer">,
  ): Promise<Outcome<Reply<"refundTransfer">>> {
    return this.#move("refundTransfer", [transferId], request);
  }

  withdraw(request: Keyed<"withdraw">): Promise<Outcome<Reply<"withdraw">>> {
    return this.#move("withdraw", [], request);
  }

  refundWithdrawal(
    withdrawalId: string,
    request: Keyed<"refundWithdrawal">,
  ): Promise<Outcome<Reply<"refundWithdrawal">>> {
    return this.#move("refundWithdrawal", [withdrawalId], request);
  }

  adjust(request: Keyed<"adjust">): Promise<Outcome<Reply<"adjust">>> {
    return this.#move("adjust", [], request);
  }

  openAccount(body: Body<"openAccount">): Promise<Reply<"openAccount">> {
    return this.#call("openAccount", { body });
  }

  getAccount(account: string): Promise<Reply<"getAccount">> {
    return this.#call("getAccount", { ids: [account] });
  }

  listAccounts(query: Query<"listAccounts"> = {}): AsyncGenerator<Item<"listAccounts">, void> {
    return this.#list("listAccounts", [], query);
  }

  amendAccount(account: string, request: Keyed<"amendAccount">): Promise<Reply<"amendAccount">> {
    return this.#change("amendAccount", [account], request);
  }

  setAllowance(
    account: string,
    name: string,
    request: Keyed<"setAllowance">,
  ): Promise<Reply<"setAllowance">> {
    return this.#change("setAllowance", [account, name], request);
  }

  async removeAllowance(
    account: string,
    name: string,
    { key }: Key,
  ): Promise<Reply<"removeAllowance">> {
    return this.#call("removeAllowance", { ids: [account, name], key: checkKey(key) });
  }

  setLimits(
    account: string,
    spender: string,
    request: Keyed<"setLimits">,
  ): Promise<Reply<"setLimits">> {
    return this.#change("setLimits", [account, spender], request);
  }

  getLimits(account: string, spender: string): Promise<Reply<"getLimits">> {
    return this.#call("getLimits", { ids: [account, spender] });
  }

  listLimits(
    account: string,
    query: Query<"listLimits"> = {},
  ): AsyncGenerator<Item<"listLimits">, void> {
    return this.#list("listLimits", [account], query);
  }

  listChanges(
    account: string,
    query: Query<"listChanges"> = {},
  ): AsyncGenerator<Item<"listChanges">, void> {
    return this.#list("listChanges", [account], query);
  }

  /** A group can come more than once, so add its rows up. */
  getTotals(
    account: string,
    query: Query<"getTotals"> = {},
  ): AsyncGenerator<Item<"getTotals">, void> {
    return this.#list("getTotals", [account], query);
  }

  getPayment(id: string): Promise<Reply<"getPayment">> {
    return this.#call("getPayment", { ids: [id] });
  }

  findPayments(query: Query<"findPayments">): AsyncGenerator<Item<"findPayments">, void> {
    return this.#list("findPayments", [], query);
  }

  getEvent(id: string): Promise<Reply<"getEvent">> {
    return this.#call("getEvent", { ids: [id] });
  }

  listEvents(query: Query<"listEvents"> = {}): AsyncGenerator<Item<"listEvents">, void> {
    return this.#list("listEvents", [], query);
  }

  resendEvent(id: string): Promise<Reply<"resendEvent">> {
    return this.#call("resendEvent", { ids: [id] });
  }

  getParked(id: string): Promise<Reply<"getParked">> {
    return this.#call("getParked", { ids: [id] });
  }

  listParked(query: Query<"listParked"> = {}): AsyncGenerator<Item<"listParked">, void> {
    return this.#list("listParked", [], query);
  }

  retryParked(id: string, body: Body<"retryParked"> = {}): Promise<Reply<"retryParked">> {
    return this.#call("retryParked", { ids: [id], body });
  }

  dismissParked(id: string, body: Body<"dismissParked">): Promise<Reply<"dismissParked">> {
    return this.#call("dismissParked", { ids: [id], body });
  }

  health(): Promise<Reply<"health">> {
    return this.#call("health", {});
  }

  ready(): Promise<Reply<"ready">> {
    return this.#call("ready", {});
  }

  describe(): Promise<Reply<"describe">> {
    return this.#call("describe", {});
  }

  explainProblem(code: string): Promise<Reply<"explainProblem">> {
    return this.#call("explainProblem", { ids: [code] });
  }

  async #move<O extends Operation>(
    operation: O,
    ids: string[],
    { key, ...body }: Key,
  ): Promise<Outcome<Reply<O>>> {
    const call = { operation, ids, body, key: checkKey(key), prefer: this.#prefer };
    return settle(this.#transport, call, (answer) => {
      const outcome = outcomeOf<Reply<O>>(answer);
      return outcome && { ...outcome, ...figuresIn(answer.headers) };
    });
  }

  async #change<O extends Operation>(
    operation: O,
    ids: string[],
    { key, ...body }: Key,
  ): Promise<Reply<O>> {
    return this.#call(operation, { ids, body, key: checkKey(key) });
  }

  #call<O extends Operation>(operation: O, call: Omit<Call, "operation">): Promise<Reply<O>> {
    return settle(this.#transport, { ...call, operation }, ({ status, body }) =>
      status < 300 && isObject(body) ? (body as Reply<O>) : undefined,
    );
  }

  async *#list<O extends Operation>(
    operation: O,
    ids: string[],
    filters: NonNullable<Call["query"]>,
  ): AsyncGenerator<Item<O>, void> {
    let cursor = filters.cursor;
    do {
      const reply = await this.#call(operation, { ids, query: { ...filters, cursor } });
      const page = reply as { data: Item<O>[]; next_cursor: string | null };
      yield* page.data;
      cursor = page.next_cursor ?? undefined;
    } while (cursor !== undefined);
  }
}

function figuresIn(headers: Headers): Pick<Outcome, "balance" | "available"> {
  const balance = headers.get("Payonce-Balance");
  const available = headers.get("Payonce-Available");
  return balance && available ? { balance: BigInt(balance), available: BigInt(available) } : {};
}
