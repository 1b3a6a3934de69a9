//! The record that a provider's event, or an operator's act on it, may write next.

use std::rc::Rc;

use super::story::{Story, way_of};
use crate::simulation::checker::model::{Line, Model};
use crate::simulation::fact::{ALLOWANCE_PRIORITY, Fact, News, Return, Sale};
use crate::simulation::history::{GrantRules, History, Record};
use crate::simulation::operators::{Deed, OPERATOR};
use crate::simulation::request::Request;

struct Due<'a> {
    key: String,
    provider_id: Option<String>,
    parent: Option<&'a Record>,
    line: Line<'static>,
}

/// All that could rightly be written with this record's key, author, parent and provider's id.
/// `states` ends with the present one.
pub(in crate::simulation::checker) fn explanations(
    history: &History,
    states: &[Rc<Model<'_>>],
    record: &Record,
) -> Vec<Line<'static>> {
    let (writes, now) = (states.len() - 1, record.created_at);
    let sent = history.exchanges.iter().filter(|it| it.writes_before <= writes);
    let delivered = sent.filter_map(|exchange| match exchange.request {
        Request::Deliver(fact) if record.created_by == fact.payment.source() => {
            Some((fact, None, exchange.writes_before))
        }
        _ => None,
    });
    // A void that an operator's command writes on its way has no reason.
    let acts = history.acts.iter().enumerate().filter(|(index, act)| {
        act.writes_before <= writes
            && record.created_by == format!("operator:{OPERATOR}")
            && record
                .act()
                .map_or(record.provider.is_some() && !record.is_posted(), |it| it == *index)
    });
    let acted = acts.map(|(_, act)| (act.fact, Some(act.deed), act.writes_before));

    let due = delivered.chain(acted).flat_map(|(fact, deed, since)| {
        let story = |writes: usize| Story::new(history, &states[writes], fact.payment);
        Case { fact, deed, story: story(writes), at_start: story(since), now }.due()
    });
    let fits = |due: &Due<'_>| {
        due.key == record.key()
            && due.provider_id.as_deref() == record.provider_id()
            && due.parent.map(|parent| &parent.id) == record.parent.as_ref()
    };
    due.filter(fits).map(|due| due.line).collect()
}

struct Case<'a> {
    fact: Fact,
    /// `None` for a delivery, and for a sweep's try at it.
    deed: Option<Deed>,
    story: Story<'a>,
    /// An operator may post an event without its parent, though that has come since they asked.
    at_start: Story<'a>,
    now: i64,
}

impl<'a> Case<'a> {
    fn due(&self) -> Vec<Due<'a>> {
        let news = self.fact.news;
        if self.story.settles(news) {
            return Vec::from_iter(self.late_link());
        }
        let posted = match (news, way_of(news)) {
            _ if self.deed == Some(Deed::Dismiss) => {
                vec![Some(Due { provider_id: None, ..self.void(self.next_key()) })]
            }
            (_, None) => vec![self.deposit()],
            (News::Returned(_) | News::Warned, Some(way)) => {
                vec![self.taking(way), self.cover(way), self.taking_by_hand(way)]
            }
            (_, Some(way)) => vec![self.giving(way), self.closing(way), self.giving_by_hand(way)],
        };
        posted.into_iter().chain([self.link(), self.late_link()]).flatten().collect()
    }

    fn next_key(&self) -> String {
        let (story, news) = (&self.story, self.fact.news);
        match (news, way_of(news)) {
            (_, None) => story.key_for_payment(news),
            (News::Returned(_) | News::Warned, Some(way)) if story.first(way).is_none() => {
                story.key_of_step(way, 0)
            }
            (_, Some(way)) => story.key_of_step(way, story.steps(way).len() + 1),
        }
    }

    fn void(&self, key: String) -> Due<'a> {
        Due { key, ..self.post(Line::new("void", "", 0, 0, 0), None) }
    }

    fn post(&self, line: Line<'static>, parent: Option<&'a Record>) -> Due<'a> {
        Due { key: self.next_key(), provider_id: Some(self.fact.id()), parent, line }
    }

    fn line(&self, kind: &'static str, amount: i64, parent: Option<&'a Record>) -> Line<'static> {
        let change = if matches!(kind, "deposit" | "reversal") { amount } else { -amount };
        let line = Line::new(kind, self.fact.payment.account, amount, change, 0);
        self.story.model.funded(line, parent, self.now)
    }

    fn operators_amount(&self) -> Option<i64> {
        let Some(Deed::Retry { amount, .. }) = self.deed else { return None };
        amount
    }

    fn operator_names_account(&self) -> bool {
        matches!(self.deed, Some(Deed::Retry { names_account: true, .. }))
    }

    fn is_open(&self) -> bool {
        self.story.model.accounts.contains_key(self.fact.payment.account)
    }

    /// An operator who posts an invoice before its payment is known makes it its own payment.
    fn link(&self) -> Option<Due<'a>> {
        let Fact { payment, news } = self.fact;
        let id = match (news, payment.sale) {
            (News::Linked, _) | (News::Invoiced, Sale::Subscription { is_older: true, .. }) => {
                payment.id()
            }
            (News::Invoiced | News::CheckedOut, Sale::Subscription { .. })
                if matches!(self.deed, Some(Deed::Retry { .. })) =>
            {
                payment.invoice()
            }
            _ => return None,
        };
        Some(Due { provider_id: Some(id), ..self.void(self.story.invoice_key()) })
    }

    /// The payment of an invoice that has become its own payment is closed once it is known.
    fn late_link(&self) -> Option<Due<'a>> {
        let id = self.fact.payment.id();
        let names_it = self.link()?.provider_id.as_ref() == Some(&id);
        let named = self.story.model.under_key(&self.story.invoice_key())?.provider_id()?;
        (names_it && named != id)
            .then(|| Due { provider_id: Some(id.clone()), ..self.void(format!("paid:{id}")) })
    }

    fn deposit(&self) -> Option<Due<'a>> {
        let Fact { payment, news } = self.fact;
        let (by_operator, is_new) = (self.deed.is_some(), !self.story.is_before_import());
        let grant = |expires_at| {
            Some(GrantRules { priority: ALLOWANCE_PRIORITY, expires_at, remind_at: None })
        };
        let (is_allowed, grant) = match (news, payment.sale) {
            (News::Linked, _) => return None,
            (News::Invoiced, Sale::Subscription { period_end, .. }) => {
                (by_operator || is_new, grant(Some(period_end * 1_000_000)))
            }
            // A session does not say when its period ends.
            (News::CheckedOut, Sale::Subscription { .. }) => (by_operator, grant(None)),
            (_, Sale::Subscription { .. }) => (self.operator_names_account(), None),
            _ => (by_operator || is_new, None),
        };
        let id = self.next_key().strip_prefix("paid:")?.to_owned();
        let amount = self.operators_amount().unwrap_or(payment.before_tax(payment.collected));
        let line = Line { grant, ..Line::new("deposit", payment.account, amount, amount, 0) };
        let line = self.story.model.funded(line, None, self.now);
        (is_allowed && self.is_open())
            .then(|| Due { provider_id: Some(id), ..self.post(line, None) })
    }

    fn taking(&self, way: Return) -> Option<Due<'a>> {
        let payment = self.fact.payment;
        let deposit = self.story.deposit().filter(|_| self.story.first(way).is_none())?;
        let (got, returned) = (deposit.movement.amount, payment.returned(way));
        let share = self.operators_amount().unwrap_or(match payment.sale {
            Sale::Paddle { .. } if got != payment.collected => {
                payment.before_tax(returned).min(got)
            }
            _ => got * returned / payment.collected,
        });
        Some(self.post(self.line(kind_of(way), share, Some(deposit)), Some(deposit)))
    }

    /// Of a warning and its chargeback, the later one takes nothing.
    fn cover(&self, way: Return) -> Option<Due<'a>> {
        self.story.first(way).filter(|other| other.is_posted()).map(|_| self.void(self.next_key()))
    }

    /// It has no payment, or its key holds the dismissal of another event.
    fn taking_by_hand(&self, way: Return) -> Option<Due<'a>> {
        let amount = match self.story.first(way) {
            None if self.at_start.deposit().is_none() => {
                let payment = self.fact.payment;
                self.operators_amount().unwrap_or(payment.before_tax(payment.returned(way)))
            }
            Some(other) if other.is_dismissal() => self.operators_amount()?,
            _ => return None,
        };
        self.by_hand(kind_of(way), amount)
    }

    fn by_hand(&self, kind: &'static str, amount: i64) -> Option<Due<'a>> {
        let is_allowed = self.operator_names_account() && self.is_open();
        is_allowed.then(|| self.post(self.line(kind, amount, None), None))
    }

    /// What the event says has come back, and no reversal stands for yet.
    fn newly_regained(&self, way: Return) -> i64 {
        match self.fact.news {
            News::Regained { part, .. } if self.fact.payment.source() == "paddle" => part,
            News::Regained { earlier, part } => earlier + part - self.story.regained(way),
            _ => self.fact.payment.returned(way),
        }
    }

    fn giving(&self, way: Return) -> Option<Due<'a>> {
        let undone = self.story.first(way).filter(|first| first.is_posted())?;
        if self.deed.is_none() && self.story.steps(way).iter().any(|step| step.is_dismissal()) {
            return None;
        }
        let given: i64 = self.story.reversals(way).iter().map(|it| it.share()).sum();
        let regained = self.story.regained(way) + self.newly_regained(way);
        let in_all = undone.share() * regained / self.fact.payment.returned(way);
        let amount = self.operators_amount().unwrap_or((in_all - given).max(0));
        let fits = amount <= (undone.share() - given).max(0);
        fits.then(|| self.post(self.line("reversal", amount, Some(undone)), Some(undone)))
    }

    /// A whole reversal that is ahead of its return closes that one's key.
    fn closing(&self, way: Return) -> Option<Due<'a>> {
        matches!(self.fact.news, News::Undone(_)).then(|| self.void(self.story.key_of_step(way, 0)))
    }

    fn giving_by_hand(&self, way: Return) -> Option<Due<'a>> {
        let has_taken = self.at_start.first(way).is_some_and(Record::is_posted);
        let stated =
            matches!(self.fact.news, News::Regained { .. }).then(|| self.newly_regained(way));
        self.by_hand("reversal", self.operators_amount().or(stated).filter(|_| !has_taken)?)
    }
}

fn kind_of(way: Return) -> &'static str {
    if way == Return::Dispute { "chargeback" } else { "provider_refund" }
}
