"""Carries out a shared scenario: `driver.py sync` or `driver.py async`. See scenarios/run.py."""

import asyncio
import inspect
import json
import sys
from contextlib import asynccontextmanager

import payonce


class OwnError(Exception):
    pass


# These three let each step be written once, for both clients.
async def result_of(call):
    return await call if inspect.isawaitable(call) else call


async def items_of(pages):
    return [item async for item in pages] if hasattr(pages, "__aiter__") else list(pages)


@asynccontextmanager
async def entered(scope):
    if hasattr(scope, "__aenter__"):
        async with scope:
            yield scope
    else:
        with scope:
            yield scope


def pick(step, *names):
    return {name: step[name] for name in names}


async def outcome_of(work):
    try:
        return await work
    except payonce.MeterDeclined as error:
        return {"outcome": "declined", "code": error.code}
    except payonce.Refused as error:
        return {"outcome": "refused", "status": error.status, "code": error.code}
    except payonce.UnknownOutcome as error:
        return {"outcome": "unknown", "key": error.key}
    except payonce.InvalidEvent:
        return {"outcome": "rejected"}
    except OwnError:
        return {"outcome": "raised"}
    except (TypeError, ValueError) as error:
        return {"outcome": "invalid", "why": str(error)}


async def pay(client, step):
    paid = await result_of(client.pay(**pick(step, "key", "account", "amount", "currency")))
    if not paid:
        return {"outcome": "declined", "code": paid.code}
    return {"outcome": "succeeded", "replayed": paid.replayed}


async def account(client, step):
    return {"balance": str((await result_of(client.get_account(step["account"])))["balance"])}


async def list_records(client, step):
    records = await items_of(client.find_payments(**pick(step, "account", "limit")))
    return {"keys": [record["idempotency_key"] for record in records]}


async def totals(client, step):
    rows = await items_of(client.get_totals(step["account"], group_by="kind"))
    return {"sums": {row["group"]["kind"]: str(row["balance_change"]) for row in rows}}


async def meter(client, step):
    done = []

    async def work():
        terms = pick(step, "key", "account", "amount", "currency", "expires_in")
        async with entered(client.meter(**terms)) as scope:
            for item in step["work"]:
                if "raise" in item:
                    raise OwnError
                await result_of(
                    scope.use(item["use"]) if "use" in item else asyncio.sleep(item["sleep"])
                )
                done.append(item)
        return {"outcome": "succeeded"}

    return await outcome_of(work()) | {"done": len(done)}


async def buffer(client, step):
    report = {"declined": {}, "refused": {}, "unsettled": []}

    def note(payment, result):
        kind = {payonce.Declined: "declined", payonce.Rejected: "refused"}[type(result)]
        report[kind][payment["idempotency_key"]] = result.code

    try:
        async with entered(client.buffer(on_unpaid=note, batch_size=step["batch_size"])) as usage:
            for payment in step["payments"]:
                usage.add(**payment)
    except payonce.UnsettledUsage as error:
        report["unsettled"] = [payment["idempotency_key"] for payment in error.payments]
    return report


async def verify(_client, step):
    event = payonce.verify_event(step["body"].encode(), step["headers"], step["secret"])
    found = {"id": event.id, "type": event.body["type"], "account": event.body["data"]["account"]}
    return {"outcome": "verified", **found}


STEPS = {s.__name__: s for s in (pay, account, totals, meter, buffer, verify)}
STEPS["list"] = list_records


async def main():
    order = json.load(sys.stdin)
    kind = {"sync": payonce.Client, "async": payonce.AsyncClient}[sys.argv[1]]
    async with entered(kind(**pick(order, "url", "api_key", "retry_waits"))) as client:
        results = [await outcome_of(STEPS[step["do"]](client, step)) for step in order["steps"]]
    print(json.dumps(results))


if __name__ == "__main__":
    asyncio.run(main())
