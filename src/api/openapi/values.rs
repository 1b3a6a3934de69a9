//! Schemas of the ledger's values, with the limits that their parsers enforce.

use std::borrow::Cow;
use std::fmt::Display;

use strum::VariantArray;
use utoipa::openapi::schema::{KnownFormat, ObjectBuilder, OneOfBuilder, SchemaFormat, Type};
use utoipa::openapi::{Ref, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::ledger::{
    AccountId, Amount, Currency, DeclineCode, EventId, EventType, IdempotencyKey, Kind, Label,
    Metadata, Minor, Note, ParkedId, Priority, ProviderId, RecordId, Status,
};
use crate::service::listed_kinds;
use crate::store::DeliveryStatus;

pub(super) fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}

pub(super) fn integer(min: i64, max: i64) -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::Integer)
        .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int64)))
        .minimum(Some(min))
        .maximum(Some(max))
}

/// Users' own text: a description, or a value in metadata.
pub(super) fn free_text() -> ObjectBuilder {
    text().max_length(Some(Note::MAX_TEXT_CHARS)).pattern(Some(r"^[^\x00]*$"))
}

/// A sum in a request, which may also come as a string of digits.
pub(super) fn sum(min: i64, digits: &str) -> OneOfBuilder {
    OneOfBuilder::new().item(integer(min, Minor::MAX.get())).item(text().pattern(Some(digits)))
}

pub(super) fn named<T: ToSchema>() -> Ref {
    Ref::from_schema_name(T::name())
}

/// Examples and not an `enum`, so that a generated client accepts a value that is added later.
fn growing(names: &[impl Display]) -> ObjectBuilder {
    text()
        .description(Some("More values may be added."))
        .examples(names.iter().map(ToString::to_string))
}

macro_rules! described {
    ($($type:ident $(as $name:literal)? => $schema:expr,)+) => {
        $(impl PartialSchema for $type {
            fn schema() -> RefOr<Schema> {
                $schema.into()
            }
        }

        impl ToSchema for $type {
            $(fn name() -> Cow<'static, str> {
                $name.into()
            })?
        })+

        pub(super) fn schemas() -> Vec<(String, RefOr<Schema>)> {
            vec![$((<$type as ToSchema>::name().into_owned(), <$type>::schema())),+]
        }
    };
}

described! {
    AccountId => text()
        .pattern(Some("^[A-Za-z0-9][A-Za-z0-9_.:@|+-]*$"))
        .max_length(Some(AccountId::MAX_CHARS))
        .examples(["demo"]),
    Amount => sum(1, "^0*[1-9][0-9]{0,14}$")
        .description(Some("Minor units: 1250 is 12.50 USD. A decimal point or an exponent is refused."))
        .examples([1250]),
    Currency => text()
        .description(Some(
            "An ISO 4217 code that has a minor unit, or CODE/SCALE for a finer or custom unit.",
        ))
        .pattern(Some("^([A-Za-z]{3}|[A-Za-z]{3,16}/[0-9])$"))
        .examples(["USD", "USD/6", "CREDIT/0"]),
    DeclineCode => growing(DeclineCode::VARIANTS),
    DeliveryStatus => growing(DeliveryStatus::VARIANTS),
    EventId => text()
        .pattern(Some("^msg_[0-9a-f]{32}$"))
        .examples(["msg_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95"]),
    EventType => growing(EventType::VARIANTS),
    IdempotencyKey => text()
        .description(Some("Unique to one operation. Printable ASCII, with no comma and no outer spaces or quotes."))
        .pattern(Some(r"^[ -+\--~]+$"))
        .max_length(Some(IdempotencyKey::MAX_CHARS))
        .examples(["order-1042"]),
    Kind => growing(&Vec::from_iter(listed_kinds())),
    Label as "GrantLabel" => free_text().max_length(Some(Label::MAX_CHARS)).examples(["promo"]),
    Metadata => ObjectBuilder::new()
        .description(Some(format!(
            "Your own pairs of strings. On an account, at most {} bytes in all.",
            Metadata::MAX_BYTES_ON_ACCOUNT
        )))
        .max_properties(Some(Metadata::MAX_PAIRS))
        .property_names(Some(
            free_text().min_length(Some(1)).max_length(Some(Metadata::MAX_NAME_CHARS)).build(),
        ))
        .additional_properties(Some(free_text())),
    Minor => integer(-Minor::MAX.get(), Minor::MAX.get()).description(Some("Minor units.")),
    ParkedId => text()
        .pattern(Some("^evt_[0-9a-f]{32}$"))
        .examples(["evt_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95"]),
    Priority as "GrantPriority" => integer(0, Priority::LAST.into())
        .description(Some("The grant with the lowest is spent first."))
        .default(Some(Priority::DEFAULT.into())),
    ProviderId => text().min_length(Some(1)).max_length(Some(ProviderId::MAX_CHARS)).examples(["pi_1"]),
    RecordId as "PaymentId" => text()
        .pattern(Some("^pay_[0-9a-f]{32}$"))
        .examples(["pay_e891f6cfb930d7135df0f7e21dc74ea3"]),
    Status => growing(Status::VARIANTS),
}
