import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client, Refused, Unavailable, UnknownOutcome } from "payonce";
import { API_KEY, created, fake, PAYMENT, problem } from "./fake.js";

test("an amount that is not exact is not sent", async () => {
  const { client, sent } = fake(() => created());
  // JSON would write NaN as null, which refunds everything.
  for (const amount of [0.5, "0.5", Number.NaN, Infinity, 2 ** 53, 2n ** 53n + 1n]) {
    await assert.rejects(client.refund("pay_1", { key: "k", amount }), /amount must be/);
  }
  await client.refund("pay_1", {
    key: "k",
    metadata: { amount: "1.5" },
    amount: 999_999_999_999_999n,
  });
  assert.deepEqual(
    sent.map(({ body }) => body),
    ['{"metadata":{"amount":"1.5"},"amount":999999999999999}'],
  );
});

test("a key that a header would change is not sent", async () => {
  const { client, sent } = fake(() => created());
  for (const key of ["", " k", '"k"', "a,b", "k\n", "é"]) {
    await assert.rejects(client.pay({ ...PAYMENT, key }), TypeError);
  }
  // @ts-expect-error: the key is required
  await assert.rejects(client.amendAccount("a", { frozen: true }), TypeError);
  assert.equal(sent.length, 0);
});

test("an id cannot lead to another route", async () => {
  const { client, sent } = fake(() => Response.json({}));
  for (const id of ["", ".", ".."]) await assert.rejects(client.getLimits("a", id), TypeError);
  await client.getLimits("a/../b?", "%2e%2e");
  assert.deepEqual(
    sent.map(({ path }) => path),
    ["/api/accounts/a%2F..%2Fb%3F/limits/%252e%252e"],
  );
});

test("the API key is in no error, and not in the client's inspection", async () => {
  const { client } = fake(() => {
    throw Object.assign(new Error(`Bearer ${API_KEY}`), { headers: API_KEY });
  });
  const isDiscreet = (value: unknown) =>
    !inspect(value, { depth: null, showHidden: true }).includes(API_KEY);
  await assert.rejects(client.pay(PAYMENT), isDiscreet);
  assert.ok(isDiscreet(client));
  assert.throws(
    () => new Client({ url: "http://payonce.invalid", apiKey: `${API_KEY}\nx` }),
    isDiscreet,
  );
});

test("an attempt that hangs is given up and retried", async () => {
  const { client } = fake(
    async ({ signal }, count) => {
      if (count === 1) await once(signal, "abort");
      signal.throwIfAborted();
      return created({ "Payonce-Balance": "7", "Payonce-Available": "5" });
    },
    { timeout: 0.02 },
  );
  const { outcome, balance, available } = await client.pay(PAYMENT);
  assert.deepEqual([outcome, balance, available], ["succeeded", 7n, 5n]);
});

test("a reply that is not payonce's is no outcome", async () => {
  for (const status of [200, 201, 302, 408]) {
    const { client } = fake(() => Response.json({}, { status }));
    await assert.rejects(client.pay(PAYMENT), UnknownOutcome);
  }
});

test("a long Retry-After ends the retries", async () => {
  const headers = { "Retry-After": new Date(Date.now() + 3_600_000).toUTCString() };
  const { client, sent } = fake(() => new Response(null, { status: 503, headers }));
  await assert.rejects(client.getAccount("a"), Unavailable);
  assert.equal(sent.length, 1);
});

test("an account that exists is a refusal, although it is a 409", async () => {
  const { client, sent } = fake(() => problem(409, "account_exists"));
  await assert.rejects(client.openAccount({ id: "a", currency: "USD" }), Refused);
  assert.equal(sent.length, 1);
});

test("a list goes on past an empty page", async () => {
  const { client, sent } = fake((_, count) =>
    Response.json(
      count === 1 ? { data: [], next_cursor: "c+" } : { data: [{ id: "a" }], next_cursor: null },
    ),
  );
  const { value } = await client.listAccounts({ search: "a" }).next();
  assert.deepEqual([value, sent[1]?.path], [{ id: "a" }, "/api/accounts?search=a&cursor=c%2B"]);
});
