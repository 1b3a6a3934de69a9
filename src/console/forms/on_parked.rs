//! The forms that retry and dismiss a parked event.
//!
//! They use no key of the form's. The event's payment knows what is posted, so that happens once
//! whoever asks, the sweep and the provider included.

use async_trait::async_trait;

use super::effect::refuse_decline;
use super::field::{Control, Field};
use super::key::FormKey;
use super::sent::Sent;
use super::task::{EXPECTED, Form, Review, Setback, Task};
use crate::console::parts::{Link, Notice, Tone};
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths, words};
use crate::inbox::listing::{self, ParkedEvent};
use crate::inbox::lookup::records_under;
use crate::inbox::operator::{self, Correction, HINT_AT_CONFLICT, Operator, OperatorError};
use crate::inbox::{Settlement, Unsettled};
use crate::input::Invalid;
use crate::ledger::{Entry, ParkedId, Permission, Record, RecordId};
use crate::store::StoreError;

const NO_RECORD: &str = "none";
const DESPITE: &str = "Post it even if it disagrees with a record";

pub(super) struct OnParked {
    id: ParkedId,
    /// `None` if it is no longer parked, as after a first click on the confirming button.
    event: Option<ParkedEvent>,
    dismisses: bool,
    may_correct: bool,
}

impl OnParked {
    pub(super) async fn load(visit: &Visit, dismisses: bool) -> Result<Self, Trouble> {
        let id = visit.id().ok_or(Trouble::NotFound(parked_money::GONE))?;
        let event = listing::find(&visit.service, id).await?;
        if event.is_none() && !visit.posted.as_ref().is_some_and(|form| form.has(EXPECTED)) {
            return Err(Trouble::NotFound(parked_money::GONE));
        }
        Ok(Self { id, event, dismisses, may_correct: visit.may(Permission::Adjust) })
    }

    async fn correction(&self, visit: &Visit, typed: &Values) -> Result<Correction, Setback> {
        if (typed.has("account") || typed.has("amount")) && !self.may_correct {
            return Err(Trouble::Lacks(Permission::Adjust).into());
        }
        let (account, mut amount) = (typed.optional("account")?, None);
        if typed.has("amount") {
            // The amount is in the units of the account that it goes to.
            let named = self.event.as_ref().and_then(|event| event.row.account.as_ref());
            let found = match account.as_ref().or(named) {
                Some(id) => visit.service.account(id).await?,
                None => None,
            };
            let missing = || Invalid::new("must be one that exists").within("account");
            amount = typed.sum("amount", &found.ok_or_else(missing)?.currency)?;
        }
        let (reason, despite_conflict) = (Some(typed.reason()?), typed.has("despite"));
        let provider_id = typed.optional("provider_id")?;
        Ok(Correction { account, amount, provider_id, reason, despite_conflict })
    }

    /// For an event that has gone since its review.
    async fn settled_by(&self, visit: &Visit, typed: &Values) -> Result<Option<Record>, Setback> {
        let found = records_under(&visit.service, &self.id.to_string().parse()?, None, 1)
            .await?
            .items
            .pop();
        Ok(match (found, id_in(typed.text(EXPECTED))) {
            (None, Some(reviewed)) => visit.service.record(reviewed).await?,
            (found, _) => found,
        })
    }

    async fn settle(
        &self,
        visit: &Visit,
        typed: &Values,
        is_rehearsing: bool,
    ) -> Result<Option<Settlement>, Setback> {
        let by =
            Operator { name: &visit.client.name, request_id: &visit.request_id, is_rehearsing };
        let service = &visit.service;
        let settled = match (&self.event, self.dismisses) {
            (None, _) => return Ok(None),
            (_, true) => operator::dismiss(service, self.id, by, typed.reason()?).await,
            (_, false) => {
                operator::retry(service, self.id, by, &self.correction(visit, typed).await?).await
            }
        };
        match settled {
            Err(OperatorError::NotParked(_)) => Ok(None),
            settled => Ok(Some(settled?)),
        }
    }
}

/// A record's id and what it moves. The id alone would not show that a record is the one that was
/// reviewed, because a dismissal and a retry for any sum can have the same id.
fn gist(record: &Entry) -> String {
    let moved = record.movement.as_ref();
    let moved = moved.map(|it| format!(" {} {}", it.account, it.balance_change.get()));
    format!("{}{}", record.id, moved.unwrap_or_default())
}

fn id_in(gist: &str) -> Option<RecordId> {
    gist.split(' ').next()?.parse().ok()
}

/// Whether an earlier confirmation of the same form wrote this record.
fn is_own(record: &Entry, visit: &Visit, typed: &Values) -> bool {
    let has_reason = |text: &String| text.contains(typed.text(super::field::REASON));
    record.created_by.strip_prefix("operator:") == Some(&visit.client.name)
        && record.description.as_ref().is_some_and(has_reason)
        && gist(record) == typed.text(EXPECTED)
}

impl From<OperatorError> for Setback {
    fn from(error: OperatorError) -> Self {
        match error {
            OperatorError::NotParked(_) => Trouble::NotFound(parked_money::GONE).into(),
            OperatorError::Unfit(why) => Invalid::new(why).into(),
            OperatorError::StaysParked(why) => {
                let hint = "; if money is due all the same, give an account and an amount, and \
                    tick the box";
                let why = why.replace(HINT_AT_CONFLICT, hint);
                Invalid::new(format!("it would stay parked: {why}")).into()
            }
            OperatorError::Unsettled(Unsettled::InProgress) => Self::in_progress(),
            OperatorError::Unsettled(Unsettled::Store(error)) | OperatorError::Store(error) => {
                error.into()
            }
        }
    }
}

#[async_trait]
impl Task for OnParked {
    fn form(&self) -> Form {
        let name = self.event.as_ref().map_or("Parked event".to_owned(), words::parked);
        let subject = Link::new(name, paths::parked(self.id));
        if self.dismisses {
            let summary = "It is closed for good, and no money moves. If money is due, retry it.";
            let summary = summary.to_owned();
            return Form { title: "Dismiss the event", subject, summary, fields: Vec::new() };
        }
        let corrections = [
            Field::new("account", "Account", Control::Text)
                .hinting("The account to post it to, in place of the one that it names.")
                .optional(),
            Field::new("amount", "Amount", Control::Amount(String::new()))
                .hinting(
                    "What the account gets or loses, in its own currency. Only an unclear event \
                     needs a minus sign to take money.",
                )
                .optional(),
            Field::new("despite", DESPITE, Control::Tick)
                .hinting("This can count the money twice, so read that record first."),
        ];
        let why = |event: &ParkedEvent| {
            format!("{} {}", words::sentence(&event.row.reason), parked_money::way_out(event))
        };
        let summary = self.event.as_ref().map(why).unwrap_or_default();
        let fact = self.event.as_ref().and_then(|event| event.fact.as_ref());
        let may_lack_payment =
            fact.is_some_and(|it| it.space.is_of_provider() && it.payment.is_none());
        let payment = Field::new("provider_id", "Payment", Control::Text)
            .hinting("The provider’s id of its payment, such as pi_…, unless another event has shown it.")
            .optional();
        let corrections = corrections.into_iter().filter(|_| self.may_correct);
        let fields = may_lack_payment.then_some(payment).into_iter().chain(corrections).collect();
        Form { title: "Retry the event", subject, summary, fields }
    }

    /// An event that has been settled is no longer there to load.
    async fn result(&self, _: &Visit, _: FormKey) -> Result<Option<String>, StoreError> {
        Ok(None)
    }

    async fn review(&self, visit: &Visit, _: FormKey, typed: &Values) -> Result<Review, Setback> {
        let (settlement, verb) = (self.settle(visit, typed, true).await?, self.form().title);
        let Settlement { record, preview, .. } =
            settlement.ok_or(Trouble::NotFound(parked_money::GONE))?;
        let review = match preview {
            Some(preview) => {
                refuse_decline(&preview.record)?;
                Review::of(visit, &preview, verb).await?
            }
            None => {
                let link = |it: &Entry| Link::new(words::title_of(it), paths::record(it.id));
                let notice = |it| {
                    let link = Some(link(it)).filter(|_| visit.may(Permission::Read));
                    Notice::new(Tone::Warning, "A record has settled this event already", "")
                        .with_links(link)
                };
                let summary = "It only leaves the list. No more money moves.";
                Review {
                    notices: record.iter().map(notice).collect(),
                    ..Review::without_figures(summary, verb)
                }
            }
        };
        Ok(Review { expected: record.as_ref().map_or(NO_RECORD.to_owned(), gist), ..review })
    }

    async fn confirm(&self, visit: &Visit, _: FormKey, typed: &Values) -> Result<String, Setback> {
        let settlement = match self.settle(visit, typed, false).await? {
            Some(settlement) => Some(settlement),
            None => self
                .settled_by(visit, typed)
                .await?
                .map(|it| Settlement { record: Some(it.entry), ..Settlement::default() }),
        };
        let Settlement { record, is_new, .. } =
            settlement.ok_or(Trouble::NotFound(parked_money::GONE))?;
        let sent = match is_new {
            true => Sent::Now,
            false if record.as_ref().is_some_and(|it| is_own(it, visit, typed)) => Sent::Before,
            false => Sent::Settled,
        };
        Ok(match record.filter(|_| visit.may(Permission::Read)) {
            Some(record) => sent.leading_to(&paths::record(record.id)),
            None => sent.leading_to(paths::PARKED),
        })
    }
}
