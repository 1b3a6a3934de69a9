"""A proxy that loses replies: `proxy.py PORT UPSTREAM_PORT FAULT...`.

Faults apply in order, one to each request, and after them requests pass:

    pass      payonce gets the request, and the client its reply
    lose      payonce gets the request, and the client nothing
    unsettle  payonce gets only a batch's first operation, and the others are answered 503
    a status  the proxy answers that by itself, a 429 with `Retry-After: 1`

As a command it applies them to /api/payments, and prints each request's key.
"""

import json
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Reply = tuple[int, list[tuple[str, str]], bytes]


@dataclass
class Seen:
    path: str
    at: float


class Proxy(ThreadingHTTPServer):
    def __init__(self, port: int, upstream: int, faults: dict[str, list[str]]) -> None:
        """`faults` goes by the last segment of a request's path."""
        super().__init__(("127.0.0.1", port), Forwarder)
        self.upstream = upstream
        self.faults = {segment: list(queue) for segment, queue in faults.items()}
        self.seen: list[Seen] = []
        self.prints_keys = False

    def next_fault(self, path: str) -> str:
        segment = path.partition("?")[0].rpartition("/")[2]
        self.seen.append(Seen(segment, time.monotonic()))
        queue = self.faults.get(segment)
        return queue.pop(0) if queue else "pass"


class Forwarder(BaseHTTPRequestHandler):
    server: Proxy

    def handle_request(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.prints_keys:
            print(self.headers.get("Idempotency-Key"), flush=True)
        fault = self.server.next_fault(self.path)
        if fault.isdecimal():
            self.answer((int(fault), [("Retry-After", "1")] if fault == "429" else [], b"no"))
        elif fault == "unsettle":
            self.answer(self.forward_first_operation(body))
        else:
            reply = self.forward(body)
            if fault != "lose":
                self.answer(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_request

    def forward(self, body: bytes) -> Reply:
        headers = {name.lower(): value for name, value in self.headers.items()}
        headers["content-length"] = str(len(body))
        with closing(HTTPConnection("127.0.0.1", self.server.upstream)) as upstream:
            upstream.request(self.command, self.path, body, headers)
            reply = upstream.getresponse()
            return reply.status, reply.getheaders(), reply.read()

    def forward_first_operation(self, body: bytes) -> Reply:
        first, *others = json.loads(body)["operations"]
        status, headers, reply = self.forward(json.dumps({"operations": [first]}).encode())
        problem = {"title": "Unavailable", "status": 503, "code": "unavailable", "detail": "Retry."}
        unsettled = [{"status": 503, "replayed": False, "body": problem}] * len(others)
        results = json.loads(reply)["results"] + unsettled
        return status, headers, json.dumps({"results": results}).encode()

    def answer(self, reply: Reply) -> None:
        status, headers, body = reply
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    proxy = Proxy(int(sys.argv[1]), int(sys.argv[2]), {"payments": sys.argv[3:]})
    proxy.prints_keys = True
    proxy.serve_forever()
