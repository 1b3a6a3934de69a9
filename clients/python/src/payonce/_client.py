"""The clients: the generated operations, and those that are more than one request."""

from collections.abc import Mapping, Sequence

from typing_extensions import Unpack

from ._batches import Result, batch
from ._buffer import AsyncBuffer, Buffer
from ._buffering import Options
from ._meter import AsyncMeter, Meter
from ._metering import Terms
from ._operations import AsyncOperations, BatchOperation, Operations
from ._requests import Request, segment
from .types import WebhookResult


class Client(Operations):
    """Threads may share one."""

    def meter(self, **terms: Unpack[Terms]) -> Meter:
        """A `with` block that holds funds, and at its end captures what it used."""
        return Meter(self, terms)

    def buffer(self, **options: Unpack[Options]) -> Buffer:
        """A `with` block that sends payments in batches, and at its end sends the rest."""
        return Buffer(self, options)

    def batch(self, operations: Sequence[BatchOperation]) -> list[Result]:
        """Gives a result for each operation, after sending again those that were unsettled."""
        return self._run(batch(self._policy, operations))

    def deliver_webhook(
        self, source: str, body: bytes, headers: Mapping[str, str]
    ) -> WebhookResult | str:
        """Passes on a provider's delivery, with the headers that sign it."""
        result: WebhookResult | str = self._run(self._policy.call(_delivery(source, body, headers)))
        return result


class AsyncClient(AsyncOperations):
    """For asyncio. The tasks of one event loop may share one."""

    def meter(self, **terms: Unpack[Terms]) -> AsyncMeter:
        """An `async with` block that holds funds, and at its end captures what it used."""
        return AsyncMeter(self, terms)

    def buffer(self, **options: Unpack[Options]) -> AsyncBuffer:
        """An `async with` block that sends payments in batches, and at its end sends the rest."""
        return AsyncBuffer(self, options)

    async def batch(self, operations: Sequence[BatchOperation]) -> list[Result]:
        """Gives a result for each operation, after sending again those that were unsettled."""
        return await self._run(batch(self._policy, operations))

    async def deliver_webhook(
        self, source: str, body: bytes, headers: Mapping[str, str]
    ) -> WebhookResult | str:
        """Passes on a provider's delivery, with the headers that sign it."""
        plan = self._policy.call(_delivery(source, body, headers))
        result: WebhookResult | str = await self._run(plan)
        return result


def _delivery(source: str, body: bytes, headers: Mapping[str, str]) -> Request:
    return Request("POST", f"/webhooks/{segment(source)}", body=body, headers=headers)
