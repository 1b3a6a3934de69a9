//! The forms that undo, extend or end an earlier record.

use super::field::{Control, Field};
use super::keyed::Keyed;
use super::task::Form;
use crate::console::amount::shown;
use crate::console::calendar::minute;
use crate::console::parts::Link;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{paths, story, words};
use crate::input::{Invalid, Seconds};
use crate::ledger::operations::{
    Declared, Expiration, Extension, Legs, Money, Refund, RefundedLeg, Release, TransferRefund,
    WithdrawalRefund,
};
use crate::ledger::{Amount, Currency, Kind, Minor, Movement, Permission, Record, RecordId};

const SHARING: &[(&str, &str)] = &[
    ("shared", "One amount, shared among the payees in proportion"),
    ("legs", "An amount from each payee"),
];

const DURATIONS: &[(&str, &str)] = &[("1", "A day"), ("7", "A week"), ("30", "30 days")];
const WRONG_KIND: Trouble = Trouble::NotFound("That cannot be done to a record of this kind.");

/// The record in the address, and what it moved.
async fn subject(visit: &Visit, kind: Kind) -> Result<(Record, Movement), Trouble> {
    let record = visit.record().await?;
    let moved = record.entry.movement.clone().filter(|_| record.entry.kind == kind);
    Ok((record, moved.ok_or(WRONG_KIND)?))
}

fn form(record: &Record, title: &'static str, about: &str, fields: Vec<Field>) -> Form {
    let subject = Link::new(words::title_of(&record.entry), paths::record(record.entry.id));
    Form { title, subject, summary: format!("{} {about}", story::of(record)), fields }
}

fn left_of(Record { entry, progress }: &Record) -> i64 {
    entry.refundable().unwrap_or_default().get() - progress.amount_refunded.get()
}

/// The amount is always spelled out, so that what is confirmed is what was reviewed. It starts empty, so
/// that a form which has lost its entries cannot turn a partial refund into a full one.
fn amount_field(record: &Record, currency: &Currency) -> Field {
    Field::amount("amount", "Amount", currency)
        .hinting(format!("Up to {}.", shown(left_of(record), currency)))
}

/// A form that refunds an amount of a record on one account.
async fn refunding<T: Declared>(
    visit: &Visit,
    kind: Kind,
    [title, about]: [&'static str; 2],
    refund: fn(RecordId, Option<Amount>) -> T,
) -> Result<Keyed, Trouble> {
    let (record, Movement { currency, .. }) = subject(visit, kind).await?;
    record.entry.refundable().ok_or(WRONG_KIND)?;
    let form = form(&record, title, about, vec![amount_field(&record, &currency)]);
    let amount = move |typed: &Values| typed.amount("amount", &currency);
    Ok(Keyed::new(form, move |typed| Ok(refund(record.entry.id, Some(amount(typed)?)))))
}

pub(super) async fn refund(visit: &Visit) -> Result<Keyed, Trouble> {
    let words = ["Refund the payment", "A refund goes back to this balance, and not to a card."];
    refunding(visit, Kind::Debit, words, Refund::new).await
}

pub(super) async fn refund_adjustment(visit: &Visit) -> Result<Keyed, Trouble> {
    let words = ["Undo the adjustment", "Cash comes back as cash, and credit as credit."];
    refunding(visit, Kind::Adjustment, words, Refund::new).await
}

pub(super) async fn refund_withdrawal(visit: &Visit) -> Result<Keyed, Trouble> {
    let words = ["Put back the withdrawal", "Do this only once the bank has sent the money back."];
    let refund = |withdrawal, amount| WithdrawalRefund { withdrawal, amount };
    refunding(visit, Kind::Withdrawal, words, refund).await
}

pub(super) async fn refund_transfer(visit: &Visit) -> Result<Keyed, Trouble> {
    let (transfer, Movement { currency, .. }) = subject(visit, Kind::TransferOut).await?;
    let legs = transfer.entry.legs();
    let ids: Vec<_> = legs.iter().map(|(id, _)| *id).collect();
    let mut fields = vec![amount_field(&transfer, &currency)];
    let mut bounds = Vec::new();
    if legs.len() > 1 {
        // The link from a leg's page has its id.
        let chosen = visit.query.optional::<RecordId>("leg")?;
        let how = Field::new("how", "What to refund", Control::Choice(SHARING));
        fields.insert(0, how.starting_as(if chosen.is_some() { "legs" } else { "shared" }));
        let records = visit.service.some_records(&ids).await?;
        for (place, (id, leg)) in legs.iter().enumerate() {
            let record = records.iter().find(|it| it.entry.id == *id);
            let left = Minor::try_from(record.map_or(0, left_of))?;
            // Two legs can go to one payee, for the same sum and with the same description.
            let label = format!("Leg {}, from {}", place + 1, leg.account);
            let about = record
                .and_then(|it| it.entry.description.as_ref())
                .map(|it| format!(" for “{it}”"));
            let hint = format!(
                "{}It got {}{}. Up to {}.",
                if chosen == Some(*id) { "This is the leg that you came from. " } else { "" },
                shown(leg.amount.get(), &currency),
                about.unwrap_or_default(),
                shown(left.get(), &currency)
            );
            fields.push(Field::amount(leg_field(place), label, &currency).hinting(hint).optional());
            bounds.push((leg_field(place), Money { amount: left, currency: currency.clone() }));
        }
    }
    if visit.may(Permission::Overdraw) {
        fields.push(Field::new("overdraw", "Overdraw a payee who has too little", Control::Tick));
    }
    let form = form(
        &transfer,
        "Refund the transfer",
        "A refund is paid by whoever got the money.",
        fields,
    );
    let task = Keyed::new(form, move |typed| {
        let legs = named_legs(typed, &ids, &currency)?;
        let amount = legs.is_none().then(|| typed.amount("amount", &currency)).transpose()?;
        let (transfer, overdraw) = (transfer.entry.id, typed.has("overdraw"));
        Ok(TransferRefund { transfer, amount, legs, overdraw })
    });
    Ok(task.bounded(bounds))
}

fn leg_field(place: usize) -> String {
    format!("leg-{place}")
}

/// `None` if the refund is one shared amount.
fn named_legs(
    typed: &Values,
    legs: &[RecordId],
    currency: &Currency,
) -> Result<Option<Legs<RefundedLeg>>, Invalid> {
    let mut named = Vec::new();
    for (name, id) in legs.iter().enumerate().map(|(place, id)| (leg_field(place), id)) {
        if typed.sum(&name, currency)?.is_some_and(|sum| sum != Minor::ZERO) {
            named.push(RefundedLeg { id: *id, amount: Some(typed.amount(&name, currency)?) });
        }
    }
    let blame = |cause| Err(Invalid::new(cause).within("how"));
    match (typed.text("how") == "legs", named.is_empty()) {
        (false, true) => Ok(None),
        (true, false) => Ok(Some(Legs(named))),
        (false, false) => blame("is one shared amount, so leave the payees’ amounts empty"),
        (true, true) => blame("needs an amount from at least one payee"),
    }
}

/// A person gives a hold time, as for an order that is late. Only the application knows of more cost.
pub(super) async fn extend(visit: &Visit) -> Result<Keyed, Trouble> {
    let (hold, _) = subject(visit, Kind::Hold).await?;
    let until = hold.expires_at().map(minute).unwrap_or_default();
    let about = format!("It lasts until {until} UTC, and is never shortened.");
    let fields = vec![Field::new("days", "From now, keep it for", Control::Choice(DURATIONS))];
    let form = form(&hold, "Extend the hold", &about, fields);
    Ok(Keyed::new(form, move |typed| {
        let days = DURATIONS.iter().find(|(days, _)| *days == typed.text("days"));
        let days = days.and_then(|(days, _)| days.parse::<u32>().ok());
        let days = days.ok_or_else(|| Invalid::new("must be chosen").within("days"))?;
        let expires_in = Some(Seconds(days * 24 * 60 * 60));
        Ok(Extension { hold: hold.entry.id, amount: None, expires_in })
    }))
}

pub(super) async fn release(visit: &Visit) -> Result<Keyed, Trouble> {
    let (hold, _) = subject(visit, Kind::Hold).await?;
    let about = "Once it is released, that payment can no longer be taken from it.";
    let form = form(&hold, "Release the hold", about, Vec::new());
    Ok(Keyed::new(form, move |_| Ok(Release { hold: hold.entry.id })))
}

pub(super) async fn end_grant(visit: &Visit) -> Result<Keyed, Trouble> {
    let (deposit, _) = subject(visit, Kind::Deposit).await?;
    let about = "Ending it takes away what is neither spent nor held.";
    let form = form(&deposit, "End the grant", about, Vec::new());
    Ok(Keyed::new(form, move |_| Ok(Expiration::early(deposit.entry.id))))
}
