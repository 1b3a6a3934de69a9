//! One payment at a provider, at one moment: what has been told of it, and its records.

use crate::simulation::checker::model::Model;
use crate::simulation::history::{
    Act, Deed, Ending, Fact, History, News, Payment, Record, Return, Sale,
};

pub(in crate::simulation::checker) struct Story<'a> {
    history: &'a History,
    pub(super) model: &'a Model<'a>,
    pub(super) payment: Payment,
    writes: usize,
    /// All that has been sent, whether or not it has arrived.
    pub(super) told: Vec<News>,
    pub(super) records: Vec<&'a Record>,
}

/// The payment that a provider's record, or a dismissal, is of. `plans` judges those of plans.
pub(super) fn payment_of(history: &History, record: &Record) -> Option<Payment> {
    if record.is_of_a_subscriber() {
        return None;
    }
    if record.is_dismissal() {
        return Some(history.acts.get(record.act()?)?.fact.payment);
    }
    let number: u64 = record.provider_id()?.split('_').nth(1)?.parse().ok()?;
    history.facts_sent(usize::MAX).map(|fact| fact.payment).find(|payment| payment.number == number)
}

/// An operator has posted it despite a conflict, so its payment takes no account of it.
pub(super) fn is_beside(record: &Record) -> bool {
    record.is_posted() && record.key().starts_with("parked:")
}

/// What stays refunded and what stays disputed at the provider, if just this news had come.
pub(in crate::simulation::checker) fn money_returned(
    payment: &Payment,
    news: &[News],
) -> (i64, i64) {
    let has = |it| news.contains(&it);
    let (mut refunded, mut regained) = (0, 0);
    for &it in news {
        match it {
            News::Returned(Return::Refund(sum)) | News::RefundedSoFar(sum) => {
                refunded = if has(News::Undone(Return::Refund(sum))) { 0 } else { sum };
            }
            News::Regained { part, .. } if payment.source() == "paddle" => regained += part,
            News::Regained { earlier, part } => regained = regained.max(earlier + part),
            _ => {}
        }
    }
    let disputed = match has(News::Returned(Return::Dispute)) {
        _ if has(News::Appealed) || has(News::Warned) => payment.collected,
        true if !has(News::Undone(Return::Dispute)) => payment.collected - regained,
        _ => 0,
    };
    (refunded, disputed)
}

impl<'a> Story<'a> {
    /// `model` is the one after this many writes.
    pub(in crate::simulation::checker) fn new(
        history: &'a History,
        model: &'a Model<'a>,
        payment: Payment,
        writes: usize,
    ) -> Self {
        let mut told = Vec::new();
        for fact in history.facts_sent(writes).filter(|fact| fact.payment == payment) {
            told.extend((!told.contains(&fact.news)).then_some(fact.news));
        }
        let is_its = |it: &&Record| payment_of(history, it) == Some(payment);
        let records = model.records.iter().copied().filter(is_its).collect();
        Self { history, model, payment, writes, told, records }
    }

    pub(super) fn act_of(&self, record: &Record) -> Option<&'a Act> {
        self.history.acts.get(record.act()?)
    }

    /// It takes back what is left of a deposit that turned out to be for a period.
    pub(super) fn replaces_a_deposit(&self, record: &Record) -> bool {
        let parent = self.records.iter().find(|it| record.parent.as_ref() == Some(&it.id));
        // A refund that was posted ahead of its deposit takes the rest of its share under such a key too.
        record.details.is_correction
            && record.kind == "provider_refund"
            && parent.is_some_and(|it| it.details.grant.is_none_or(|rules| rules.period.is_none()))
            && record.key().starts_with("later:")
            && record.provider_id() == Some(&self.payment.id())
    }

    pub(super) fn deposit(&self) -> Option<&'a Record> {
        let own = self.records.iter().filter(|it| it.is_posted() && !is_beside(it));
        let last = own.copied().rfind(|it| it.kind == "deposit" || self.replaces_a_deposit(it));
        last.filter(|it| it.kind == "deposit")
    }

    /// Those of a deposit that has been replaced have gone with it.
    pub(super) fn returns_and_reversals(&self) -> impl Iterator<Item = &'a Record> {
        let own = self.records.iter().rev().copied().filter(|it| it.is_posted() && !is_beside(it));
        own.take_while(|it| !self.replaces_a_deposit(it)).filter(|it| it.kind != "deposit")
    }

    /// What its returns have taken and not given back, expired parts included.
    pub(super) fn returned(&self) -> i64 {
        self.returns_and_reversals()
            .map(|it| if it.is_return() { it.share() } else { -it.share() })
            .sum()
    }

    /// The news that an operator has dismissed, or posted apart from the payment.
    pub(super) fn set_aside(&self) -> Vec<News> {
        let words = self.records.iter().filter(|it| it.is_dismissal() || is_beside(it));
        let named = Vec::from_iter(words.filter_map(|it| Some(self.act_of(it)?.fact.news)));
        // A refund and its charge's total are the same money, unless an operator has posted one.
        let is_posted = self
            .returns_and_reversals()
            .any(|it| it.kind == "provider_refund" && it.act().is_some());
        let same_money = named.iter().filter(|_| !is_posted).filter_map(|news| match *news {
            News::Returned(Return::Refund(sum)) => Some(News::RefundedSoFar(sum)),
            News::RefundedSoFar(sum) => Some(News::Returned(Return::Refund(sum))),
            _ => None,
        });
        named.iter().copied().chain(same_money).collect()
    }

    /// Whether the events alone say what its returns take. They do not once an operator has given an
    /// amount for one, or has posted one that follows from no record.
    pub(super) fn is_by_the_events(&self) -> bool {
        let gives_an_amount = |act: &Act| {
            let is_of_a_return = act.fact.payment == self.payment && !act.fact.news.is_of_sale();
            is_of_a_return && matches!(act.deed, Deed::Retry { amount: Some(_), .. })
        };
        self.returns_and_reversals().all(|it| it.parent.is_some())
            && !self.history.acts.iter().any(gives_an_amount)
    }

    /// What its returns should have taken, if just this news had come.
    pub(super) fn due(&self, news: &[News]) -> i64 {
        let Some(got) = self.deposit().map(|it| it.movement.amount) else { return 0 };
        let payment = self.payment;
        let (refunded, disputed) = money_returned(&payment, news);
        if !matches!(payment.sale, Sale::Paddle { .. }) || got == payment.collected {
            return got * (refunded + disputed) / payment.collected;
        }
        let untaxed = |sum| payment.before_tax(sum).min(got);
        let given_back =
            untaxed(payment.collected) * (payment.collected - disputed) / payment.collected;
        untaxed(refunded) + untaxed(payment.collected) - given_back
    }

    /// The news of returns that is for the ledger to follow.
    pub(super) fn to_follow(&self) -> Vec<News> {
        let set_aside = self.set_aside();
        self.told.iter().copied().filter(|it| !it.is_of_sale() && !set_aside.contains(it)).collect()
    }

    /// Whether its returns are what some of the news would give, that has `certain` among it.
    pub(super) fn follows(&self, certain: Option<News>) -> bool {
        let told = self.to_follow();
        (0..1_u32 << told.len()).any(|choice| {
            let chosen = (0..)
                .zip(&told)
                .filter(|(place, it)| choice >> place & 1 == 1 || certain == Some(**it));
            self.due(&Vec::from_iter(chosen.map(|(_, it)| *it))) == self.returned()
        })
    }

    /// A return may have taken two records, and each has a reversal of its own. This is the first of those.
    pub(super) fn is_half_undone(&self, reversal: &Record) -> bool {
        let stands = |it: &Record| {
            let reversals = self.records.iter().filter(|its| its.parent.as_ref() == Some(&it.id));
            reversals.map(|its| its.share()).sum::<i64>() < it.share()
        };
        let undone = self.records.iter().find(|it| reversal.parent.as_ref() == Some(&it.id));
        undone.filter(|it| it.is_return() && !stands(it)).is_some_and(|undone| {
            self.returns_and_reversals().any(|it| it.kind == undone.kind && stands(it))
        })
    }

    /// Whether nothing is left to do about the news.
    pub(in crate::simulation::checker) fn settles(&self, news: News) -> bool {
        match news {
            News::Linked => true,
            // Between the two records that replace a deposit, there is none.
            _ if news.is_of_sale() => self.records.iter().any(|it| it.kind == "deposit"),
            _ if self.set_aside().contains(&news) || !self.is_by_the_events() => true,
            _ if self.deposit().is_none() => self.is_retried_for_nothing(news),
            _ => self.follows(Some(news)),
        }
    }

    /// Whether an operator has said whose money a return or a reversal is. That leaves no record if its
    /// share is nothing.
    pub(super) fn has_an_operators_word(&self) -> bool {
        let acts = self.history.acts.iter().filter(|act| act.writes_before <= self.writes);
        acts.filter(|act| act.fact.payment == self.payment && !act.fact.news.is_of_sale()).any(
            |act| {
                matches!(act.deed, Deed::Retry { names_account: true, .. })
                    && !matches!(act.ending, Ending::Refused)
            },
        )
    }

    /// A refund of tax alone takes nothing, so without a deposit an operator's retry leaves no record.
    fn is_retried_for_nothing(&self, news: News) -> bool {
        let fact = Fact { payment: self.payment, news };
        matches!(news, News::Returned(Return::Refund(sum)) if self.payment.before_tax(sum) == 0)
            && self.history.acts.iter().any(|act| act.fact == fact && act.deed != Deed::Dismiss)
    }

    pub(super) fn is_before_import(&self) -> bool {
        let opening = self.model.under_key(&format!("open:{}", self.payment.account));
        opening.is_some_and(|opening| self.payment.paid_at < opening.created_at / 1_000_000)
    }
}
