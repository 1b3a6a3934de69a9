//! Standard Webhooks and Svix: an event carries the body of the API call that it names.

use http::HeaderMap;

use super::instructions::Instructions;
use super::json::{Id, Json};
use super::signature::{Scheme, StandardWebhooks};
use super::{Event, Provider};
use crate::input::{Fields, Invalid};
use crate::ledger::operations::{Debit, DebitOrDeposit, Declared, Deposit};
use crate::ledger::{IdempotencyKey, KeySpace, Kind, Note};

#[derive(Debug)]
struct Standard(Instructions);

pub(super) fn setup(_: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    let key_space = fields.optional("key_space")?.unwrap_or_else(KeySpace::api_default);
    Ok(Box::new(Standard(Instructions::read(key_space, fields)?)))
}

impl Provider for Standard {
    fn scheme(&self) -> &dyn Scheme {
        &StandardWebhooks
    }

    fn key_space(&self) -> &KeySpace {
        &self.0.key_space
    }

    fn read(&self, event: &Json<'_>, headers: &HeaderMap) -> Result<Event, Invalid> {
        type Read = fn(&mut Fields<'_>) -> Result<(DebitOrDeposit, Note), Invalid>;
        let (kind, read): (_, Read) = match event.required::<String>("/type")?.as_str() {
            "payment.requested" => (Kind::Debit, read_as::<Debit>),
            "deposit.requested" => (Kind::Deposit, read_as::<Deposit>),
            other => return Ok(Event::no_money("type", other)),
        };
        let own_key = event.optional::<IdempotencyKey>("/data/idempotency_key");
        let Id(key) = match &own_key {
            Ok(Some(key)) => Id(key.to_string()),
            _ => Id::try_from(StandardWebhooks::message_id(headers).unwrap_or_default().to_owned())
                .map_err(|why| why.within("webhook-id"))?,
        };
        let instruction = own_key.and_then(|_| {
            let mut data: Fields<'_> = event.required("/data")?;
            read(&mut data).map_err(|why| why.within("data"))
        });
        Ok(self.0.event(key, kind, event.time("/timestamp"), instruction))
    }
}

fn read_as<T>(data: &mut Fields<'_>) -> Result<(DebitOrDeposit, Note), Invalid>
where
    T: Declared + Into<DebitOrDeposit>,
{
    T::read_with_note(data).map(|(asked, note)| (asked.into(), note))
}
