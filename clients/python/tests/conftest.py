import asyncio
import json

import httpx
import pytest

import payonce

API_KEY = "a-very-secret-key"


class FakeServer:
    """Answers with `replies` in order, and after them with success."""

    def __init__(self):
        self.replies = []
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        if self.replies:
            reply = self.replies.pop(0)
            if isinstance(reply, Exception):
                raise reply
            return reply
        record = {"id": "pay_1", "kind": "debit"}
        if request.url.path != "/api/batches":
            return httpx.Response(201, json=record)
        count = len(json.loads(request.content)["operations"])
        result = {"status": 201, "replayed": False, "body": record}
        return httpx.Response(200, json={"results": [result] * count})

    @property
    def keys(self):
        return [request.headers["Idempotency-Key"] for request in self.requests]


@pytest.fixture
def server():
    return FakeServer()


@pytest.fixture
def client(server):
    http = httpx.Client(transport=httpx.MockTransport(server))
    return payonce.Client("http://payonce.test", API_KEY, retry_waits=[0], http=http)


@pytest.fixture
def async_client(server):
    async def answer_later(request):
        await asyncio.sleep(0.01)
        return server(request)

    http = httpx.AsyncClient(transport=httpx.MockTransport(answer_later))
    return payonce.AsyncClient("http://payonce.test", API_KEY, retry_waits=[0], http=http)
