//! What a provider's events should do, in whatever order and number they come, and whatever an
//! operator does meanwhile: the rules of `docs/webhooks.md`, written a second time.

mod due;
mod story;

use std::rc::Rc;

pub(super) use self::due::explanations;
pub(super) use self::story::{Story, money_returned};
use self::story::{is_beside, payment_of};
use super::model::Model;
use super::promise::{Judgement, Promise};
use crate::simulation::history::{Act, Ending, History, Record};

/// The type of the event that announces a posted record, if a fact wrote it.
pub(super) fn event_type(record: &Record) -> Option<&'static str> {
    match &*record.kind {
        "deposit" if record.provider.is_some() => Some("provider.deposited"),
        "provider_refund" | "chargeback" => Some("provider.returned"),
        "reversal" => Some("provider.reversed"),
        _ => None,
    }
}

/// After each of its records, a payment has one deposit, and has had returned what some of its events
/// would give. `states` has the model after each number of writes.
pub(super) fn check_writes(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    for (index, write) in history.writes.iter().enumerate() {
        let Some(record) = write.records().first().filter(|it| !is_beside(it)) else { continue };
        let Some(payment) = payment_of(history, record) else { continue };
        let [before, after] =
            [index, index + 1].map(|at| Story::new(history, &states[at], payment, at));
        let is_second =
            record.is_posted() && record.kind == "deposit" && before.deposit().is_some();
        Promise::FollowsProvider
            .demands(!is_second, || format!("write {index} ({write}) credits it again"))?;
        Promise::FollowsProvider.demands(
            !after.is_by_the_events() || after.follows(None) || after.is_half_undone(record),
            || {
                format!(
                    "after write {index} ({write}), no choice of {:?} takes {}",
                    after.told,
                    after.returned()
                )
            },
        )?;
    }
    Ok(())
}

/// In the end no event is lost, and each payment is as all its events would leave it, in any order.
pub(super) fn check_settled(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    for (index, act) in history.acts.iter().enumerate() {
        check_act(history, states, index, act)?;
    }
    for fact in history.facts_sent(usize::MAX).filter(|fact| !fact.payment.is_of_a_plan()) {
        let story = Story::new(history, states.last().unwrap(), fact.payment, usize::MAX);
        Promise::FollowsProvider
            .demands(story.settles(fact.news), || format!("{fact:?} is lost"))?;
        let (returned, due) = (story.returned(), story.due(&story.to_follow()));
        Promise::FollowsProvider.demands(returned == due || !story.is_by_the_events(), || {
            format!("{:?} has had {returned} returned, and not {due}", fact.payment)
        })?;
    }
    Ok(())
}

fn check_act(history: &History, states: &[Rc<Model<'_>>], index: usize, act: &Act) -> Judgement {
    let story = |writes: usize| Story::new(history, &states[writes], act.fact.payment, writes);
    let is_true = match act.ending {
        Ending::Settled { writes_before } => story(writes_before).settles(act.fact.news),
        // Of the two records that replace a deposit, the second may be refused.
        Ending::Refused => states
            .last()
            .unwrap()
            .records
            .iter()
            .all(|it| it.act() != Some(index) || it.is_return() && act.fact.news.is_of_sale()),
        Ending::Unknown => true,
    };
    Promise::Final.demands(is_true, || format!("act {index} was told {:?}", act.ending))?;

    let (mut others, then) =
        (history.acts.iter().filter(|other| !other.is_last_resort), story(act.writes_before));
    let adjusts_it =
        |it: &&Record| it.kind == "adjustment" && it.account() == act.fact.payment.account;
    let has_cause = !act.is_last_resort
        || others.any(|other| other.fact.payment == act.fact.payment)
        || then.is_before_import()
        || then.model.records.iter().any(adjusts_it);
    Promise::NeverStuck.demands(has_cause, || format!("{:?} needed an operator", act.fact))
}
