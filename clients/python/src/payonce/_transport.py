"""Carries plans out over httpx, with and without `await`."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

import httpx
from typing_extensions import Self

from ._replies import NoReply, Reply
from ._requests import Request
from ._retries import RETRY_WAITS, Pause, Plan, Policy, T

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Connection(Generic[Http]):
    _new_http: type[Http]

    def __init__(
        self,
        url: str,
        api_key: str,
        *,
        timeout: float = 10,
        retry_waits: Sequence[float] = RETRY_WAITS,
        with_balance: bool = False,
        http: Http | None = None,
    ) -> None:
        """`timeout` is for one attempt. An `http` of your own is yours to close."""
        if not re.match("https?://[^/]", url):
            raise ValueError("the URL must start with http:// or https://")
        # httpx would quote a malformed header in its error.
        if not re.fullmatch("[!-~]+( +[!-~]+)*", api_key):
            raise ValueError("the API key must be printable ASCII, with no space or newline around")
        self._url = url.rstrip("/")
        self._timeout = timeout
        self._policy = Policy(tuple(retry_waits))
        self._headers = httpx.Headers({"Authorization": f"Bearer {api_key}"})
        self._headers["Content-Type"] = "application/json"
        if with_balance:
            self._headers["Prefer"] = "balance"
        self._owns_http = http is None
        self._http: Http = self._new_http() if http is None else http

    def _build(self, request: Request) -> httpx.Request:
        headers = self._headers.copy()
        headers.update(request.headers)
        if request.key is not None:
            headers["Idempotency-Key"] = request.key
        return self._http.build_request(
            request.method,
            self._url + request.path,
            params={name: v for name, v in request.query.items() if v is not None} or None,
            content=request.body,
            headers=headers,
            timeout=self._timeout,
        )


class Transport(_Connection[httpx.Client]):
    _new_http = httpx.Client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def _run(self, plan: Plan[T]) -> T:
        answer: Reply | NoReply | None = None
        while True:
            try:
                step = plan.send(answer)
            except StopIteration as end:
                result: T = end.value
                return result
            answer = self._take(step)

    def _take(self, step: Request | Pause) -> Reply | NoReply | None:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
            return None
        try:
            return _read(self._http.send(self._build(step), follow_redirects=False))
        except httpx.RequestError as error:
            return NoReply(repr(error))

    def _pages(self, request: Request | None) -> Iterator[Any]:
        while request:
            page = self._run(self._policy.call(request))
            yield from page["data"]
            request = _after(request, page)


class AsyncTransport(_Connection[httpx.AsyncClient]):
    _new_http = httpx.AsyncClient

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def _run(self, plan: Plan[T]) -> T:
        answer: Reply | NoReply | None = None
        while True:
            try:
                step = plan.send(answer)
            except StopIteration as end:
                result: T = end.value
                return result
            answer = await self._take(step)

    async def _take(self, step: Request | Pause) -> Reply | NoReply | None:
        if isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
            return None
        try:
            return _read(await self._http.send(self._build(step), follow_redirects=False))
        except httpx.RequestError as error:
            return NoReply(repr(error))

    async def _pages(self, request: Request | None) -> AsyncIterator[Any]:
        while request:
            page = await self._run(self._policy.call(request))
            for item in page["data"]:
                yield item
            request = _after(request, page)


async def uninterrupted(work: Coroutine[Any, Any, None]) -> None:
    """Puts a cancellation off until `work` has ended. An error of `work` goes ahead of it."""
    task = asyncio.create_task(work)
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    task.result()
    if cancellation:
        raise cancellation


def _read(response: httpx.Response) -> Reply:
    try:
        body = response.json()
    except ValueError:
        body = response.text
    return Reply(response.status_code, body, response.headers)


def _after(request: Request, page: Any) -> Request | None:
    cursor = page["next_cursor"]
    return None if cursor is None else replace(request, query={**request.query, "cursor": cursor})
