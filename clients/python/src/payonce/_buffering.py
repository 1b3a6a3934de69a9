"""The decisions of a usage buffer, as plans."""

import inspect
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass

from typing_extensions import NotRequired, TypedDict, Unpack

from ._batches import batch
from ._errors import BufferFull, Refused, UnsettledUsage
from ._outcomes import Rejected, Unpaid, Unsettled
from ._requests import checked_key, encode
from ._retries import Plan, Policy
from .types import BatchedPayment, Metadata, Spenders

# The server's limits, less room for the commas and brackets of a batch.
MAX_BATCH_SIZE = 1000
MAX_BATCH_BYTES = 1_000_000
MAX_PAYMENT_BYTES = 64 * 1024


class Options(TypedDict):
    # Hears of each payment that leaves the buffer without being known as paid.
    on_unpaid: Callable[[BatchedPayment, Unpaid], None]
    batch_size: NotRequired[int]
    max_pending: NotRequired[int]
    # Seconds between flushes.
    interval: NotRequired[float]


class Usage(TypedDict):
    account: str
    amount: int
    currency: str
    overdraw: NotRequired[bool]
    spenders: NotRequired[Spenders]
    description: NotRequired[str]
    reference: NotRequired[str]
    metadata: NotRequired[Metadata]


@dataclass(eq=False)
class _Entry:
    payment: BatchedPayment
    size: int
    in_doubt: bool = False


class Buffering:
    def __init__(self, policy: Policy, options: Options, wake: Callable[[], None]) -> None:
        self._policy = policy
        self._wake = wake
        self._on_unpaid = options["on_unpaid"]
        if inspect.iscoroutinefunction(self._on_unpaid):
            raise TypeError("on_unpaid is not awaited, so it cannot be an `async def`")
        self._batch_size = options.get("batch_size", 500)
        self._max_pending = options.get("max_pending", 10_000)
        self._interval = options.get("interval", 1.0)
        if not 1 <= self._batch_size <= MAX_BATCH_SIZE or self._interval <= 0:
            raise ValueError(f"batch_size is 1 to {MAX_BATCH_SIZE}, and interval is above 0")
        # An ordered set. An entry stays until it is settled, so an interrupted flush loses none.
        self._entries: dict[_Entry, None] = {}
        self._guard = threading.Lock()
        self._is_open = False

    @property
    def pending(self) -> list[BatchedPayment]:
        with self._guard:
            return [entry.payment for entry in self._entries]

    def add(self, *, key: str, **usage: Unpack[Usage]) -> None:
        """Queues a payment, and never waits. Raises `BufferFull` if there is no room."""
        body = encode({**usage, "type": "payment", "idempotency_key": checked_key(key)})
        if len(body) > MAX_PAYMENT_BYTES:
            raise ValueError(f"a payment has at most {MAX_PAYMENT_BYTES} bytes")
        with self._guard:
            if not self._is_open:
                raise RuntimeError("a buffer is used only inside its `with` block")
            if len(self._entries) >= self._max_pending:
                raise BufferFull(f"{self._max_pending} payments are waiting already")
            # A copy, since the caller may go on to change its metadata.
            self._entries[_Entry(json.loads(body), len(body))] = None
            if len(self._entries) % self._batch_size == 0:
                self._wake()

    def _stop_adding(self) -> None:
        with self._guard:
            self._is_open = False

    def _flush(self, only_full_batches: bool = False) -> Plan[None]:
        """Sends what is here now. Whatever stops it, the error has all that is left."""
        with self._guard:
            left = list(self._entries)
        failed_reports: list[Exception] = []
        while len(left) >= (self._batch_size if only_full_batches else 1):
            entries = self._next_batch(left)
            try:
                is_settled = yield from self._settle(entries, failed_reports)
            except Exception as error:
                raise UnsettledUsage(self.pending) from error
            if not is_settled:
                raise UnsettledUsage(self.pending)
            del left[: len(entries)]
        if failed_reports:
            raise UnsettledUsage(self.pending) from failed_reports[0]

    def _next_batch(self, left: list[_Entry]) -> list[_Entry]:
        entries = left[: self._batch_size]
        size = sum(entry.size for entry in entries)
        while size > MAX_BATCH_BYTES:
            size -= entries.pop().size
        return entries

    def _settle(self, entries: list[_Entry], failed_reports: list[Exception]) -> Plan[bool]:
        doubted = {entry for entry in entries if entry.in_doubt}
        for entry in entries:
            entry.in_doubt = True
        try:
            results = yield from batch(self._policy, [entry.payment for entry in entries])
        except Refused:
            for entry in entries:
                entry.in_doubt = entry in doubted
            raise
        is_settled = True
        for entry, result in zip(entries, results, strict=True):
            if isinstance(result, Rejected) and entry in doubted and result.status != 422:
                result = Unsettled(entry.payment["idempotency_key"], result.problem)
            if isinstance(result, Unsettled) and result.refusal is None:
                is_settled = False
                continue
            if not result:
                try:
                    self._on_unpaid(entry.payment, result)
                except Exception as error:
                    # It stays for the next flush, and must not hold up the payments behind it.
                    entry.in_doubt = not isinstance(result, Rejected)
                    failed_reports.append(error)
                    continue
            with self._guard:
                del self._entries[entry]
        return is_settled
