"""Receives events, and tops an account up once for each `top_up.due`.

    pip install standardwebhooks
    python3 examples/top_up.py [PORT]

docs/events.md shows the settings that go with it.
"""

import json
import os
import sys
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.request import Request, urlopen

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

PAYONCE_URL = os.environ.get("PAYONCE_URL", "http://127.0.0.1:3000")
API_KEY = os.environ.get("PAYONCE_API_KEY", "local-dev-key")
SECRET = os.environ.get("PAYONCE_EVENTS_SECRET", "whsec_bG9jYWwtZGV2LXNlY3JldA==")
TOP_UP = 2_000
MAX_BODY_BYTES = 1 << 20


def top_up(event_id: str, data: dict[str, Any]) -> None:
    """An event can arrive twice. Its id is the key, so the second time is a replay.

    A real application charges the customer's card first, under the same key.
    """
    deposit = {"account": data["account"], "amount": TOP_UP, "currency": data["currency"]}
    headers = {"Authorization": f"Bearer {API_KEY}", "Idempotency-Key": event_id}
    request = Request(f"{PAYONCE_URL}/api/deposits", json.dumps(deposit).encode(), headers)
    with urlopen(request, timeout=10) as reply:
        is_replay = reply.headers["Idempotent-Replayed"] == "true"
    print(f"{event_id}: {'already topped up' if is_replay else 'topped up'}", flush=True)


class Receiver(BaseHTTPRequestHandler):
    timeout = 15

    def do_POST(self) -> None:
        self.send_response(self.receive())
        self.send_header("Content-Length", "0")
        self.end_headers()

    def receive(self) -> int:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return 400
        try:
            # The signature covers the bytes as they were sent, so verify before parsing.
            event = Webhook(SECRET).verify(self.rfile.read(int(length)), dict(self.headers))
        except (WebhookVerificationError, ValueError):
            return 401
        if event["type"] == "top_up.due":
            try:
                top_up(self.headers["webhook-id"], event["data"])
            except (OSError, HTTPException) as error:
                # Anything but a 2xx makes payonce send the event again.
                print(f"not topped up yet: {error}", file=sys.stderr)
                return 503
        return 200


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
    ThreadingHTTPServer(("127.0.0.1", port), Receiver).serve_forever()
