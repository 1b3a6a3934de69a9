"""What every client must do. run.py describes the steps, and proxy.py the faults."""

import base64
import hmac
import json
import time
from dataclasses import dataclass, field
from typing import Any

from server import SECRET, Delivery, Server

Json = dict[str, Any]

MAX_AMOUNT = 999_999_999_999_999
EVERY_ATTEMPT = 4
SUCCEEDED = {"outcome": "succeeded"}
NO_FUNDS = {"outcome": "declined", "code": "insufficient_funds"}
PAID = ["debit succeeded"]
CAPTURED = ["hold captured", "debit succeeded"]


@dataclass
class Scenario:
    name: str
    # Each with the fields that its result must have.
    steps: list[tuple[Json, Json]]
    faults: dict[str, list[str]] = field(default_factory=dict)
    history: list[tuple[str, int]] = field(default_factory=lambda: [("deposits", 1000)])
    # What the server has afterwards, and what the proxy saw.
    balance: int = 1000
    held: int = 0
    records: list[str] = field(default_factory=list)
    requests: dict[str, int] = field(default_factory=dict)
    min_seconds: float = 0

    @property
    def account(self) -> str:
        return f"user|{self.name}+1@example.com"


def pay(key: str, amount: object = 100, **fields: str) -> Json:
    return {"do": "pay", "key": key, "amount": amount, **fields}


def meter(key: str, *work: Json, amount: int = 100, expires_in: int = 60) -> Json:
    return {"do": "meter", "key": key, "amount": amount, "expires_in": expires_in, "work": work}


def buffer(key: str, *amounts: int, batch_size: int = 100) -> Json:
    payments = [{"key": f"{key}-{n}", "amount": amount} for n, amount in enumerate(amounts)]
    return {"do": "buffer", "batch_size": batch_size, "payments": payments}


def reported(**fields: object) -> Json:
    return {"declined": {}, "refused": {}, "unsettled": [], **fields}


def unknown(key: str) -> Json:
    return {"outcome": "unknown", "key": key}


PAYMENTS = [
    Scenario(
        "lost-replies",
        [(pay("lost"), SUCCEEDED | {"replayed": True})],
        faults={"payments": ["lose", "502", "lose"]},
        balance=900,
        records=PAID,
        requests={"payments": 4},
    ),
    Scenario(
        "unknown-then-again",
        [(pay("again"), unknown("again")), (pay("again"), SUCCEEDED | {"replayed": True})],
        faults={"payments": ["lose"] * EVERY_ATTEMPT},
        balance=900,
        records=PAID,
        requests={"payments": 5},
    ),
    Scenario(
        "refusal-after-lost-reply",
        [(pay("doubt"), unknown("doubt"))],
        faults={"payments": ["lose", "401"]},
        balance=900,
        records=PAID,
        requests={"payments": 2},
    ),
    # A gateway may redirect after it has passed the request on.
    Scenario(
        "redirect",
        [(pay("moved"), unknown("moved"))],
        faults={"payments": ["303"] * EVERY_ATTEMPT},
    ),
    Scenario(
        "decline",
        [(pay("much", 1001), NO_FUNDS)],
        faults={"payments": ["lose"]},
        records=["debit declined"],
        requests={"payments": 2},
    ),
    Scenario(
        "refusal",
        [(pay("none", account="nobody"), {"outcome": "refused", "code": "account_not_found"})],
        requests={"payments": 1},
    ),
    Scenario(
        "key-conflict",
        [
            (pay("twice"), SUCCEEDED | {"replayed": False}),
            (pay("twice", 200), {"outcome": "refused", "code": "idempotency_key_reused"}),
            # The key is another request's, which proves that the lost attempt moved nothing.
            (pay("twice", 300), {"outcome": "refused", "status": 422}),
        ],
        faults={"payments": ["pass", "pass", "lose"]},
        balance=900,
        records=PAID,
    ),
    Scenario(
        "retry-after",
        [(pay("later"), SUCCEEDED)],
        faults={"payments": ["429"]},
        balance=900,
        records=PAID,
        min_seconds=0.99,
    ),
    Scenario(
        "invalid",
        [(step, {"outcome": "invalid"}) for step in (pay(""), pay("a", 1.5), pay("b", True))],
        requests={"payments": 0},
    ),
]

READS = [
    Scenario(
        "paging",
        [
            ({"do": "list", "limit": 2}, {"keys": [f"paging-history-{n}" for n in range(5)][::-1]}),
            ({"do": "account"}, {"balance": "5"}),
        ],
        faults={"payments": ["pass", "lose"]},
        history=[("deposits", 1)] * 5,
        balance=5,
    ),
    Scenario(
        "sums-past-2-53",
        [
            (
                {"do": "totals"},
                {"sums": {"deposit": str(11 * MAX_AMOUNT), "debit": str(-11 * MAX_AMOUNT)}},
            )
        ],
        history=[("deposits", MAX_AMOUNT), ("payments", MAX_AMOUNT)] * 11,
        balance=0,
    ),
]

METERS = [
    Scenario(
        "meter-long-run",
        [(meter("long", {"use": 10}, {"sleep": 4}, {"use": 10}, expires_in=3), SUCCEEDED)],
        balance=980,
        records=CAPTURED,
    ),
    Scenario(
        "meter-capture",
        [(meter("capture", {"use": 30}, {"use": 12}), SUCCEEDED | {"done": 2})],
        balance=958,
        records=CAPTURED,
    ),
    Scenario(
        "meter-growth",
        [(meter("growth", {"use": 90}, {"use": 90}, {"use": 350}), SUCCEEDED | {"done": 3})],
        balance=470,
        records=CAPTURED,
    ),
    Scenario(
        "meter-exception",
        [(meter("raise", {"use": 30}, {"raise": True}), {"outcome": "raised", "done": 1})],
        records=["hold released", "release succeeded"],
    ),
    Scenario(
        "meter-declined-hold",
        [(meter("poor", {"use": 1}, amount=1001), NO_FUNDS | {"done": 0})],
        records=["hold declined"],
    ),
    # The work stops, and what it had used is still charged.
    Scenario(
        "meter-declined-extension",
        [(meter("dry", {"use": 80}, {"use": 2000}, {"use": 1}), NO_FUNDS | {"done": 1})],
        balance=920,
        records=CAPTURED,
    ),
    Scenario(
        "meter-unknown-extension",
        [(meter("dark", {"use": 10}, {"use": 200}), {"outcome": "unknown", "done": 1})],
        faults={"extend": ["lose"] * EVERY_ATTEMPT},
        balance=990,
        records=CAPTURED,
    ),
    Scenario(
        "meter-lost-replies",
        [(meter("lossy", {"use": 90}, {"use": 90}), SUCCEEDED | {"done": 2})],
        faults={"holds": ["lose"], "extend": ["lose"], "capture": ["lose"]},
        balance=820,
        records=CAPTURED,
    ),
    Scenario(
        "meter-unknown-hold-then-again",
        [
            (meter("resume", {"use": 40}), {"outcome": "unknown", "done": 0}),
            (meter("resume", {"use": 40}), SUCCEEDED | {"done": 1}),
        ],
        faults={"holds": ["lose"] * EVERY_ATTEMPT},
        balance=960,
        records=CAPTURED,
    ),
    Scenario(
        "meter-unknown-capture",
        [(meter("end", {"use": 40}), {"outcome": "unknown", "done": 1})],
        faults={"capture": ["503"] * EVERY_ATTEMPT},
        held=100,
        records=["hold held"],
    ),
    Scenario(
        "meter-outage",
        [(meter("out", {"use": 40}, {"use": 200}), unknown("out:capture") | {"done": 1})],
        faults={"extend": ["503"] * EVERY_ATTEMPT, "capture": ["lose"] * EVERY_ATTEMPT},
        balance=960,
        records=CAPTURED,
    ),
    # The hold replays as it was first written, so a client that trusts it works for nothing.
    Scenario(
        "meter-finished-key",
        [(meter("used", {"use": 40}), SUCCEEDED), (meter("used", {"use": 40}), {"done": 0})],
        balance=960,
        records=CAPTURED,
    ),
]

BUFFERS = [
    Scenario(
        "buffer-flush-on-exit",
        [(buffer("exit", 1, 2, 3, 4, 5, batch_size=2), reported())],
        balance=985,
        records=PAID * 5,
        requests={"batches": 3},
    ),
    Scenario(
        "buffer-resends",
        [(buffer("resend", 1, 2, 3), reported())],
        faults={"batches": ["unsettle", "lose"]},
        balance=994,
        records=PAID * 3,
        requests={"batches": 3},
    ),
    Scenario(
        "buffer-declined-and-refused",
        [
            (
                buffer("mixed", 1, 5000, MAX_AMOUNT + 1, 3),
                reported(
                    declined={"mixed-1": "insufficient_funds"},
                    refused={"mixed-2": "invalid_request"},
                ),
            )
        ],
        balance=996,
        records=[*PAID * 2, "debit declined"],
    ),
    Scenario(
        "buffer-unsettled",
        [(buffer("stuck", 1, 2, 3), reported(unsettled=["stuck-1", "stuck-2"]))],
        faults={"batches": ["unsettle", "503", "503", "503"]},
        balance=999,
        records=PAID,
    ),
]


def signed(body: str, timestamp: int) -> Delivery:
    secret = base64.b64decode(SECRET.removeprefix("whsec_"))
    digest = hmac.digest(secret, f"msg_1.{timestamp}.{body}".encode(), "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    headers = {"id": "msg_1", "timestamp": str(timestamp), "signature": signature}
    return Delivery(body, {f"webhook-{name}": value for name, value in headers.items()})


def verify(delivery: Delivery) -> Json:
    return {"do": "verify", "secret": SECRET, "body": delivery.body, "headers": delivery.headers}


def events(server: Server) -> Scenario:
    server.call("/api/accounts", {"id": "low", "currency": "USD", "low_balance": 5})
    for route in ("deposits", "payments"):
        body = {"account": "low", "amount": 9, "currency": "USD", "idempotency_key": route}
        server.call(f"/api/{route}", body)
    real, now = server.deliveries.get(timeout=10), int(time.time())
    future = json.dumps(json.loads(real.body) | {"type": "not.invented.yet"})
    verified, rejected = {"outcome": "verified", "account": "low"}, {"outcome": "rejected"}
    return Scenario(
        "events",
        [
            (verify(real), verified | {"id": real.headers["webhook-id"], "type": "balance.low"}),
            (verify(signed(future, now)), verified | {"type": "not.invented.yet"}),
            (verify(Delivery(real.body.replace('"low"', '"eve"'), real.headers)), rejected),
            (verify(signed(real.body, now - 3600)), rejected),
            (verify(Delivery(real.body, real.headers | {"webhook-signature": "v1"})), rejected),
            (verify(Delivery(real.body, {})), rejected),
        ],
    )


def all_scenarios(server: Server) -> list[Scenario]:
    return [*METERS, *PAYMENTS, *READS, *BUFFERS, events(server)]
