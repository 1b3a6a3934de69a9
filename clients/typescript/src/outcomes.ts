// What an answer says about a request, whether that was sent alone or in a batch.

import { describe, Refused } from "./errors.js";
import { isObject } from "./json.js";
import type { Problem, Schemas } from "./types.js";

export interface Answer {
  status: number;
  body: unknown;
  replayed: boolean;
}

interface Stored {
  /** An earlier request or attempt stored the outcome. The record is as it was first written. */
  replayed: boolean;
  /** These two come with `withBalance`, if the server could read them. */
  balance?: bigint;
  available?: bigint;
}

export interface Succeeded<Record = Schemas["Movement"]> extends Stored {
  outcome: "succeeded";
  record: Record;
}

/** Final, and nothing moved. To try again, use a new key. */
export interface Declined extends Stored {
  outcome: "declined";
  code: Schemas["DeclineCode"];
  problem: Problem;
}

export type Outcome<Record = Schemas["Movement"]> = Succeeded<Record> | Declined;

/** The outcome that payonce has stored, if the answer holds one. */
export function outcomeOf<Record = Schemas["Movement"]>({
  status,
  body,
  replayed,
}: Answer): Outcome<Record> | undefined {
  if (status === 201 && isObject(body) && typeof body.id === "string") {
    return { outcome: "succeeded", record: body as Record, replayed };
  }
  const problem = problemIn(body);
  if (status === 402 && problem?.payment) {
    return { outcome: "declined", code: problem.code, problem, replayed };
  }
  return undefined;
}

/** For an answer that is not the wanted one: `Refused`, or any other error if a retry may help. */
export function errorOf({ status, body }: Answer): Error {
  const problem = problemIn(body);
  const isTransient = [408, 409, 429].includes(status) && problem?.code !== "account_exists";
  const isRefusal = status >= 400 && status < 500 && !isTransient;
  return isRefusal ? new Refused(status, problem) : new Error(describe(status, problem));
}

/** Whether a refusal also rules out an earlier attempt, because another request got there first. */
export function coversEarlierAttempts({ code }: Refused): boolean {
  return code === "idempotency_key_reused" || code === "account_exists";
}

function problemIn(body: unknown): Problem | undefined {
  return isObject(body) && typeof body.code === "string" ? (body as Problem) : undefined;
}
