"""Upgrades a ledger of the last release on each store, with real programs and keyed traffic.

Usage: upgrade.py OLD_PROGRAM NEW_PROGRAM POSTGRES_URL SCRATCH_DIRECTORY
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from itertools import chain, count, cycle
from pathlib import Path
from typing import Any

API_KEY = "key-of-the-upgrade-step"
FUNDS = 1_000_000
# The accounts of each customer. The new release first writes them while the old one does too.
CUSTOMERS = [(f"plain-{n}", f"granted-{n}", f"payee-{n}") for n in range(4)]
# By each client, both before the upgrade and after it: enough for a visit to every customer.
REQUESTS = 50
# Only so that a program which hangs fails the step.
PATIENCE_SECONDS = 300

# Places in a list of running servers.
OLDEST, NEWEST = 0, -1

Json = dict[str, Any]


def check(claim: str, found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"{claim}: found {found!r}, expected {expected!r}")


@dataclass
class Reply:
    server: str
    status: int
    replayed: bool
    body: Json


@dataclass
class Server:
    name: str
    address: str

    def call(self, route: str, body: Json | None = None) -> Reply:
        method, path = route.split()
        with closing(HTTPConnection(self.address, timeout=PATIENCE_SECONDS)) as connection:
            headers = {"Authorization": f"Bearer {API_KEY}"}
            connection.request(method, f"/api/{path}", json.dumps(body) if body else None, headers)
            answer = connection.getresponse()
            replayed = answer.getheader("Idempotent-Replayed") == "true"
            return Reply(self.name, answer.status, replayed, json.load(answer))

    def listed(self, path: str) -> Iterator[Json]:
        cursor = ""
        while cursor is not None:
            page = self.call(f"GET {path}cursor={cursor}").body
            yield from page["data"]
            cursor = page["next_cursor"]


@dataclass
class Program:
    name: str
    path: str
    environment: dict[str, str]

    def run(self, command: str) -> None:
        arguments = [self.path, command]
        subprocess.run(arguments, env=self.environment, timeout=PATIENCE_SECONDS, check=True)

    @contextmanager
    def listening(self, command: str) -> Iterator[Server]:
        """If the block fails, the end of the log is added to its error."""
        arguments = [self.path, command, "--listen", "127.0.0.1:0"]
        with (
            tempfile.TemporaryFile("a+") as log,
            subprocess.Popen(
                arguments, env=self.environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process,
        ):
            try:
                watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
                watchdog.start()
                greeting = process.stdout.readline() if process.stdout else ""
                watchdog.cancel()
                _, listens, address = greeting.partition("listening on http://")
                check(f"the {self.name} `{command}` starts", bool(listens), True)
                yield Server(self.name, address.strip())
            except Exception as error:
                log.seek(0)
                error.add_note(f"The {self.name} `{command}`:\n{''.join(log.readlines()[-10:])}")
                raise
            finally:
                process.kill()


@dataclass
class Request:
    key: str
    route: str
    body: Json
    # For each account that gets a record or a change: what is added to `balance` and to `held`.
    effects: dict[str, tuple[int, int]]
    status: int = 201

    def send(self, server: Server) -> Reply:
        return server.call(self.route, self.body | {"idempotency_key": self.key})


def usd(account: str, amount: int) -> Json:
    return {"account": account, "amount": amount, "currency": "USD"}


def story(name: str) -> Generator[Request, Json, None]:
    """Never ends, and is sent each reply. A hold is always open, so one spans the upgrade."""
    numbers, earlier_hold = count(), None

    def key() -> str:
        return f"{name}-{next(numbers)}"

    for visit, (plain, granted, payee) in enumerate(cycle(CUSTOMERS)):
        yield Request(key(), "POST deposits", usd(plain, 20), {plain: (20, 0)})
        paid = yield Request(key(), "POST payments", usd(plain, 7), {plain: (-7, 0)})
        yield Request(key(), f"POST payments/{paid['id']}/refunds", {"amount": 2}, {plain: (2, 0)})
        yield Request(key(), "POST payments", usd(plain, 2 * FUNDS), {plain: (0, 0)}, 402)
        transfer = {"from": plain, "to": payee, "amount": 5, "currency": "USD"}
        yield Request(key(), "POST transfers", transfer, {plain: (-5, 0), payee: (5, 0)})
        limit = {"overdraft_limit": visit + 1}
        yield Request(key(), f"PATCH accounts/{plain}", limit, {plain: (0, 0)}, 200)
        grant = usd(granted, 9) | {"grant": {"expires_in": 86_400}}
        yield Request(key(), "POST deposits", grant, {granted: (9, 0)})
        hold = yield Request(key(), "POST holds", usd(granted, 6), {granted: (0, 6)})
        yield Request(key(), "POST payments", usd(granted, 11), {granted: (-11, 0)})
        if earlier_hold:
            route = f"POST holds/{earlier_hold['id']}/capture"
            yield Request(key(), route, {"amount": 4}, {earlier_hold["account"]: (-4, -6)})
        earlier_hold = hold


@dataclass
class Client:
    story: Generator[Request, Json, None]
    # Which of the running servers it tries first. It retries on the newest.
    favourite: int
    settled: list[tuple[Request, Reply]] = field(default_factory=list)
    old_failures: int = 0

    def run(self, servers: list[Server], stop: threading.Event) -> None:
        while not stop.is_set():
            request = (
                self.story.send(self.settled[-1][1].body) if self.settled else next(self.story)
            )
            deadline = time.monotonic() + PATIENCE_SECONDS
            reply = request.send(servers[self.favourite])
            while reply.status != request.status:
                old_failed = reply.server == "old" and reply.status >= 500
                if not (old_failed or reply.status in (409, 503)) or time.monotonic() > deadline:
                    raise AssertionError(f"{request} got {reply}")
                self.old_failures += old_failed
                time.sleep(0.05)
                reply = request.send(servers[NEWEST])
            self.settled.append((request, reply))


class Traffic:
    def __init__(self, server: Server) -> None:
        # Two of them send the same keys, each to its own server.
        roles = [("to-old", OLDEST), ("to-new", NEWEST), ("to-both", OLDEST), ("to-both", NEWEST)]
        self.clients = [Client(story(name), favourite) for name, favourite in roles]
        self.running: list[Future[None]] = []
        self.funding: list[tuple[Request, Reply]] = []
        for account in chain(*CUSTOMERS):
            opened = server.call("POST accounts", {"id": account, "currency": "USD"})
            check(f"opening {account}", opened.status, 201)
            deposit = Request(account, "POST deposits", usd(account, FUNDS), {account: (FUNDS, 0)})
            self.funding.append((deposit, deposit.send(server)))

    @contextmanager
    def sent_to(self, servers: list[Server]) -> Iterator[None]:
        stop = threading.Event()
        with ThreadPoolExecutor(len(self.clients)) as threads:
            self.running = [threads.submit(client.run, servers, stop) for client in self.clients]
            try:
                yield
            finally:
                stop.set()
        for thread in self.running:
            thread.result()

    def await_requests(self) -> None:
        goals = [(client, len(client.settled) + REQUESTS) for client in self.clients]
        while any(len(client.settled) < goal for client, goal in goals):
            for thread in filter(Future.done, self.running):
                thread.result()
            time.sleep(0.05)

    def judge(self, new: Server) -> None:
        requests: dict[str, Request] = {}
        replies: defaultdict[str, list[Reply]] = defaultdict(list)
        for request, reply in chain(self.funding, *(client.settled for client in self.clients)):
            requests[request.key] = request
            replies[request.key].append(reply)

        effects: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        first_replies: Counter[str] = Counter()
        for key, request in requests.items():
            firsts = [reply.server for reply in replies[key] if not reply.replayed]
            check(f"{key} is answered as new once at most", firsts[1:], [])
            first_replies.update(firsts)
            replay = request.send(new)
            check(f"{key} replays", (replay.status, replay.replayed), (request.status, True))
            # A PATCH gets the account as it is now. A record may gain fields in a new release.
            for reply in replies[key] if request.route.startswith("POST") else []:
                then, now = (it.body.get("payment", it.body) for it in (reply, replay))
                check(f"{key} has one outcome", {name: now.get(name) for name in then}, then)
            for account, effect in request.effects.items():
                effects[account].append(effect)
        check("both releases moved money", sorted(first_replies), ["new", "old"])

        for account, due in effects.items():
            found = new.call(f"GET accounts/{account}").body
            sums = tuple(map(sum, zip(*due, strict=True)))
            check(f"the sums of {account}", (found["balance"], found["held"]), sums)
            lists = f"payments?account={account}&", f"accounts/{account}/changes?"
            written = [row for path in lists for row in new.listed(path)]
            check(f"the records and changes of {account}", len(written), len(due))
        print(
            f"{len(requests)} keys have one outcome each, and the balances are exact.",
            f"The old server settled {first_replies['old']}, and the new {first_replies['new']}.",
            f"The old one answered 5xx {sum(it.old_failures for it in self.clients)} times.",
        )


def upgrade_beside_the_old_server(old: Program, new: Program) -> None:
    old.run("init")
    with ExitStack() as processes:
        servers = [processes.enter_context(old.listening("serve"))]
        traffic = Traffic(servers[OLDEST])
        with traffic.sent_to(servers):
            traffic.await_requests()
            new.run("init")
            servers.append(processes.enter_context(new.listening("serve")))
            traffic.await_requests()
        traffic.judge(servers[NEWEST])
    new.run("audit")


def upgrade_after_the_old_server(old: Program, new: Program) -> None:
    with old.listening("serve") as server:
        traffic = Traffic(server)
        with traffic.sent_to([server]):
            traffic.await_requests()
    new.run("init")
    with new.listening("serve") as server:
        with traffic.sent_to([server]):
            traffic.await_requests()
        traffic.judge(server)
    new.run("audit")


def main() -> None:
    old_path, new_path, postgres_url, scratch = sys.argv[1:]
    settings = Path(scratch, "settings.json")
    settings.write_text(json.dumps({"api_key": API_KEY}))
    # Only the step's dummy AWS settings: the SDK would send even loopback calls to a proxy.
    aws = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}

    def programs(store: str, **more: str) -> tuple[Program, Program]:
        environment = aws | more | {"PAYONCE_STORE": store, "PAYONCE_SETTINGS": str(settings)}
        return Program("old", old_path, environment), Program("new", new_path, environment)

    # The old program's engine, since the new one would create the new tables.
    with Program("old", old_path, aws).listening("dynamodb") as engine:
        endpoint = f"http://{engine.address}"
        upgrade_beside_the_old_server(*programs("dynamodb", AWS_ENDPOINT_URL=endpoint))
    upgrade_beside_the_old_server(*programs(postgres_url))
    upgrade_after_the_old_server(*programs(f"embedded:{scratch}/ledger"))


if __name__ == "__main__":
    main()
