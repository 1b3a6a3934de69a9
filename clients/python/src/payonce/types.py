# Written by generate.py from docs/openapi.json. Do not edit.
# ruff: noqa: E501

from __future__ import annotations

from typing import Literal, TypeAlias, TypedDict

from typing_extensions import NotRequired

AccountId: TypeAlias = str


AccountMetadata: TypeAlias = dict[str, str]


AllowanceName: TypeAlias = str


Amount: TypeAlias = int | str


AmountOrZero: TypeAlias = int | str


class Frozen(TypedDict):
    new: bool
    old: bool


class Metadata1(TypedDict):
    keys: list[str]


Currency: TypeAlias = str


Description: TypeAlias = str


EventId: TypeAlias = str


Every: TypeAlias = Literal["day", "week", "month", "year"]


GrantLabel: TypeAlias = str


GrantPriority: TypeAlias = int


class GrantRules(TypedDict):
    expired_at: str | None
    expires_at: str | None
    label: GrantLabel | None
    priority: GrantPriority
    remind_at: str | None


class Health(TypedDict):
    status: str


IdempotencyKey: TypeAlias = str


Instant: TypeAlias = str


KnownDeclineCode: TypeAlias = Literal[
    "insufficient_funds",
    "account_frozen",
    "balance_limit",
    "refund_exceeds_payment",
    "not_refundable",
    "hold_not_open",
    "capture_exceeds_hold",
    "grant_limit",
    "grant_not_open",
    "limit_exceeded",
]


KnownDeliveryStatus: TypeAlias = Literal["pending", "delivered", "failed"]


KnownEventType: TypeAlias = Literal[
    "balance.low",
    "balance.recovered",
    "grant.expiring",
    "grant.expired",
    "hold.expired",
    "limit.reached",
    "provider.deposited",
    "provider.returned",
    "provider.reversed",
    "top_up.due",
]


KnownKind: TypeAlias = Literal[
    "debit",
    "deposit",
    "refund",
    "hold",
    "release",
    "transfer_out",
    "transfer_in",
    "adjustment",
    "opening",
    "provider_refund",
    "chargeback",
    "reversal",
    "expiration",
    "transfer_refund_in",
    "transfer_refund_out",
    "hold_extension",
    "withdrawal",
    "withdrawal_refund",
]


KnownProblemCode: TypeAlias = Literal[
    "idempotency_key_missing",
    "idempotency_key_invalid",
    "invalid_request",
    "currency_mismatch",
    "unauthorized",
    "invalid_signature",
    "forbidden",
    "account_not_found",
    "not_found",
    "method_not_allowed",
    "account_exists",
    "request_in_progress",
    "too_large",
    "idempotency_key_reused",
    "internal",
    "unavailable",
    "insufficient_funds",
    "account_frozen",
    "balance_limit",
    "refund_exceeds_payment",
    "not_refundable",
    "hold_not_open",
    "capture_exceeds_hold",
    "grant_limit",
    "grant_not_open",
    "limit_exceeded",
]


KnownStatus: TypeAlias = Literal[
    "succeeded", "declined", "held", "captured", "released", "expired", "void"
]


Metadata: TypeAlias = dict[str, str]


Minor: TypeAlias = int


class NewGrant(TypedDict):
    expires_at: NotRequired[Instant | None]
    expires_in: NotRequired[int | None]
    label: NotRequired[GrantLabel | None]
    priority: NotRequired[GrantPriority | None]
    remind_at: NotRequired[Instant | None]


class NewLeg(TypedDict):
    amount: Amount
    description: NotRequired[Description | None]
    metadata: NotRequired[Metadata | None]
    to: AccountId


class NewLimits(TypedDict):
    day: NotRequired[AmountOrZero | None]
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    month: NotRequired[AmountOrZero | None]
    total: NotRequired[AmountOrZero | None]
    week: NotRequired[AmountOrZero | None]


class NewPrice(TypedDict):
    amount: AmountOrZero
    currency: Currency
    tax: NotRequired[AmountOrZero | None]


class OpenApi(TypedDict):
    pass


ParkedId: TypeAlias = str


PaymentId: TypeAlias = str


class Price(TypedDict):
    amount: Minor
    currency: Currency
    tax: Minor


ProblemCode: TypeAlias = KnownProblemCode | str


ProviderId: TypeAlias = str


Reason: TypeAlias = str


Reference: TypeAlias = str


class RefundedLeg(TypedDict):
    amount: NotRequired[Amount | None]
    id: PaymentId


class Resent(TypedDict):
    id: EventId


SignedAmount: TypeAlias = int | str


Spender: TypeAlias = str


Spenders: TypeAlias = list[Spender]


Status: TypeAlias = KnownStatus | str


class TestData(TypedDict):
    account: AccountId
    currency: Currency


class TestEvent(TypedDict):
    data: TestData
    timestamp: str
    type: Literal["test"]


Threshold: TypeAlias = int | str


TimeZone: TypeAlias = str


class Total(TypedDict):
    balance_change: int
    count: int
    group: dict[str, str | None]


class TotalList(TypedDict):
    data: list[Total]
    next_cursor: str | None


class WebhookResult(TypedDict):
    parked: NotRequired[str | None]
    payment: NotRequired[str | None]
    reason: NotRequired[str | None]
    result: str


Window: TypeAlias = Literal["day", "week", "month", "total"]


class AccountChanges(TypedDict):
    description: NotRequired[Description | None]
    frozen: NotRequired[bool | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    low_balance: NotRequired[Threshold | None]
    metadata: NotRequired[AccountMetadata | None]
    overdraft_limit: NotRequired[AmountOrZero | None]
    time_zone: NotRequired[TimeZone | None]


class AllowanceTerms(TypedDict):
    amount: Minor
    every: Every
    price: NotRequired[Price]
    priority: GrantPriority
    rollover: Minor
    starts_at: str
    until: str | None


class Allowance1(TypedDict):
    name: AllowanceName
    new: AllowanceTerms | None
    old: AllowanceTerms | None


class Limits1(TypedDict):
    new: dict[Literal["day", "week", "month", "total"], Minor]
    old: dict[Literal["day", "week", "month", "total"], Minor]
    spender: Spender


class LowBalance(TypedDict):
    new: Minor | None
    old: Minor | None


class OverdraftLimit(TypedDict):
    new: Minor
    old: Minor


class TimeZone1(TypedDict):
    new: TimeZone
    old: TimeZone


class Changes(TypedDict):
    allowance: NotRequired[Allowance1]
    frozen: NotRequired[Frozen]
    limits: NotRequired[Limits1]
    low_balance: NotRequired[LowBalance]
    metadata: NotRequired[Metadata1]
    overdraft_limit: NotRequired[OverdraftLimit]
    time_zone: NotRequired[TimeZone1]


class Change(TypedDict):
    account: AccountId
    changes: Changes
    created_at: str
    created_by: str
    description: str | None
    id: PaymentId
    request_id: str


class ChangeList(TypedDict):
    data: list[Change]
    next_cursor: str | None


DeclineCode: TypeAlias = KnownDeclineCode | str


DeliveryStatus: TypeAlias = KnownDeliveryStatus | str


EventType: TypeAlias = KnownEventType | str


class Explanation(TypedDict):
    code: ProblemCode
    meaning: str
    retry: str
    status: int


class Grant(TypedDict):
    balance: int
    expires_at: str | None
    held: Minor
    id: PaymentId
    label: GrantLabel | None
    priority: GrantPriority


class GrantChange(TypedDict):
    balance_change: Minor
    held_change: Minor
    id: PaymentId


class GrantExpiringData(TypedDict):
    account: AccountId
    currency: Currency
    grant: Grant


class GrantExpiringEvent(TypedDict):
    data: GrantExpiringData
    timestamp: str
    type: Literal["grant.expiring"]


Kind: TypeAlias = KnownKind | str


class Leg(TypedDict):
    account: AccountId
    amount: Minor
    id: PaymentId | None


class LimitWindow(TypedDict):
    limit: Minor | None
    remaining: Minor | None
    resets_at: str | None
    spent: int


class Limits(TypedDict):
    day: LimitWindow
    held: Minor
    month: LimitWindow
    spender: Spender
    total: LimitWindow
    uses_default: bool
    week: LimitWindow


class LimitsList(TypedDict):
    data: list[Limits]
    next_cursor: str | None


class NewAccount(TypedDict):
    currency: Currency
    id: AccountId
    low_balance: NotRequired[Threshold | None]
    metadata: NotRequired[AccountMetadata | None]
    overdraft_limit: NotRequired[AmountOrZero | None]
    time_zone: NotRequired[TimeZone | None]


class NewAdjustment(TypedDict):
    account: AccountId
    amount: SignedAmount
    currency: Currency
    description: str
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class NewAllowance(TypedDict):
    amount: Amount
    description: NotRequired[Description | None]
    every: Every
    idempotency_key: NotRequired[IdempotencyKey | None]
    price: NotRequired[NewPrice | None]
    priority: NotRequired[GrantPriority | None]
    rollover: NotRequired[AmountOrZero | None]
    starts_at: NotRequired[Instant | None]
    until: NotRequired[Instant | None]


class BatchedPayment(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]
    spenders: NotRequired[Spenders | None]
    type: Literal["payment"]


class BatchedDeposit(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    grant: NotRequired[NewGrant | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    price: NotRequired[NewPrice | None]
    reference: NotRequired[Reference | None]
    type: Literal["deposit"]


class BatchedHold(TypedDict):
    account: AccountId
    amount: Amount
    cash_only: NotRequired[bool | None]
    currency: Currency
    description: NotRequired[Description | None]
    expires_in: NotRequired[int | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    spenders: NotRequired[Spenders | None]
    type: Literal["hold"]


class BatchedExtension(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    expires_in: NotRequired[int | None]
    hold: PaymentId
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    type: Literal["extend"]


class BatchedCapture(TypedDict):
    amount: NotRequired[AmountOrZero | None]
    description: NotRequired[Description | None]
    final: NotRequired[bool | None]
    hold: PaymentId
    idempotency_key: IdempotencyKey
    legs: NotRequired[list[NewLeg] | None]
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]
    type: Literal["capture"]


class BatchedRelease(TypedDict):
    description: NotRequired[Description | None]
    hold: PaymentId
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    type: Literal["release"]


class BatchedRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    payment: PaymentId
    reference: NotRequired[Reference | None]
    type: Literal["refund"]


class BatchedTransferRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: IdempotencyKey
    legs: NotRequired[list[RefundedLeg] | None]
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]
    transfer: PaymentId
    type: Literal["refund"]


BatchedTransfer = TypedDict(
    "BatchedTransfer",
    {
        "amount": NotRequired[Amount | None],
        "currency": Currency,
        "description": NotRequired[Description | None],
        "from": AccountId,
        "idempotency_key": IdempotencyKey,
        "legs": NotRequired[list[NewLeg] | None],
        "metadata": NotRequired[Metadata | None],
        "overdraw": NotRequired[bool | None],
        "reference": NotRequired[Reference | None],
        "to": NotRequired[AccountId | None],
        "type": Literal["transfer"],
    },
)


class BatchedWithdrawal(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    type: Literal["withdrawal"]


class BatchedWithdrawalRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: IdempotencyKey
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    type: Literal["refund", "withdrawal_refund"]
    withdrawal: PaymentId


class NewBatch(TypedDict):
    operations: list[
        BatchedPayment
        | BatchedDeposit
        | BatchedHold
        | BatchedExtension
        | BatchedCapture
        | BatchedRelease
        | BatchedRefund
        | BatchedTransferRefund
        | BatchedTransfer
        | BatchedWithdrawal
        | BatchedWithdrawalRefund
    ]


class NewCapture(TypedDict):
    amount: NotRequired[AmountOrZero | None]
    description: NotRequired[Description | None]
    final: NotRequired[bool | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    legs: NotRequired[list[NewLeg] | None]
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]


class NewDeposit(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    grant: NotRequired[NewGrant | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    price: NotRequired[NewPrice | None]
    reference: NotRequired[Reference | None]


class NewExpiration(TypedDict):
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class NewExtension(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    expires_in: NotRequired[int | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class NewHold(TypedDict):
    account: AccountId
    amount: Amount
    cash_only: NotRequired[bool | None]
    currency: Currency
    description: NotRequired[Description | None]
    expires_in: NotRequired[int | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]
    spenders: NotRequired[Spenders | None]


class NewPayment(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]
    spenders: NotRequired[Spenders | None]


class NewRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class NewRelease(TypedDict):
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


NewTransfer = TypedDict(
    "NewTransfer",
    {
        "amount": NotRequired[Amount | None],
        "currency": Currency,
        "description": NotRequired[Description | None],
        "from": AccountId,
        "idempotency_key": NotRequired[IdempotencyKey | None],
        "legs": NotRequired[list[NewLeg] | None],
        "metadata": NotRequired[Metadata | None],
        "overdraw": NotRequired[bool | None],
        "reference": NotRequired[Reference | None],
        "to": NotRequired[AccountId | None],
    },
)


class NewTransferRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    legs: NotRequired[list[RefundedLeg] | None]
    metadata: NotRequired[Metadata | None]
    overdraw: NotRequired[bool | None]
    reference: NotRequired[Reference | None]


class NewWithdrawal(TypedDict):
    account: AccountId
    amount: Amount
    currency: Currency
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class NewWithdrawalRefund(TypedDict):
    amount: NotRequired[Amount | None]
    description: NotRequired[Description | None]
    idempotency_key: NotRequired[IdempotencyKey | None]
    metadata: NotRequired[Metadata | None]
    reference: NotRequired[Reference | None]


class ParkedDismissal(TypedDict):
    description: Reason


class ParkedEvent(TypedDict):
    account: AccountId | None
    amount: Minor | None
    body: NotRequired[str]
    currency: Currency | None
    event: str | None
    id: ParkedId
    idempotency_key: str | None
    key_space: str | None
    kind: Kind | None
    parked_at: str
    payment: str | None
    provider_id: str | None
    reason: str
    source: str
    tries: int


class ParkedEventList(TypedDict):
    data: list[ParkedEvent]
    next_cursor: str | None


class ParkedRetry(TypedDict):
    account: NotRequired[AccountId | None]
    amount: NotRequired[SignedAmount | None]
    description: NotRequired[Reason | None]
    despite_conflict: NotRequired[bool | None]
    provider_id: NotRequired[ProviderId | None]


class ReachedLimit(TypedDict):
    limit: Minor
    per: Window
    remaining: Minor
    resets_at: str | None
    spender: Spender


class RecordBase(TypedDict):
    amount_refunded: Minor
    balance_change: Minor
    created_at: str
    created_by: str
    decline_code: DeclineCode | None
    description: str | None
    grant_changes: list[GrantChange]
    held_change: Minor
    id: PaymentId
    idempotency_key: str | None
    key_space: str | None
    limit: NotRequired[ReachedLimit]
    metadata: Metadata
    occurred_at: NotRequired[str]
    provider_amount: NotRequired[Minor]
    provider_currency: NotRequired[Currency]
    provider_id: NotRequired[str]
    provider_tax: NotRequired[Minor]
    reference: NotRequired[Reference]
    request_id: str
    spenders: NotRequired[Spenders]


class RefundRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["refund"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class ReleaseRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["release"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class RestrictedAccount(TypedDict):
    created_at: str
    created_by: str | None
    currency: Currency
    frozen: NotRequired[bool]
    id: AccountId
    low_balance: NotRequired[Minor]
    metadata: NotRequired[Metadata]
    overdraft_limit: NotRequired[Minor]
    time_zone: NotRequired[TimeZone]


class RestrictedLimits(TypedDict):
    spender: Spender


class ReversalRecord(RecordBase):
    account: AccountId
    amount: Minor
    amount_expired: NotRequired[Minor]
    amount_scheduled: NotRequired[Minor]
    currency: Currency
    kind: Literal["reversal"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class TransferInRecord(RecordBase):
    account: AccountId
    amount: Minor
    counterparty: AccountId
    currency: Currency
    kind: Literal["transfer_in"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class TransferOutRecord(RecordBase):
    account: AccountId
    amount: Minor
    counterparty: NotRequired[AccountId]
    currency: Currency
    declined_by: NotRequired[AccountId]
    kind: Literal["transfer_out"]
    legs: list[Leg]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class TransferRefundInRecord(RecordBase):
    account: AccountId
    amount: Minor
    counterparty: NotRequired[AccountId]
    currency: Currency
    declined_by: NotRequired[AccountId]
    kind: Literal["transfer_refund_in"]
    legs: list[Leg]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class TransferRefundOutRecord(RecordBase):
    account: AccountId
    amount: Minor
    counterparty: AccountId
    currency: Currency
    kind: Literal["transfer_refund_out"]
    parent: PaymentId
    refund: PaymentId
    status: Literal["succeeded", "declined"]


VisibleLimits: TypeAlias = Limits | RestrictedLimits


class VoidRecord(RecordBase):
    account: None
    amount: None
    amount_expired: NotRequired[Minor]
    currency: None
    kind: Literal["debit", "deposit", "adjustment", "provider_refund", "chargeback", "reversal"]
    parent: PaymentId | None
    status: Literal["void"]


class WithdrawalRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["withdrawal"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class WithdrawalRefundRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["withdrawal_refund"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class AdjustmentRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["adjustment"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class Allowance(AllowanceTerms):
    name: AllowanceName
    renews_at: str | None


class ChargebackRecord(RecordBase):
    account: AccountId
    amount: Minor
    amount_expired: NotRequired[Minor]
    amount_scheduled: NotRequired[Minor]
    currency: Currency
    kind: Literal["chargeback"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class DebitRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["debit"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class Delivery(TypedDict):
    attempts: int
    destination: str
    last_error: str | None
    status: DeliveryStatus


class DepositRecord(RecordBase):
    account: AccountId
    amount: Minor
    amount_expired: Minor
    amount_scheduled: NotRequired[Minor]
    currency: Currency
    grant: NotRequired[GrantRules]
    kind: Literal["deposit"]
    parent: PaymentId | None
    price: NotRequired[Price]
    status: Literal["succeeded", "declined"]


class EventProgress(TypedDict):
    deliveries: list[Delivery]
    id: EventId


class ExpirationRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["expiration"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class GrantExpiredData(TypedDict):
    account: AccountId
    currency: Currency
    payment: ExpirationRecord


class GrantExpiredEvent(TypedDict):
    data: GrantExpiredData
    timestamp: str
    type: Literal["grant.expired"]


class HoldExpiredData(TypedDict):
    account: AccountId
    currency: Currency
    payment: ReleaseRecord


class HoldExpiredEvent(TypedDict):
    data: HoldExpiredData
    timestamp: str
    type: Literal["hold.expired"]


class HoldExtensionRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    expires_at: NotRequired[str]
    kind: Literal["hold_extension"]
    parent: PaymentId
    status: Literal["succeeded", "declined"]


class HoldRecord(RecordBase):
    account: AccountId
    amount: Minor
    amount_held: Minor
    cash_only: bool
    currency: Currency
    expires_at: str
    kind: Literal["hold"]
    parent: PaymentId | None
    status: Literal["held", "captured", "released", "expired", "declined"]


class ListedGrantExpiredEvent(GrantExpiredEvent, EventProgress):
    pass


class ListedGrantExpiringEvent(GrantExpiringEvent, EventProgress):
    pass


class ListedHoldExpiredEvent(HoldExpiredEvent, EventProgress):
    pass


class OpeningRecord(RecordBase):
    account: AccountId
    amount: Minor
    currency: Currency
    kind: Literal["opening"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class ProviderDepositedData(TypedDict):
    account: AccountId
    currency: Currency
    payment: DepositRecord


class ProviderDepositedEvent(TypedDict):
    data: ProviderDepositedData
    timestamp: str
    type: Literal["provider.deposited"]


class ProviderRefundRecord(RecordBase):
    account: AccountId
    amount: Minor
    amount_expired: NotRequired[Minor]
    amount_scheduled: NotRequired[Minor]
    currency: Currency
    kind: Literal["provider_refund"]
    parent: PaymentId | None
    status: Literal["succeeded", "declined"]


class ProviderReturnedData(TypedDict):
    account: AccountId
    currency: Currency
    payment: ProviderRefundRecord | ChargebackRecord


class ProviderReturnedEvent(TypedDict):
    data: ProviderReturnedData
    timestamp: str
    type: Literal["provider.returned"]


class ProviderReversedData(TypedDict):
    account: AccountId
    currency: Currency
    payment: ReversalRecord


class ProviderReversedEvent(TypedDict):
    data: ProviderReversedData
    timestamp: str
    type: Literal["provider.reversed"]


class Account(TypedDict):
    allowances: list[Allowance]
    available: int
    balance: Minor
    created_at: str
    created_by: str | None
    currency: Currency
    frozen: bool
    grants: list[Grant]
    held: Minor
    id: AccountId
    low_balance: Minor | None
    metadata: Metadata
    overage: Minor
    overdraft_limit: Minor
    time_zone: TimeZone
    withdrawable: int


class AccountList(TypedDict):
    data: list[Account]
    next_cursor: str | None


class ListedProviderDepositedEvent(ProviderDepositedEvent, EventProgress):
    pass


class ListedProviderReturnedEvent(ProviderReturnedEvent, EventProgress):
    pass


class ListedProviderReversedEvent(ProviderReversedEvent, EventProgress):
    pass


Movement: TypeAlias = (
    DebitRecord
    | DepositRecord
    | RefundRecord
    | HoldRecord
    | ReleaseRecord
    | TransferOutRecord
    | TransferInRecord
    | AdjustmentRecord
    | OpeningRecord
    | ProviderRefundRecord
    | ChargebackRecord
    | ReversalRecord
    | ExpirationRecord
    | TransferRefundInRecord
    | TransferRefundOutRecord
    | HoldExtensionRecord
    | WithdrawalRecord
    | WithdrawalRefundRecord
)


Payment: TypeAlias = Movement | VoidRecord


class PaymentList(TypedDict):
    data: list[Payment]
    next_cursor: str | None


class Problem(TypedDict):
    account: NotRequired[AccountId]
    code: ProblemCode
    detail: str
    field: NotRequired[str]
    limit: NotRequired[ReachedLimit]
    payment: NotRequired[Movement]
    status: int
    title: str
    type: str


class TopUpDueData(TypedDict):
    account: AccountId
    available: int
    currency: Currency
    low_balance: Minor
    payment: Movement


class TopUpDueEvent(TypedDict):
    data: TopUpDueData
    timestamp: str
    type: Literal["top_up.due"]


VisibleAccount: TypeAlias = Account | RestrictedAccount


class BalanceLowData(TypedDict):
    account: AccountId
    balance: int
    currency: Currency
    low_balance: Minor
    payment: Movement
    sequence: int


class BalanceLowEvent(TypedDict):
    data: BalanceLowData
    timestamp: str
    type: Literal["balance.low"]


class BalanceRecoveredData(TypedDict):
    account: AccountId
    balance: int
    currency: Currency
    low_balance: Minor
    payment: Movement
    sequence: int


class BalanceRecoveredEvent(TypedDict):
    data: BalanceRecoveredData
    timestamp: str
    type: Literal["balance.recovered"]


class Result(TypedDict):
    body: Movement | Problem
    replayed: bool
    status: int


class BatchResults(TypedDict):
    results: list[Result]


class LimitReachedData(TypedDict):
    account: AccountId
    currency: Currency
    limit: ReachedLimit
    payment: Movement


class LimitReachedEvent(TypedDict):
    data: LimitReachedData
    timestamp: str
    type: Literal["limit.reached"]


class ListedBalanceLowEvent(BalanceLowEvent, EventProgress):
    pass


class ListedBalanceRecoveredEvent(BalanceRecoveredEvent, EventProgress):
    pass


class ListedLimitReachedEvent(LimitReachedEvent, EventProgress):
    pass


class ListedTopUpDueEvent(TopUpDueEvent, EventProgress):
    pass


Event: TypeAlias = (
    ListedBalanceLowEvent
    | ListedBalanceRecoveredEvent
    | ListedGrantExpiringEvent
    | ListedGrantExpiredEvent
    | ListedHoldExpiredEvent
    | ListedLimitReachedEvent
    | ListedProviderDepositedEvent
    | ListedProviderReturnedEvent
    | ListedProviderReversedEvent
    | ListedTopUpDueEvent
)


EventBody: TypeAlias = (
    BalanceLowEvent
    | BalanceRecoveredEvent
    | GrantExpiringEvent
    | GrantExpiredEvent
    | HoldExpiredEvent
    | LimitReachedEvent
    | ProviderDepositedEvent
    | ProviderReturnedEvent
    | ProviderReversedEvent
    | TopUpDueEvent
    | TestEvent
)


class EventList(TypedDict):
    data: list[Event]
    next_cursor: str | None
