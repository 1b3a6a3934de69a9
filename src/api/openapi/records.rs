//! A schema for each kind of record, cut from the one view that writes them all.

use utoipa::ToSchema;
use utoipa::openapi::schema::{AllOfBuilder, ObjectBuilder, OneOfBuilder, Type};
use utoipa::openapi::{Object, Ref, RefOr, Schema};

use super::unions::{Named, fields_of, one_of_these, told_apart_by, type_name, with_fields};
use crate::api::view::{MOVEMENT, RecordView, movement};
use crate::input::schema::named;
use crate::ledger::{AccountId, Currency, Kind, Minor, RecordId, Status};
use crate::service::listed_kinds;

const COMMON: &str = "RecordBase";
const VOID: &str = "VoidRecord";

/// Every record has these, but their types depend on its kind.
const NARROWED: [&str; 6] = ["kind", "status", "account", "amount", "currency", "parent"];

/// What a provider's event or instruction can ask for, and so what an operator can dismiss.
const VOIDED: [Kind; 6] = [
    Kind::Debit,
    Kind::Deposit,
    Kind::Adjustment,
    Kind::ProviderRefund,
    Kind::Chargeback,
    Kind::Reversal,
];

/// The fields that not every kind has: those that this one always has, and those that it may.
fn own_fields(kind: Kind) -> [&'static [&'static str]; 2] {
    match kind {
        Kind::Deposit => [&["amount_expired"], &["grant", "price", "amount_scheduled"]],
        Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal => {
            [&[], &["amount_expired", "amount_scheduled"]]
        }
        Kind::Hold => [&["amount_held", "cash_only", "expires_at"], &[]],
        Kind::HoldExtension => [&[], &["expires_at"]],
        Kind::TransferOut | Kind::TransferRefundIn => [&["legs"], &["counterparty", "declined_by"]],
        Kind::TransferIn => [&["counterparty"], &[]],
        Kind::TransferRefundOut => [&["counterparty", "refund"], &[]],
        _ => [&[], &[]],
    }
}

fn always_has_a_parent(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Refund | WithdrawalRefund | Release | HoldExtension | Expiration)
        || matches!(kind, TransferIn | TransferRefundIn | TransferRefundOut)
}

fn statuses(kind: Kind) -> &'static [Status] {
    use Status::*;
    match kind {
        Kind::Hold => &[Held, Captured, Released, Expired, Declined],
        _ => &[Succeeded, Declined],
    }
}

/// The record that an operation writes under its key.
pub(super) fn written_by(operation: &str) -> RefOr<Schema> {
    let kind = match operation {
        "pay" => Kind::Debit,
        "deposit" => Kind::Deposit,
        "expire" => Kind::Expiration,
        "hold" => Kind::Hold,
        "extend" => Kind::HoldExtension,
        "capture" => return any_of(&[Kind::Debit, Kind::TransferOut]),
        "release" => Kind::Release,
        "refund" => Kind::Refund,
        "transfer" => Kind::TransferOut,
        "refundTransfer" => Kind::TransferRefundIn,
        "withdraw" => Kind::Withdrawal,
        "refundWithdrawal" => Kind::WithdrawalRefund,
        "adjust" => Kind::Adjustment,
        _ => return movement().into(),
    };
    any_of(&[kind])
}

pub(super) fn any_of(kinds: &[Kind]) -> RefOr<Schema> {
    match kinds {
        [only] => Ref::from_schema_name(name_of(*only)).into(),
        _ => by_kind(kinds.iter().copied()).into(),
    }
}

fn by_kind(kinds: impl Iterator<Item = Kind>) -> OneOfBuilder {
    told_apart_by("kind", kinds.map(|kind| (kind.into_str(), name_of(kind))))
}

fn name_of(kind: Kind) -> String {
    type_name(kind.into_str()) + "Record"
}

pub(super) fn schemas() -> Vec<Named> {
    let all = fields_of::<RecordView>();
    let by_its_kind = by_kind(listed_kinds())
        .description(Some("One movement on one account, or a decline. More kinds may be added."));
    // A void has the kind of what was dismissed, so `kind` cannot tell it from a movement.
    let record = OneOfBuilder::new()
        .item(movement())
        .item(Ref::from_schema_name(VOID))
        .description(Some("Any record. Only one whose `status` is `void` has no amount."));
    let mut schemas = vec![
        (RecordView::name().into(), record.into()),
        (MOVEMENT.into(), by_its_kind.into()),
        (COMMON.into(), common(&all).into()),
        (VOID.into(), void(&all)),
    ];
    schemas.extend(listed_kinds().map(|kind| (name_of(kind), of_kind(&all, kind))));
    schemas
}

fn common(all: &Object) -> ObjectBuilder {
    let own = listed_kinds().flat_map(own_fields).flatten();
    let elsewhere = Vec::from_iter(own.chain(&NARROWED).copied());
    let mut common = all.clone();
    common.properties.retain(|name, _| !elsewhere.contains(&name.as_str()));
    common.required.retain(|name| !elsewhere.contains(&name.as_str()));
    ObjectBuilder::from(common).description(Some("What records of every kind share."))
}

fn of_kind(all: &Object, kind: Kind) -> RefOr<Schema> {
    let [always, sometimes] = own_fields(kind);
    let mut own = with_fields(all, &[&NARROWED, always].concat(), sometimes)
        .property("kind", one_of_these([kind]))
        .property("status", one_of_these(statuses(kind)))
        .property("account", named::<AccountId>())
        .property("amount", named::<Minor>())
        .property("currency", named::<Currency>());
    if always_has_a_parent(kind) {
        own = own.property("parent", named::<RecordId>());
    }
    with_common(own).into()
}

fn void(all: &Object) -> RefOr<Schema> {
    let null = || Object::with_type(Type::Null);
    let own = with_fields(all, &NARROWED, &["amount_expired"])
        .property("kind", one_of_these(VOIDED))
        .property("status", one_of_these([Status::Void]))
        .property("account", null())
        .property("amount", null())
        .property("currency", null());
    let meaning = "Closes the key of a provider's event, such as one that an operator dismissed.";
    with_common(own).description(Some(meaning)).into()
}

fn with_common(own: ObjectBuilder) -> AllOfBuilder {
    AllOfBuilder::new().item(Ref::from_schema_name(COMMON)).item(own)
}
