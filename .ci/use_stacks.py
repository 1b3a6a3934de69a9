"""Uses two freshly deployed stacks as their owner would. Run by the step `deploy`.

ministack builds no routes for SAM's HTTP API, so gateway events go straight to the function.
"""

import hmac
import json
import sys
import time
from base64 import b64encode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any
from urllib.parse import urlencode

import boto3

EVENTS_SECRET = b"secret-of-the-deploy-step"
# A function that is already running takes this long to notice new settings.
SETTINGS_SECONDS = 55
STREAM_SECONDS = 45


@dataclass
class Reply:
    status: int
    replayed: bool
    body: dict[str, Any]


class Stack:
    def __init__(self, name: str) -> None:
        described = boto3.client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
        self.outputs = {out["OutputKey"]: out["OutputValue"] for out in described["Outputs"]}
        secrets = boto3.client("secretsmanager")
        secret = secrets.get_secret_value(SecretId=self.outputs["SettingsSecret"])
        self.api_key: str = json.loads(secret["SecretString"])["api_key"]

    def invoke(self, output: str, event: object) -> dict[str, Any]:
        invoked = boto3.client("lambda").invoke(
            FunctionName=self.outputs[output], Payload=json.dumps(event)
        )
        payload: dict[str, Any] = json.load(invoked["Payload"])
        if "FunctionError" in invoked:
            sys.exit(f"{output} failed: {payload}")
        return payload

    def call(self, route: str, body: object = None, key: str = "", api_key: str = "") -> Reply:
        method, path = route.split()
        event = sample("payment")
        event["rawPath"] = path
        event["requestContext"]["http"] |= {"method": method, "path": path}
        event["headers"] = {"authorization": f"Bearer {api_key or self.api_key}"}
        event["headers"] |= {"idempotency-key": key} if key else {}
        event["body"] = json.dumps(body) if body else None
        reply = self.invoke("ApiFunctionName", event)
        replayed = reply["headers"].get("idempotent-replayed") == "true"
        return Reply(reply["statusCode"], replayed, json.loads(reply["body"]))


class Browser:
    """Sends the console's function what a gateway would, and keeps its cookies."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.cookies: dict[str, str] = {}

    def send(self, target: str, form: dict[str, str] | None = None) -> dict[str, Any]:
        path, _, query = target.partition("?")
        event = sample("payment")
        host = event["headers"]["host"]
        event |= {"rawPath": path, "rawQueryString": query, "cookies": [*self.cookies.values()]}
        event["requestContext"]["http"] |= {"method": "POST" if form else "GET", "path": path}
        event["headers"] = {"host": host} | ({"origin": f"https://{host}"} if form else {})
        event["body"] = urlencode(form) if form else None
        reply = self.stack.invoke("ConsoleFunctionName", event)
        for cookie in reply["cookies"]:
            self.cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        return reply

    def led_to(self, target: str, form: dict[str, str] | None = None) -> str:
        location: str = self.send(target, form)["headers"].get("location", "")
        return location


class Receiver(ThreadingHTTPServer):
    """A destination on loopback, which accepts every event and keeps its headers and body."""

    def __init__(self) -> None:
        posts: Queue[tuple[dict[str, str], bytes]] = Queue()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                posts.put(({name.lower(): value for name, value in self.headers.items()}, body))
                self.send_response(204)
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.posts = posts
        Thread(target=self.serve_forever, daemon=True).start()


def sample(name: str) -> dict[str, Any]:
    event: dict[str, Any] = json.loads(Path(f"events/{name}.json").read_text())
    return event


def usd(amount: int) -> dict[str, object]:
    return {"account": "alice", "amount": amount, "currency": "USD"}


def check(claim: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"FAILED: {claim}: found {found!r}, expected {expected!r}")
    print(f"ok: {claim}")


def pay_once(stack: Stack) -> None:
    opened = stack.call("POST /api/accounts", {"id": "alice", "currency": "USD"})
    check("the generated key opens an account", opened.status, 201)
    check("a deposit", stack.call("POST /api/deposits", usd(5000), "top-up").status, 201)
    paid = stack.call("POST /api/payments", usd(1250), "order-1")
    check("a payment", (paid.status, paid.replayed), (201, False))
    retry = stack.call("POST /api/payments", usd(1250), "order-1")
    check("its retry is a replay", retry, Reply(201, True, paid.body))
    check("money moved once", stack.call("GET /api/accounts/alice").body["balance"], 3750)


def expire_a_hold(stack: Stack) -> None:
    hold = stack.call("POST /api/holds", usd(100) | {"expires_in": 1}, "hold-1")
    check("a hold", hold.status, 201)
    time.sleep(1.5)
    # The schedule may get there first, so the hold is checked and not the sweep's count.
    check("a sweep", stack.invoke("SweeperFunctionName", sample("sweep"))["errors"], 0)
    found = stack.call(f"GET /api/payments/{hold.body['id']}")
    check("the hold has expired", found.body["status"], "expired")
    check("its funds are free", stack.call("GET /api/accounts/alice").body["held"], 0)


def announce_a_low_balance(stack: Stack) -> None:
    receiver = Receiver()
    destination = {
        "url": f"http://127.0.0.1:{receiver.server_port}/",
        "secrets": [f"whsec_{b64encode(EVENTS_SECRET).decode()}"],
        "events": ["balance.*"],
    }
    settings = {"api_key": stack.api_key, "destinations": {"app": destination}}
    boto3.client("secretsmanager").put_secret_value(
        SecretId=stack.outputs["SettingsSecret"], SecretString=json.dumps(settings)
    )
    time.sleep(SETTINGS_SECONDS)

    amended = stack.call("PATCH /api/accounts/alice", {"low_balance": 3000})
    check("a threshold", (amended.status, amended.body.get("low_balance")), (200, 3000))
    paid = stack.call("POST /api/payments", usd(1000), "order-2")
    check("a payment that crosses it", paid.status, 201)
    try:
        # Nothing here invokes the sweeper, so the stream or the schedule must.
        headers, body = receiver.posts.get(timeout=STREAM_SECONDS)
    except Empty:
        sys.exit(f"FAILED: no event arrived: {stack.call('GET /api/events').body}")

    event = json.loads(body)
    told = event["type"], event["data"]["balance"], event["data"]["payment"]["id"]
    check("the event reaches the receiver", told, ("balance.low", 2750, paid.body["id"]))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = b64encode(hmac.digest(EVENTS_SECRET, signed, "sha256")).decode()
    check("it is signed", headers["webhook-signature"], f"v1,{signature}")
    listed = stack.call(f"GET /api/events/{headers['webhook-id']}")
    check("the API knows its id", (listed.status, listed.body.get("data")), (200, event["data"]))
    nudged = stack.invoke("SweeperFunctionName", sample("stream"))
    check("the stream's sample event", nudged["errors"], 0)


def use_the_console(stack: Stack, other: Stack) -> None:
    browser = Browser(stack)
    check("a stranger must sign in", browser.led_to("/console"), "/console/sign-in")
    refused = browser.send("/console/sign-in", {"key": "local-dev-key"})
    check("the development key does not sign in", refused["statusCode"], 403)
    signed_in = browser.send("/console/sign-in", {"key": stack.api_key})
    check("the generated key signs in", signed_in["statusCode"], 200)
    flags = set(signed_in["cookies"][0].split("; "))
    check("its cookie is guarded", {"HttpOnly", "SameSite=Strict", "Secure"} - flags, set())
    page = browser.send("/console/accounts/alice")
    check("an account's page", (page["statusCode"], "37.50" in page["body"]), (200, True))
    check("the stylesheet", browser.send("/console/style.css")["statusCode"], 200)

    form = browser.led_to("/console/accounts/alice/adjust")
    for direction, sent in [("add", "now"), ("add", "before"), ("take", "otherwise")]:
        entries = {"direction": direction, "amount": "2.50", "reason": "Test", "step": "confirm"}
        check(f"a form is sent: {sent}", browser.led_to(form, entries).split("=")[-1], sent)
    check("it moved money once", stack.call("GET /api/accounts/alice").body["balance"], 4000)
    entries["direction"] = "take"
    browser.send(browser.led_to("/console/accounts/alice/adjust"), entries)
    check("a new form moves it back", stack.call("GET /api/accounts/alice").body["balance"], 3750)

    elsewhere = Browser(other)
    elsewhere.cookies = browser.cookies
    check("stacks share no session", elsewhere.led_to("/console"), "/console/sign-in")


def main() -> None:
    first, second = (Stack(name) for name in sys.argv[1:])
    pay_once(first)
    expire_a_hold(first)
    use_the_console(first, second)
    announce_a_low_balance(first)
    read = "GET /api/accounts/alice"
    check("the development key is refused", first.call(read, api_key="local-dev-key").status, 401)
    check("stacks share no key", second.call(read, api_key=first.api_key).status, 401)
    check("stacks share no account", second.call(read).status, 404)


if __name__ == "__main__":
    main()
