"""What became of an operation. Only `Succeeded` is true, so `if result:` cannot fail open."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias, TypeVar

from .types import Problem, ProblemCode

Record = TypeVar("Record", covariant=True)


@dataclass(frozen=True)
class Succeeded(Generic[Record]):
    record: Record
    replayed: bool
    # The account's figures, if the client has `with_balance` and the server gave them.
    balance: int | None = None
    available: int | None = None

    def __bool__(self) -> Literal[True]:
        return True


class _Falsy:
    def __bool__(self) -> Literal[False]:
        return False


@dataclass(frozen=True)
class Declined(_Falsy):
    """Nothing moved, and the key is spent. The declined record is `problem["payment"]`."""

    code: ProblemCode
    problem: Problem
    replayed: bool
    balance: int | None = None
    available: int | None = None


@dataclass(frozen=True)
class Rejected(_Falsy):
    """In a batch, what `Refused` is to a single request."""

    status: int
    code: ProblemCode
    problem: Problem


@dataclass(frozen=True)
class Unsettled(_Falsy):
    """In a batch, what `UnknownOutcome` is to a single request."""

    key: str
    # Set if a retry was refused, so that sending it again unchanged will not settle it.
    refusal: Problem | None = None


Unpaid: TypeAlias = Declined | Rejected | Unsettled
