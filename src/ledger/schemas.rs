//! Schemas of the ledger's values, with the limits that their parsers enforce.

use strum::VariantArray;
use utoipa::openapi::schema::{
    ArrayBuilder, KnownFormat, ObjectBuilder, OneOfBuilder, SchemaFormat,
};

use super::{
    AccountId, AccountMetadata, AllowanceName, Amount, AmountOrZero, Currency, Description,
    EventId, Every, IdempotencyKey, Instant, Label, Metadata, Minor, Note, ParkedId, Priority,
    ProviderId, RecordId, Reference, SignedAmount, Spender, SpenderName, SpenderType, Spenders,
    Threshold, Window, Zone,
};
use crate::input::schema::{described, integer, text};

/// Users' own text: a description, or a value in metadata.
pub(crate) fn free_text() -> ObjectBuilder {
    text().max_length(Some(Note::MAX_TEXT_CHARS)).pattern(Some(r"^[^\x00]*$"))
}

/// A sum in a request, which may also come as a string of digits.
fn sum(min: i64, digits: &str, meaning: &str) -> OneOfBuilder {
    let (number, digits) = (integer(min, Minor::MAX.get()), text().pattern(Some(digits)));
    OneOfBuilder::new().item(number).item(digits).description(Some(meaning))
}

fn metadata(meaning: String) -> ObjectBuilder {
    let name = free_text().min_length(Some(1)).max_length(Some(Metadata::MAX_KEY_CHARS));
    ObjectBuilder::new()
        .description(Some(meaning))
        .property_names(Some(name.build()))
        .additional_properties(Some(free_text()))
}

fn spender_name(or_else: &str) -> String {
    let (kind, id) = (SpenderType::MAX_CHARS, SpenderName::MAX_ID_CHARS);
    format!("[A-Za-z0-9_-]{{1,{kind}}}:([A-Za-z0-9_.:@|+-]{{1,{id}}}{or_else})")
}

described! {
    AccountId => text()
        .pattern(Some("^[A-Za-z0-9][A-Za-z0-9_.:@|+-]*$"))
        .max_length(Some(AccountId::MAX_CHARS))
        .examples(["demo"]),
    AccountMetadata => metadata(format!(
        "Your own pairs of strings, of at most {} bytes in all.",
        Metadata::MAX_BYTES_ON_ACCOUNT
    ))
    .max_properties(Some(Metadata::MAX_PAIRS)),
    AllowanceName => text()
        .pattern(Some("^[A-Za-z0-9][A-Za-z0-9_.:-]*$"))
        .max_length(Some(Label::MAX_CHARS))
        .examples(["plan"]),
    Amount => sum(
        1,
        "^0*[1-9][0-9]{0,14}$",
        "Minor units: 1250 is 12.50 USD. A decimal point or an exponent is refused.",
    )
    .examples([1250]),
    AmountOrZero => sum(0, "^0*[0-9]{1,15}$", "Minor units. It may be 0."),
    Currency => text()
        .description(Some(
            "An ISO 4217 code that has a minor unit, or CODE/SCALE for a finer or custom unit.",
        ))
        .pattern(Some("^([A-Za-z]{3}|[A-Za-z]{3,16}/[0-9])$"))
        .examples(["USD", "USD/6", "CREDIT/0"]),
    Description => free_text(),
    EventId => text()
        .pattern(Some("^msg_[0-9a-f]{32}$"))
        .examples(["msg_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95"]),
    Every => text().enum_values(Some(Every::VARIANTS.iter().map(Every::into_str))),
    IdempotencyKey => text()
        .description(Some("Unique to one operation. Printable ASCII, with no comma and no outer spaces or quotes."))
        .pattern(Some(r"^[ -+\--~]+$"))
        .max_length(Some(IdempotencyKey::MAX_CHARS))
        .examples(["order-1042"]),
    Instant => text().format(Some(SchemaFormat::KnownFormat(KnownFormat::DateTime))),
    Label as "GrantLabel" => free_text().max_length(Some(Label::MAX_CHARS)).examples(["promo"]),
    Metadata => metadata(format!(
        "Your own pairs of strings. A request may give {}, and a capture or a refund also gets its \
         parent's.",
        Metadata::MAX_PAIRS
    )),
    Minor => integer(-Minor::MAX.get(), Minor::MAX.get()).description(Some("Minor units.")),
    ParkedId => text()
        .pattern(Some("^evt_[0-9a-f]{32}$"))
        .examples(["evt_5d1c0e7a9b3f48c2a6e4d8f01b7c3a95"]),
    Priority as "GrantPriority" => integer(0, Priority::LAST.into())
        .description(Some("The grant with the lowest is spent first.")),
    ProviderId => text().min_length(Some(1)).max_length(Some(ProviderId::MAX_CHARS)).examples(["pi_1"]),
    RecordId as "PaymentId" => text()
        .pattern(Some("^pay_[0-9a-f]{32}$"))
        .examples(["pay_e891f6cfb930d7135df0f7e21dc74ea3"]),
    Reference => free_text()
        .description(Some(
            "What you know it by, such as an order's number. It need not be unique. A record without \
             one gets its parent's.",
        ))
        .min_length(Some(1))
        .max_length(Some(Reference::MAX_CHARS))
        .examples(["55123"]),
    SignedAmount => sum(
        -Minor::MAX.get(),
        "^-?0*[1-9][0-9]{0,14}$",
        "Minor units, negative to take money. Not zero.",
    ),
    Spender => text()
        .description(Some("A name, a type's default such as `member:*`, or `account`."))
        .pattern(Some(format!(r"^(account|{})$", spender_name(r"|\*"))))
        .examples(["member:7"]),
    Spenders => ArrayBuilder::new()
        .description(Some("Whose limits it counts against. Each is `TYPE:ID`, and of another type."))
        .items(text().pattern(Some(format!("^{}$", spender_name("")))))
        .max_items(Some(Spenders::MOST))
        .examples([["member:7", "key:a1"]]),
    Threshold => sum(
        -Minor::MAX.get(),
        "^(off|-?0*[0-9]{1,15})$",
        "At this or below, an account sends `top_up.due` and `balance.low`. In minor units, or `off` \
         for no threshold.",
    ),
    Window => text().enum_values(Some(Window::VARIANTS.iter().map(Window::into_str))),
    Zone as "TimeZone" => text()
        .description(Some("An IANA time zone. An account's is UTC unless it is set."))
        .examples(["Europe/Paris"]),
}
