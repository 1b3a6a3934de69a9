"""The decisions of a metered call, as plans."""

import logging
import time
from typing import Any

from typing_extensions import NotRequired, TypedDict

from ._errors import MeterDeclined, Refused, UnknownOutcome
from ._outcomes import Succeeded
from ._requests import Request, checked_key, encode, segment
from ._retries import Plan, Policy
from .types import DebitRecord, Metadata, Spenders

# Leaves room for the suffixes of the keys that derive from it.
MAX_KEY_LENGTH = 220
MAX_RESUMES = 20

log = logging.getLogger("payonce")


class Terms(TypedDict):
    key: str
    account: str
    # What is held at first, and the step by which the hold grows.
    amount: int
    currency: str
    # How long the hold outlives a process that dies. By default 60 seconds.
    expires_in: NotRequired[int]
    # Captures what was used, in place of releasing it, when the block raises.
    charge_on_error: NotRequired[bool]
    spenders: NotRequired[Spenders]
    description: NotRequired[str]
    reference: NotRequired[str]
    metadata: NotRequired[Metadata]


class Metering:
    def __init__(self, policy: Policy, terms: Terms) -> None:
        self.used = 0
        self.hold_id: str | None = None
        # The capture, once the scope has ended.
        self.payment: DebitRecord | None = None
        self._policy = policy
        self._key = checked_key(terms["key"])
        if len(self._key) > MAX_KEY_LENGTH:
            raise ValueError(f"a metered call's key has at most {MAX_KEY_LENGTH} characters")
        self._held = self._step = _whole(terms["amount"])
        self._expires_in = terms.get("expires_in", 60)
        self._charge_on_error = terms.get("charge_on_error", False)
        fields = {k: v for k, v in terms.items() if k not in ("key", "charge_on_error")}
        self._hold = encode({**fields, "expires_in": self._expires_in})
        self._resumes = self._growths = self._renewals = 0
        self._lasts_until = 0.0
        self._is_open = False
        self._stopped_by: Exception | None = None

    @property
    def _renewal_interval(self) -> float:
        return self._expires_in / 3

    def _open(self) -> Plan[None]:
        if self.hold_id:
            raise RuntimeError("a meter is entered only once")
        sent = time.monotonic()
        hold = yield from self._demand(Request("POST", "/api/holds", {}, self._hold, self._key))
        self.hold_id = hold.record["id"]
        self._lasts_until = sent + self._expires_in
        # A replay shows the hold as it once was. Only a new extension proves that it is still
        # open, and the number of that one keeps this run's keys apart from an earlier run's.
        while hold.replayed:
            self._resumes += 1
            if self._resumes > MAX_RESUMES:
                raise RuntimeError(f"{self._key!r} has been resumed {MAX_RESUMES} times already")
            hold = yield from self._prolong(f"resume-{self._resumes}")
        self._is_open = True

    def _use(self, amount: int) -> Plan[None]:
        total = self.used + _whole(amount)
        if not self._is_open:
            raise RuntimeError("a meter is used only inside its `with` block")
        # Renewals fall behind if the process is paused, or its event loop is blocked.
        if not self._stopped_by and time.monotonic() >= self._lasts_until:
            yield from self._renew()
        if self._stopped_by:
            raise self._stopped_by
        if total > self._held:
            try:
                yield from self._grow(total - self._held)
            except (MeterDeclined, Refused, UnknownOutcome) as error:
                self._stopped_by = error
                raise
        self.used = total

    def _grow(self, shortfall: int) -> Plan[None]:
        if self._step > shortfall:
            try:
                return (yield from self._reserve(self._step))
            except MeterDeclined:
                # The account cannot pay for a whole step, but may for the work.
                self._step = 0
        yield from self._reserve(shortfall)

    def _reserve(self, amount: int) -> Plan[None]:
        self._growths += 1
        yield from self._act("extend", f"more-{self._resumes}-{self._growths}", amount=amount)
        self._held += amount

    def _renew(self) -> Plan[None]:
        self._renewals += 1
        try:
            yield from self._prolong(f"renew-{self._resumes}-{self._renewals}")
        except (MeterDeclined, Refused, UnknownOutcome) as error:
            log.warning("the hold of %r was not renewed: %s", self._key, error)
            self._stopped_by = error

    def _prolong(self, suffix: str) -> Plan[Succeeded[Any]]:
        sent = time.monotonic()
        extension = yield from self._act("extend", suffix, expires_in=self._expires_in)
        self._lasts_until = sent + self._expires_in
        return extension

    def _close(self, error: BaseException | None) -> Plan[None]:
        self._is_open = False
        # Work that the meter itself stopped was served up to there, and is owed.
        if error is None or self._stopped_by or self._charge_on_error:
            self.payment = (yield from self._act("capture", "capture", amount=self.used)).record
            return
        try:
            yield from self._act("release", "release")
        except (MeterDeclined, Refused, UnknownOutcome) as failure:
            # The block's own error matters more, and the hold expires by itself.
            log.warning("the hold of %r was not released: %s", self._key, failure)

    def _act(self, action: str, suffix: str, **fields: int) -> Plan[Succeeded[Any]]:
        path = f"/api/holds/{segment(self.hold_id or '')}/{action}"
        return self._demand(Request("POST", path, {}, encode(fields), f"{self._key}:{suffix}"))

    def _demand(self, request: Request) -> Plan[Succeeded[Any]]:
        outcome = yield from self._policy.move(request)
        if not outcome:
            raise MeterDeclined(outcome)
        return outcome


def _whole(amount: int) -> int:
    if isinstance(amount, bool) or not isinstance(amount, int):
        raise TypeError(f"an amount cannot be {amount!r}: amounts are whole minor units")
    if amount < 0:
        raise ValueError("an amount cannot be negative")
    return amount
