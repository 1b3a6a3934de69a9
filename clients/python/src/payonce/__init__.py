"""A client for payonce: prepaid balances that move exactly once."""

from ._buffer import AsyncBuffer, Buffer
from ._client import AsyncClient, Client
from ._errors import (
    BufferFull,
    InvalidEvent,
    MeterDeclined,
    Refused,
    Unavailable,
    UnknownOutcome,
    UnsettledUsage,
)
from ._events import VerifiedEvent, verify_event
from ._meter import AsyncMeter, Meter
from ._outcomes import Declined, Rejected, Succeeded, Unpaid, Unsettled

__all__ = [
    "AsyncBuffer",
    "AsyncClient",
    "AsyncMeter",
    "Buffer",
    "BufferFull",
    "Client",
    "Declined",
    "InvalidEvent",
    "Meter",
    "MeterDeclined",
    "Refused",
    "Rejected",
    "Succeeded",
    "Unavailable",
    "UnknownOutcome",
    "Unpaid",
    "Unsettled",
    "UnsettledUsage",
    "VerifiedEvent",
    "verify_event",
]
