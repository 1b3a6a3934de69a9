//! The records that a provider's event, or an operator's act on it, may write next.
//!
//! How much a return takes is judged over the whole payment, by [`super::check_writes`].

use std::rc::Rc;

use super::story::{Story, is_beside, payment_of};
use crate::simulation::checker::model::{Line, Model};
use crate::simulation::checker::promise::GRACE;
use crate::simulation::history::{
    ALLOWANCE_PRIORITY, Act, Deed, GrantRules, History, News, OPERATOR, Period, Record, Sale,
};

/// All that could rightly be written with this record's key, author, parent and provider's id.
/// `states` ends with the present one.
pub(in crate::simulation::checker) fn explanations(
    history: &History,
    states: &[Rc<Model<'_>>],
    record: &Record,
) -> Vec<Line<'static>> {
    let Some(payment) = payment_of(history, record) else { return Vec::new() };
    let story = Story::new(history, states.last().unwrap(), payment, states.len() - 1);
    let act = story.act_of(record).filter(|act| act.fact.payment == payment);
    let author = act.map_or(payment.source().to_owned(), |_| format!("operator:{OPERATOR}"));
    if record.created_by != author {
        return Vec::new();
    }
    let case = Case { story, record, act };
    match act.map(|act| act.deed) {
        Some(Deed::Dismiss) if record.is_dismissal() => vec![Line::new("void", "", 0, 0, 0)],
        Some(Deed::Retry { names_account: true, amount: Some(amount), .. })
            if is_beside(record) =>
        {
            vec![case.line(amount, None)]
        }
        _ if record.kind == "deposit" => case.deposits(),
        _ => Vec::from_iter(case.movement_back()),
    }
}

struct Case<'a> {
    story: Story<'a>,
    record: &'a Record,
    /// `None` for a delivery, and for a sweep's try at it.
    act: Option<&'a Act>,
}

impl<'a> Case<'a> {
    fn line(&self, amount: i64, parent: Option<&'a Record>) -> Line<'static> {
        let (kind, change) = match &*self.record.kind {
            "deposit" => ("deposit", amount),
            "reversal" => ("reversal", amount),
            "chargeback" => ("chargeback", -amount),
            _ => ("provider_refund", -amount),
        };
        let line = Line::new(kind, self.story.payment.account, amount, change, 0);
        self.story.model.funded(line, parent, self.record.created_at)
    }

    /// One for each event that could have written it.
    fn deposits(&self) -> Vec<Line<'static>> {
        let (story, now, payment) = (&self.story, self.record.created_at, self.story.payment);
        let first_key = format!("paid:{}", payment.id());
        let has_its_key =
            (self.record.key() == first_key) == story.model.under_key(&first_key).is_none();
        let is_in_doubt =
            story.is_before_import() || story.set_aside().iter().any(|it| it.is_of_sale());
        if !has_its_key
            || self.record.provider_id() != Some(&payment.id())
            || is_in_doubt && self.act.is_none()
        {
            return Vec::new();
        }
        let grant = |expires_at, period| {
            Some(GrantRules { priority: ALLOWANCE_PRIORITY, expires_at, remind_at: None, period })
        };
        let deposit = |news: &News| {
            let grant = match (news, payment.sale, self.act.map(|act| act.deed)) {
                (News::Invoiced, Sale::Subscription { period_end, .. }, _) => {
                    let end = period_end * 1_000_000;
                    let expires_at = end.max(now) + GRACE;
                    let ends_at = if end <= now { expires_at } else { end };
                    grant(Some(expires_at), Some(Period { ends_at }))
                }
                // A session does not say when its period ends.
                (News::CheckedOut, Sale::Subscription { .. }, Some(_)) => grant(None, None),
                (
                    News::Paid,
                    Sale::Subscription { .. },
                    Some(Deed::Retry { names_account: true, .. }),
                )
                | (News::Paid | News::CheckedOut, Sale::Stripe | Sale::Paddle { .. }, _) => None,
                _ => return None,
            };
            let amount = match self.act.map(|act| act.deed) {
                Some(Deed::Retry { amount: Some(amount), .. }) => amount,
                _ => payment.before_tax(payment.collected),
            };
            let line = Line { grant, ..Line::new("deposit", payment.account, amount, amount, 0) };
            Some(story.model.funded(line, None, now))
        };
        self.act
            .map_or(story.told.clone(), |act| vec![act.fact.news])
            .iter()
            .filter_map(deposit)
            .collect()
    }

    /// A return of the payment's deposit, or a reversal of what is left of one of its returns. Only an
    /// operator's word lets one go without those.
    fn movement_back(&self) -> Option<Line<'static>> {
        let (story, share) = (&self.story, self.record.share());
        let Some(id) = &self.record.parent else {
            let mut records = story.returns_and_reversals().chain([self.record]);
            let is_by_hand = story.has_an_operators_word() || records.any(|it| it.act().is_some());
            return is_by_hand.then(|| self.line(share, None));
        };
        let parent = story.records.iter().copied().find(|it| it.id == *id)?;
        let reversals = story.records.iter().filter(|it| it.parent.as_ref() == Some(id));
        let fits = match self.record.is_return() {
            true if story.replaces_a_deposit(self.record) => {
                story.told.contains(&News::Invoiced)
                    && share == parent.movement.amount - story.returned()
            }
            true => story.deposit() == Some(parent),
            false => {
                parent.is_return()
                    && share + reversals.map(|it| it.share()).sum::<i64>() <= parent.share()
            }
        };
        fits.then(|| self.line(share, Some(parent)))
    }
}
