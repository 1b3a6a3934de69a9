"""Verifies the events that payonce posts."""

from collections.abc import Mapping
from dataclasses import dataclass

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from ._errors import InvalidEvent
from .types import EventBody


@dataclass(frozen=True)
class VerifiedEvent:
    # The same on every try, so it makes a good key for what the event causes.
    id: str
    # Told apart by `body["type"]`. Later releases may send types that are not listed.
    body: EventBody


def verify_event(body: bytes | str, headers: Mapping[str, str], secret: str) -> VerifiedEvent:
    """Takes the body as it was received, before any parsing. Raises `InvalidEvent`."""
    verifier = Webhook(secret)
    lowercase = {name.lower(): value for name, value in headers.items()}
    try:
        event = verifier.verify(body, lowercase)
    except (WebhookVerificationError, ValueError) as error:
        raise InvalidEvent(str(error)) from error
    return VerifiedEvent(lowercase["webhook-id"], event)
