import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { MeterDeclined } from "payonce";
import { created, fake, PAYMENT, problem, type Sent } from "./fake.js";

const TERMS = { ...PAYMENT, amount: 10 };
const amounts = (sent: Sent[]) => sent.map(({ key, body }) => [key, JSON.parse(body).amount]);

test("uses that overlap are all held, by the shortfall if a step is declined", async () => {
  const { client, sent } = fake((_, count) =>
    count === 2 ? problem(402, "insufficient_funds") : created(),
  );
  await client.meter(TERMS, (meter) => Promise.all([meter.use(8), meter.use(4), meter.use(1n)]));
  assert.deepEqual(amounts(sent), [
    ["k", 10],
    ["k:more-0-1", 10],
    ["k:more-0-2", 2],
    ["k:more-0-3", 1],
    ["k:capture", 13],
  ]);
});

test("a failed renewal aborts the signal, and quiet work does not hide it", async () => {
  const { client, sent } = fake(({ path }) =>
    path.endsWith("extend") ? problem(402, "hold_not_open") : created(),
  );
  const call = client.meter({ ...TERMS, expires_in: 1 }, async (meter) => {
    await meter.use(3);
    await once(meter.signal, "abort");
    await assert.rejects(meter.use(1), MeterDeclined);
  });
  await assert.rejects(call, MeterDeclined);
  assert.deepEqual(amounts(sent).at(-1), ["k:capture", 3]);
});

test("a failed release is logged, and hides no error", async (t) => {
  const warn = t.mock.method(console, "warn", () => undefined);
  const { client } = fake((_, count) => (count === 1 ? created() : problem(503, "unavailable")));
  await assert.rejects(
    client.meter(TERMS, () => Promise.reject(new Error("own"))),
    /own/,
  );
  assert.equal(warn.mock.callCount(), 1);
});

test("an unknown capture goes ahead of the work's error, and keeps it", async () => {
  const { client } = fake((_, count) => (count === 1 ? created() : problem(503, "unavailable")));
  const own = new Error("own");
  await assert.rejects(
    client.meter({ ...TERMS, chargeOnError: true }, () => Promise.reject(own)),
    { name: "UnknownOutcome", key: "k:capture", suppressed: own },
  );
});

test("chargeOnError captures, and the meter is of no use afterwards", async () => {
  const { client, sent } = fake(() => created());
  let useLate = async () => assert.fail("the work did not run");
  const call = client.meter({ ...TERMS, chargeOnError: true }, async (meter) => {
    useLate = () => meter.use(1) as Promise<never>;
    await meter.use(2);
    throw new Error("own");
  });
  await assert.rejects(call, /own/);
  await assert.rejects(useLate(), /only inside its scope/);
  assert.deepEqual(amounts(sent), [
    ["k", 10],
    ["k:capture", 2],
  ]);
});
