"""A hundred thousand on PostgreSQL: due at once, to audit, or spending from one account."""

import subprocess
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count, islice

from . import load
from .functions import Samples
from .loopback import Json
from .servers import GROWTH_ROUNDS, Client, Servers, fill, median_milliseconds, write_balances

CROWD = 100_000
ACCOUNTS = [f"customer-{number}" for number in range(CROWD)]
SETTERS = 16
TIME_TO_PREPARE = timedelta(seconds=90)
PAYMENTS_BESIDE = load.Load(clients=2)


def ask(url: str, sql: str) -> int:
    return int(subprocess.check_output(["psql", "--no-psqlrc", "-Atc", sql, url]))


def send_in_batches(address: str, operations: Iterable[Json]) -> None:
    client = Client(address)
    keyed = (it | {"idempotency_key": str(uuid.uuid4()), "currency": "USD"} for it in operations)
    while batch := list(islice(keyed, 1000)):
        results = client.call("/api/batches", {"operations": batch})["results"]
        if any(result["status"] != 201 for result in results):
            raise RuntimeError("a batch did not succeed")


def give_grants(address: str, due: datetime) -> None:
    grant = {"type": "deposit", "amount": 100, "grant": {"expires_at": due.isoformat()}}
    send_in_batches(address, (grant | {"account": account} for account in ACCOUNTS))


def set_allowances(address: str, due: datetime) -> None:
    terms = {"amount": 100, "every": "day", "starts_at": (due - timedelta(days=1)).isoformat()}

    def set_some(first: int) -> None:
        client = Client(address)
        for account in ACCOUNTS[first::SETTERS]:
            client.call(f"/api/accounts/{account}/allowances/plan", terms, "PUT")

    with ThreadPoolExecutor(SETTERS) as setters:
        list(setters.map(set_some, range(SETTERS)))


def sweep(servers: Servers, prepare: Callable[[str, datetime], None]) -> tuple[float, float]:
    """The seconds until nothing is due, and the worst 99th percentile of payments meanwhile."""
    url = servers.new_database(prepare.__name__)
    with servers.serve(url) as address:
        servers.run("import", url, str(write_balances(servers.scratch, ACCOUNTS)))
        load.fund(address, ["plain"])
        due = datetime.now(UTC) + TIME_TO_PREPARE
        prepare(address, due)
    # This raises an error if they fell due too soon.
    time.sleep((due - datetime.now(UTC)).total_seconds())

    # A server sweeps when it starts.
    with servers.serve(url) as address:
        started, slowest = time.perf_counter(), 0.0
        while ask(
            url, "SELECT count(*) FROM (SELECT FROM accounts WHERE due_at <= now() LIMIT 1) _"
        ):
            slowest = max(slowest, load.run(address, PAYMENTS_BESIDE, 2).slowest_percent_ms)
        return time.perf_counter() - started, slowest


def audit_seconds(servers: Servers, accounts: int) -> float:
    """Of a ledger with twice as many records as a crowd."""
    url = servers.new_database(f"audit_{accounts}")
    with servers.serve(url) as address:
        servers.run("import", url, str(write_balances(servers.scratch, ACCOUNTS[:accounts])))
        fill(address, ACCOUNTS[:accounts], 2 * CROWD - accounts)
    subprocess.run(["psql", "-qc", "ANALYZE", url], check=True)
    started = time.perf_counter()
    servers.run("audit", url)
    return time.perf_counter() - started


def spenders(servers: Servers) -> tuple[Samples, dict[str, int]]:
    """Milliseconds for a payment, and the bytes of the account's row, by its spenders."""
    url, sizes = servers.new_database("spenders"), (10, CROWD)
    times: Samples = defaultdict(list)

    def payment(size: int, number: int) -> Json:
        spenders = [f"member:{number % size}"]
        return {"account": f"of-{size:06}", "amount": 1, "currency": "USD", "spenders": spenders}

    with servers.serve(url) as address:
        client, numbers = Client(address), count(step=7919)
        for size in sizes:
            client.fund(f"of-{size:06}")
            client.call(f"/api/accounts/of-{size:06}/limits/member:*", {"day": 10**6}, "PUT")
            send_in_batches(
                address, (payment(size, it) | {"type": "payment"} for it in range(CROWD))
            )

        def pay(size: int) -> None:
            client.call("/api/payments", payment(size, next(numbers)))

        for _ in range(GROWTH_ROUNDS):
            for size in sizes:
                times[str(size)].append(median_milliseconds(partial(pay, size)))
    row = "SELECT pg_column_size(accounts) FROM accounts WHERE id = 'of-{:06}'"
    return times, {str(size): ask(url, row.format(size)) for size in sizes}
