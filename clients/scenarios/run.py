"""Runs the scenarios against a client: `run.py PAYONCE_BINARY DRIVER_COMMAND...`.

A driver is started once for each scenario, and several run at once. It reads one JSON object
from standard input, takes each step in order with one client, and prints one JSON list, with a
result for each step. A result may have more fields than those below.

    {"url": …, "api_key": …, "retry_waits": [0.05, 0.1, 0.2], "steps": [{"do": "pay", …}, …]}

`retry_waits` replaces the policy's 1, 2 and 4 seconds. An OUTCOME is one of:

    {"outcome": "succeeded"}
    {"outcome": "declined", "code": …}
    {"outcome": "refused", "status": …, "code": …}
    {"outcome": "unknown", "key": …}
    {"outcome": "invalid"}    the client would not send it

The steps, by `do`:

pay      `key`, `account`, `amount`, `currency`. Gives an OUTCOME, with `replayed` if it succeeded.
account  `account`. Gives {"balance": its digits, as a string}.
list     `account`, `limit`. Iterates over its records, and gives {"keys": their idempotency keys}.
totals   `account`. Groups by kind, and gives {"sums": {kind: `balance_change`, as a string}}.
meter    `key`, `account`, `amount`, `currency`, `expires_in`, `work`. Opens a metered scope that
         first holds `amount`, and does each item of `work` in it:
             {"use": N}      counts N more, which must be held before the item is done
             {"sleep": S}    waits S seconds without calling the scope
             {"raise": true} throws an error of the driver's own
         Gives an OUTCOME, or {"outcome": "raised"} if that error came out of the scope, with
         `done`: how many items were done.
buffer   `batch_size`, `payments`, each with the fields of `pay`. Adds them to a usage buffer, and
         leaves it with no explicit flush. Gives {"declined": {key: code}, "refused": {key: code},
         "unsettled": [key, in order]}, from what the buffer reported.
verify   `secret`, `body` (a string), `headers`. Gives {"outcome": "rejected"}, or
         {"outcome": "verified", "id": …, "type": …, "account": from its data}.

Set SCENARIO to run only those whose names contain it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import quote

from proxy import Proxy
from scenarios import Json, Scenario, all_scenarios
from server import API_KEY, Server, running, serving

RETRY_WAITS = [0.05, 0.1, 0.2]


def for_account(scenario: Scenario, step: Json) -> Json:
    """Scenarios share a server, and each has an account of its own."""
    defaults = {"account": scenario.account, "currency": "USD"}
    if "payments" in step:
        return step | {"payments": [defaults | payment for payment in step["payments"]]}
    return defaults | step


def prepare(server: Server, scenario: Scenario) -> None:
    server.call("/api/accounts", {"id": scenario.account, "currency": "USD"})
    for number, (route, amount) in enumerate(scenario.history):
        body = {"amount": amount, "idempotency_key": f"{scenario.name}-history-{number}"}
        server.call(f"/api/{route}", for_account(scenario, body))


def compare(what: str, found: object, expected: object) -> Iterator[str]:
    if found != expected:
        yield f"{what}: expected {expected!r}, found {found!r}"


def check_ledger(server: Server, scenario: Scenario) -> Iterator[str]:
    name = quote(scenario.account, safe="")
    account = server.call(f"/api/accounts/{name}")
    yield from compare("balance", account["balance"], scenario.balance)
    yield from compare("held", account["held"], scenario.held)
    records = server.call(f"/api/payments?account={name}&limit=200")["data"]
    own = records[: len(records) - len(scenario.history)][::-1]
    # How often a scope extends is the client's own choice.
    found = [f"{r['kind']} {r['status']}" for r in own if r["kind"] != "hold_extension"]
    yield from compare("records", sorted(found), sorted(scenario.records))


def check_requests(proxy: Proxy, scenario: Scenario) -> Iterator[str]:
    yield from compare("faults left", [f for left in proxy.faults.values() for f in left], [])
    for path, count in scenario.requests.items():
        yield from compare(f"requests to {path}", sum(s.path == path for s in proxy.seen), count)
    times = [seen.at for seen in proxy.seen]
    if max(times, default=0) - min(times, default=0) < scenario.min_seconds:
        yield f"the requests came within {scenario.min_seconds} s"


def play(server: Server, driver: list[str], scenario: Scenario) -> list[str]:
    """Gives what was wrong."""
    prepare(server, scenario)
    proxy = Proxy(0, server.port, scenario.faults)
    with serving(proxy) as url:
        steps = [for_account(scenario, step) for step, _ in scenario.steps]
        order = {"url": url, "api_key": API_KEY, "retry_waits": RETRY_WAITS, "steps": steps}
        run = subprocess.run(
            driver, input=json.dumps(order), capture_output=True, text=True, timeout=60, check=False
        )
    if run.returncode != 0:
        return [f"the driver exited with {run.returncode}:\n{run.stderr}"]
    wrong = [*check_ledger(server, scenario), *check_requests(proxy, scenario)]
    for (step, expected), result in zip(scenario.steps, json.loads(run.stdout), strict=True):
        wrong += compare(step["do"], result, result | expected)
    if API_KEY in run.stdout + run.stderr:
        wrong.append("the API key is in the output")
    return wrong


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with running(sys.argv[1]) as server, ThreadPoolExecutor(3) as pool:
        chosen = [s for s in all_scenarios(server) if os.environ.get("SCENARIO", "") in s.name]
        reports = list(pool.map(partial(play, server, sys.argv[2:]), chosen))
    for scenario, wrong in zip(chosen, reports, strict=True):
        if wrong:
            print(f"FAILED {scenario.name}", *wrong, sep="\n  ")
    print(f"{reports.count([])} of {len(chosen)} scenarios passed")
    return 0 if chosen and not any(reports) else 1


if __name__ == "__main__":
    sys.exit(main())
