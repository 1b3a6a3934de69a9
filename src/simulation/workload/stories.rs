//! The whole story of a payment at a provider, which is made up at once and told in any order.
//!
//! It is a Stripe payment, a period of a Stripe subscription on either API version, or a Paddle
//! transaction before tax. Its refund may fail or be only tax. Its dispute may be won, be appealed,
//! come back in parts or follow a warning. The story of a plan is that of each of its payments.

use crate::simulation::history::{
    AccountId, DAY, Fact, History, Invoice, LATE, News, ORDINARY, Payment, Plan, Return, SECOND,
    Sale, WITH_GRANTS, months_after,
};
use crate::simulation::world::World;

pub(super) fn invent(number: u64, world: &World) -> Vec<Fact> {
    let (start, collected) = (world.start.seconds(), world.number(4..=100).cast_signed());
    let sale = match world.number(..3) {
        0 => Sale::Stripe,
        1 => Sale::Paddle { tax: 1 + collected / 6 },
        // Some periods are over before they are paid for, or before they are refunded.
        _ => Sale::Subscription {
            period_end: start + world.pick(&[-600, -600, 10, 900]).unwrap(),
            is_older: world.percent(35),
        },
    };
    let accounts = if matches!(sale, Sale::Subscription { .. }) { WITH_GRANTS } else { ORDINARY };
    let account = if world.percent(20) { LATE } else { world.pick(&accounts).unwrap() };
    // On either side of the import, by any clock, or close to it.
    let paid_at = start + world.pick(&[-600, 5, 600]).unwrap();
    let payment = Payment { number, account, sale, collected, paid_at };

    let mut story = vec![News::Paid];
    story.extend(world.percent(40).then_some(News::CheckedOut));
    if let Sale::Subscription { is_older, .. } = sale {
        story.push(News::Invoiced);
        story.extend((!is_older || world.percent(20)).then_some(News::Linked));
    }
    with_returns(payment, story, 60, world)
}

/// The payments for a plan whose invoices are each for this many months.
pub(crate) fn plan_story(
    account: AccountId,
    months: i64,
    mut next_number: impl FnMut() -> u64,
    world: &World,
) -> Vec<Fact> {
    let (start, day) = (world.start.seconds(), DAY / SECOND);
    // A month ends just before the faults, during them or later. Some of a year's have ended already.
    let boundary = start + world.pick(&[-600, 10, 10, 900, 10 * day]).unwrap();
    let months_ago = world.pick(&[1, 1, 3, 11]).unwrap().min(months);
    let starts_at = months_after(boundary, -months_ago);
    let days_on = world.amount(27 * months_ago.cast_unsigned());
    let upgraded_at = world.percent(70).then_some(starts_at + days_on * day + day / 5);
    let (plan, is_older) = (Plan { starts_at, months, upgraded_at }, world.percent(50));

    let upgrade = upgraded_at.map(|_| Invoice::Upgrade);
    let renewal = (months == 1).then_some(Invoice::Renewal);
    let invoices = [Some(Invoice::First), upgrade, renewal].into_iter().flatten();
    let story_of = |invoice| {
        let (sale, collected) = (Sale::Plan { plan, invoice, is_older }, plan.total(invoice));
        let payment = Payment { number: next_number(), account, sale, collected, paid_at: start };
        let mut story = vec![News::Invoiced];
        story.extend(world.percent(30).then_some(News::Paid));
        story.extend((!is_older).then_some(News::Linked));
        with_returns(payment, story, 45, world)
    };
    invoices.flat_map(story_of).collect()
}

/// It gets a refund with this chance, and a dispute with the same.
fn with_returns(payment: Payment, mut story: Vec<News>, percent: u32, world: &World) -> Vec<Fact> {
    if world.percent(percent) {
        story.extend(refund(&payment, world));
    }
    if world.percent(percent) {
        story.extend(dispute(&payment, world));
    }
    story.into_iter().map(|news| Fact { payment, news }).collect()
}

/// A dispute, which half comes back or is appealed, for each period of a subscription that has had none. Told
/// after the periods have ended, these meet expired credit, as few do during the faults.
pub(crate) fn late_disputes(history: &History) -> Vec<Fact> {
    let (told, mut late) = (Vec::from_iter(history.facts_sent(usize::MAX)), Vec::new());
    for &Fact { payment, .. } in told.iter().filter(|fact| fact.news == News::Invoiced) {
        let taken = Fact { payment, news: News::Returned(Return::Dispute) };
        if !told.contains(&taken) && !late.contains(&taken) {
            let then = match payment.number % 2 {
                0 => vec![News::Regained { earlier: 0, part: payment.collected / 2 }],
                _ => vec![News::Undone(Return::Dispute), News::Appealed],
            };
            late.extend(
                [taken].into_iter().chain(then.into_iter().map(|news| Fact { payment, news })),
            );
        }
    }
    late
}

fn refund(payment: &Payment, world: &World) -> Vec<News> {
    let half = Return::Refund(payment.collected / 2);
    let fails = world.percent(50);
    if let Sale::Paddle { tax } = payment.sale {
        return vec![News::Returned(if fails { Return::Refund(tax) } else { half })];
    }
    let total = News::RefundedSoFar(payment.collected / 2);
    let mut told = world
        .pick(&[vec![News::Returned(half)], vec![total], vec![News::Returned(half), total]])
        .unwrap();
    told.extend(fails.then_some(News::Undone(half)));
    told
}

fn dispute(payment: &Payment, world: &World) -> Vec<News> {
    let (taken, whole) = (News::Returned(Return::Dispute), payment.collected);
    let part = whole / 3;
    let first = News::Regained { earlier: 0, part };
    let rest = world.pick(&[1, whole - part]).unwrap();
    match (world.number(..8), payment.sale) {
        (0, _) => vec![taken],
        (1, _) => vec![taken, first],
        (2..5, _) => vec![taken, first, News::Regained { earlier: part, part: rest }],
        (5, Sale::Paddle { .. }) => vec![News::Warned],
        (_, Sale::Paddle { .. }) => vec![News::Warned, taken],
        (5, _) => vec![taken, News::Undone(Return::Dispute)],
        _ => vec![taken, News::Undone(Return::Dispute), News::Appealed],
    }
}
