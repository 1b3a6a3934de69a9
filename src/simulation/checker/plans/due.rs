//! What the payment of a plan's invoice gives, and when, and what its events take back.

use crate::simulation::checker::facts::money_returned;
use crate::simulation::history::{
    History, Invoice, InvoiceLine, Payment, SECOND, Sale, months_after,
};

/// One month of a line, or the part of one with which a proration begins. Times are in microseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Month {
    pub(super) starts_at: i64,
    pub(super) ends_at: i64,
    pub(super) credits: i64,
}

/// In order. A proration's are counted back from its end.
fn months_of(line: &InvoiceLine) -> Vec<Month> {
    let boundary = |number: i64| match line.is_proration {
        true => months_after(line.end, number - 12),
        false => months_after(line.start, number),
    };
    let month = |number| {
        let (start, end) = (boundary(number), boundary(number + 1));
        let credits = line.monthly_credits * (end - start.max(line.start)) / (end - start);
        let is_in_line = line.start < end && end <= line.end;
        is_in_line.then_some(Month { starts_at: start * SECOND, ends_at: end * SECOND, credits })
    };
    (0..12).filter_map(month).collect()
}

fn credits_of(line: &InvoiceLine) -> i64 {
    months_of(line).iter().map(|month| month.credits).sum()
}

fn line_bought_by(payment: &Payment) -> InvoiceLine {
    let Sale::Plan { plan, invoice, .. } = payment.sale else { panic!("{payment:?} buys no plan") };
    plan.lines(invoice).pop().unwrap()
}

pub(super) fn months_bought_by(payment: &Payment) -> Vec<Month> {
    months_of(&line_bought_by(payment))
}

/// Once all its events have come. An upgrade's share is of all that its new plan cost, since the part
/// that unused time paid for goes back only with the first payment.
pub(super) fn taken_from(payment: &Payment, history: &History) -> i64 {
    let its_facts = history.facts_sent(usize::MAX).filter(|fact| fact.payment == *payment);
    let news = Vec::from_iter(its_facts.map(|fact| fact.news));
    let (refunded, disputed) = money_returned(payment, &news);
    let bought = line_bought_by(payment);
    let unused_time = match payment.sale {
        Sale::Plan { plan, invoice: Invoice::First, .. } if plan.upgraded_at.is_some() => {
            credits_of(&plan.lines(Invoice::Upgrade)[0])
        }
        _ => 0,
    };
    credits_of(&bought) * (refunded + disputed) / bought.money + unused_time
}
