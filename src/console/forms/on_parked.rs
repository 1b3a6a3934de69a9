//! The forms that retry and dismiss a parked event.
//!
//! They use no key of the form's. The event's payment knows what is posted, so that happens once
//! whoever asks, the sweep and the provider included.

use async_trait::async_trait;

use super::effect::refuse_decline;
use super::field::{Control, Field, REASON};
use super::key::FormKey;
use super::parked_effect;
use super::task::{EXPECTED, Form, Review, StepError, Task};
use crate::console::parts::{Link, Notice, Tone};
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::way_out::{self, WayOut};
use crate::console::{parked_money, paths, words};
use crate::inbox::listing::{self, ParkedEvent};
use crate::inbox::lookup::result_of;
use crate::inbox::operator::{self, Correction, HINT_AT_CONFLICT, OperatorError};
use crate::inbox::{NEEDS_AN_AMOUNT, Settlement, Unsettled, retry};
use crate::input::Invalid;
use crate::ledger::operations::Money;
use crate::ledger::{
    Account, AccountId, Currency, Entry, Kind, ParkedId, Permission, Record, RecordId,
};
use crate::providers::Fact;
use crate::store::StoreError;

const NO_RECORD: &str = "none";
const DESPITE: &str = "Post it despite a conflict with a record";

/// The field that says which unit the form showed beside the amount.
const UNIT: &str = "unit";

pub(super) struct OnParked {
    id: ParkedId,
    /// `None` if it is no longer parked, as after a first click on the confirming button.
    event: Option<ParkedEvent>,
    /// The one that was typed or else that the event names, if it exists. An amount is in its currency.
    account: Option<Account>,
    /// The other parked events of its payment.
    others: Vec<ParkedEvent>,
    way_out: String,
    dismisses: bool,
    may_correct: bool,
}

impl OnParked {
    pub(super) async fn load(visit: &Visit, dismisses: bool) -> Result<Self, Trouble> {
        let id = visit.id().ok_or(Trouble::NotFound(parked_money::GONE))?;
        let event = listing::find(&visit.service, id).await?;
        let is_reviewed = visit.posted.as_ref().is_some_and(|form| form.has(EXPECTED));
        if event.is_none() && !is_reviewed {
            return Err(parked_money::gone(visit, id).await?);
        }
        let may_correct = visit.may(Permission::Adjust);
        let named = event.as_ref().and_then(|event| event.row.account.clone());
        let typed = visit
            .entries()
            .filter(|it| it.has("account") && may_correct)
            .map(|it| it.text("account").parse().ok());
        let ids = Vec::from_iter(named.iter().chain(typed.iter().flatten()).cloned());
        let accounts = visit.service.some_accounts(&ids).await?;
        let find = |id: &Option<AccountId>| accounts.iter().find(|it| Some(&it.id) == id.as_ref());
        let (mut others, mut way_out) = (Vec::new(), String::new());
        if let Some(event) = event.as_ref().filter(|_| !dismisses) {
            others = parked_money::others_of(visit, event).await?;
            let WayOut { reason, advice } =
                way_out::of(visit, event, find(&named), &others).await?;
            way_out = format!("{reason} {advice}");
        }
        let account = find(typed.as_ref().unwrap_or(&named)).cloned();
        Ok(Self { id, event, account, others, way_out, dismisses, may_correct })
    }

    fn fact(&self) -> Option<&Fact> {
        self.event.as_ref()?.fact.as_ref()
    }

    fn needs_amount(&self) -> bool {
        self.event.as_ref().is_some_and(|event| event.needs_amount(self.account.as_ref()))
    }

    fn typed_amount(&self, typed: &Values) -> Result<Option<Money>, Invalid> {
        if !typed.has("amount") {
            return Ok(None);
        }
        let missing = || Invalid::new("must be one that exists").within("account");
        let Account { id, currency, .. } = self.account.as_ref().ok_or_else(missing)?;
        if typed.has(UNIT) && typed.text(UNIT) != currency.code() {
            let cause = format!(
                "is in {}, the currency of {id}; check it, and review again",
                currency.code()
            );
            return Err(Invalid::new(cause).within("amount"));
        }
        Ok(typed
            .sum("amount", currency)?
            .map(|amount| Money { amount, currency: currency.clone() }))
    }

    fn correction(&self, typed: &Values) -> Result<Correction, StepError> {
        if (typed.has("account") || typed.has("amount")) && !self.may_correct {
            return Err(Trouble::Lacks(Permission::Adjust).into());
        }
        Ok(Correction {
            account: typed.optional("account")?,
            amount: self.typed_amount(typed)?.map(|sum| sum.amount),
            provider_id: typed.optional("provider_id")?,
            reason: Some(typed.reason()?),
            despite_conflict: typed.has("despite"),
        })
    }

    fn amount_fields(&self) -> [Field; 2] {
        let stated = self.fact().and_then(Fact::money).map(|sum| sum.currency);
        let unit =
            self.account.as_ref().map(|it| &it.currency).or(stated.as_ref()).map(Currency::code);
        let has_no_direction = self.fact().is_some_and(|fact| fact.kind() == Kind::Adjustment);
        let hint = match has_no_direction {
            true => "What the account gets, in its own currency. A minus sign takes money.",
            false => "What the account gets or loses, in its own currency.",
        };
        let stated = self
            .fact()
            .and_then(parked_effect::stated)
            .map(|it| format!("{it}. "))
            .unwrap_or_default();
        let amount = Field::amount_in("amount", "Amount", unit.unwrap_or_default())
            .hinting(stated + hint)
            .signed_if(has_no_direction);
        [
            Field { is_optional: !self.needs_amount(), ..amount },
            Field::new(UNIT, "", Control::Hidden).starting_as(unit.unwrap_or("unknown")),
        ]
    }

    /// Why it would stay parked without the tick, if that is for a conflict.
    async fn conflict(&self, visit: &Visit, typed: &Values) -> Result<Option<String>, StepError> {
        let unticked = Correction { despite_conflict: false, ..self.correction(typed)? };
        match operator::retry(&visit.service, self.id, visit.as_operator(true), &unticked).await {
            Err(OperatorError::StaysParked(why)) => {
                Ok(why.strip_suffix(HINT_AT_CONFLICT).map(str::to_owned))
            }
            Ok(_) | Err(OperatorError::Unfit(_) | OperatorError::OverMaxAmount(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Adds what only the event can tell to the review of a retry.
    async fn add_to_review(
        &self,
        review: &mut Review,
        record: &Entry,
        visit: &Visit,
        typed: &Values,
    ) -> Result<(), StepError> {
        let (Some(event), Some(fact)) = (&self.event, self.fact()) else { return Ok(()) };
        if let Some(stated) = parked_effect::stated(fact) {
            review.summary = format!("{stated}, and {}", review.summary);
        }
        if let Some((stated, typed)) = fact.money().zip(self.typed_amount(typed)?) {
            review.summary += &parked_effect::rate(&stated, &typed).unwrap_or_default();
            review.notices.extend(parked_effect::far_apart(&stated, &typed));
        }
        review.notices.extend(parked_effect::without_deposit(fact, record));
        review.notices.extend(parked_effect::followers(record, &self.others));
        if typed.has("despite")
            && let Some(reason) = self.conflict(visit, typed).await?
        {
            review.notices.insert(0, parked_effect::conflict(visit, event, &reason).await?);
            review.confirm += ", despite the conflict";
        }
        Ok(())
    }

    /// Tries the payment's other events as the sweep would, so that refunded money cannot be spent until then.
    async fn post_followers(&self, visit: &Visit) {
        let request_id = &visit.request_id;
        for ParkedEvent { row, .. } in
            self.others.iter().take_while(|_| !visit.service.is_short_of_time())
        {
            if let Err(error) =
                retry::retry(&visit.service, Some(&visit.settings), row.id, request_id).await
            {
                tracing::warn!(request_id, id = %row.id, %error, "a parked event is left to the sweep");
            }
        }
    }

    /// For an event that has gone since its review.
    async fn settled_by(&self, visit: &Visit, typed: &Values) -> Result<Option<Record>, StepError> {
        let found = result_of(&visit.service, self.id).await?;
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
    ) -> Result<Option<Settlement>, StepError> {
        let (service, by) = (&visit.service, visit.as_operator(is_rehearsing));
        let settled = match (&self.event, self.dismisses) {
            (None, _) => return Ok(None),
            (_, true) => operator::dismiss(service, self.id, by, typed.reason()?).await,
            (_, false) => operator::retry(service, self.id, by, &self.correction(typed)?).await,
        };
        match settled {
            Err(OperatorError::NotParked(_)) => Ok(None),
            Err(OperatorError::StaysParked(why) | OperatorError::Unfit(why))
                if self.may_correct
                    && !typed.has("amount")
                    && (self.needs_amount() || why.ends_with(NEEDS_AN_AMOUNT)) =>
            {
                let unit = self.account.as_ref().map(|it| it.currency.code());
                let unit = unit.unwrap_or("the account’s currency");
                let cause = format!("is required: what the event is worth in {unit}");
                Err(Invalid::new(cause).within("amount").into())
            }
            settled => Ok(Some(settled?)),
        }
    }
}

/// The id alone would not show that a record is the one that was reviewed, because a dismissal and
/// a retry for any sum can have the same id.
fn id_and_movement(record: &Entry) -> String {
    let moved = record.movement.as_ref();
    let moved = moved.map(|it| format!(" {} {}", it.account, it.balance_change.get()));
    format!("{}{}", record.id, moved.unwrap_or_default())
}

fn id_in(expected: &str) -> Option<RecordId> {
    expected.split(' ').next()?.parse().ok()
}

/// Whether an earlier confirmation of the same form wrote this record.
fn is_own(record: &Entry, visit: &Visit, typed: &Values) -> bool {
    let has_reason = |text: &String| text.contains(typed.text(REASON));
    record.created_by.strip_prefix("operator:") == Some(&visit.client.name)
        && record.description.as_ref().is_some_and(has_reason)
        && id_and_movement(record) == typed.text(EXPECTED)
}

impl From<OperatorError> for StepError {
    fn from(error: OperatorError) -> Self {
        match error {
            OperatorError::NotParked(_) => Trouble::NotFound(parked_money::GONE).into(),
            OperatorError::Unfit(why) => Invalid::new(why).into(),
            OperatorError::OverMaxAmount(why) => Trouble::OverMaxAmount(why).into(),
            OperatorError::StaysParked(why) => {
                let hint = "; if money is due all the same, give an account and an amount, and \
                    tick the box";
                let why = words::why_parked(&why).replace(HINT_AT_CONFLICT, hint);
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
        let [amount, unit] = self.amount_fields();
        let corrections = [
            Field::new("account", "Account", Control::Text)
                .hinting("The account to post it to, in place of the one that it names.")
                .optional(),
            amount,
            unit,
            Field::new("despite", DESPITE, Control::Tick)
                .hinting("This can count the money twice, so read that record first."),
        ];
        let (summary, fact) = (self.way_out.clone(), self.fact());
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

    async fn review(&self, visit: &Visit, _: FormKey, typed: &Values) -> Result<Review, StepError> {
        let (settlement, verb) = (self.settle(visit, typed, true).await?, self.form().title);
        let Settlement { record, preview, .. } =
            settlement.ok_or(Trouble::NotFound(parked_money::GONE))?;
        let review = match preview {
            Some(preview) => {
                refuse_decline(&preview.record)?;
                let mut review = Review::of(visit, &preview, verb).await?;
                if preview.record.movement.is_some() {
                    self.add_to_review(&mut review, &preview.record, visit, typed).await?;
                }
                review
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
        Ok(Review {
            expected: record.as_ref().map_or(NO_RECORD.to_owned(), id_and_movement),
            ..review
        })
    }

    async fn confirm(
        &self,
        visit: &Visit,
        _: FormKey,
        typed: &Values,
    ) -> Result<String, StepError> {
        let settlement = match self.settle(visit, typed, false).await? {
            Some(settlement) => Some(settlement),
            None => self
                .settled_by(visit, typed)
                .await?
                .map(|it| Settlement { record: Some(it.entry), ..Settlement::default() }),
        };
        let Settlement { record, is_new, .. } =
            settlement.ok_or(Trouble::NotFound(parked_money::GONE))?;
        if is_new {
            self.post_followers(visit).await;
        }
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
