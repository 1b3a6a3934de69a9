// Names for the parts of the generated description.

import type { components, operations, routes } from "./schema.js";

export type Schemas = components["schemas"];
export type Problem = Schemas["Problem"];

/** `deliverWebhook` is for payment providers, which sign their requests instead. */
export type Operation = Exclude<keyof typeof routes, "deliverWebhook">;

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;
type Replies<O extends Operation> = operations[O]["responses"];

export type Body<O extends Operation> = Json<NonNullable<operations[O]["requestBody"]>>;
export type Reply<O extends Operation> = Json<Replies<O>[keyof Replies<O> & (200 | 201 | 202)]>;
export type Query<O extends Operation> = NonNullable<operations[O]["parameters"]["query"]>;
export type Item<O extends Operation> = Reply<O> extends { data: (infer One)[] } ? One : never;

export interface Key {
  /** The idempotency key. Derive it from your own records, and send the same one again. */
  key: string;
}

/** A request's body, with its key. */
export type Keyed<O extends Operation> = Omit<Body<O>, "idempotency_key"> & Key;

/** A payment, as a buffer takes it. */
export type Usage = Keyed<"pay">;

type WithKey<Each> = Each extends unknown ? Omit<Each, "idempotency_key"> & Key : never;
export type BatchOperation = WithKey<Body<"batch">["operations"][number]>;
