//! The actions that are one operation of the ledger, under the form's key.

use std::time::Duration;

use async_trait::async_trait;

use super::effect::refuse_decline;
use super::key::FormKey;
use super::task::{Form, Review, StepError, Task};
use crate::console::amount::shown;
use crate::console::lists::FORM_KEY_PREFIX;
use crate::console::parts::Notice;
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths};
use crate::idempotency::Outcome;
use crate::input::Invalid;
use crate::ledger::operations::{
    AmendAccount, Declared, Money, Operation, OwnedRequest, Rejection,
};
use crate::ledger::{AccountId, Amendment, Key, Note};
use crate::settings::Client;
use crate::store::StoreError;

/// The second of a double click waits this long for the first, and then shows its result.
const PATIENCE: Duration = Duration::from_secs(2);

type Reader = dyn Fn(&Values, &Client) -> Result<Box<dyn Operation>, StepError> + Send + Sync;

pub(super) struct Keyed {
    form: Form,
    /// Makes the operation. It may use only what was typed and what never changes, such as a
    /// currency, so that sending the same form again is a replay.
    read: Box<Reader>,
    /// The form warns if a parked event names this account, since its money could be moved twice.
    warns_of_parked_on: Option<AccountId>,
    /// The most that some fields can take now, by their names. Only a review checks these.
    bounds: Vec<(String, Money)>,
}

impl Keyed {
    /// What `read` makes is checked as the API checks it.
    pub(super) fn new<T: Declared>(
        form: Form,
        read: impl Fn(&Values) -> Result<T, Invalid> + Send + Sync + 'static,
    ) -> Self {
        let read: Box<Reader> = Box::new(move |typed, client| {
            let operation = read(typed)?;
            operation.check()?;
            if let Some(lacking) = operation.also_needs().into_iter().find(|it| !client.may(*it)) {
                return Err(Trouble::Lacks(lacking).into());
            }
            Ok(Box::new(operation))
        });
        Self { form, read, warns_of_parked_on: None, bounds: Vec::new() }
    }

    pub(super) fn amending(
        form: Form,
        account: AccountId,
        read: impl Fn(&Values) -> Result<Amendment, Invalid> + Send + Sync + 'static,
    ) -> Self {
        Self::changing(form, move |typed| {
            Ok(AmendAccount { account: account.clone(), amendment: read(typed)? })
        })
    }

    /// For an operation that changes an account's settings.
    pub(super) fn changing<T: Operation + 'static>(
        form: Form,
        read: impl Fn(&Values) -> Result<T, Invalid> + Send + Sync + 'static,
    ) -> Self {
        let read: Box<Reader> = Box::new(move |typed, _| Ok(Box::new(read(typed)?)));
        Self { form, read, warns_of_parked_on: None, bounds: Vec::new() }
    }

    pub(super) fn warning_of_parked_on(self, account: &AccountId) -> Self {
        Self { warns_of_parked_on: Some(account.clone()), ..self }
    }

    pub(super) fn bounded(self, bounds: Vec<(String, Money)>) -> Self {
        Self { bounds, ..self }
    }

    fn request(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<OwnedRequest, StepError> {
        Ok(OwnedRequest {
            key: key_of(visit, key),
            operation: (self.read)(typed, &visit.client)?,
            note: Note::described(Some(typed.reason()?))?,
            created_by: visit.client.name.clone(),
            request_id: visit.request_id.clone(),
            max_amount: visit.client.max_amount.clone(),
        })
    }
}

fn key_of(visit: &Visit, key: FormKey) -> Key {
    visit.client.key_space.key(format!("{FORM_KEY_PREFIX}{key}"))
}

impl From<Rejection> for StepError {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Invalid(invalid) => invalid.into(),
            Rejection::OverMaxAmount(why) => Trouble::OverMaxAmount(why).into(),
            Rejection::Damaged(_) => {
                Trouble::Store(StoreError::Fatal(rejection.to_string())).into()
            }
            other => Invalid::new(other.to_string()).into(),
        }
    }
}

#[async_trait]
impl Task for Keyed {
    fn form(&self) -> Form {
        self.form.clone()
    }

    async fn result(&self, visit: &Visit, key: FormKey) -> Result<Option<String>, StoreError> {
        let record = visit.service.record(key_of(visit, key).record_id()).await?;
        Ok(record.map(|record| paths::record(record.entry.id)))
    }

    async fn warning(&self, visit: &Visit) -> Result<Option<Notice>, StoreError> {
        match &self.warns_of_parked_on {
            Some(account) => parked_money::warning(visit, account).await,
            None => Ok(None),
        }
    }

    async fn review(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<Review, StepError> {
        let request = self.request(visit, key, typed)?;
        for (name, Money { amount: most, currency }) in &self.bounds {
            if typed.sum(name, currency)?.is_some_and(|sum| sum > *most) {
                let cause = format!("must be at most {}", shown(most.get(), currency));
                return Err(Invalid::new(cause).within(name).into());
            }
        }
        let preview = visit.service.preview(&request.borrowed()).await??;
        refuse_decline(&preview.record)?;
        let review = Review::of(visit, &preview, self.form.title).await?;
        let amended = preview.record.details.amended.as_ref();
        let is_in_summary = amended.is_some_and(|it| it.allowance.is_some() || it.limits.is_some());
        if preview.record.movement.is_none() && review.changes.is_empty() && !is_in_summary {
            return Err(Invalid::new("the account is like that already").into());
        }
        Ok(review)
    }

    async fn confirm(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<String, StepError> {
        let request = self.request(visit, key, typed)?;
        let sent = match visit.service.settle_waiting(&request.borrowed(), PATIENCE).await.outcome {
            Outcome::Stored(_) => Sent::Now,
            Outcome::Replayed(_) => Sent::Before,
            Outcome::Reused { .. } => Sent::Otherwise,
            Outcome::InProgress => return Err(StepError::in_progress()),
            Outcome::Rejected(rejection) => return Err(rejection.into()),
            Outcome::Failed(error) => return Err(error.into()),
        };
        Ok(sent.leading_to(&paths::record(request.key.record_id())))
    }
}
