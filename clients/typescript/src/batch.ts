// The retry policy, for each operation of a batch.

import { Refused } from "./errors.js";
import { isObject } from "./json.js";
import { checkKey } from "./keys.js";
import {
  type Answer,
  coversEarlierAttempts,
  errorOf,
  type Outcome,
  outcomeOf,
} from "./outcomes.js";
import type { Attempt, Transport } from "./transport.js";
import type { BatchOperation } from "./types.js";

/** In a batch, what `Refused` is to a single request. */
export interface Rejected {
  outcome: "rejected";
  refusal: Refused;
}

/** In a batch, what `UnknownOutcome` is to a single request. */
export interface Unsettled {
  outcome: "unsettled";
  key: string;
  /** A `Refused` here says that sending it again unchanged will not settle it. */
  cause: Error;
}

export type BatchResult = Outcome | Rejected | Unsettled;

/** Gives a result for each operation, in order. Throws `Refused` if none of them was tried. */
export async function settleBatch(
  transport: Transport,
  operations: readonly BatchOperation[],
): Promise<BatchResult[]> {
  const results: BatchResult[] = [];
  // A copy, so that a retry is the same request whatever the caller does meanwhile.
  let left = [...structuredClone(operations).entries()];
  for (let retry = 0; left.length > 0; retry++) {
    const body = { operations: left.map(([, operation]) => toWire(operation)) };
    const attempt = await transport.prepare({ operation: "batch", body })();
    const answers = answersIn(attempt, left.length);
    if (answers instanceof Refused) {
      if (retry === 0) throw answers;
      // It says nothing of any one operation, so each may yet be settled as it is.
      const cause = new Error("a retry of the batch was refused", { cause: answers });
      for (const [position, { key }] of left) results[position] = withoutOutcome(key, cause, true);
      break;
    }

    left = left.filter(([position, operation], sent) => {
      const answer = answers instanceof Error ? answers : (answers[sent] as Answer);
      const verdict = answer instanceof Error ? answer : (outcomeOf(answer) ?? errorOf(answer));
      results[position] =
        verdict instanceof Error ? withoutOutcome(operation.key, verdict, retry > 0) : verdict;
      return verdict instanceof Error && !(verdict instanceof Refused);
    });
    if (left.length > 0 && !(await transport.waitToRetry(retry, attempt))) break;
  }
  return results;
}

/** `inDoubt` says that an earlier attempt may have stored the operation. */
export function withoutOutcome(key: string, error: Error, inDoubt: boolean): Rejected | Unsettled {
  if (error instanceof Refused && (!inDoubt || coversEarlierAttempts(error))) {
    return { outcome: "rejected", refusal: error };
  }
  return { outcome: "unsettled", key, cause: error };
}

export function toWire({ key, ...fields }: BatchOperation): object {
  return { ...fields, idempotency_key: checkKey(key) };
}

function answersIn(attempt: Attempt, count: number): Answer[] | Error {
  if (attempt instanceof Error) return attempt;
  const results = attempt.status === 200 && isObject(attempt.body) && attempt.body.results;
  const isComplete = Array.isArray(results) && results.length === count && results.every(isObject);
  return isComplete ? (results as unknown as Answer[]) : errorOf(attempt);
}
