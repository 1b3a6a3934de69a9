"""Replies, and what each proves."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any, cast

from ._outcomes import Declined, Succeeded
from .types import Problem


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"answered {self.status} {self.problem['code'] if self.problem else ''}".strip()

    @property
    def problem(self) -> Problem | None:
        is_problem = isinstance(self.body, dict) and {"code", "detail"} <= self.body.keys()
        return cast(Problem, self.body) if is_problem else None

    @property
    def is_final(self) -> bool:
        """Whether it holds whatever became of earlier attempts, which a refusal seldom does."""
        code = self.problem["code"] if self.problem else None
        return code in ("idempotency_key_reused", "account_exists")

    @property
    def is_refusal(self) -> bool:
        return self.is_final or (400 <= self.status < 500 and self.status not in (408, 409, 429))

    @property
    def retry_after(self) -> float:
        value = self.headers.get("retry-after", "")
        if value.isdecimal():
            return float(value)
        date = parsedate_tz(value)
        return mktime_tz(date) - time.time() if date else 0

    def outcome(self, replayed: bool) -> Succeeded[Any] | Declined | None:
        """The stored outcome, if this is one. A gateway's own 201 or 402 has no record."""
        balance, available = self._figure("payonce-balance"), self._figure("payonce-available")
        if self.status == 201 and isinstance(self.body, dict) and "kind" in self.body:
            return Succeeded(self.body, replayed, balance, available)
        if self.status == 402 and self.problem and "payment" in self.problem:
            return Declined(self.problem["code"], self.problem, replayed, balance, available)
        return None

    def _figure(self, header: str) -> int | None:
        return int(self.headers[header]) if header in self.headers else None


@dataclass(frozen=True)
class NoReply:
    """Keeps only the text of httpx's error, whose request holds the API key."""

    cause: str

    def __str__(self) -> str:
        return self.cause
