//! The forms that undo or end an earlier record.

use super::field::{Control, Field};
use super::keyed::Keyed;
use super::task::Form;
use crate::console::amount::shown;
use crate::console::parts::Link;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{paths, words};
use crate::input::Invalid;
use crate::ledger::operations::{Expiration, Legs, Refund, RefundedLeg, Release, TransferRefund};
use crate::ledger::{Currency, Kind, Minor, Movement, Permission, Record, RecordId};

const SHARING: &[(&str, &str)] = &[
    ("shared", "One amount, shared among the payees in proportion"),
    ("legs", "An amount from each payee"),
];

/// The record in the address, and what it moved.
async fn subject(visit: &Visit, kind: Kind) -> Result<(Record, Movement), Trouble> {
    let record = visit.record().await?;
    let moved = record.entry.movement.clone().filter(|_| record.entry.kind == kind);
    Ok((record, moved.ok_or(Trouble::NotFound("That cannot be done to a record of this kind."))?))
}

fn form(record: &Record, title: &'static str, about: &str, fields: Vec<Field>) -> Form {
    let subject = Link::new(words::title_of(&record.entry), paths::record(record.entry.id));
    Form { title, subject, summary: format!("{} {about}", words::story(record)), fields }
}

fn left_of(Record { entry, progress }: &Record) -> i64 {
    let paid = entry.movement.as_ref().map_or(Minor::ZERO, |moved| moved.amount);
    paid.get() - progress.amount_refunded.get()
}

/// The amount is always spelled out, so that what is confirmed is what was reviewed.
fn amount_field(record: &Record, currency: &Currency) -> Field {
    Field::amount("amount", "Amount", currency)
        .hinting(format!("Up to {}.", shown(left_of(record), currency)))
        .starting_as(currency.in_major_units(left_of(record)))
}

pub(super) async fn refund(visit: &Visit) -> Result<Keyed, Trouble> {
    let (debit, paid) = subject(visit, Kind::Debit).await?;
    let about = "A refund goes back to this balance, and not to a card.";
    let form =
        form(&debit, "Refund the payment", about, vec![amount_field(&debit, &paid.currency)]);
    Ok(Keyed::new(form, move |typed| {
        Ok(Refund {
            payment: debit.entry.id,
            amount: Some(typed.amount("amount", &paid.currency)?),
        })
    }))
}

pub(super) async fn refund_transfer(visit: &Visit) -> Result<Keyed, Trouble> {
    let (transfer, Movement { currency, .. }) = subject(visit, Kind::TransferOut).await?;
    let legs = transfer.entry.legs();
    let ids: Vec<_> = legs.iter().map(|(id, _)| *id).collect();
    let mut fields = vec![amount_field(&transfer, &currency)];
    if legs.len() > 1 {
        let how = Field::new("how", "What to refund", Control::Choice(SHARING));
        fields.insert(0, how.starting_as("shared"));
        let records = visit.service.some_records(&ids).await?;
        for (place, (id, leg)) in legs.iter().enumerate() {
            let left = records.iter().find(|it| it.entry.id == *id).map_or(0, left_of);
            let field = Field::amount(leg_field(place), format!("From {}", leg.account), &currency);
            fields.push(field.hinting(format!("Up to {}.", shown(left, &currency))).optional());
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
    Ok(Keyed::new(form, move |typed| {
        let legs = named_legs(typed, &ids, &currency)?;
        let amount = legs.is_none().then(|| typed.amount("amount", &currency)).transpose()?;
        let (transfer, overdraw) = (transfer.entry.id, typed.has("overdraw"));
        Ok(TransferRefund { transfer, amount, legs, overdraw })
    }))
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
