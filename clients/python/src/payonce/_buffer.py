"""The usage buffer, which a thread or a task flushes."""

import asyncio
import atexit
import logging
import threading

from typing_extensions import Self

from ._buffering import Buffering, Options
from ._errors import UnsettledUsage
from ._transport import AsyncTransport, Transport, uninterrupted

log = logging.getLogger("payonce")


class Buffer(Buffering):
    def __init__(self, transport: Transport, options: Options) -> None:
        self._woken = threading.Event()
        super().__init__(transport._policy, options, self._woken.set)
        self._run = transport._run
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        self._is_open = True
        self._sender = threading.Thread(target=self._send, name="payonce-buffer", daemon=True)
        self._sender.start()
        # The block may never end: in a daemon thread, say, or entered as a module loads.
        atexit.register(self.__exit__)
        return self

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self.__exit__)
        self._stop_adding()
        self._wake()
        self._sender.join()
        self.flush()

    def flush(self) -> None:
        """Sends everything now. Raises `UnsettledUsage` with what is left, and keeps that."""
        with self._turn:
            self._run(self._flush())

    def _send(self) -> None:
        while self._is_open:
            is_full = self._woken.wait(self._interval)
            self._woken.clear()
            try:
                with self._turn:
                    self._run(self._flush(only_full_batches=is_full))
            except UnsettledUsage:
                log.warning("usage is kept for the next flush", exc_info=True)


class AsyncBuffer(Buffering):
    def __init__(self, transport: AsyncTransport, options: Options) -> None:
        self._woken = asyncio.Event()
        super().__init__(transport._policy, options, self._woken.set)
        self._run = transport._run
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self._is_open = True
        self._sender = asyncio.create_task(self._send())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stop_adding()
        self._wake()
        await uninterrupted(self._end())

    async def flush(self) -> None:
        """Sends everything now. Raises `UnsettledUsage` with what is left, and keeps that."""
        async with self._turn:
            await self._run(self._flush())

    async def _end(self) -> None:
        # Not `await self._sender`: a loop that shuts down has cancelled it, and the flush is due.
        await asyncio.wait([self._sender])
        await self.flush()

    async def _send(self) -> None:
        while self._is_open:
            try:
                is_full: bool = await asyncio.wait_for(self._woken.wait(), self._interval)
            except asyncio.TimeoutError:
                is_full = False
            self._woken.clear()
            try:
                async with self._turn:
                    await self._run(self._flush(only_full_batches=is_full))
            except UnsettledUsage:
                log.warning("usage is kept for the next flush", exc_info=True)
