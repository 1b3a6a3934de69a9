"""A real payonce, and a destination that keeps the events that it sends."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from typing import Any

API_KEY = "key-of-the-scenarios"
SECRET = "whsec_c2VjcmV0LW9mLXRoZS1zY2VuYXJpb3M="


@dataclass
class Delivery:
    body: str
    headers: dict[str, str]


@dataclass
class Server:
    port: int
    deliveries: Queue[Delivery]

    def call(self, path: str, body: object = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, content, {"Authorization": f"Bearer {API_KEY}"})
            reply = connection.getresponse()
            if reply.status >= 300:
                raise RuntimeError(f"{path} answered {reply.status}: {reply.read()!r}")
            return json.load(reply)

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + 30
        while True:
            try:
                self.call("/health")
                return
            except ConnectionRefusedError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


@contextmanager
def serving(listener: ThreadingHTTPServer) -> Iterator[str]:
    threading.Thread(target=listener.serve_forever, args=(0.05,)).start()
    try:
        yield f"http://127.0.0.1:{listener.server_port}"
    finally:
        listener.shutdown()
        listener.server_close()


def receiver(deliveries: Queue[Delivery]) -> ThreadingHTTPServer:
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            deliveries.put(Delivery(body, {k.lower(): v for k, v in self.headers.items()}))
            self.send_response_only(204)
            self.end_headers()

    return ThreadingHTTPServer(("127.0.0.1", 0), Receiver)


@contextmanager
def running(binary: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Server(free.getsockname()[1], Queue())
    with tempfile.TemporaryDirectory() as folder, serving(receiver(server.deliveries)) as url:
        settings, log = Path(folder, "settings.json"), Path(folder, "log")
        destination = {"url": url, "secrets": [SECRET], "events": ["balance.low"]}
        settings.write_text(json.dumps({"api_key": API_KEY, "destinations": {"app": destination}}))
        store = ["--store", f"embedded:{folder}/store"]
        command = [binary, "serve", *store, "--listen", f"127.0.0.1:{server.port}"]
        command += ["--settings", str(settings)]
        environment = os.environ | {"AWS_ACCESS_KEY_ID": "local", "AWS_SECRET_ACCESS_KEY": "local"}
        subprocess.run([binary, "init", *store], env=environment, capture_output=True, check=True)
        with (
            log.open("w") as output,
            subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
        ):
            try:
                server.wait_until_up()
                yield server
            except Exception:
                print(log.read_text()[-2000:])
                raise
            finally:
                process.kill()
