// The retry policy, for a single request.

import { Refused, Unavailable, UnknownOutcome } from "./errors.js";
import { coversEarlierAttempts, errorOf } from "./outcomes.js";
import { routes } from "./schema.js";
import type { Call, HttpAnswer, Transport } from "./transport.js";

/** Sends the call until `accept` finds a result in an answer. */
export async function settle<Result>(
  transport: Transport,
  call: Call,
  accept: (answer: HttpAnswer) => Result | undefined,
): Promise<Result> {
  const { operation, key, ids = [], body } = call;
  const isRead = routes[operation][0] === "GET";
  const send = transport.prepare(call);
  for (let retry = 0; ; retry++) {
    const attempt = await send();
    const result = attempt instanceof Error ? undefined : accept(attempt);
    if (result !== undefined) return result;

    const error = attempt instanceof Error ? attempt : errorOf(attempt);
    const isRefused = error instanceof Refused;
    if (isRefused && (isRead || retry === 0 || coversEarlierAttempts(error))) throw error;
    if (isRefused || !(await transport.waitToRetry(retry, attempt))) {
      if (isRead) throw new Unavailable(operation, error);
      throw new UnknownOutcome(key, { operation, ids, body }, error);
    }
  }
}
