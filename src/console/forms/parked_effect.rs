//! What the review of a parked event adds: the provider's sum beside the account's, and a conflict.

use crate::console::amount::shown;
use crate::console::calendar::relative;
use crate::console::parts::{Link, Notice, Tone};
use crate::console::visit::Visit;
use crate::console::{parked_money, paths, words};
use crate::inbox::listing::ParkedEvent;
use crate::ledger::operations::Money;
use crate::ledger::{Entry, Kind, Minor, Movement, Record};
use crate::providers::Fact;
use crate::store::StoreError;

/// How far apart two sums in different currencies may be, in cents or yen, before they are worth a second look.
const MOST_TIMES_APART: i128 = 5;

/// `The customer paid 5,000 JPY`
pub(super) fn stated(fact: &Fact) -> Option<String> {
    let Money { amount, currency } = fact.money()?;
    let who = match fact.kind() {
        _ if !fact.space.is_of_provider() => "The sender asked for",
        Kind::Deposit => "The customer paid",
        Kind::Reversal => "The provider gave back",
        _ => "The provider took back",
    };
    Some(format!("{who} {}", shown(amount.get(), &currency)))
}

/// The rate that the two sums imply, as a sentence, which shows a slip in any pair of currencies.
pub(super) fn rate(stated: &Money, typed: &Money) -> Option<String> {
    let per_unit_of = |base: &Money, other: &Money| {
        let scaled =
            i128::from(other.amount.get().abs()) * 10_i128.pow(base.currency.scale().into());
        let minor = scaled.checked_div(base.amount.get().abs().into())?;
        (minor >= 10_i128.pow(other.currency.scale().into())).then(|| {
            format!(
                " That is about {} for 1 {}.",
                shown(minor, &other.currency),
                base.currency.code()
            )
        })
    };
    let rate = per_unit_of(stated, typed).or_else(|| per_unit_of(typed, stated));
    rate.filter(|_| stated.currency.code() != typed.currency.code())
}

/// For a refund or a dispute that would take back what the ledger never gave.
pub(super) fn without_deposit(fact: &Fact, record: &Entry) -> Option<Notice> {
    let takes = |it: &&Movement| it.balance_change < Minor::ZERO;
    let moved = record.movement.as_ref().filter(takes)?;
    (fact.return_id().is_some() && record.parent.is_none()).then(|| {
        let text = "Go on only if the account got that money in another way, such as by hand or by an import.";
        Notice::new(Tone::Bad, format!("No deposit of this payment is on {}", moved.account), text)
    })
}

/// The refunds and disputes that have waited for this deposit.
pub(super) fn followers(record: &Entry, others: &[ParkedEvent]) -> Option<Notice> {
    let is_a_return =
        |it: &&ParkedEvent| it.fact.as_ref().is_some_and(|it| it.return_id().is_some());
    let link = |it: &ParkedEvent| Link::new(words::parked(it), paths::parked(it.row.id));
    let links = Vec::from_iter(others.iter().filter(is_a_return).map(link));
    (record.kind == Kind::Deposit && !links.is_empty()).then(|| {
        let text = "These are posted right after it, unless something else keeps them parked.";
        Notice::new(Tone::Warning, "Some of this payment has been refunded or disputed", text)
            .with_links(links)
    })
}

/// payonce knows no exchange rates, so across currencies this only catches the usual slips.
pub(super) fn far_apart(stated: &Money, typed: &Money) -> Option<Notice> {
    let at_scale = |sum: &Money, scale: u8| {
        i128::from(sum.amount.get().abs()) * 10_i128.pow(scale.into())
            / 10_i128.pow(sum.currency.scale().into())
    };
    let finest = stated.currency.scale().max(typed.currency.scale());
    let [one, other] = [stated, typed].map(|sum| at_scale(sum, finest));
    let text = if stated.currency.code() == typed.currency.code() {
        // Tax or a fee explains a smaller difference.
        (4 * (one - other).abs() > one).then_some("They differ by more than a quarter.")?
    } else if one == other {
        "It is the same figure in another currency. Check that you have converted it."
    } else {
        let [one, other] = [stated, typed].map(|sum| at_scale(sum, sum.currency.scale().min(2)));
        (one.max(other) > MOST_TIMES_APART * one.min(other))
            .then_some("payonce knows no exchange rates, so check yours.")?
    };
    let [stated, typed] = [stated, typed].map(|sum| shown(sum.amount.get().abs(), &sum.currency));
    Some(Notice::new(Tone::Warning, format!("{typed} may be far from the event’s {stated}"), text))
}

/// `reason` is why the event would stay parked without the tick.
pub(super) async fn conflict(
    visit: &Visit,
    event: &ParkedEvent,
    reason: &str,
) -> Result<Notice, StoreError> {
    let records = parked_money::posted_already(visit, event).await?;
    let links = records.iter().filter_map(|Record { entry, .. }| {
        let (account, when) =
            (&entry.movement.as_ref()?.account, relative(entry.created_at, visit.now()));
        let label =
            format!("{} on {account}, by {}, {when}", words::title_of(entry), words::author(entry));
        Some(Link::new(label, paths::record(entry.id)))
    });
    let text = format!(
        "{} What is posted already stays as it is, and this comes on top.",
        words::sentence(reason)
    );
    Ok(Notice::new(Tone::Bad, "This may count the money twice", text).with_links(links))
}
