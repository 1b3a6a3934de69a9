// A client whose `fetch` is a function of the test's, for what a real server will not do on demand.

import { Client, type Options } from "payonce";

export const API_KEY = "secret-of-the-tests";
export const PAYMENT = { key: "k", account: "a", amount: 1, currency: "USD" };

export interface Sent {
  path: string;
  key: string | null;
  body: string;
  signal: AbortSignal;
}

export function fake(
  answer: (sent: Sent, count: number) => Response | Promise<Response>,
  options: Partial<Options> = {},
) {
  const sent: Sent[] = [];
  const client = new Client({
    url: "http://payonce.invalid",
    apiKey: API_KEY,
    retryWaits: [0],
    async fetch(url, init) {
      const { url: href, headers, signal } = new Request(url, init);
      const path = href.slice("http://payonce.invalid".length);
      const request = {
        path,
        key: headers.get("Idempotency-Key"),
        body: String(init?.body),
        signal: init?.signal ?? signal,
      };
      return answer(request, sent.push(request));
    },
    ...options,
  });
  return { client, sent };
}

export const created = (headers = {}) => Response.json({ id: "pay_1" }, { status: 201, headers });
export const problem = (status: number, code: string) =>
  Response.json({ code, payment: {} }, { status });
