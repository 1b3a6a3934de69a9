"""The errors share no base, so no handler takes an unknown outcome for a failure by accident.

Each passes its fields to `Exception`, so that it can be pickled between workers.
"""

from ._outcomes import Declined
from .types import BatchedPayment, Problem, ProblemCode


class Refused(Exception):
    """This call stored nothing. `problem` and `code` are None if a gateway answered."""

    def __init__(self, status: int, problem: Problem | None) -> None:
        super().__init__(status, problem)
        self.status = status
        self.problem = problem
        self.code: ProblemCode | None = problem["code"] if problem else None

    def __str__(self) -> str:
        why = f" {self.code}: {self.problem['detail']}" if self.problem else ""
        return f"refused with {self.status}{why}"


class UnknownOutcome(Exception):
    """It may have happened, or may yet. `key` is None only for a route that takes none."""

    def __init__(self, key: str | None, cause: str) -> None:
        super().__init__(key, cause)
        self.key = key
        self.cause = cause

    def __str__(self) -> str:
        under = f" under the key {self.key!r}" if self.key else ""
        return f"the outcome is unknown ({self.cause}): send the same request later{under}"


class Unavailable(Exception):
    """A read got no answer."""


class MeterDeclined(Exception):
    """A metered call's hold, extension or capture was declined, so the work must stop."""

    def __init__(self, decline: Declined) -> None:
        super().__init__(decline)
        self.decline = decline
        self.code = decline.code

    def __str__(self) -> str:
        return f"{self.code}: {self.decline.problem['detail']}"


class BufferFull(Exception):
    """The payment was not added."""


class UnsettledUsage(Exception):
    """A buffer could not settle `payments`, which may or may not be paid. Send them again."""

    def __init__(self, payments: list[BatchedPayment]) -> None:
        super().__init__(payments)
        self.payments = payments

    def __str__(self) -> str:
        return f"{len(self.payments)} payments are unsettled: send them again under the same keys"


class InvalidEvent(Exception):
    """A delivery is forged, damaged or too old."""
