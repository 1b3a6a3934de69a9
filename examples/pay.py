"""Pays once, under the retry policy: `python3 examples/pay.py order-1042`.

Exits 0 when paid, 1 when refused, and 3 when the outcome is unknown.
"""

import json
import os
import sys
import time
from http.client import HTTPException
from typing import Literal
from urllib.error import HTTPError
from urllib.request import Request, urlopen

# One attempt and three retries. Together the waits outlast a crashed request's lease.
WAIT_SECONDS = (0, 1, 2, 4)

Outcome = Literal["paid", "refused", "unknown"]


def send(request: Request) -> tuple[int, str]:
    try:
        with urlopen(request, timeout=10) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as reply:
        return reply.code, reply.read().decode(errors="replace")


def pay(url: str, api_key: str, key: str) -> tuple[Outcome, str]:
    payment = {"account": "demo", "amount": 1250, "currency": "USD"}
    headers = {"Authorization": f"Bearer {api_key}", "Idempotency-Key": key}
    request = Request(f"{url}/api/payments", json.dumps(payment).encode(), headers)
    for retries, seconds in enumerate(WAIT_SECONDS):
        time.sleep(seconds)
        try:
            status, body = send(request)
        except (OSError, HTTPException) as error:
            print(f"no answer: {error}", file=sys.stderr)
            continue
        if status == 201:
            return "paid", body
        transient = status in (409, 429) or status >= 500
        # Only a 402 is stored. Any other refusal says nothing about an earlier attempt.
        if status == 402 or (retries == 0 and not transient):
            return "refused", body
        print(f"no outcome yet: {status} {body.strip()}", file=sys.stderr)
    return "unknown", f"send {key} again later, and never a new key"


def main() -> int:
    # The key comes from your own records, such as an order's id, and is never made up per try.
    if len(sys.argv) != 2:
        sys.exit("give the idempotency key as an argument")
    url = os.environ.get("PAYONCE_URL", "http://127.0.0.1:3000")
    outcome, detail = pay(url, os.environ.get("PAYONCE_API_KEY", "local-dev-key"), sys.argv[1])
    print(f"{outcome}: {detail.strip()}")
    return {"paid": 0, "refused": 1, "unknown": 3}[outcome]


if __name__ == "__main__":
    sys.exit(main())
