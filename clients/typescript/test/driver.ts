// Plays the shared scenarios. clients/scenarios/run.py describes the protocol.

import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  InvalidEvent,
  MeterDeclined,
  Refused,
  UnknownOutcome,
  UnsettledUsage,
  verifyEvent,
} from "payonce";

interface Payment {
  key: string;
  account: string;
  amount: number;
  currency: string;
}

type Step =
  | ({ do: "pay" } & Payment)
  | ({ do: "meter"; expires_in: number; work: WorkItem[] } & Payment)
  | { do: "account" | "totals"; account: string }
  | { do: "list"; account: string; limit: number }
  | { do: "buffer"; batch_size: number; payments: Payment[] }
  | { do: "verify"; secret: string; body: string; headers: Record<string, string> };
type WorkItem = { use: number } | { sleep: number } | { raise: true };
type Of<Name> = Extract<Step, { do: Name }>;

class Raised extends Error {}

const order = (await json(process.stdin)) as {
  url: string;
  api_key: string;
  retry_waits: number[];
  steps: Step[];
};
const client = new Client({ url: order.url, apiKey: order.api_key, retryWaits: order.retry_waits });

function outcomeOf(error: unknown): object {
  if (error instanceof Raised) return { outcome: "raised" };
  if (error instanceof MeterDeclined) return { outcome: "declined", code: error.code };
  if (error instanceof UnknownOutcome) return { outcome: "unknown", key: error.key };
  if (error instanceof InvalidEvent) return { outcome: "rejected" };
  if (error instanceof TypeError || error instanceof RangeError) return { outcome: "invalid" };
  if (error instanceof Refused)
    return { outcome: "refused", status: error.status, code: error.code };
  throw error;
}

async function meter({ do: _, work, ...terms }: Of<"meter">): Promise<object> {
  let done = 0;
  const outcome = await client
    .meter(terms, async (meter) => {
      for (const item of work) {
        if ("use" in item) await meter.use(item.use);
        else if ("sleep" in item) await sleep(item.sleep * 1000);
        else throw new Raised();
        done++;
      }
    })
    .then(() => ({ outcome: "succeeded" }), outcomeOf);
  return { ...outcome, done };
}

async function buffer({ batch_size, payments }: Of<"buffer">): Promise<object> {
  const declined: Record<string, unknown> = {};
  const refused: Record<string, unknown> = {};
  const unsettled: string[] = [];
  try {
    await client.withBuffer(
      {
        batchSize: batch_size,
        onUnpaid({ key }, result) {
          if (result.outcome === "declined") declined[key] = result.code;
          else if (result.outcome === "rejected") refused[key] = result.refusal.code;
          else unsettled.push(key);
        },
      },
      (usage) => {
        for (const payment of payments) usage.add(payment);
      },
    );
  } catch (error) {
    if (!(error instanceof UnsettledUsage)) throw error;
    unsettled.push(...error.payments.map(({ key }) => key));
  }
  return { declined, refused, unsettled };
}

async function totals(account: string): Promise<object> {
  const sums: Record<string, string> = {};
  for await (const { group, balance_change } of client.getTotals(account, { group_by: "kind" })) {
    const kind = String(group.kind);
    sums[kind] = String(BigInt(sums[kind] ?? 0) + BigInt(balance_change));
  }
  return { sums };
}

async function take(step: Step): Promise<object> {
  switch (step.do) {
    case "pay": {
      const { do: _, ...payment } = step;
      return client.pay(payment);
    }
    case "account":
      return { balance: String((await client.getAccount(step.account)).balance) };
    case "list": {
      const keys = [];
      for await (const record of client.findPayments({
        account: step.account,
        limit: step.limit,
      })) {
        keys.push(record.idempotency_key);
      }
      return { keys };
    }
    case "totals":
      return totals(step.account);
    case "meter":
      return meter(step);
    case "buffer":
      return buffer(step);
    case "verify": {
      const { id, type, data } = verifyEvent(step.secret, step.body, step.headers);
      return { outcome: "verified", id, type, account: data.account };
    }
  }
}

const results = [];
for (const step of order.steps) results.push(await take(step).catch(outcomeOf));
console.log(JSON.stringify(results));
