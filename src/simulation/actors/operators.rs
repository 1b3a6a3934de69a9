//! Operators, who retry and dismiss the provider events that are parked.

use std::collections::BTreeMap;

use tokio::time::sleep;

use super::fleet::Fleet;
use crate::inbox::operator::{Correction, Operator, OperatorError, dismiss, retry};
use crate::simulation::checker::{Promise, Violation};
use crate::simulation::history::{
    Act, Deed, Ending, Fact, History, Logged, News, OPERATOR, Request,
};

/// Works while the faults last, and races the sweeps, the deliveries and itself.
pub(crate) async fn operator(fleet: &Fleet) {
    let world = &fleet.world;
    while world.is_stormy() {
        sleep(world.millis(..3_000)).await;
        sleep(world.until_next_beat()).await;
        // Plans, and the other half of the payments, must come right with no help.
        let mut parked = ever_parked(&world.history());
        parked.retain(|(_, fact)| fact.payment.number % 2 == 0 && !fact.payment.is_of_a_plan());
        let Some((id, fact)) = world.pick(&parked[parked.len().saturating_sub(3)..]) else {
            continue;
        };
        let rival = async {
            if world.percent(40) {
                sleep(world.millis(..60)).await;
                act(fleet, &id, fact, any_deed(fleet), false).await;
            }
        };
        tokio::join!(biased; act(fleet, &id, fact, any_deed(fleet), false), rival);
    }
}

/// With no faults, every event that the sweeps have left must yield to an operator.
pub(crate) async fn clear_parked(fleet: &Fleet) -> Result<(), Violation> {
    let known = BTreeMap::from_iter(ever_parked(&fleet.world.history()));
    let mut left = Vec::new();
    for id in fleet.parked_ids().await {
        let unheard = || Promise::Final.broken(format!("no delivery was told that {id} is parked"));
        left.push((*known.get(&id).ok_or_else(unheard)?, id));
    }
    left.sort_by_key(|(fact, _)| match fact.news {
        News::Invoiced => 0,
        News::Paid | News::CheckedOut | News::Linked => 1,
        News::Returned(_) | News::RefundedSoFar(_) | News::Warned => 2,
        News::Undone(_) | News::Regained { .. } | News::Appealed => 3,
    });
    'events: for (fact, id) in &left {
        let is_stuck = fact.payment.is_of_a_plan();
        Promise::NeverStuck.demands(!is_stuck, || format!("{fact:?} needed an operator"))?;
        let first = if fleet.world.percent(60) { Deed::AS_IT_IS } else { any_deed(fleet) };
        // Only a spelt-out retry overrules a conflict, and a reversal may have nothing to give.
        let spelt_out = Deed::Retry { names_account: true, names_payment: true, amount: Some(1) };
        // A period that an operator credited as cash stays so, once some of it is spent.
        let last = if fact.news == News::Invoiced { Deed::Dismiss } else { Deed::AS_IT_IS };
        // A sweep whose clock is behind may find a payment due only after the month has passed. By then
        // a client's deposit rightly leaves it to an operator.
        let row = fleet.any_process().app.service.parked_event(id.parse().unwrap()).await.unwrap();
        let is_last_resort =
            !row.is_some_and(|it| it.reason.contains("had this money already, as"));
        for deed in [first, spelt_out, Deed::AS_IT_IS, last] {
            if let Ending::Settled { .. } = act(fleet, id, *fact, deed, is_last_resort).await {
                continue 'events;
            }
        }
        return Err(Promise::NeverStuck.broken(format!("no retry posts {fact:?}")));
    }
    Ok(())
}

/// The id that each delivery was told, in the order of the deliveries.
fn ever_parked(history: &History) -> Vec<(String, Fact)> {
    let told = history.exchanges.iter().filter_map(|exchange| {
        let Request::Deliver(fact) = exchange.request else { return None };
        Some((exchange.answer.as_ref()?.body["parked"].as_str()?.to_owned(), fact))
    });
    told.collect()
}

fn any_deed(fleet: &Fleet) -> Deed {
    let world = &fleet.world;
    let amount = world.percent(50).then(|| world.amount(40));
    if world.percent(35) {
        Deed::Dismiss
    } else {
        Deed::Retry { names_account: world.percent(75), names_payment: world.percent(70), amount }
    }
}

pub(super) async fn act(
    fleet: &Fleet,
    id: &str,
    fact: Fact,
    deed: Deed,
    is_last_resort: bool,
) -> Ending {
    let world = &fleet.world;
    let index = {
        let mut history = world.history();
        let (writes_before, ending) = (history.writes.len(), Ending::Unknown);
        history.acts.push(Act { fact, deed, is_last_resort, writes_before, ending });
        history.acts.len() - 1
    };
    world.log(Logged::Note(format!("act {index}: {deed:?} of {fact:?}")));

    let service = fleet.any_process().app.service;
    let (id, reason) = (id.parse().unwrap(), format!("act {index}"));
    let by = Operator {
        max_amount: None,
        name: OPERATOR,
        request_id: &service.new_request_id("act"),
        is_rehearsing: false,
    };
    let result = match deed {
        Deed::Dismiss => dismiss(&service, id, by, reason).await,
        Deed::Retry { names_account, names_payment, amount } => {
            let correction = Correction {
                account: names_account.then(|| fact.payment.account.parse().unwrap()),
                amount: amount.map(|units| units.try_into().unwrap()),
                provider_id: names_payment.then(|| fact.payment.id().parse().unwrap()),
                reason: Some(reason),
                despite_conflict: names_account && amount.is_some(),
            };
            retry(&service, id, by, &correction).await
        }
    };
    let ending = match &result {
        Ok(_) => Ending::Settled { writes_before: fleet.writes_so_far().await },
        Err(OperatorError::Unsettled(_) | OperatorError::Store(_)) => Ending::Unknown,
        Err(_) => Ending::Refused,
    };
    let told =
        result.map_or_else(|why| why.to_string(), |it| format!("{:?}", it.record.map(|it| it.id)));
    world.log(Logged::Note(format!("act {index} ends: {told}")));
    world.history().acts[index].ending = ending;
    ending
}
