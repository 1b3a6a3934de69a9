"""`payonce serve`: starting it, and how it holds up as the ledger grows."""

import json
import statistics
import subprocess
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from .functions import Samples
from .loopback import API_KEY, Json, Request, payonce_listening, send

LEDGER_SIZES = (10_000, 100_000)
GROWTH_ROUNDS = 7
CALLS_PER_ROUND = 50


class Client:
    def __init__(self, address: str) -> None:
        self.connection = HTTPConnection(address)

    def call(self, path: str, body: Json | None = None, method: str = "POST") -> Json:
        headers = {"authorization": f"Bearer {API_KEY}", "idempotency-key": str(uuid.uuid4())}
        request = Request(path, headers, json.dumps(body).encode() if body else b"")
        reply = send(self.connection, method if body else "GET", request)
        if reply.status not in (200, 201):
            raise RuntimeError(f"{path} answered {reply.status}: {reply.body!r}")
        answer: Json = json.loads(reply.body)
        return answer

    def fund(self, account: str) -> None:
        self.call("/api/accounts", {"id": account, "currency": "USD"})
        self.call("/api/deposits", {"account": account, "amount": 10**9, "currency": "USD"})

    def pay(self) -> None:
        self.call("/api/payments", {"account": "bench", "amount": 1, "currency": "USD"})

    def read_page(self) -> None:
        if len(self.call("/api/payments?account=bench")["data"]) != 50:
            raise RuntimeError("a page was not full")


class Servers:
    def __init__(self, payonce: Path, scratch: Path, postgres_url: str) -> None:
        self.payonce, self.scratch, self.postgres_url = payonce, scratch, postgres_url
        self.settings = scratch / "settings.json"
        self.settings.write_text(json.dumps({"api_key": API_KEY}))

    def new_embedded(self, name: str) -> str:
        return f"embedded:{self.scratch / name}"

    def new_database(self, name: str) -> str:
        subprocess.run(["psql", "-qc", f"CREATE DATABASE {name}", self.postgres_url], check=True)
        return f"{self.postgres_url.rsplit('/', 1)[0]}/{name}"

    def run(self, command: str, store: str, *arguments: str) -> None:
        whole = [str(self.payonce), command, "--store", store, *arguments]
        subprocess.run(whole, check=True, capture_output=True)

    @contextmanager
    def serve(self, store: str) -> Iterator[str]:
        self.run("init", store)
        options = ["--store", store, "--settings", str(self.settings)]
        with payonce_listening(self.payonce, "serve", *options) as address:
            yield address

    def growth(self, new_store: Callable[[str], str]) -> dict[str, Samples]:
        """Milliseconds for a payment and for a page, with every record on one account."""
        times: dict[str, Samples] = {"payment": defaultdict(list), "page": defaultdict(list)}
        with ExitStack() as running:
            addresses = {}
            for size in LEDGER_SIZES:
                addresses[size] = running.enter_context(self.serve(new_store(f"records_{size}")))
                Client(addresses[size]).fund("bench")
                fill(addresses[size], ["bench"], size)
            for _ in range(GROWTH_ROUNDS):
                for size, address in addresses.items():
                    client = Client(address)
                    times["payment"][str(size)].append(median_milliseconds(client.pay))
                    times["page"][str(size)].append(median_milliseconds(client.read_page))
        return times


def write_balances(directory: Path, accounts: Iterable[str]) -> Path:
    path = directory / "balances.csv"
    with path.open("w") as file:
        file.write("account,currency,balance\n")
        file.writelines(f"{account},USD,1000000.00\n" for account in accounts)
    return path


def fill(address: str, accounts: Sequence[str], payments: int) -> None:
    client = Client(address)
    for numbers in (range(at, min(at + 500, payments)) for at in range(0, payments, 500)):
        batch = [
            {
                "type": "payment",
                "idempotency_key": str(uuid.uuid4()),
                "account": accounts[number * len(accounts) // payments],
                "amount": 1,
                "currency": "USD",
            }
            for number in numbers
        ]
        results = client.call("/api/batches", {"operations": batch})["results"]
        if any(result["status"] != 201 for result in results):
            raise RuntimeError("a batch was not paid")


def median_milliseconds(call: Callable[[], None]) -> float:
    times = []
    for _ in range(CALLS_PER_ROUND):
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)
