//! The outgoing events: a schema for each type, and the request that carries it.

use strum::VariantArray;
use utoipa::ToSchema;
use utoipa::openapi::path::{OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::schema::{AllOfBuilder, ObjectBuilder};
use utoipa::openapi::{Content, HttpMethod, Paths, Ref, RefOr, Required, Response, Schema};

use super::records;
use super::unions::{Named, fields_of, one_of_these, told_apart_by, type_name, with_fields};
use crate::api::view::{EventBody, EventData, EventProgress, EventView, movement};
use crate::input::schema::{named, text};
use crate::ledger::{EventId, EventType, Kind};

struct Case {
    name: &'static str,
    when: &'static str,
    /// In `data`, beside `account` and `currency`.
    fields: &'static [&'static str],
    /// What its `payment` can be. None means any.
    kinds: &'static [Kind],
}

fn case(kind: EventType) -> Case {
    const CROSSING: &[&str] = &["balance", "low_balance", "sequence", "payment"];
    let (when, fields, kinds): (_, &[_], &[_]) = match kind {
        EventType::BalanceLow => ("The balance has fallen to its threshold", CROSSING, &[]),
        EventType::BalanceRecovered => ("The balance is above its threshold again", CROSSING, &[]),
        EventType::GrantExpiring => ("A grant's `remind_at` has passed", &["grant"], &[]),
        EventType::GrantExpired => ("Credit has expired", &["payment"], &[Kind::Expiration]),
        EventType::HoldExpired => ("The sweep has released a hold", &["payment"], &[Kind::Release]),
        EventType::LimitReached => ("A limit has declined a request", &["limit", "payment"], &[]),
        EventType::ProviderDeposited => {
            ("A provider's payment has been credited", &["payment"], &[Kind::Deposit])
        }
        EventType::ProviderReturned => (
            "A provider's refund or chargeback has taken money",
            &["payment"],
            &[Kind::ProviderRefund, Kind::Chargeback],
        ),
        EventType::ProviderReversed => {
            ("A provider's refund or chargeback has been undone", &["payment"], &[Kind::Reversal])
        }
        EventType::TopUpDue => {
            ("The account should buy more", &["available", "low_balance", "payment"], &[])
        }
    };
    Case { name: kind.into_str(), when, fields, kinds }
}

fn cases() -> impl Iterator<Item = Case> {
    let test = Case { name: "test", when: "`payonce events test` ran", fields: &[], kinds: &[] };
    EventType::VARIANTS.iter().copied().map(case).chain([test])
}

impl Case {
    fn schema_name(&self) -> String {
        type_name(self.name) + "Event"
    }

    fn schemas(&self) -> [Named; 2] {
        let fields = [&["account", "currency"], self.fields].concat();
        let mut data = with_fields(&fields_of::<EventData>(), &fields, &[]);
        if fields.contains(&"payment") {
            data = match self.kinds {
                [] => data.property("payment", movement()),
                kinds => data.property("payment", records::any_of(kinds)),
            };
        }
        let data_name = type_name(self.name) + "Data";
        let body = ObjectBuilder::from(fields_of::<EventBody>())
            .description(Some(format!("{}.", self.when)))
            .property("type", one_of_these([self.name]))
            .property("data", Ref::from_schema_name(&data_name));
        [(self.schema_name(), body.into()), (data_name, data.into())]
    }

    /// As the API lists it. Generators cannot add fields to a union, so each case gets them.
    fn listed(&self) -> Named {
        let body = Ref::from_schema_name(self.schema_name());
        let listed = AllOfBuilder::new().item(body).item(named::<EventProgress>());
        (format!("Listed{}", self.schema_name()), listed.into())
    }
}

pub(super) fn schemas() -> Vec<Named> {
    let stored = || EventType::VARIANTS.iter().copied().map(case);
    let posted = told_apart_by("type", cases().map(|case| (case.name, case.schema_name())))
        .description(Some("What is posted to a destination. More types may be added."));
    let listed = told_apart_by("type", stored().map(|case| (case.name, case.listed().0)))
        .description(Some("An event's body, with its id and how far it has got."));
    let unions = [(EventBody::name(), posted), (EventView::name(), listed)];
    (cases().flat_map(|case| case.schemas()))
        .chain(stored().map(|case| case.listed()))
        .chain(unions.map(|(name, union)| (name.into(), union.into())))
        .collect()
}

pub(super) fn webhooks() -> Paths {
    let header = |name: &str, meaning: &str, schema: RefOr<Schema>| {
        let header = ParameterBuilder::new().parameter_in(ParameterIn::Header).name(name);
        header.required(Required::True).description(Some(meaning)).schema(Some(schema)).build()
    };
    let headers = [
        header("webhook-id", "The same on every try.", named::<EventId>().into()),
        header("webhook-timestamp", "Of this try, in Unix seconds.", text().into()),
        header("webhook-signature", "Standard Webhooks, one for each secret.", text().into()),
    ];
    let mut webhooks = Paths::new();
    for case in cases() {
        let content = Content::new(Some(Ref::from_schema_name(case.schema_name())));
        let body = RequestBodyBuilder::new().required(Some(Required::True));
        let operation = OperationBuilder::new()
            .operation_id(Some(format!("on{}", type_name(case.name))))
            .summary(Some(case.when))
            .tag("events")
            .parameters(Some(headers.clone()))
            .request_body(Some(body.content("application/json", content).build()))
            .response("2XX", Response::new("Accepted. Answer so to a type that you do not know."))
            .response("410", Response::new("It is not sent again."))
            .response("default", Response::new("It is sent again, for three days."));
        webhooks.add_path_operation(case.name, vec![HttpMethod::Post], operation);
    }
    webhooks
}
