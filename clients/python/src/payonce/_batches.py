"""The retry policy, applied to each operation of a batch."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._errors import Refused
from ._outcomes import Rejected, Succeeded, Unpaid, Unsettled
from ._replies import NoReply, Reply
from ._requests import Request, checked_key, encode
from ._retries import Plan, Policy
from .types import Movement

Result: TypeAlias = Succeeded[Movement] | Unpaid


def batch(policy: Policy, operations: Sequence[Mapping[str, object]]) -> Plan[list[Result]]:
    keys = [checked_key(operation.get("idempotency_key")) for operation in operations]
    bodies = [encode(operation) for operation in operations]
    settled: dict[int, Result] = {}
    pending, retries = list(range(len(keys))), 0
    while pending:
        body = b'{"operations":[%b]}' % b",".join(bodies[place] for place in pending)
        reply: Reply | NoReply = yield Request("POST", "/api/batches", body=body)
        if isinstance(reply, Reply) and reply.is_refusal:
            if retries == 0:
                raise Refused(reply.status, reply.problem)
            break
        for place, item in zip(pending, _items(reply, len(pending)), strict=False):
            if (result := _result(keys[place], item, is_retry=retries > 0)) is not None:
                settled[place] = result
        pending = [place for place in pending if place not in settled]
        if pending and not (yield from policy.pause(retries, reply)):
            break
        retries += 1
    return [settled.get(place, Unsettled(key)) for place, key in enumerate(keys)]


def _items(reply: Reply | NoReply, count: int) -> list[Any]:
    """One for each operation, or none if the reply is not a batch's."""
    body = reply.body if isinstance(reply, Reply) and reply.status == 200 else None
    items = body.get("results") if isinstance(body, dict) else None
    return items if isinstance(items, list) and len(items) == count else []


def _result(key: str, item: Any, is_retry: bool) -> Result | None:
    reply = Reply(item["status"], item["body"])
    if not (reply.is_refusal and reply.problem) or reply.status == 402:
        return reply.outcome(item["replayed"])
    if is_retry and not reply.is_final:
        return Unsettled(key, reply.problem)
    return Rejected(reply.status, reply.problem["code"], reply.problem)
