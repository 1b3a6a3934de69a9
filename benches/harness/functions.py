"""What the functions cost. Peers take turns, so that a noisy moment hits all of them."""

import threading
import time
import uuid
from collections import defaultdict

from .engine import Engine
from .loopback import Json, Reply, Request, listen
from .runtime import Peer, payment_event, start

COLD_STARTS = 21
ROUNDS = 7
WARM_UP_PAYMENTS = 20
PAYMENTS_PER_ROUND = 200
SOAK_CHECKPOINTS = (1_000, 10_000, 25_000, 50_000)

Samples = dict[str, list[float]]


def cold_starts(peers: list[Peer], engine: Engine) -> Samples:
    """Milliseconds from starting the process to the reply to its first payment."""
    samples: Samples = defaultdict(list)
    for _ in range(COLD_STARTS):
        for peer in peers:
            with start(peer, engine.address) as function:
                function.pay()
                samples[peer.name].append((time.perf_counter() - function.started) * 1000)
    return samples


def warm_costs(peers: list[Peer], engine: Engine) -> tuple[Samples, Samples]:
    """CPU milliseconds for each payment, and peak megabytes, from a new process each round."""
    cpu: Samples = defaultdict(list)
    memory: Samples = defaultdict(list)
    for _ in range(ROUNDS):
        for peer in peers:
            with start(peer, engine.address) as function:
                for _ in range(WARM_UP_PAYMENTS):
                    function.pay()
                balance, spent = engine.balance(peer), function.cpu_seconds()
                for _ in range(PAYMENTS_PER_ROUND):
                    function.pay()
                spent = function.cpu_seconds() - spent
                if balance - engine.balance(peer) != PAYMENTS_PER_ROUND:
                    raise RuntimeError(f"{peer.name} did not debit each payment once")
                cpu[peer.name].append(spent * 1000 / PAYMENTS_PER_ROUND)
                memory[peer.name].append(function.peak_megabytes())
    return cpu, memory


def soak(peer: Peer, engine: Engine) -> dict[int, float]:
    """Peak megabytes of one process, after so many payments."""
    peaks = {}
    with start(peer, engine.address) as function:
        for paid in range(1, SOAK_CHECKPOINTS[-1] + 1):
            function.pay()
            if paid in SOAK_CHECKPOINTS:
                peaks[paid] = function.peak_megabytes()
    return peaks


def store_calls(peer: Peer, engine: Engine) -> Json:
    calls: list[Request] = []

    def record(request: Request) -> Reply:
        calls.append(request)
        return engine.forward(request)

    with listen(record) as proxy, start(peer, proxy) as function:
        function.pay()
        calls.clear()
        key = str(uuid.uuid4())
        function.pay(key)
        fresh = list(calls)
        function.pay(key)
    units = sum(engine.write_units(call) for call in fresh)
    return {"fresh": len(fresh), "replayed": len(calls) - len(fresh), "write_units": units}


def killed_after_debit(peer: Peer, engine: Engine) -> Json:
    """Kills the function as its transaction lands, then retries after 1, 2, 4 and 8 seconds."""
    landed, killed = threading.Event(), threading.Event()

    def withhold(request: Request) -> Reply | None:
        reply = engine.forward(request)
        if not request.headers["x-amz-target"].endswith("TransactWriteItems"):
            return reply
        landed.set()
        killed.wait()
        return None

    event, balance = payment_event(str(uuid.uuid4())), engine.balance(peer)
    with listen(withhold) as proxy:
        with start(peer, proxy) as doomed:
            doomed.events.put(event)
            if not landed.wait(60):
                raise RuntimeError(f"{peer.name} sent no transaction")
        killed.set()

    statuses = []
    with start(peer, engine.address) as function:
        for seconds in (1, 2, 4, 8):
            time.sleep(seconds)
            statuses.append(function.invoke(event)["statusCode"])
            if statuses[-1] == 201:
                break
    return {"retries": statuses, "debits": balance - engine.balance(peer)}
