//! From a fact to its payment, and all the rows that bear on it.

use super::case::Case;
use super::earlier;
use super::obstacle::Stop;
use super::rows::Rows;
use super::state::{GivenInstalments, Payment};
use crate::ledger::{Kind, Prepaid, RowKey};
use crate::providers::{
    Credited, Effect, ReturnId, Sale, Statement, can_be_a_payment, keys, quoted,
};
use crate::service::Service;

/// A commit checks each row that it has read, and DynamoDB takes a hundred.
const MOST_LINKS: usize = 30;
/// Enough for a year of months.
const INSTALMENTS_PER_READ: usize = 16;

/// The rows, with the links that the fact itself states. Usually that takes one call.
pub(super) async fn rows_of(service: &Service, case: &Case<'_>) -> Result<Rows, Stop> {
    let (fact, mut rows) = (case.fact, Rows::new(case.fact.space.clone()));
    let ids = case.ids().chain(fact.payment.as_deref()).chain(case.provider_id());
    let items = if let Effect::Paid(sale) = &fact.effect { &sale.details.items[..] } else { &[] };
    let ids =
        ids.chain(case.awaited()).chain(items.iter().take(MOST_LINKS).map(|item| &*item.name));
    let ids = ids.map(str::to_owned).chain(case.parked_id());
    let records = earlier::keys_of(fact).into_iter().map(|key| RowKey::Record(key.record_id()));
    rows.read(service, ids, records.chain(case.accounts())).await?;
    earlier::adopt_leads(service, &mut rows, fact).await?;
    match_unused_time(service, case, &mut rows).await?;

    let payment = resolve_payment(case, &rows)?;
    let paid = if let Effect::Linked(paid) = &fact.effect { Some(paid.clone()) } else { None };
    rows.read(service, payment.clone(), []).await?;
    if let Some((invoice, payment)) = case.invoice().zip(payment.as_deref()) {
        rows.has_new_link = rows.link(invoice, payment, paid);
    }
    rows.payment_ids = match fact.invoice.as_deref().and_then(|invoice| rows.state(invoice)) {
        Some(invoice) => invoice.leads.keys().take(MOST_LINKS).cloned().collect(),
        None => Vec::from_iter(payment.clone()),
    };

    let payments = rows.payment_ids.clone();
    let of_payment =
        rows.state(payment.as_deref().unwrap_or_default()).filter(|_| fact.invoice.is_none());
    let invoices = Vec::from_iter(
        of_payment.into_iter().flat_map(|it| &it.invoices).take(MOST_LINKS).cloned(),
    );
    let deposits =
        payments.iter().map(|id| RowKey::Record(keys::paid(&fact.space, id).record_id()));
    let subscriber = rows.named_account(fact).cloned().map(RowKey::Account);
    rows.read(service, payments.iter().chain(&invoices), deposits.chain(subscriber)).await?;
    earlier::adopt_records(service, &mut rows, fact).await?;
    rows.given = instalments_given(service, case, &rows).await?;
    if let Effect::Paid(Sale { details, .. }) = &fact.effect
        && (details.is_invoice || details.price.is_some())
    {
        // It may correct a deposit, whose account it need not name.
        let holders = rows.payments().filter_map(Payment::holder);
        let accounts = Vec::from_iter(holders.map(|it| RowKey::Account(it.account.clone())));
        rows.read_more(service, accounts).await?;
    }

    // An id that several payments carry, such as an order's, stays with the first.
    let needed = [
        Some(case.anchor()),
        payment.as_deref(),
        case.invoice(),
        fact.return_id().map(|it| &*it.id),
    ];
    rows.retain(|id, state| {
        needed.contains(&Some(id))
            || payments.iter().chain(&invoices).any(|its| its == id)
            || state.leads.is_empty() && !state.payment.is_known()
            || state.leads.keys().any(|lead| payments.contains(lead))
    });
    if let [payment] = &payments[..] {
        lead_ids_to(payment, case, &mut rows);
    }
    Ok(rows)
}

/// Finds the purchase that a line of unused time gives back, unless its payment is known otherwise.
async fn match_unused_time(
    service: &Service,
    case: &Case<'_>,
    rows: &mut Rows,
) -> Result<(), Stop> {
    let (fact, line) = (case.fact, case.fact.object_id());
    let Effect::Returned(Statement { credited: Some(Credited { invoice, unused }), .. }) =
        &fact.effect
    else {
        return Ok(());
    };
    let Some(item) = unused.as_ref().and_then(|unused| unused.item.as_ref()) else { return Ok(()) };
    if case.provider_id().is_some() || rows.payment_of(line).is_some() {
        return Ok(());
    }
    let is_shown = |id: &&String| {
        rows.state(&item.name)
            .is_some_and(|it| it.purchases.iter().any(|its| its.invoice.as_ref() == Some(id)))
    };
    if let Some(invoice) = invoice.as_ref().filter(|id| !is_shown(id)) {
        rows.read(service, [invoice], []).await?;
        if let Some(presumed) =
            rows.state(invoice).and_then(|it| it.presumed_purchase(invoice, item))
        {
            rows.state_mut(&item.name).note_purchase(presumed);
        }
    }
    rows.state_mut(&item.name).match_purchase(line, item, invoice.as_ref());
    Ok(())
}

/// Makes the event's other ids lead to its payment, so that an event which has only those finds it.
fn lead_ids_to(payment: &str, case: &Case<'_>, rows: &mut Rows) {
    let fact = case.fact;
    // An unclear event may carry ids that have nothing to do with the payment an operator gives.
    let is_clear = !matches!(fact.effect, Effect::Unclear { .. });
    for id in case.ids().filter(|id| is_clear || *id == fact.object_id()) {
        let has_own_row =
            [Some(payment), fact.payment.as_deref(), case.invoice()].contains(&Some(id));
        if !has_own_row && rows.state(id).is_some() && rows.payment_of(id).is_none() {
            rows.state_mut(id).leads.insert(payment.to_owned(), None);
        }
    }
}

/// Only a return needs them. Its commit checks that no more have been given since.
async fn instalments_given(
    service: &Service,
    case: &Case<'_>,
    rows: &Rows,
) -> Result<GivenInstalments, Stop> {
    let returned =
        rows.payments().filter(|it| case.fact.return_id().is_some() || !it.returns.is_empty());
    let mut given = GivenInstalments::new();
    for lot in Vec::from_iter(returned.flat_map(Payment::prepaid_lots)) {
        let grants = given.entry(lot).or_default();
        for first in (1..).step_by(INSTALMENTS_PER_READ) {
            let ids =
                (first..).take(INSTALMENTS_PER_READ).map(|it| Prepaid::key_of(lot, it).record_id());
            let ids = Vec::from_iter(ids);
            let read = service.read(ids.iter().copied().map(RowKey::Record)).await?;
            let found = ids.iter().map_while(|id| Some((*id, read.record(*id)?.entry.share()?)));
            grants.extend(found);
            if ids.last() != grants.last().map(|(id, _)| id) {
                break;
            }
        }
    }
    Ok(given)
}

/// The payment that the fact shows, that its ids lead to, or that an operator gives.
fn resolve_payment(case: &Case<'_>, rows: &Rows) -> Result<Option<String>, Stop> {
    let fact = case.fact;
    let followed = |id: &str| {
        let lead = rows.payment_of(id).filter(|_| fact.invoice.as_deref() != Some(id));
        lead.unwrap_or_else(|| id.to_owned())
    };
    // A return may show only its payment's charge.
    let shown = |id: &str| if fact.kind() == Kind::Deposit { id.to_owned() } else { followed(id) };
    // An operator may have posted a return that showed no payment under its own id.
    let keeps_itself =
        |it: &&ReturnId| rows.state(&it.id).is_some_and(|its| its.payment.find(it).is_some());
    let known = fact.return_id().filter(keeps_itself).map(|it| it.id.clone());
    let known = known.or(fact.payment.as_deref().map(shown));
    let known = known.or(rows.purchase_of(fact).map(|purchase| purchase.payment.clone()));
    let known = known.or(rows.payment_of(case.anchor()).filter(|_| fact.invoice.is_none()));
    let Some(given) = case.provider_id() else { return Ok(known) };
    match known {
        Some(known) if known == given || known == followed(given) => Ok(Some(known)),
        Some(known) => {
            Err(Stop::Unfit(format!("its payment is {}; give that id or none", quoted(&known))))
        }
        None if can_be_a_payment(&fact.space, given) || rows.payment_of(given).is_some() => {
            Ok(Some(followed(given)))
        }
        None if given != fact.object_id() => {
            Err(Stop::Unfit(format!("{} is not the id of a payment", quoted(given))))
        }
        None if case.is_despite_conflict() => Ok(Some(given.to_owned())),
        None => Err(Stop::Unfit(format!(
            "{} is not the id of a payment; if it has none, add `despite_conflict`",
            quoted(given)
        ))),
    }
}
