"""Checks webhook signatures against each provider's own library.

Usage: signatures.py PAYONCE URL, with PAYONCE_SETTINGS naming the settings of the server at URL.

Each library must accept what `payonce webhook send` signs, and refuse it once the body is changed.
Where a library can sign, the server must accept that too.
"""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import razorpay
import standardwebhooks
import stripe
from Adyen.util import generate_notification_sig, is_valid_hmac_notification
from paddle_billing.Notifications.PaddleSignature import PaddleSignature
from paddle_billing.Notifications.Secret import Secret
from square.utils.webhooks_helper import verify_signature

SOURCES = json.loads(Path(os.environ["PAYONCE_SETTINGS"]).read_bytes())["webhooks"]
REFUSALS = (
    razorpay.errors.SignatureVerificationError,
    standardwebhooks.WebhookVerificationError,
    stripe.SignatureVerificationError,
)


@dataclass(frozen=True)
class Delivery:
    headers: dict[str, str]
    body: str


# Each takes a delivery and the secret. A library refuses by returning False or by raising.
VERIFIERS: dict[str, Callable[[Delivery, str], object]] = {
    "standard": lambda sent, secret: standardwebhooks.Webhook(secret).verify(
        sent.body, sent.headers
    ),
    "stripe": lambda sent, secret: stripe.WebhookSignature.verify_header(
        sent.body, sent.headers["stripe-signature"], secret, tolerance=300
    ),
    "adyen": lambda sent, secret: is_valid_hmac_notification(json.loads(sent.body), secret),
    "square": lambda sent, secret: verify_signature(
        request_body=sent.body,
        signature_header=sent.headers["x-square-hmacsha256-signature"],
        signature_key=secret,
        notification_url=SOURCES["square"]["url"],
    ),
    "razorpay": lambda sent, secret: razorpay.Utility().verify_webhook_signature(
        sent.body, sent.headers["x-razorpay-signature"], secret
    ),
    "paddle": lambda sent, secret: PaddleSignature().verify(
        sent.headers["paddle-signature"], sent.body, Secret(secret)
    ),
}


def sign_standard(body: str, secret: str) -> Delivery:
    now = datetime.now(UTC)
    headers = {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign("msg_1", now, body),
    }
    return Delivery(headers, body)


def sign_stripe(body: str, secret: str) -> Delivery:
    header = stripe.WebhookSignature.generate_signature_header(body, secret)
    return Delivery({"stripe-signature": header}, body)


def sign_adyen(body: str, secret: str) -> Delivery:
    batch = json.loads(body)
    item = batch["notificationItems"][0]["NotificationRequestItem"]
    item["additionalData"] = {"hmacSignature": generate_notification_sig(item, secret).decode()}
    return Delivery({}, json.dumps(batch))


SIGNERS = {"standard": sign_standard, "stripe": sign_stripe, "adyen": sign_adyen}


def sample(source: str) -> Path:
    return Path(f"events/webhooks/{source}-payment.json")


def secret_of(source: str) -> str:
    return str(SOURCES[source]["secrets"][0])


def capture(payonce: str, source: str) -> Delivery:
    """What `payonce webhook send` posts for the source's sample."""
    received: list[Delivery] = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            received.append(Delivery(dict(self.headers), body))
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        command = [payonce, "webhook", "send", source, str(sample(source)), "--url", url]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return received[0]


def library_accepts(source: str, sent: Delivery) -> bool:
    try:
        return bool(VERIFIERS[source](sent, secret_of(source)))
    except REFUSALS:
        return False


def server_accepts(url: str, source: str, sent: Delivery) -> bool:
    request = urllib.request.Request(f"{url}/webhooks/{source}", sent.body.encode(), sent.headers)
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30)
    except urllib.error.HTTPError as error:
        if error.code == 401:
            return False
        raise
    return True


def check(claim: str, sent: Delivery, accepts: Callable[[Delivery], bool]) -> None:
    if not accepts(sent):
        sys.exit(f"not so: {claim}")
    if accepts(replace(sent, body=sent.body.replace("demo", "dem0"))):
        sys.exit(f"{claim}, but also with another account in it")
    print(claim)


def main(payonce: str, url: str) -> None:
    for source in VERIFIERS:
        claim = f"{source}: its library accepts what payonce signs"
        check(claim, capture(payonce, source), partial(library_accepts, source))
    for source, sign in SIGNERS.items():
        claim = f"{source}: payonce accepts what its library signs"
        sent = sign(sample(source).read_text("utf-8"), secret_of(source))
        check(claim, sent, partial(server_accepts, url, source))


if __name__ == "__main__":
    main(*sys.argv[1:])
