"""`payonce serve` under load: its rate beside the statement by hand, and with too many clients."""

import statistics
import subprocess
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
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


class Load(NamedTuple):
    clients: int
    accounts: int
    batch_size: int = 1


LOADS = {
    "Single payments, 64 clients, one account": Load(64, 1),
    "Single payments, 64 clients, 100 accounts": Load(64, 100),
    "Batches of 500, 4 clients, one account": Load(4, 1, 500),
    "Single payments, one client": Load(1, 1),
}


def payments_per_second(address: str, load: Load, seconds: int, may_refuse: bool = False) -> float:
    """By what left the accounts, so a refusal or a replay does not count."""
    command = ["wrk", "--threads=1", f"--connections={load.clients}", f"--duration={seconds}"]
    command += ["--timeout=10", f"--script={Path(__file__).parents[1] / 'payments.lua'}"]
    command += [f"http://{address}", "--", API_KEY, str(uuid.uuid4())]
    command += [str(load.accounts), str(load.batch_size)]
    before, started = total_balance(address), time.perf_counter()
    output = subprocess.check_output(command, text=True)
    spent, took = before - total_balance(address), time.perf_counter() - started
    if "Socket errors" in output or ("Non-2xx" in output and not may_refuse):
        raise RuntimeError(f"some payments failed:\n{output}")

    # Nor does a payment that was made after its client had left, or had been told 503.
    replies = int(output.split(" requests in ")[0].split()[-1])
    refused = int(output.partition("3xx responses:")[2].split()[0]) if "Non-2xx" in output else 0
    return min(spent, (replies - refused) * load.batch_size) / took


def total_balance(address: str) -> int:
    accounts = Client(address).call("/api/accounts?limit=200")["data"]
    return sum(account["balance"] for account in accounts)


def fund(address: str, accounts: int) -> None:
    client = Client(address)
    for number in range(accounts):
        client.fund(f"a{number}")


def throughput(servers: Servers) -> dict[str, Samples]:
    """Payments a second, taking turns with the statement by hand in the same database."""
    url = servers.new_database("throughput")
    by_hand = {accounts: ByHand(url, accounts) for accounts in (1, 100)}
    best = {accounts: peer.best_client_count() for accounts, peer in by_hand.items()}
    print(f"By hand, the best numbers of clients for one account and for 100: {[*best.values()]}")

    rates: dict[str, Samples] = {title: defaultdict(list) for title in LOADS}
    with servers.serve(url) as address:
        fund(address, 100)
        for turn in range(ROUNDS):
            for title, load in LOADS.items():
                clients = 1 if load.clients == 1 else best[load.accounts]
                sides: list[tuple[str, Callable[[], float]]] = [
                    (
                        "by hand",
                        partial(by_hand[load.accounts].payments_per_second, clients, SECONDS),
                    ),
                    ("payonce", partial(payments_per_second, address, load, SECONDS)),
                ]
                # Whoever goes second pays for the other's vacuum and checkpoint.
                for side, measure in reversed(sides) if turn % 2 else sides:
                    rates[title][side].append(measure())
    return rates


def overload(servers: Servers, store: str) -> list[float]:
    """Payments a second that succeed, over 100 accounts, for each number of clients."""
    rates: dict[int, list[float]] = {clients: [] for clients in OVERLOAD_CLIENTS}
    order = deque(OVERLOAD_CLIENTS)
    with servers.serve(store) as address:
        fund(address, 100)
        for _ in range(OVERLOAD_ROUNDS):
            for clients in order:
                load = Load(clients, 100)
                rate = payments_per_second(address, load, OVERLOAD_SECONDS, may_refuse=True)
                rates[clients].append(rate)
            # The ledger grows meanwhile, so none may always come last.
            order.rotate()
    return [statistics.median(each) for each in rates.values()]


def import_seconds(servers: Servers, store: str) -> float:
    file = write_balances(servers.scratch, (f"customer-{n}" for n in range(IMPORT_ROWS)))
    servers.run("init", store)
    started = time.perf_counter()
    servers.run("import", store, str(file))
    return time.perf_counter() - started
