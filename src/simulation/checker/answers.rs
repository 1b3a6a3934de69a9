//! Each answer must have been true at some moment while its client waited for it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::model::Model;
use super::promise::{Judgement, Promise, Violation};
use super::writes::Replay;
use super::{facts, renewals, tables};
use crate::simulation::history::{
    Answer, Ask, Exchange, Fact, History, Patch, Record, Request, Write,
};

/// A request's budget, the moment in which a call that ran out of it may still report, and the
/// tick to which timers are rounded.
const LONGEST_WAIT: Duration = Duration::from_millis(4_003);

pub(super) fn check(history: &History, replay: &Replay<'_>) -> Judgement {
    let mut outcomes = BTreeMap::new();
    for (index, exchange) in history.exchanges.iter().enumerate() {
        let Some(answer) = &exchange.answer else { continue };
        let states = &replay.states[exchange.writes_before..=answer.writes_before];
        let case = Case { history, replay, exchange, answer, states };
        case.judge(&mut outcomes).map_err(|Violation { promise, detail }| {
            promise.broken(format!("request {index} got {answer}: {detail}"))
        })?;
    }
    Ok(())
}

/// The first request under each key that was given its outcome, and the body that it got.
type Outcomes<'a> = BTreeMap<&'a str, (&'a Ask, &'a Value)>;

struct Case<'a> {
    history: &'a History,
    replay: &'a Replay<'a>,
    exchange: &'a Exchange,
    answer: &'a Answer,
    /// From the request to the answer.
    states: &'a [Rc<Model<'a>>],
}

fn truthful(holds: bool, otherwise: &str) -> Judgement {
    Promise::Final.demands(holds, || otherwise.to_owned())
}

impl<'a> Case<'a> {
    fn judge(&self, outcomes: &mut Outcomes<'a>) -> Judgement {
        let Answer { status, body, took, .. } = self.answer;
        let is_in_time = took.is_none_or(|took| took <= LONGEST_WAIT);
        Promise::NeverStuck.demands(is_in_time, || format!("it took {took:?}"))?;
        match (&self.exchange.request, status) {
            // It claims nothing, and so cannot be wrong.
            (_, 503) => Ok(()),
            (Request::Keyed { key, ask: ask @ Ask::Amend(patch) }, 200) => {
                self.own_record(key, ask).and_then(|_| self.amended_account(patch))
            }
            (Request::Keyed { key, ask }, 201 | 402) => self.outcome(key, ask, outcomes),
            (Request::Keyed { key, ask }, 400 | 403 | 404 | 409 | 422) => self.refusal(key, ask),
            (Request::Deliver(fact), 200) => self.acknowledgement(fact),
            (Request::Deliver(_) | Request::Find { .. }, 409) => Ok(()),
            (Request::Find { key }, 200) => {
                let found = body["data"][0]["id"].as_str();
                let stored = |state: &Model<'a>| {
                    let listed = state.under_key(key).filter(|record| record.kind != "amendment");
                    listed.map(|record| &*record.id)
                };
                self.at_some_moment(|state| stored(state) == found, "the key never had that")
            }
            (Request::Open { account, .. }, 200 | 201 | 409) => {
                truthful(self.at_answer().accounts.contains_key(account), "it is not open")
            }
            (
                Request::Read { account }
                | Request::ReadLimits { account, .. }
                | Request::Amend(Patch { account, .. }),
                404,
            ) => truthful(!self.states[0].accounts.contains_key(account), "the account was open"),
            (Request::Read { account }, 200) => {
                self.at_some_moment(|state| self.shows_account(state, account), "it was never so")
            }
            (Request::ReadLimits { account, spender }, 200) => self.at_some_moment(
                |state| self.shows_limits(state, account, spender),
                "it was never so",
            ),
            (Request::Amend(patch), 200) => {
                let mut records = self.at_answer().records.iter();
                let wrote = records.any(|record| record.request_id == self.answer.request_id);
                truthful(wrote, "the amendment was not written").and(self.amended_account(patch))
            }
            // That it then goes again shows in the end.
            (Request::Resend { .. }, 202) => Ok(()),
            (Request::Resend { event }, 404) => {
                let deletes =
                    |it: &Write| matches!(it, Write::Deleted { event: its, .. } if its == event);
                let so_far = &self.history.writes[..self.answer.writes_before];
                truthful(so_far.iter().any(deletes), "the event was there")
            }
            _ => truthful(false, "nothing in the simulation calls for this status"),
        }
    }

    fn outcome(&self, key: &'a str, ask: &'a Ask, outcomes: &mut Outcomes<'a>) -> Judgement {
        let Answer { status, body, .. } = self.answer;
        let record = self.own_record(key, ask)?;
        truthful(shows(self.answer.record(), record), "the record says otherwise")?;
        truthful((*status == 402) == record.decline_code.is_some(), "the status is wrong")?;
        let first = *outcomes.entry(key).or_insert((ask, body));
        truthful(first == (ask, body), "an earlier answer under this key differs")
    }

    /// The key's record, which must be one that this request would have written.
    fn own_record(&self, key: &str, ask: &'a Ask) -> Result<&'a Record, Violation> {
        let Answer { replayed, request_id, .. } = self.answer;
        let missing = || Promise::Final.broken("the key had no record".to_owned());
        let record = self.at_answer().under_key(key).ok_or_else(missing)?;
        truthful(self.replay.authors[key].contains(&ask), "that is another request's outcome")?;
        truthful(*replayed || record.request_id == *request_id, "a replay is not marked as one")?;
        let is_fresh = |answer: &Answer| matches!(answer.status, 201 | 402) && !answer.replayed;
        truthful(*replayed || !self.twins(key).any(is_fresh), "its batch wrote it twice")?;
        Ok(record)
    }

    /// The answers to the other operations of its batch that have the same key.
    fn twins(&self, key: &str) -> impl Iterator<Item = &Answer> {
        let is_twin = move |other: &&Exchange| {
            !std::ptr::eq(*other, self.exchange)
                && matches!(&other.request, Request::Keyed { key: its, .. } if its == key)
        };
        self.history.batch_of(self.exchange).iter().filter(is_twin).flat_map(|twin| &twin.answer)
    }

    fn refusal(&self, key: &str, ask: &Ask) -> Judgement {
        let Answer { status, body, request_id, .. } = self.answer;
        let stored = self.replay.last().under_key(key);
        let wrote = stored.is_some_and(|record| record.request_id == *request_id);
        let twin_wrote = self.twins(key).any(|twin| matches!(twin.status, 201 | 402 | 503));
        truthful(!wrote || twin_wrote, "it was told that it wrote nothing, and it did")?;
        let mut others = self.history.exchanges.iter().filter_map(|other| match &other.request {
            Request::Keyed { key: its, ask } if its == key => Some((other, ask)),
            _ => None,
        });
        match status {
            403 => {
                truthful(self.states[0].under_key(key).is_none(), "the key had an outcome")?;
                truthful(self.exchange.is_over_its_max_amount(), "its client may move that much")
            }
            409 => {
                let rival = others.any(|(other, _)| {
                    !std::ptr::eq(other, self.exchange)
                        && other.writes_before <= self.answer.writes_before
                });
                truthful(rival, "no other request had used the key")
            }
            422 => {
                truthful(self.at_answer().under_key(key).is_some(), "the key had no record")?;
                let by_another = self.replay.authors[key].iter().any(|author| *author != ask);
                let given_it = others.any(|(other, its)| {
                    let status = other.answer.as_ref().map(|answer| answer.status);
                    its == ask && matches!(status, Some(200 | 201 | 402))
                });
                truthful(by_another && !given_it, "the outcome is this request's own")
            }
            _ => {
                truthful(self.states[0].under_key(key).is_none(), "the key had an outcome")?;
                let deserved = |state: &Model<'_>| {
                    let mut verdicts = self.answer.clock.iter().map(|now| state.judge(ask, *now));
                    verdicts.any(|verdict| verdict.is_err_and(|code| body["code"] == code))
                };
                self.at_some_moment(deserved, "the rules never gave that")
            }
        }
    }

    /// That a parked event is not lost shows in the end, since it is never delivered again.
    fn acknowledgement(&self, fact: &Fact) -> Judgement {
        let story = facts::Story::new(
            self.history,
            self.at_answer(),
            fact.payment,
            self.answer.writes_before,
        );
        match self.answer.body["result"].as_str() {
            Some("parked") => Ok(()),
            // Only the end shows whether a plan's event has had its effect.
            Some("applied" | "duplicate") if fact.payment.is_of_a_plan() => Ok(()),
            Some("applied" | "duplicate") => Promise::FollowsProvider
                .demands(story.settles(fact.news), || "it is not posted".to_owned()),
            _ => truthful(false, "an event that moves money was dropped"),
        }
    }

    /// The reply to a `PATCH` is the account at some moment after the change.
    fn amended_account(&self, Patch { account, serial, limits, .. }: &Patch) -> Judgement {
        let shown = |state: &Model<'_>| {
            state.records.iter().any(|record| record.serial() == Some(serial))
                && match limits {
                    Some(setting) => self.shows_limits(state, account, setting.spender),
                    None => self.shows_account(state, account),
                }
        };
        self.at_some_moment(shown, "the account was never like that after the amendment")
    }

    fn shows_limits(&self, state: &Model<'_>, id: &str, spender: &str) -> bool {
        let Answer { body, clock, .. } = self.answer;
        let account = state.accounts.get(id);
        account.is_some_and(|it| clock.iter().any(|now| it.is_shown_for(spender, body, *now)))
    }

    fn shows_account(&self, state: &Model<'_>, id: &str) -> bool {
        let (Some(account), body) = (state.accounts.get(id), &self.answer.body) else {
            return false;
        };
        let is_shown_at = |now| {
            body["available"] == account.available(now)
                && renewals::shows_allowances(body, &account.purse, now)
        };
        let grants = body["grants"].as_array().into_iter().flatten();
        let grants = grants.map(|it| json!([it["id"], it["priority"], it["balance"], it["held"]]));
        let due = account
            .purse
            .grants
            .listed()
            .map(|it| json!([it.id, it.priority, it.balance, it.held]));
        tables::shows_account(body, account)
            && body["withdrawable"] == account.unheld_cash().max(0)
            && body["overage"] == account.purse.overage
            && grants.eq(due)
            && renewals::moments(&account.purse, self.answer.clock).into_iter().any(is_shown_at)
    }

    fn at_answer(&self) -> &Model<'a> {
        self.states.last().unwrap()
    }

    fn at_some_moment(&self, holds: impl Fn(&Model<'a>) -> bool, otherwise: &str) -> Judgement {
        truthful(self.states.iter().any(|state| holds(state)), otherwise)
    }
}

pub(super) fn shows(body: &Value, record: &Record) -> bool {
    let fields = [
        ("id", json!(record.id)),
        ("kind", json!(record.kind)),
        ("status", json!(record.status)),
        ("account", json!(record.movement.account)),
        ("amount", json!(record.movement.amount)),
        ("balance_change", json!(record.movement.balance_change)),
        ("held_change", json!(record.movement.held_change)),
        ("grant_changes", json!(record.details.grant_changes)),
        ("parent", json!(record.parent)),
        ("decline_code", json!(record.decline_code)),
        ("declined_by", json!(record.details.declined_by)),
        ("spenders", json!(Some(&record.details.spenders).filter(|it| !it.is_empty()))),
        ("reference", json!(record.details.reference)),
        ("request_id", json!(record.request_id)),
    ];
    fields.iter().all(|(name, value)| body[name] == *value)
}
