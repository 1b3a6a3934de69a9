// One attempt at a request, and the waits between attempts.

import { decode, encode } from "./json.js";
import type { Answer } from "./outcomes.js";
import { routes } from "./schema.js";
import type { Operation } from "./types.js";

export interface Options {
  url: string;
  apiKey: string;
  /** Seconds for each attempt. By default 10. */
  timeout?: number;
  /** Seconds before each retry. By default 1, 2 and 4, which outlast a crashed request's lease. */
  retryWaits?: readonly number[];
  /** Adds the account's `balance` and `available` to each outcome. It needs `read`. */
  withBalance?: boolean;
  fetch?: typeof fetch;
}

export interface Call {
  operation: Operation;
  /** For the placeholders of the path, in order. */
  ids?: readonly string[];
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  key?: string;
  prefer?: string;
}

export interface HttpAnswer extends Answer {
  headers: Headers;
}

/** An error stands for no answer. */
export type Attempt = HttpAnswer | Error;

// A server that asks for more than this is not waited for, and the outcome stays unknown.
const LONGEST_RETRY_AFTER = 60;

export class Transport {
  readonly #url: string;
  readonly #apiKey: string;
  readonly #timeoutMs: number;
  readonly #retryWaits: readonly number[];
  readonly #fetch: typeof fetch;

  constructor({ url, apiKey, timeout = 10, retryWaits = [1, 2, 4], ...options }: Options) {
    // `fetch` would refuse these too, but with the secret in its message.
    if (typeof apiKey !== "string" || !/^[\x21-\x7e]+$/.test(apiKey)) {
      throw new TypeError("apiKey must be printable ASCII, with no spaces");
    }
    if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url)) {
      throw new TypeError("url must be http or https, with no user, query or fragment");
    }
    if (!(timeout > 0 && timeout <= 3600)) throw new RangeError("timeout must be 0 to 3600 s");
    this.#url = new URL(url).href.replace(/\/+$/, "");
    this.#apiKey = apiKey;
    this.#timeoutMs = Math.ceil(timeout * 1000);
    this.#retryWaits = retryWaits;
    this.#fetch = options.fetch ?? ((...request) => fetch(...request));
  }

  /** Throws if the call cannot be sent. Otherwise each use of the result sends the same bytes. */
  prepare(call: Call): () => Promise<Attempt> {
    const [method, template] = routes[call.operation];
    const url = this.#url + fillPath(template, call.ids ?? []) + queryString(call.query ?? {});
    const body = call.body === undefined ? null : encode(call.body);
    const headers = {
      Authorization: `Bearer ${this.#apiKey}`,
      Accept: "application/json",
      ...(body && { "Content-Type": "application/json" }),
      ...(call.key && { "Idempotency-Key": call.key }),
      ...(call.prefer && { Prefer: call.prefer }),
    };
    // A redirect can turn a POST into a GET, whose answer is no outcome.
    return () => this.#attempt(url, { method, headers, body, redirect: "manual" });
  }

  /** Waits before the given retry, counted from 0. False if there is to be none. */
  async waitToRetry(retry: number, last: Attempt): Promise<boolean> {
    const wait = this.#retryWaits[retry];
    const asked = last instanceof Error ? 0 : retryAfter(last.headers);
    if (wait === undefined || asked > LONGEST_RETRY_AFTER) return false;
    // Up to a quarter longer, so that clients that failed together do not return together.
    const seconds = Math.max(wait, asked) * (1 + Math.random() / 4);
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    return true;
  }

  async #attempt(url: string, request: RequestInit): Promise<Attempt> {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new Error("timed out")), this.#timeoutMs);
    // A browser's `fetch` must not be called as a method.
    const send = this.#fetch;
    try {
      const reply = await send(url, { ...request, signal: timeout.signal });
      const { status, headers } = reply;
      const text = await reply.text();
      const body = text && headers.get("Content-Type")?.includes("json") ? decode(text) : undefined;
      return { status, headers, body, replayed: headers.get("Idempotent-Replayed") === "true" };
    } catch (error) {
      return this.#withoutSecret(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Keeps only the messages, since the error of a custom `fetch` may hold the request's headers. */
  #withoutSecret(error: unknown): Error {
    const cause = error instanceof Error && error.cause ? `: ${error.cause}` : "";
    return new Error(`no answer: ${error}${cause}`.replaceAll(this.#apiKey, "[API key]"));
  }
}

function fillPath(template: string, ids: readonly string[]): string {
  const left = [...ids];
  return template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const id = left.shift();
    // URLs resolve `.` and `..` however they are escaped, so these would name another route.
    if (typeof id !== "string" || /^\.{0,2}$/.test(id)) {
      throw new TypeError(`${name} must be a string other than "", "." and ".."`);
    }
    return encodeURIComponent(id);
  });
}

function queryString(query: NonNullable<Call["query"]>): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/** In seconds. The header holds either those or a date. */
function retryAfter(headers: Headers): number {
  const value = headers.get("Retry-After") ?? "";
  return /^\d+$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000 || 0;
}
