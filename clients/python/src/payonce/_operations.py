# Written by generate.py from docs/openapi.json. Do not edit.
# ruff: noqa: E501

from collections.abc import AsyncIterator, Iterator
from typing import TypeAlias

from . import types
from ._outcomes import Declined, Succeeded
from ._requests import Request, checked_key, encode, segment
from ._transport import AsyncTransport, Transport

BatchOperation: TypeAlias = (
    types.BatchedPayment
    | types.BatchedDeposit
    | types.BatchedHold
    | types.BatchedExtension
    | types.BatchedCapture
    | types.BatchedRelease
    | types.BatchedRefund
    | types.BatchedTransferRefund
    | types.BatchedTransfer
    | types.BatchedWithdrawal
    | types.BatchedWithdrawalRefund
)


class Operations(Transport):
    def list_accounts(
        self, *, search: str | None = None, limit: int | None = None, cursor: str | None = None
    ) -> Iterator[types.Account]:
        """List accounts, in no promised order."""
        request = Request(
            "GET", "/api/accounts", query={"search": search, "limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    def open_account(
        self,
        *,
        id: types.AccountId,
        currency: types.Currency,
        low_balance: types.Threshold | None = None,
        metadata: types.AccountMetadata | None = None,
        overdraft_limit: types.AmountOrZero | None = None,
        time_zone: types.TimeZone | None = None,
    ) -> types.VisibleAccount:
        """Open an account; 200 if the same one exists."""
        request = Request(
            "POST",
            "/api/accounts",
            body=encode(
                {
                    "id": id,
                    "currency": currency,
                    "low_balance": low_balance,
                    "metadata": metadata,
                    "overdraft_limit": overdraft_limit,
                    "time_zone": time_zone,
                }
            ),
        )
        result: types.VisibleAccount = self._run(self._policy.call(request))
        return result

    def get_account(self, id: str) -> types.Account:
        """Read an account."""
        request = Request("GET", f"/api/accounts/{segment(id)}")
        result: types.Account = self._run(self._policy.call(request))
        return result

    def amend_account(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        frozen: bool | None = None,
        low_balance: types.Threshold | None = None,
        metadata: types.AccountMetadata | None = None,
        overdraft_limit: types.AmountOrZero | None = None,
        time_zone: types.TimeZone | None = None,
    ) -> types.VisibleAccount:
        """Freeze an account, or change its other settings."""
        request = Request(
            "PATCH",
            f"/api/accounts/{segment(id)}",
            key=checked_key(key),
            body=encode(
                {
                    "description": description,
                    "frozen": frozen,
                    "low_balance": low_balance,
                    "metadata": metadata,
                    "overdraft_limit": overdraft_limit,
                    "time_zone": time_zone,
                }
            ),
        )
        result: types.VisibleAccount = self._run(self._policy.call(request))
        return result

    def set_allowance(
        self,
        id: str,
        name: str,
        *,
        key: str,
        amount: types.Amount,
        every: types.Every,
        description: types.Description | None = None,
        price: types.NewPrice | None = None,
        priority: types.GrantPriority | None = None,
        rollover: types.AmountOrZero | None = None,
        starts_at: types.Instant | None = None,
        until: types.Instant | None = None,
    ) -> types.VisibleAccount:
        """Give an account credit in each period, or change how much."""
        request = Request(
            "PUT",
            f"/api/accounts/{segment(id)}/allowances/{segment(name)}",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "every": every,
                    "description": description,
                    "price": price,
                    "priority": priority,
                    "rollover": rollover,
                    "starts_at": starts_at,
                    "until": until,
                }
            ),
        )
        result: types.VisibleAccount = self._run(self._policy.call(request))
        return result

    def remove_allowance(self, id: str, name: str, *, key: str) -> types.VisibleAccount:
        """End an allowance when its current period ends."""
        request = Request(
            "DELETE",
            f"/api/accounts/{segment(id)}/allowances/{segment(name)}",
            key=checked_key(key),
        )
        result: types.VisibleAccount = self._run(self._policy.call(request))
        return result

    def list_changes(
        self, id: str, *, limit: int | None = None, cursor: str | None = None
    ) -> Iterator[types.Change]:
        """List the changes to an account's settings, newest first."""
        request = Request(
            "GET", f"/api/accounts/{segment(id)}/changes", query={"limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    def list_limits(
        self, id: str, *, limit: int | None = None, cursor: str | None = None
    ) -> Iterator[types.Limits]:
        """List the whole account, its defaults, and its spenders by name."""
        request = Request(
            "GET", f"/api/accounts/{segment(id)}/limits", query={"limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    def get_limits(self, id: str, spender: str) -> types.Limits:
        """Read a spender's limits, and what it has used."""
        request = Request("GET", f"/api/accounts/{segment(id)}/limits/{segment(spender)}")
        result: types.Limits = self._run(self._policy.call(request))
        return result

    def set_limits(
        self,
        id: str,
        spender: str,
        *,
        key: str,
        day: types.AmountOrZero | None = None,
        description: types.Description | None = None,
        month: types.AmountOrZero | None = None,
        total: types.AmountOrZero | None = None,
        week: types.AmountOrZero | None = None,
    ) -> types.VisibleLimits:
        """Replace the limits of a spender, of a type, or of the whole account."""
        request = Request(
            "PUT",
            f"/api/accounts/{segment(id)}/limits/{segment(spender)}",
            key=checked_key(key),
            body=encode(
                {
                    "day": day,
                    "description": description,
                    "month": month,
                    "total": total,
                    "week": week,
                }
            ),
        )
        result: types.VisibleLimits = self._run(self._policy.call(request))
        return result

    def get_totals(
        self,
        id: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        group_by: str | None = None,
        time_zone: types.TimeZone | None = None,
        cursor: str | None = None,
    ) -> Iterator[types.Total]:
        """Add up an account's records by day, month, kind, metadata or spender."""
        request = Request(
            "GET",
            f"/api/accounts/{segment(id)}/totals",
            query={
                "from": from_,
                "to": to,
                "group_by": group_by,
                "time_zone": time_zone,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    def adjust(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.SignedAmount,
        currency: types.Currency,
        description: str,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.AdjustmentRecord] | Declined:
        """Correct a balance, in either direction."""
        request = Request(
            "POST",
            "/api/adjustments",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.AdjustmentRecord] | Declined = self._run(self._policy.move(request))
        return result

    def deposit(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        grant: types.NewGrant | None = None,
        metadata: types.Metadata | None = None,
        price: types.NewPrice | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.DepositRecord] | Declined:
        """Add money to an account, or a grant of credit."""
        request = Request(
            "POST",
            "/api/deposits",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "grant": grant,
                    "metadata": metadata,
                    "price": price,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.DepositRecord] | Declined = self._run(self._policy.move(request))
        return result

    def expire(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.ExpirationRecord] | Declined:
        """End a grant now, and take what is unheld of it."""
        request = Request(
            "POST",
            f"/api/deposits/{segment(id)}/expire",
            key=checked_key(key),
            body=encode({"description": description, "metadata": metadata, "reference": reference}),
        )
        result: Succeeded[types.ExpirationRecord] | Declined = self._run(self._policy.move(request))
        return result

    def list_events(
        self,
        *,
        account: types.AccountId | None = None,
        type: types.EventType | None = None,
        delivery: types.DeliveryStatus | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Iterator[types.Event]:
        """List the outgoing events of the last 30 days, newest first."""
        request = Request(
            "GET",
            "/api/events",
            query={
                "account": account,
                "type": type,
                "delivery": delivery,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    def get_event(self, id: str) -> types.Event:
        """Read an outgoing event, and how far it has got."""
        request = Request("GET", f"/api/events/{segment(id)}")
        result: types.Event = self._run(self._policy.call(request))
        return result

    def resend_event(self, id: str) -> types.Resent:
        """Send an event again, under the same id."""
        request = Request("POST", f"/api/events/{segment(id)}/resend")
        result: types.Resent = self._run(self._policy.call(request))
        return result

    def hold(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        cash_only: bool | None = None,
        description: types.Description | None = None,
        expires_in: int | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
        spenders: types.Spenders | None = None,
    ) -> Succeeded[types.HoldRecord] | Declined:
        """Reserve money."""
        request = Request(
            "POST",
            "/api/holds",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "cash_only": cash_only,
                    "description": description,
                    "expires_in": expires_in,
                    "metadata": metadata,
                    "reference": reference,
                    "spenders": spenders,
                }
            ),
        )
        result: Succeeded[types.HoldRecord] | Declined = self._run(self._policy.move(request))
        return result

    def capture(
        self,
        id: str,
        *,
        key: str,
        amount: types.AmountOrZero | None = None,
        description: types.Description | None = None,
        final: bool | None = None,
        legs: list[types.NewLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.DebitRecord | types.TransferOutRecord] | Declined:
        """Turn a hold into a debit, and free the rest."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/capture",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "final": final,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.DebitRecord | types.TransferOutRecord] | Declined = self._run(
            self._policy.move(request)
        )
        return result

    def extend(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        expires_in: int | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.HoldExtensionRecord] | Declined:
        """Reserve more for a hold, or make it last longer."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/extend",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "expires_in": expires_in,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.HoldExtensionRecord] | Declined = self._run(
            self._policy.move(request)
        )
        return result

    def release(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.ReleaseRecord] | Declined:
        """End a hold without taking anything."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/release",
            key=checked_key(key),
            body=encode({"description": description, "metadata": metadata, "reference": reference}),
        )
        result: Succeeded[types.ReleaseRecord] | Declined = self._run(self._policy.move(request))
        return result

    def list_parked(
        self,
        *,
        account: types.AccountId | None = None,
        provider_id: types.ProviderId | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Iterator[types.ParkedEvent]:
        """List the providers' events that could not be applied."""
        request = Request(
            "GET",
            "/api/parked",
            query={
                "account": account,
                "provider_id": provider_id,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    def get_parked(self, id: str) -> types.ParkedEvent:
        """Read a parked event, with the start of its delivery."""
        request = Request("GET", f"/api/parked/{segment(id)}")
        result: types.ParkedEvent = self._run(self._policy.call(request))
        return result

    def dismiss_parked(self, id: str, *, description: types.Reason) -> types.WebhookResult:
        """Close a parked event for good, and move no money."""
        request = Request(
            "POST", f"/api/parked/{segment(id)}/dismiss", body=encode({"description": description})
        )
        result: types.WebhookResult = self._run(self._policy.call(request))
        return result

    def retry_parked(
        self,
        id: str,
        *,
        account: types.AccountId | None = None,
        amount: types.SignedAmount | None = None,
        description: types.Reason | None = None,
        despite_conflict: bool | None = None,
        provider_id: types.ProviderId | None = None,
    ) -> types.WebhookResult:
        """Post a parked event now."""
        request = Request(
            "POST",
            f"/api/parked/{segment(id)}/retry",
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "description": description,
                    "despite_conflict": despite_conflict,
                    "provider_id": provider_id,
                }
            ),
        )
        result: types.WebhookResult = self._run(self._policy.call(request))
        return result

    def find_payments(
        self,
        *,
        account: types.AccountId | None = None,
        idempotency_key: types.IdempotencyKey | None = None,
        provider_id: types.ProviderId | None = None,
        parent: types.PaymentId | None = None,
        reference: types.Reference | None = None,
        search: str | None = None,
        kind: str | None = None,
        status: str | None = None,
        from_: str | None = None,
        to: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Iterator[types.Payment]:
        """Find records by account, key, reference, provider's id or parent."""
        request = Request(
            "GET",
            "/api/payments",
            query={
                "account": account,
                "idempotency_key": idempotency_key,
                "provider_id": provider_id,
                "parent": parent,
                "reference": reference,
                "search": search,
                "kind": kind,
                "status": status,
                "from": from_,
                "to": to,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    def pay(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
        spenders: types.Spenders | None = None,
    ) -> Succeeded[types.DebitRecord] | Declined:
        """Take money from an account."""
        request = Request(
            "POST",
            "/api/payments",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                    "spenders": spenders,
                }
            ),
        )
        result: Succeeded[types.DebitRecord] | Declined = self._run(self._policy.move(request))
        return result

    def get_payment(self, id: str) -> types.Payment:
        """Read a record of any kind, as it is now."""
        request = Request("GET", f"/api/payments/{segment(id)}")
        result: types.Payment = self._run(self._policy.call(request))
        return result

    def refund(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.RefundRecord] | Declined:
        """Give back part or all of a debit, or of a negative adjustment."""
        request = Request(
            "POST",
            f"/api/payments/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.RefundRecord] | Declined = self._run(self._policy.move(request))
        return result

    def transfer(
        self,
        *,
        key: str,
        from_: types.AccountId,
        currency: types.Currency,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        legs: list[types.NewLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
        to: types.AccountId | None = None,
    ) -> Succeeded[types.TransferOutRecord] | Declined:
        """Move money to another account, or split it among several."""
        request = Request(
            "POST",
            "/api/transfers",
            key=checked_key(key),
            body=encode(
                {
                    "from": from_,
                    "currency": currency,
                    "amount": amount,
                    "description": description,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                    "to": to,
                }
            ),
        )
        result: Succeeded[types.TransferOutRecord] | Declined = self._run(
            self._policy.move(request)
        )
        return result

    def refund_transfer(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        legs: list[types.RefundedLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.TransferRefundInRecord] | Declined:
        """Take back part or all of a transfer's legs."""
        request = Request(
            "POST",
            f"/api/transfers/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.TransferRefundInRecord] | Declined = self._run(
            self._policy.move(request)
        )
        return result

    def withdraw(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.WithdrawalRecord] | Declined:
        """Take cash out of the ledger, such as for a payout."""
        request = Request(
            "POST",
            "/api/withdrawals",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.WithdrawalRecord] | Declined = self._run(self._policy.move(request))
        return result

    def refund_withdrawal(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.WithdrawalRefundRecord] | Declined:
        """Put back part or all of a withdrawal."""
        request = Request(
            "POST",
            f"/api/withdrawals/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.WithdrawalRefundRecord] | Declined = self._run(
            self._policy.move(request)
        )
        return result

    def health(self) -> types.Health:
        """Check that the process is up, without calling the store."""
        request = Request("GET", "/health")
        result: types.Health = self._run(self._policy.call(request))
        return result

    def describe(self) -> types.OpenApi:
        """Read this description."""
        request = Request("GET", "/openapi.json")
        result: types.OpenApi = self._run(self._policy.call(request))
        return result

    def explain_problem(self, code: str) -> types.Explanation:
        """Read what a problem's code means."""
        request = Request("GET", f"/problems/{segment(code)}")
        result: types.Explanation = self._run(self._policy.call(request))
        return result

    def ready(self) -> types.Health:
        """Check that the store answers."""
        request = Request("GET", "/ready")
        result: types.Health = self._run(self._policy.call(request))
        return result


class AsyncOperations(AsyncTransport):
    def list_accounts(
        self, *, search: str | None = None, limit: int | None = None, cursor: str | None = None
    ) -> AsyncIterator[types.Account]:
        """List accounts, in no promised order."""
        request = Request(
            "GET", "/api/accounts", query={"search": search, "limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    async def open_account(
        self,
        *,
        id: types.AccountId,
        currency: types.Currency,
        low_balance: types.Threshold | None = None,
        metadata: types.AccountMetadata | None = None,
        overdraft_limit: types.AmountOrZero | None = None,
        time_zone: types.TimeZone | None = None,
    ) -> types.VisibleAccount:
        """Open an account; 200 if the same one exists."""
        request = Request(
            "POST",
            "/api/accounts",
            body=encode(
                {
                    "id": id,
                    "currency": currency,
                    "low_balance": low_balance,
                    "metadata": metadata,
                    "overdraft_limit": overdraft_limit,
                    "time_zone": time_zone,
                }
            ),
        )
        result: types.VisibleAccount = await self._run(self._policy.call(request))
        return result

    async def get_account(self, id: str) -> types.Account:
        """Read an account."""
        request = Request("GET", f"/api/accounts/{segment(id)}")
        result: types.Account = await self._run(self._policy.call(request))
        return result

    async def amend_account(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        frozen: bool | None = None,
        low_balance: types.Threshold | None = None,
        metadata: types.AccountMetadata | None = None,
        overdraft_limit: types.AmountOrZero | None = None,
        time_zone: types.TimeZone | None = None,
    ) -> types.VisibleAccount:
        """Freeze an account, or change its other settings."""
        request = Request(
            "PATCH",
            f"/api/accounts/{segment(id)}",
            key=checked_key(key),
            body=encode(
                {
                    "description": description,
                    "frozen": frozen,
                    "low_balance": low_balance,
                    "metadata": metadata,
                    "overdraft_limit": overdraft_limit,
                    "time_zone": time_zone,
                }
            ),
        )
        result: types.VisibleAccount = await self._run(self._policy.call(request))
        return result

    async def set_allowance(
        self,
        id: str,
        name: str,
        *,
        key: str,
        amount: types.Amount,
        every: types.Every,
        description: types.Description | None = None,
        price: types.NewPrice | None = None,
        priority: types.GrantPriority | None = None,
        rollover: types.AmountOrZero | None = None,
        starts_at: types.Instant | None = None,
        until: types.Instant | None = None,
    ) -> types.VisibleAccount:
        """Give an account credit in each period, or change how much."""
        request = Request(
            "PUT",
            f"/api/accounts/{segment(id)}/allowances/{segment(name)}",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "every": every,
                    "description": description,
                    "price": price,
                    "priority": priority,
                    "rollover": rollover,
                    "starts_at": starts_at,
                    "until": until,
                }
            ),
        )
        result: types.VisibleAccount = await self._run(self._policy.call(request))
        return result

    async def remove_allowance(self, id: str, name: str, *, key: str) -> types.VisibleAccount:
        """End an allowance when its current period ends."""
        request = Request(
            "DELETE",
            f"/api/accounts/{segment(id)}/allowances/{segment(name)}",
            key=checked_key(key),
        )
        result: types.VisibleAccount = await self._run(self._policy.call(request))
        return result

    def list_changes(
        self, id: str, *, limit: int | None = None, cursor: str | None = None
    ) -> AsyncIterator[types.Change]:
        """List the changes to an account's settings, newest first."""
        request = Request(
            "GET", f"/api/accounts/{segment(id)}/changes", query={"limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    def list_limits(
        self, id: str, *, limit: int | None = None, cursor: str | None = None
    ) -> AsyncIterator[types.Limits]:
        """List the whole account, its defaults, and its spenders by name."""
        request = Request(
            "GET", f"/api/accounts/{segment(id)}/limits", query={"limit": limit, "cursor": cursor}
        )
        return self._pages(request)

    async def get_limits(self, id: str, spender: str) -> types.Limits:
        """Read a spender's limits, and what it has used."""
        request = Request("GET", f"/api/accounts/{segment(id)}/limits/{segment(spender)}")
        result: types.Limits = await self._run(self._policy.call(request))
        return result

    async def set_limits(
        self,
        id: str,
        spender: str,
        *,
        key: str,
        day: types.AmountOrZero | None = None,
        description: types.Description | None = None,
        month: types.AmountOrZero | None = None,
        total: types.AmountOrZero | None = None,
        week: types.AmountOrZero | None = None,
    ) -> types.VisibleLimits:
        """Replace the limits of a spender, of a type, or of the whole account."""
        request = Request(
            "PUT",
            f"/api/accounts/{segment(id)}/limits/{segment(spender)}",
            key=checked_key(key),
            body=encode(
                {
                    "day": day,
                    "description": description,
                    "month": month,
                    "total": total,
                    "week": week,
                }
            ),
        )
        result: types.VisibleLimits = await self._run(self._policy.call(request))
        return result

    def get_totals(
        self,
        id: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        group_by: str | None = None,
        time_zone: types.TimeZone | None = None,
        cursor: str | None = None,
    ) -> AsyncIterator[types.Total]:
        """Add up an account's records by day, month, kind, metadata or spender."""
        request = Request(
            "GET",
            f"/api/accounts/{segment(id)}/totals",
            query={
                "from": from_,
                "to": to,
                "group_by": group_by,
                "time_zone": time_zone,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    async def adjust(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.SignedAmount,
        currency: types.Currency,
        description: str,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.AdjustmentRecord] | Declined:
        """Correct a balance, in either direction."""
        request = Request(
            "POST",
            "/api/adjustments",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.AdjustmentRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def deposit(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        grant: types.NewGrant | None = None,
        metadata: types.Metadata | None = None,
        price: types.NewPrice | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.DepositRecord] | Declined:
        """Add money to an account, or a grant of credit."""
        request = Request(
            "POST",
            "/api/deposits",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "grant": grant,
                    "metadata": metadata,
                    "price": price,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.DepositRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def expire(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.ExpirationRecord] | Declined:
        """End a grant now, and take what is unheld of it."""
        request = Request(
            "POST",
            f"/api/deposits/{segment(id)}/expire",
            key=checked_key(key),
            body=encode({"description": description, "metadata": metadata, "reference": reference}),
        )
        result: Succeeded[types.ExpirationRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    def list_events(
        self,
        *,
        account: types.AccountId | None = None,
        type: types.EventType | None = None,
        delivery: types.DeliveryStatus | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> AsyncIterator[types.Event]:
        """List the outgoing events of the last 30 days, newest first."""
        request = Request(
            "GET",
            "/api/events",
            query={
                "account": account,
                "type": type,
                "delivery": delivery,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    async def get_event(self, id: str) -> types.Event:
        """Read an outgoing event, and how far it has got."""
        request = Request("GET", f"/api/events/{segment(id)}")
        result: types.Event = await self._run(self._policy.call(request))
        return result

    async def resend_event(self, id: str) -> types.Resent:
        """Send an event again, under the same id."""
        request = Request("POST", f"/api/events/{segment(id)}/resend")
        result: types.Resent = await self._run(self._policy.call(request))
        return result

    async def hold(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        cash_only: bool | None = None,
        description: types.Description | None = None,
        expires_in: int | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
        spenders: types.Spenders | None = None,
    ) -> Succeeded[types.HoldRecord] | Declined:
        """Reserve money."""
        request = Request(
            "POST",
            "/api/holds",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "cash_only": cash_only,
                    "description": description,
                    "expires_in": expires_in,
                    "metadata": metadata,
                    "reference": reference,
                    "spenders": spenders,
                }
            ),
        )
        result: Succeeded[types.HoldRecord] | Declined = await self._run(self._policy.move(request))
        return result

    async def capture(
        self,
        id: str,
        *,
        key: str,
        amount: types.AmountOrZero | None = None,
        description: types.Description | None = None,
        final: bool | None = None,
        legs: list[types.NewLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.DebitRecord | types.TransferOutRecord] | Declined:
        """Turn a hold into a debit, and free the rest."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/capture",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "final": final,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.DebitRecord | types.TransferOutRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def extend(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        expires_in: int | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.HoldExtensionRecord] | Declined:
        """Reserve more for a hold, or make it last longer."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/extend",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "expires_in": expires_in,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.HoldExtensionRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def release(
        self,
        id: str,
        *,
        key: str,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.ReleaseRecord] | Declined:
        """End a hold without taking anything."""
        request = Request(
            "POST",
            f"/api/holds/{segment(id)}/release",
            key=checked_key(key),
            body=encode({"description": description, "metadata": metadata, "reference": reference}),
        )
        result: Succeeded[types.ReleaseRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    def list_parked(
        self,
        *,
        account: types.AccountId | None = None,
        provider_id: types.ProviderId | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> AsyncIterator[types.ParkedEvent]:
        """List the providers' events that could not be applied."""
        request = Request(
            "GET",
            "/api/parked",
            query={
                "account": account,
                "provider_id": provider_id,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    async def get_parked(self, id: str) -> types.ParkedEvent:
        """Read a parked event, with the start of its delivery."""
        request = Request("GET", f"/api/parked/{segment(id)}")
        result: types.ParkedEvent = await self._run(self._policy.call(request))
        return result

    async def dismiss_parked(self, id: str, *, description: types.Reason) -> types.WebhookResult:
        """Close a parked event for good, and move no money."""
        request = Request(
            "POST", f"/api/parked/{segment(id)}/dismiss", body=encode({"description": description})
        )
        result: types.WebhookResult = await self._run(self._policy.call(request))
        return result

    async def retry_parked(
        self,
        id: str,
        *,
        account: types.AccountId | None = None,
        amount: types.SignedAmount | None = None,
        description: types.Reason | None = None,
        despite_conflict: bool | None = None,
        provider_id: types.ProviderId | None = None,
    ) -> types.WebhookResult:
        """Post a parked event now."""
        request = Request(
            "POST",
            f"/api/parked/{segment(id)}/retry",
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "description": description,
                    "despite_conflict": despite_conflict,
                    "provider_id": provider_id,
                }
            ),
        )
        result: types.WebhookResult = await self._run(self._policy.call(request))
        return result

    def find_payments(
        self,
        *,
        account: types.AccountId | None = None,
        idempotency_key: types.IdempotencyKey | None = None,
        provider_id: types.ProviderId | None = None,
        parent: types.PaymentId | None = None,
        reference: types.Reference | None = None,
        search: str | None = None,
        kind: str | None = None,
        status: str | None = None,
        from_: str | None = None,
        to: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> AsyncIterator[types.Payment]:
        """Find records by account, key, reference, provider's id or parent."""
        request = Request(
            "GET",
            "/api/payments",
            query={
                "account": account,
                "idempotency_key": idempotency_key,
                "provider_id": provider_id,
                "parent": parent,
                "reference": reference,
                "search": search,
                "kind": kind,
                "status": status,
                "from": from_,
                "to": to,
                "limit": limit,
                "cursor": cursor,
            },
        )
        return self._pages(request)

    async def pay(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
        spenders: types.Spenders | None = None,
    ) -> Succeeded[types.DebitRecord] | Declined:
        """Take money from an account."""
        request = Request(
            "POST",
            "/api/payments",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                    "spenders": spenders,
                }
            ),
        )
        result: Succeeded[types.DebitRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def get_payment(self, id: str) -> types.Payment:
        """Read a record of any kind, as it is now."""
        request = Request("GET", f"/api/payments/{segment(id)}")
        result: types.Payment = await self._run(self._policy.call(request))
        return result

    async def refund(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.RefundRecord] | Declined:
        """Give back part or all of a debit, or of a negative adjustment."""
        request = Request(
            "POST",
            f"/api/payments/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.RefundRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def transfer(
        self,
        *,
        key: str,
        from_: types.AccountId,
        currency: types.Currency,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        legs: list[types.NewLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
        to: types.AccountId | None = None,
    ) -> Succeeded[types.TransferOutRecord] | Declined:
        """Move money to another account, or split it among several."""
        request = Request(
            "POST",
            "/api/transfers",
            key=checked_key(key),
            body=encode(
                {
                    "from": from_,
                    "currency": currency,
                    "amount": amount,
                    "description": description,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                    "to": to,
                }
            ),
        )
        result: Succeeded[types.TransferOutRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def refund_transfer(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        legs: list[types.RefundedLeg] | None = None,
        metadata: types.Metadata | None = None,
        overdraw: bool | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.TransferRefundInRecord] | Declined:
        """Take back part or all of a transfer's legs."""
        request = Request(
            "POST",
            f"/api/transfers/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "legs": legs,
                    "metadata": metadata,
                    "overdraw": overdraw,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.TransferRefundInRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def withdraw(
        self,
        *,
        key: str,
        account: types.AccountId,
        amount: types.Amount,
        currency: types.Currency,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.WithdrawalRecord] | Declined:
        """Take cash out of the ledger, such as for a payout."""
        request = Request(
            "POST",
            "/api/withdrawals",
            key=checked_key(key),
            body=encode(
                {
                    "account": account,
                    "amount": amount,
                    "currency": currency,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.WithdrawalRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def refund_withdrawal(
        self,
        id: str,
        *,
        key: str,
        amount: types.Amount | None = None,
        description: types.Description | None = None,
        metadata: types.Metadata | None = None,
        reference: types.Reference | None = None,
    ) -> Succeeded[types.WithdrawalRefundRecord] | Declined:
        """Put back part or all of a withdrawal."""
        request = Request(
            "POST",
            f"/api/withdrawals/{segment(id)}/refunds",
            key=checked_key(key),
            body=encode(
                {
                    "amount": amount,
                    "description": description,
                    "metadata": metadata,
                    "reference": reference,
                }
            ),
        )
        result: Succeeded[types.WithdrawalRefundRecord] | Declined = await self._run(
            self._policy.move(request)
        )
        return result

    async def health(self) -> types.Health:
        """Check that the process is up, without calling the store."""
        request = Request("GET", "/health")
        result: types.Health = await self._run(self._policy.call(request))
        return result

    async def describe(self) -> types.OpenApi:
        """Read this description."""
        request = Request("GET", "/openapi.json")
        result: types.OpenApi = await self._run(self._policy.call(request))
        return result

    async def explain_problem(self, code: str) -> types.Explanation:
        """Read what a problem's code means."""
        request = Request("GET", f"/problems/{segment(code)}")
        result: types.Explanation = await self._run(self._policy.call(request))
        return result

    async def ready(self) -> types.Health:
        """Check that the store answers."""
        request = Request("GET", "/ready")
        result: types.Health = await self._run(self._policy.call(request))
        return result
