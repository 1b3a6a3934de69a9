// The errors share no base class, so that no `instanceof` takes an unknown outcome for a failure.

import type { Declined } from "./outcomes.js";
import type { Problem, Schemas, Usage } from "./types.js";

/** The request was turned away, and nothing happened. */
export class Refused extends Error {
  override readonly name = "Refused";
  readonly code: Schemas["ProblemCode"] | undefined;

  constructor(
    readonly status: number,
    /** Missing if something other than payonce answered, such as a proxy. */
    readonly problem: Problem | undefined,
  ) {
    super(describe(status, problem));
    this.code = problem?.code;
  }
}

/** The request may have taken effect, or may yet. Send it again later, under the same key. */
export class UnknownOutcome extends Error {
  override readonly name = "UnknownOutcome";

  constructor(
    /** Missing only on the operations that take no key, which are safe to repeat. */
    readonly key: string | undefined,
    /** What to send again. It matters most where a metered scope wrote the request. */
    readonly request: { operation: string; ids: readonly string[]; body: unknown },
    cause: unknown,
  ) {
    const advice = key === undefined ? "send it again" : `send it again under the key ${key}`;
    super(`the outcome of ${request.operation} is unknown: ${advice}`, { cause });
  }
}

/** A read got no answer. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";

  constructor(operation: string, cause: unknown) {
    super(`${operation} got no answer`, { cause });
  }
}

/** A metered call's hold, extension or capture was declined, so the work must stop. */
export class MeterDeclined extends Error {
  override readonly name = "MeterDeclined";
  readonly code: Schemas["DeclineCode"];

  constructor(readonly decline: Declined) {
    super(describe(402, decline.problem));
    this.code = decline.code;
  }
}

/** The payment was not added. */
export class BufferFull extends Error {
  override readonly name = "BufferFull";
}

/** A buffer could not settle `payments`, which may or may not be paid. Send them again. */
export class UnsettledUsage extends Error {
  override readonly name = "UnsettledUsage";

  constructor(
    readonly payments: Usage[],
    cause: unknown,
  ) {
    super(`${payments.length} payments are unsettled: send them again under the same keys`, {
      cause,
    });
  }
}

/** A delivery is forged, damaged or too old. */
export class InvalidEvent extends Error {
  override readonly name = "InvalidEvent";
}

export function describe(status: number, problem: Problem | undefined): string {
  return problem ? `${status} ${problem.code}: ${problem.detail}` : `unexpected ${status} reply`;
}

/** For a failure to settle, which matters more than the work's error, and keeps it as `suppressed`. */
export function suppressing(error: unknown, failure: unknown): unknown {
  return failure instanceof Error ? Object.assign(failure, { suppressed: error }) : failure;
}
