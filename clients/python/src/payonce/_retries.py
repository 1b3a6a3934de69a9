"""The retry policy, as plans: generators that ask for requests and pauses, and do no I/O.

A transport carries a plan out, so the sync and the async client share every decision.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from ._errors import Refused, Unavailable, UnknownOutcome
from ._outcomes import Declined, Succeeded
from ._replies import NoReply, Reply
from ._requests import Request

# Together they outlast the lease of a request that crashed.
RETRY_WAITS = (1, 2, 4)
# Asked to wait for longer, a call gives up instead of hanging.
MAX_RETRY_AFTER = 60

T = TypeVar("T")


@dataclass(frozen=True)
class Pause:
    seconds: float


Plan: TypeAlias = Generator[Request | Pause, Any, T]


@dataclass(frozen=True)
class Policy:
    waits: Sequence[float]

    def move(self, request: Request) -> Plan[Succeeded[Any] | Declined]:
        def outcome(reply: Reply) -> Succeeded[Any] | Declined | None:
            return reply.outcome(reply.headers.get("idempotent-replayed") == "true")

        return self._insist(request, outcome)

    def call(self, request: Request) -> Plan[Any]:
        """For any route that moves no money."""

        def body(reply: Reply) -> Any:
            # Adyen's webhooks are the one route that is answered in text.
            is_ours = isinstance(reply.body, dict) or reply.body == "[accepted]"
            return reply.body if 200 <= reply.status < 300 and is_ours else None

        return self._insist(request, body)

    def pause(self, retries: int, reply: Reply | NoReply) -> Plan[bool]:
        """Waits for the next retry, and says whether there is one."""
        asked = reply.retry_after if isinstance(reply, Reply) else 0
        if retries >= len(self.waits) or asked > MAX_RETRY_AFTER:
            return False
        yield Pause(max(self.waits[retries], asked))
        return True

    def _insist(self, request: Request, answer_in: Callable[[Reply], T | None]) -> Plan[T]:
        is_read, retries = request.method == "GET", 0
        while True:
            reply: Reply | NoReply = yield request
            if isinstance(reply, Reply):
                if (answer := answer_in(reply)) is not None:
                    return answer
                if reply.is_refusal:
                    if is_read or retries == 0 or reply.is_final:
                        raise Refused(reply.status, reply.problem)
                    raise UnknownOutcome(request.key, f"a retry was {reply}")
            if not (yield from self.pause(retries, reply)):
                if is_read:
                    raise Unavailable(f"GET {request.path}: {reply}")
                raise UnknownOutcome(request.key, str(reply))
            retries += 1
