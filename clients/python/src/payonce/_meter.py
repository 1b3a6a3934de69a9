"""The scope of a metered call, whose hold a thread or a task keeps alive."""

import asyncio
import threading

from typing_extensions import Self

from ._metering import Metering, Terms
from ._transport import AsyncTransport, Transport, uninterrupted


class Meter(Metering):
    def __init__(self, transport: Transport, terms: Terms) -> None:
        super().__init__(transport._policy, terms)
        self._run = transport._run
        self._turn = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        self._run(self._open())
        threading.Thread(target=self._keep_alive, name="payonce-meter", daemon=True).start()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._ended.set()
        with self._turn:
            self._run(self._close(error))

    def use(self, amount: int) -> None:
        """Counts `amount` once it is held, and raises if it cannot be. Call it before serving."""
        with self._turn:
            self._run(self._use(amount))

    def _keep_alive(self) -> None:
        while not self._ended.wait(self._renewal_interval):
            with self._turn:
                if self._is_open:
                    self._run(self._renew())


class AsyncMeter(Metering):
    def __init__(self, transport: AsyncTransport, terms: Terms) -> None:
        super().__init__(transport._policy, terms)
        self._run = transport._run
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self._run(self._open())
        self._keeper = asyncio.create_task(self._keep_alive())
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._keeper.cancel()
        await uninterrupted(self._end(error))

    async def use(self, amount: int) -> None:
        """Counts `amount` once it is held, and raises if it cannot be. Call it before serving."""
        async with self._turn:
            await self._run(self._use(amount))

    async def _end(self, error: BaseException | None) -> None:
        async with self._turn:
            await self._run(self._close(error))

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(self._renewal_interval)
            async with self._turn:
                await self._run(self._renew())
