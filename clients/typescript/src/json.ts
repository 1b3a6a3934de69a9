// JSON in which no number is ever rounded.

import { isInteger, parse } from "lossless-json";

/** Gives a `bigint` for a whole number past 2^53, and a `number` for any other. */
export function decode(text: string): unknown {
  // Every number of up to 15 digits is safe, and the platform's parser is much faster.
  return /\d{16}/.test(text) ? parse(text, null, exactNumber) : JSON.parse(text);
}

function exactNumber(digits: string): number | bigint {
  const number = Number(digits);
  return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
}

/** Refuses a fraction, and a number that may have been rounded already. The API takes neither. */
export function encode(body: unknown): string {
  let metadata: unknown;
  return JSON.stringify(body, function (this: unknown, field, value: unknown) {
    if (field === "metadata") metadata = value;
    if (typeof value === "number" || typeof value === "bigint") return wholeNumber(field, value);
    const isAmount = field === "amount" && this !== metadata && value != null;
    if (isAmount && !/^-?\d+$/.test(String(value))) {
      throw new TypeError(`amount must be whole minor units, and is ${value}`);
    }
    return value;
  });
}

export function wholeNumber(field: string, value: number | bigint): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (!Number.isSafeInteger(number)) {
    throw new RangeError(`${field} must be a whole number below 2^53, and is ${value}`);
  }
  return number;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
