"""An earlier release takes providers' events and operators' acts, and this one carries on.

Usage: upgrade_providers.py OLD_PROGRAM NEW_PROGRAM POSTGRES_URL SCRATCH_DIRECTORY
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile

from upgrade import API_KEY, PATIENCE_SECONDS, Json, Program, Server, check, usd

# In hex, since Adyen takes nothing else.
SECRET = "5ec2e7"
# Each story replaces this with its own number, in every id.
OWN = "#"
ACCOUNT = f"buyer-{OWN}"


def stripe(kind: str, second: int = 0, /, **fields: object) -> Json:
    data = {"object": {"currency": "usd"} | fields}
    event = {"id": f"evt_{kind}_{second}_{fields['id']}", "type": kind, "livemode": True}
    return event | {"created": 1_790_000_000 + second, "data": data}


def paid(account: str | None = ACCOUNT) -> Json:
    named = {"metadata": {"account": account}}
    return stripe("payment_intent.succeeded", id="pi_#", amount_received=1000, **named)


def checked_out() -> Json:
    session = {"payment_intent": "pi_#", "payment_status": "paid", "amount_total": 1000}
    return stripe("checkout.session.completed", id="cs_#", metadata={"account": ACCOUNT}, **session)


def refund(name: str, amount: int, status: str = "succeeded") -> Json:
    refunded = {"payment_intent": "pi_#", "amount": amount, "status": status}
    return stripe("refund.updated", 1 + (status == "failed"), id=f"re_{name}#", **refunded)


def refunded(total: int) -> Json:
    return stripe("charge.refunded", total, id="ch_#", payment_intent="pi_#", amount_refunded=total)


def adyen(code: str, reference: str, original: str = "pi_#") -> Json:
    item: Json = {"pspReference": reference, "originalReference": original, "eventCode": code}
    amount = {"value": 1000, "currency": "USD"}
    return item | {"merchantReference": ACCOUNT, "amount": amount, "success": "true"}


def dispute(*moves: int, status: str = "lost") -> Json:
    kind = f"charge.dispute.funds_{'withdrawn' if moves[-1] < 0 else 'reinstated'}"
    moved = [{"amount": amount, "currency": "usd"} for amount in moves]
    disputed = {"payment_intent": "pi_#", "amount": 1000, "balance_transactions": moved}
    return stripe(kind, len(moves), id="dp_#", status=status, **disputed)


def paddle(kind: str, **fields: object) -> Json:
    return {"event_type": kind, "data": {"currency_code": "USD"} | fields}


def adjusted(action: str, total: int) -> Json:
    adjustment = {"transaction_id": "txn_#", "action": action, "status": "approved"}
    totals = {"total": str(total)}
    return paddle("adjustment.created", id=f"{action}_{total}_#", totals=totals, **adjustment)


TRANSACTION = paddle(
    "transaction.paid",
    id="txn_#",
    custom_data={"account": ACCOUNT},
    details={"totals": {"grand_total": "1000"}},
)
INVOICE = stripe(
    "invoice.paid",
    id="in_#",
    billing_reason="subscription_cycle",
    amount_paid=1000,
    parent={"subscription_details": {"metadata": {"account": ACCOUNT}}},
)
LINK = stripe(
    "invoice_payment.paid",
    id="inpay_#",
    invoice="in_#",
    amount_paid=1000,
    payment={"payment_intent": "pi_#"},
)
ONE_OFF_INVOICE = stripe(
    "invoice.paid",
    id="in_#",
    billing_reason="manual",
    amount_paid=1000,
    payment_intent="pi_#",
    metadata={"account": ACCOUNT},
)
THIN = {"id": "evt_#", "type": "v1.checkout.session.completed", "livemode": True}
THIN_SESSION: Json = THIN | {"related_object": {"id": "cs_#"}}
AUTHORISED, NOT_CAPTURED = adyen("AUTHORISATION", "pi_#", ""), adyen("CAPTURE_FAILED", "C#")
TAKEN, WON = dispute(-1000, status="needs_response"), dispute(-1000, 1000, status="won")
APPEALED = dispute(-1000, 1000, -1000)
UNREADABLE_PART = dispute(-1000, 0)

# A list is an operator's command, on the story's parked event. A pair is a route and the amount
# that they post to it by hand.
Step = Json | list[str] | tuple[str, int]
DISMISS = ["dismiss", "--reason", "By hand"]
RETRY_IN_FULL = ["retry", "--account", ACCOUNT, "--amount", "1000"]


@dataclass
class Story:
    before: list[Step]
    # New events, each with the balance that it must leave.
    after: list[tuple[Json, int]] = field(default_factory=list)
    stays_parked: int = 0


STORIES = [
    Story([paid(), refund("a", 300)], [(refund("b", 200), 500), (refund("a", 300, "failed"), 800)]),
    Story([paid(), refund("a", 300, "failed")], [(refund("a", 300), 1000)]),
    Story([paid(), refund("a", 1000)], [(refund("b", 1000), 0), (refund("a", 1000, "failed"), 0)]),
    Story([paid(), refund("a", 1000), refund("b", 1000)], [(refund("a", 1000, "failed"), 0)]),
    Story([paid(), TAKEN], [(dispute(-1000, 400), 400), (dispute(-1000, 400, 600), 1000)]),
    Story([paid(), TAKEN, WON], [(APPEALED, 0)]),
    Story([paid("misspelt"), ["retry", "--account", ACCOUNT, "--amount", "900"]], [(TAKEN, 0)]),
    Story([paid("misspelt"), DISMISS], [(checked_out(), 0), (refund("a", 300), 0)], 1),
    Story([refund("a", 300)], [(paid(), 700)]),
    Story([refund("a", 300), DISMISS], [(paid(), 1000)]),
    Story([paid(None), ("adjustments", 1000)], [(checked_out(), 1000)], 2),
    Story([TRANSACTION, adjusted("chargeback", 700)], [(adjusted("chargeback_reverse", 200), 500)]),
]
# What payonce 0.1 could not do.
STORIES_OF_FORMAT_2 = [
    Story([paid(None), DISMISS], [(checked_out(), 0)], 1),
    Story([paid(None), DISMISS], [(LINK, 0), (INVOICE, 0)], 1),
    Story([ONE_OFF_INVOICE, ("deposits", 1000)], [(ONE_OFF_INVOICE, 1000)], 2),
    Story([INVOICE, ["retry"]], [(LINK, 1000), (paid(), 1000)]),
    Story([THIN_SESSION, RETRY_IN_FULL], [(checked_out(), 1000)], 1),
    Story([refund("a", 300), DISMISS, paid()], [(refund("b", 100), 900), (refunded(400), 900)], 1),
    Story([paid(), refund("a", 300)], [(refunded(500), 700), (refund("b", 200), 500)]),
    Story([AUTHORISED, NOT_CAPTURED, RETRY_IN_FULL], [(adyen("CANCELLATION", "X#"), 0)], 1),
    Story([AUTHORISED, NOT_CAPTURED, RETRY_IN_FULL], [(adyen("CAPTURE", "D#"), 0)], 1),
    Story([AUTHORISED, NOT_CAPTURED], [(adyen("CAPTURE", "D#"), 1000)]),
    Story([paid(), TAKEN, dispute(-1000, 400)], [(dispute(-1000, 400, 100), 500)]),
    Story([refund("a", 300), ["retry", "--account", ACCOUNT]], [(refund("a", 300, "failed"), 0)]),
    Story(
        [paid(), TAKEN, UNREADABLE_PART, ["retry", "--account", ACCOUNT, "--amount", "400"]],
        [(WON, 400)],
        1,
    ),
    Story(
        [TRANSACTION, adjusted("chargeback_warning", 700), adjusted("chargeback", 700)],
        [
            (adjusted("chargeback_warning_reverse", 700), 300),
            (adjusted("chargeback_reverse", 700), 1000),
        ],
    ),
]


def deliver(program: Program, event: Json, number: int, server: Server) -> None:
    source = "stripe" if "type" in event else "paddle" if "event_type" in event else "adyen"
    body = (
        {"notificationItems": [{"NotificationRequestItem": event}]} if source == "adyen" else event
    )
    with NamedTemporaryFile("w") as file:
        file.write(json.dumps(body).replace(OWN, str(number)))
        file.flush()
        run(program, "webhook", "send", source, file.name, "--url", f"http://{server.address}")


def parked_ids(server: Server) -> set[str]:
    return {event["id"] for event in server.listed("parked?")}


def run(program: Program, *arguments: str) -> None:
    command = [program.path, *arguments]
    subprocess.run(
        command, env=program.environment, timeout=PATIENCE_SECONDS, check=True, capture_output=True
    )


def balance(server: Server, number: int) -> int:
    return int(server.call(f"GET accounts/buyer-{number}").body["balance"])


def tell_the_start(old: Program, server: Server, story: Story, number: int) -> int:
    server.call("POST accounts", {"id": f"buyer-{number}", "currency": "USD"})
    others = parked_ids(server)
    for step in story.before:
        if isinstance(step, tuple):
            route, amount = step
            by_hand = {"description": "By hand", "idempotency_key": f"by-hand-{number}"}
            server.call(f"POST {route}", usd(f"buyer-{number}", amount) | by_hand)
        elif isinstance(step, list):
            words = (word.replace(OWN, str(number)) for word in step)
            run(old, "parked", *words, *(parked_ids(server) - others))
        else:
            deliver(old, step, number, server)
    return balance(server, number)


def tell_the_rest(new: Program, server: Server, story: Story, number: int, left: int) -> None:
    events = [step for step in story.before if isinstance(step, dict)]
    for event, expected in [*((it, left) for it in events), *story.after]:
        deliver(new, event, number, server)
        run(new, "sweep")
        check(f"story {number}, after {event}", balance(server, number), expected)
    for event in [*events, *(event for event, _ in story.after)]:
        deliver(new, event, number, server)
    check(f"story {number}, told again", balance(server, number), story.after[-1][1])
    ids = (f"{start}_{number}" for start in ("pi", "txn"))
    parked = [it["reason"] for id in ids for it in server.listed(f"parked?provider_id={id}&")]
    check(f"story {number} leaves {parked} parked", len(parked), story.stays_parked)


def upgrade(old: Program, new: Program) -> None:
    version = subprocess.check_output([old.path, "--version"], text=True).split()[-1]
    stories = STORIES if version.startswith("0.1") else STORIES + STORIES_OF_FORMAT_2
    run(old, "init")
    with old.listening("serve") as server:
        left = [tell_the_start(old, server, story, number) for number, story in enumerate(stories)]
    run(new, "init")
    with new.listening("serve") as server:
        for number, story in enumerate(stories):
            tell_the_rest(new, server, story, number, left[number])
    new.run("audit")
    print(f"{len(stories)} stories that began under payonce {version} have ended rightly.")


def main() -> None:
    old_path, new_path, postgres_url, scratch = sys.argv[1:]
    sources: dict[str, Json] = {
        "stripe": {"subscriptions": True},
        "paddle": {"amount": "total"},
        "adyen": {"capture": "automatic"},
    }
    webhooks = {name: {"provider": name, "secrets": [SECRET]} | it for name, it in sources.items()}
    settings = Path(scratch, "providers.json")
    settings.write_text(json.dumps({"api_key": API_KEY, "webhooks": webhooks}))
    for store in (f"embedded:{scratch}/providers", postgres_url):
        environment = {"PAYONCE_STORE": store, "PAYONCE_SETTINGS": str(settings)}
        upgrade(Program("old", old_path, environment), Program("new", new_path, environment))


if __name__ == "__main__":
    main()
