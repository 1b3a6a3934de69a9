// Pays once, under the retry policy: `node examples/pay.mjs order-1042`.
// Exits 0 when paid, 1 when refused, and 3 when the outcome is unknown.

import { setTimeout as sleep } from "node:timers/promises";

// One attempt and three retries. Together the waits outlast a crashed request's lease.
const WAIT_SECONDS = [0, 1, 2, 4];

/**
 * @param {string} url
 * @param {string} apiKey
 * @param {string} key
 * @returns {Promise<["paid" | "refused" | "unknown", string]>}
 */
async function pay(url, apiKey, key) {
  const request = {
    method: "POST",
    headers: { Authorization: `Bearer ${apiKey}`, "Idempotency-Key": key },
    body: JSON.stringify({ account: "demo", amount: 1250, currency: "USD" }),
  };
  for (const [retries, seconds] of WAIT_SECONDS.entries()) {
    await sleep(seconds * 1000);
    try {
      const signal = AbortSignal.timeout(10_000);
      const reply = await fetch(`${url}/api/payments`, { ...request, signal });
      const body = await reply.text();
      if (reply.status === 201) return ["paid", body];
      const transient = [409, 429].includes(reply.status) || reply.status >= 500;
      // Only a 402 is stored. Any other refusal says nothing about an earlier attempt.
      if (reply.status === 402 || (retries === 0 && !transient)) return ["refused", body];
      console.error(`no outcome yet: ${reply.status} ${body.trim()}`);
    } catch (error) {
      console.error(`no answer: ${error}`);
    }
  }
  return ["unknown", `send ${key} again later, and never a new key`];
}

// The key comes from your own records, such as an order's id, and is never made up per try.
const key = process.argv[2];
if (!key) throw new Error("give the idempotency key as an argument");
const url = process.env.PAYONCE_URL ?? "http://127.0.0.1:3000";
const [outcome, detail] = await pay(url, process.env.PAYONCE_API_KEY ?? "local-dev-key", key);
console.log(`${outcome}: ${detail.trim()}`);
process.exitCode = { paid: 0, refused: 1, unknown: 3 }[outcome];
