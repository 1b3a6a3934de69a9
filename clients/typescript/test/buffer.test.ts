import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { BufferFull, UnsettledUsage } from "payonce";
import { fake, PAYMENT, problem, type Sent } from "./fake.js";

function each({ body }: Sent, status: number, result: object): Response {
  const { operations } = JSON.parse(body) as { operations: unknown[] };
  return Response.json({ results: operations.map(() => ({ status, body: result })) });
}
const paid = (sent: Sent) => each(sent, 201, { id: "pay_1" });
const declined = (sent: Sent) => each(sent, 402, { code: "insufficient_funds", payment: {} });
const onUnpaid = () => assert.fail("a payment was reported");

test("it sends by itself, and again after a flush that failed", async () => {
  const { client } = fake((sent, count) =>
    count === 1 ? problem(401, "unauthorized") : declined(sent),
  );
  const reports = new EventEmitter();
  const delays: unknown[] = [];
  const buffer = client.buffer({
    interval: 0.01,
    onDelay: (error) => delays.push(error instanceof UnsettledUsage),
    onUnpaid: ({ key }, { outcome }) => reports.emit("unpaid", key, outcome),
  });
  buffer.add(PAYMENT);
  assert.deepEqual(await once(reports, "unpaid"), ["k", "declined"]);
  assert.deepEqual(delays, [true]);
});

test("a refusal after an unanswered flush is reported as unsettled", async () => {
  const { client } = fake((sent, count) => each(sent, count <= 2 ? 503 : 403, { code: "any" }));
  const outcomes: string[] = [];
  const buffer = client.buffer({ onUnpaid: (_, { outcome }) => outcomes.push(outcome) });
  buffer.add(PAYMENT);
  await assert.rejects(buffer.flush(), UnsettledUsage);
  buffer.add({ ...PAYMENT, key: "new" });
  await buffer.close();
  assert.deepEqual(outcomes, ["unsettled", "rejected"]);
});

test("a payment stays if its report throws", async () => {
  const buffer = fake(declined).client.buffer({ onUnpaid });
  buffer.add(PAYMENT);
  await assert.rejects(buffer.close(), { name: "UnsettledUsage", payments: [PAYMENT] });
});

test("it is bounded, and flushes when the work throws", async () => {
  const { client, sent } = fake(paid);
  const scope = client.withBuffer({ onUnpaid, maxPending: 1 }, (buffer) => {
    buffer.add(PAYMENT);
    buffer.add({ ...PAYMENT, key: "second" });
  });
  await assert.rejects(scope, BufferFull);
  assert.deepEqual(
    sent.map(({ body }) => JSON.parse(body).operations.length),
    [1],
  );
});

test("a batch stays under the server's size", async () => {
  const { client, sent } = fake(paid);
  await client.withBuffer({ onUnpaid }, (buffer) => {
    const metadata = { text: "é".repeat(5000) };
    for (let n = 0; n < 150; n++) buffer.add({ ...PAYMENT, key: `k${n}`, metadata });
  });
  assert.deepEqual(
    sent.map(({ body }) => Buffer.byteLength(body) < 2 ** 20),
    [true, true],
  );
});

test("a batch whose retry is refused is kept", async () => {
  const { client } = fake((sent, count) =>
    count <= 2 ? problem(count === 1 ? 503 : 401, "any") : paid(sent),
  );
  const buffer = client.buffer({ onUnpaid: () => undefined });
  buffer.add(PAYMENT);
  await assert.rejects(buffer.flush(), { name: "UnsettledUsage", payments: [PAYMENT] });
  await buffer.close();
});

test("a report that throws holds up no other payment", async () => {
  const { client } = fake((sent) => (sent.body.includes("second") ? paid(sent) : declined(sent)));
  const buffer = client.buffer({ onUnpaid, batchSize: 1 });
  buffer.add(PAYMENT);
  buffer.add({ ...PAYMENT, key: "second" });
  await assert.rejects(buffer.close(), { name: "UnsettledUsage", payments: [PAYMENT] });
});

test("unsettled usage goes ahead of the work's error, and keeps it", async () => {
  const own = new Error("own");
  const scope = fake(() => problem(503, "any")).client.withBuffer({ onUnpaid }, (buffer) => {
    buffer.add(PAYMENT);
    throw own;
  });
  await assert.rejects(scope, { name: "UnsettledUsage", payments: [PAYMENT], suppressed: own });
});

test("an empty batch sends nothing", async () => {
  const { client, sent } = fake(paid);
  assert.deepEqual([await client.batch([]), sent], [[], []]);
});
