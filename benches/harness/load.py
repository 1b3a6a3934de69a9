"""`payonce serve` under load: its rate beside the statement by hand, and with too many clients."""

import statistics
import subprocess
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from .functions import Samples
from .loopback import API_KEY
from .pgbench import ByHand
from .servers import Client, Servers, write_balances

ROUNDS = 5
SECONDS = 3
OVERLOAD_CLIENTS = (16, 64, 256, 1000)
OVERLOAD_ROUNDS = 2 * len(OVERLOAD_CLIENTS)
OVERLOAD_SECONDS = 4
IMPORT_ROWS = 20_000
ACCOUNTS = 100
# The ids of each family of accounts are its name and a number.
FAMILIES = ("plain", "granted", "limited", "seller", "courier")


class Load(NamedTuple):
    work: str = "payments"
    family: str = "plain"
    clients: int = 64
    accounts: int = ACCOUNTS
    batch_size: int = 1
    is_embedded: bool = False


class Figures(NamedTuple):
    per_second: float
    slowest_percent_ms: float


LOADS = {
    "Payments, 100 accounts": Load(),
    "Payments, one account": Load(accounts=1),
    "Batches of 500, 4 clients, one account": Load(
        "batches", clients=4, accounts=1, batch_size=500
    ),
    "Payments on accounts with three grants and a threshold": Load(family="granted"),
    "Holds and their captures": Load("holds"),
    "Payments and their refunds": Load("refunds"),
    "Splits of two legs": Load("splits"),
    "Payments with an allowance and two spenders": Load("spenders", "limited"),
    "Pages of 50 records": Load("pages"),
    "Payments, one client": Load(clients=1, accounts=1),
    "Payments on the embedded store": Load(is_embedded=True),
}


def run(address: str, load: Load, seconds: int, may_refuse: bool = False) -> Figures:
    """Counts each operation that succeeds."""
    command = ["wrk", "--threads=1", f"--connections={load.clients}", f"--duration={seconds}"]
    command += ["--timeout=10", f"--script={Path(__file__).parents[1] / 'requests.lua'}"]
    command += [f"http://{address}", "--", API_KEY, str(uuid.uuid4()), load.work, load.family]
    command += [str(load.accounts), str(load.batch_size)]
    before = first_balance(address, load)
    output = subprocess.check_output(command, text=True)
    replies, refused, broken, micros, slowest = map(int, output.splitlines()[-1].split())
    if broken or (refused and not may_refuse):
        raise RuntimeError(f"some requests failed:\n{output}")

    operations = (replies - refused) * load.batch_size
    if load.work == "batches":
        # A batch gets its 200 whatever its operations get.
        operations = min(operations, before - first_balance(address, load))
    return Figures(operations / micros * 1e6, slowest / 1000)


def first_balance(address: str, load: Load) -> int:
    return int(Client(address).call(f"/api/accounts/{load.family}0")["balance"])


def fund(address: str, families: Sequence[str]) -> None:
    client = Client(address)
    for family, number in product(families, range(ACCOUNTS)):
        account = f"{family}{number}"
        path = f"/api/accounts/{account}"
        client.fund(account)
        if family == "granted":
            client.call(path, {"low_balance": 1000}, "PATCH")
            for days in (10, 20, 30):
                deposit = {"account": account, "amount": 10**8, "currency": "USD"}
                client.call("/api/deposits", deposit | {"grant": {"expires_in": days * 86_400}})
        elif family == "limited":
            client.call(f"{path}/allowances/plan", {"amount": 10**8, "every": "month"}, "PUT")
            client.call(f"{path}/limits/member:*", {"day": 10**8}, "PUT")
            client.call(f"{path}/limits/key:*", {"month": 10**8}, "PUT")


def throughput(servers: Servers) -> dict[str, Samples]:
    """Operations a second, taking turns with the statement by hand in the same database."""
    url = servers.new_database("throughput")
    by_hand = {accounts: ByHand(url, accounts) for accounts in (1, ACCOUNTS)}
    best = {accounts: peer.best_client_count() for accounts, peer in by_hand.items()}
    print(f"By hand, the best numbers of clients for one account and for 100: {[*best.values()]}")

    rates: dict[str, Samples] = {title: defaultdict(list) for title in LOADS}
    with (
        servers.serve(url) as on_postgres,
        servers.serve(servers.new_embedded("throughput")) as embedded,
    ):
        fund(on_postgres, FAMILIES)
        fund(embedded, ["plain"])
        for turn, (title, load) in product(range(ROUNDS), LOADS.items()):
            # Whoever goes second pays for the other's vacuum and checkpoint.
            for side in ("payonce", "by hand") if turn % 2 else ("by hand", "payonce"):
                if side == "payonce":
                    rate, slowest = run(
                        embedded if load.is_embedded else on_postgres, load, SECONDS
                    )
                    rates[title]["99th percentile"].append(slowest)
                else:
                    clients = 1 if load.clients == 1 else best[load.accounts]
                    rate = by_hand[load.accounts].payments_per_second(clients, SECONDS)
                rates[title][side].append(rate)
    return rates


def overload(servers: Servers, store: str) -> list[float]:
    """Payments a second that succeed, over 100 accounts, for each number of clients."""
    rates: dict[int, list[float]] = {clients: [] for clients in OVERLOAD_CLIENTS}
    order = deque(OVERLOAD_CLIENTS)
    with servers.serve(store) as address:
        fund(address, ["plain"])
        for _ in range(OVERLOAD_ROUNDS):
            for clients in order:
                figures = run(address, Load(clients=clients), OVERLOAD_SECONDS, may_refuse=True)
                rates[clients].append(figures.per_second)
            # The ledger grows meanwhile, so none may always come last.
            order.rotate()
    return [statistics.median(each) for each in rates.values()]


def import_seconds(servers: Servers, store: str) -> float:
    file = write_balances(servers.scratch, (f"customer-{n}" for n in range(IMPORT_ROWS)))
    servers.run("init", store)
    started = time.perf_counter()
    servers.run("import", store, str(file))
    return time.perf_counter() - started
