//! What a person should do about a parked event. It comes from rehearsing a retry, so it fits the ledger
//! as it is now, and it asks of them only what their key may do.

use super::visit::Visit;
use super::words;
use crate::inbox::listing::ParkedEvent;
use crate::inbox::operator::{self, Correction, HINT_AT_CONFLICT, OperatorError};
use crate::inbox::{NEEDS_AN_AMOUNT, NEEDS_ITS_PAYMENT, PAYMENT_DISMISSED, Settlement, Unsettled};
use crate::ledger::{Account, Permission};
use crate::providers::{Effect, Fact};
use crate::store::StoreError;

pub(super) struct WayOut {
    /// Why it is parked, as a sentence. It is in the past tense if a retry would not meet that now.
    pub(super) reason: String,
    pub(super) advice: String,
}

/// `account` is the one that the event names, if that exists. `others` are its payment's parked events.
pub(super) async fn of(
    visit: &Visit,
    event: &ParkedEvent,
    account: Option<&Account>,
    others: &[ParkedEvent],
) -> Result<WayOut, StoreError> {
    let stored = words::why_parked(&event.row.reason);
    let way_out = |is_current: bool, advice: &str| WayOut {
        reason: match is_current {
            true => words::sentence(stored),
            false => words::sentence(&format!("when it was parked: {stored}")),
        },
        advice: advice.to_owned(),
    };
    let Some(fact) = &event.fact else {
        let advice = "A newer payonce parked it, or it is damaged. Ask whoever runs payonce.";
        return Ok(way_out(true, advice));
    };
    let by = visit.as_operator(true);
    let advice = match operator::retry(&visit.service, event.row.id, by, &Correction::default())
        .await
    {
        Ok(Settlement { preview: Some(it), .. }) if it.record.decline_code.is_some() => {
            "Its account would decline it now. Retry it once that has changed, or dismiss it."
        }
        Ok(Settlement { preview: Some(_), .. }) => {
            "Nothing stops a retry now. If its money has been made up for in another way, dismiss it. \
             If it is due, retry it."
        }
        Ok(_) => "Retry it. That takes it off the list, and moves no money now.",
        Err(OperatorError::OverMaxAmount(_)) => {
            "It is more than your key may move. If the money is due, ask someone else to retry it."
        }
        Err(OperatorError::StaysParked(why) | OperatorError::Unfit(why)) => {
            let needs_amount = event.needs_amount(account) || why.ends_with(NEEDS_AN_AMOUNT);
            let advice = match fact.return_id() {
                Some(_) if why.starts_with(PAYMENT_DISMISSED) => {
                    "No deposit of its payment is in the ledger, so dismiss this too. Only if that \
                     payment was credited by hand, retry this with the account that got it."
                }
                Some(_) if account.is_none() && others.iter().any(ParkedEvent::is_a_sale) => {
                    "Its payment is parked too. Settle that first: if it is posted, this follows it."
                }
                _ => &advice_on_obstacle(visit, fact, &why, account, needs_amount),
            };
            return Ok(way_out(true, advice));
        }
        Err(OperatorError::NotParked(_) | OperatorError::Unsettled(Unsettled::InProgress)) => {
            "It is being settled just now. Reload this page."
        }
        Err(OperatorError::Unsettled(Unsettled::Store(error)) | OperatorError::Store(error)) => {
            return Err(error);
        }
    };
    Ok(way_out(false, advice))
}

fn advice_on_obstacle(
    visit: &Visit,
    fact: &Fact,
    obstacle: &str,
    account: Option<&Account>,
    needs_amount: bool,
) -> String {
    let (is_conflict, lacks_payment) =
        (obstacle.ends_with(HINT_AT_CONFLICT), obstacle.ends_with(NEEDS_ITS_PAYMENT));
    let is_unclear = matches!(fact.effect, Effect::Unclear { .. });
    // The payment of a return says whose it is.
    let is_return = fact.return_id().is_some();
    let needs_account = is_conflict
        || is_unclear && !is_return
        || account.is_none() && !(is_return && lacks_payment);
    let needs_amount = needs_amount || is_conflict || is_unclear;
    let amount = match account.filter(|_| !needs_account) {
        Some(account) => format!("what it is worth in {}", account.currency.code()),
        None => "what it is worth".to_owned(),
    };
    let entries = [
        (lacks_payment, "its payment’s id"),
        (needs_account, "the right account"),
        (needs_amount, &amount),
    ];
    let entries =
        Vec::from_iter(entries.into_iter().filter(|it| it.0).map(|it| it.1)).join(" and ");
    let retry = match (needs_account || needs_amount) && !visit.may(Permission::Adjust) {
        true => format!("ask someone with the permission “adjust” to retry it with {entries}"),
        false => format!("retry it with {entries}"),
    };
    if is_conflict {
        format!(
            "If what is posted is right, dismiss it. If more is due, {retry}, despite the conflict."
        )
    } else if entries.is_empty() {
        "It can be posted only once that has changed. If it never will, dismiss it.".to_owned()
    } else if is_unclear {
        format!("Look at the provider. If money moved, {retry}. If not, dismiss it.")
    } else if lacks_payment || is_return && account.is_none() {
        format!(
            "It clears by itself if the rest of its payment comes. If that never will, {retry}, or dismiss it."
        )
    } else {
        format!(
            "If the money is due, {retry}. If it has been made up for in another way, dismiss it."
        )
    }
}
