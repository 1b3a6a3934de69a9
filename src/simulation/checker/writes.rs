//! Replays the writes: each must be one that a client asked for, and that the rules allowed.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::model::{Account, Line, Model};
use super::promise::{Judgement, Promise, Violation};
use super::{facts, limits, order, renewals};
use crate::simulation::history::{
    Ask, CAPPED_CLIENT, Exchange, History, MAX_AMOUNT, Patch, Record, Request, SUBSCRIBERS, Write,
    reference_under,
};

pub(super) struct Replay<'a> {
    history: &'a History,
    /// The model after each number of writes, from none.
    pub(super) states: Vec<Rc<Model<'a>>>,
    /// For each key with a record, the requests under it that would have written just that.
    pub(super) authors: BTreeMap<&'a str, Vec<&'a Ask>>,
    /// The owner of each claim.
    claims: BTreeMap<&'a str, &'a str>,
}

pub(super) fn replay(history: &History) -> Result<Replay<'_>, Violation> {
    let (states, authors, claims) = (vec![Rc::default()], BTreeMap::new(), BTreeMap::new());
    let mut replay = Replay { history, states, authors, claims };
    for (index, write) in history.writes.iter().enumerate() {
        replay.step(write).map_err(|Violation { promise, detail }| {
            promise.broken(format!("write {index} ({write}): {detail}"))
        })?;
    }
    Ok(replay)
}

impl<'a> Replay<'a> {
    pub(super) fn last(&self) -> &Model<'a> {
        self.states.last().unwrap()
    }

    fn writes_so_far(&self) -> usize {
        self.states.len() - 1
    }

    fn sent_so_far(&self) -> impl Iterator<Item = &'a Exchange> + use<'a> {
        let now = self.writes_so_far();
        self.history.exchanges.iter().take_while(move |exchange| exchange.writes_before <= now)
    }

    fn step(&mut self, write: &'a Write) -> Judgement {
        let mut next = Rc::clone(self.states.last().unwrap());
        match write {
            Write::Claimed { row, owner } => drop(self.claims.insert(row, owner)),
            Write::Vanished { row } => drop(self.claims.remove(&**row)),
            Write::Freed { row, owner } => {
                let holder = self.claims.remove(&**row);
                Promise::Fenced
                    .demands(holder == Some(owner), || format!("the claim is {holder:?}'s"))?;
            }
            Write::Opened { account, currency, low_balance } => {
                let asks_for_it = |exchange: &Exchange| {
                    matches!(&exchange.request, Request::Open { account: its, low_balance: asked, .. }
                        if its == account && asked == low_balance)
                };
                let was_asked = self.sent_so_far().any(asks_for_it);
                Promise::Balanced.demands(was_asked, || "nobody asked for that".to_owned())?;
                let foreign = !currency.starts_with("USD");
                let empty = Account { foreign, low_balance: *low_balance, ..Account::default() };
                let before = Rc::make_mut(&mut next).accounts.insert(account, empty);
                Promise::Once.demands(before.is_none(), || "it was open already".to_owned())?;
            }
            Write::Records(records) if next.under_key(records[0].key()).is_some() => {
                return Err(Promise::Once.broken("the key had a record".to_owned()));
            }
            // `plans` judges what these move.
            Write::Records(records) if records[0].is_of_a_subscriber() => {
                self.note_subscribers_payment(&records[0])?;
                records.iter().for_each(|record| Rc::make_mut(&mut next).add(record));
            }
            Write::Listed { account, .. } if SUBSCRIBERS.contains(&&**account) => {}
            Write::Records(records) => {
                let keyed = &records[0];
                Rc::make_mut(&mut next).pass_boundaries_before(records)?;
                // The records meet their accounts as those boundaries have left them, and no client does.
                let before = std::mem::replace(self.states.last_mut().unwrap(), next);
                self.check_records(records)?;
                next = std::mem::replace(self.states.last_mut().unwrap(), before);
                let model = Rc::make_mut(&mut next);
                records.iter().for_each(|record| model.add(record));
                if let Some(setting) = self.patch_of(keyed).and_then(|patch| patch.allowance) {
                    let purse = &mut model.accounts.get_mut(keyed.account()).unwrap().purse;
                    purse.set_allowance(&keyed.id, &setting, keyed.created_at);
                }
                if let Some(reached) = &keyed.details.limit
                    && self.history.events().any(|event| limits::announces(event, keyed))
                {
                    let account = model.accounts.get_mut(keyed.account()).unwrap();
                    account.announce(reached, keyed.created_at);
                }
                renewals::check_missed_periods(keyed, self.last(), model)?;
                if self.is_partial_capture(&records[0]) {
                    model.partial_captures.push(&records[0].id);
                }
            }
            Write::Listed { account, allowances, version } => {
                Rc::make_mut(&mut next).follow_row(account, allowances, *version)?;
            }
            Write::Announced(_) | Write::Dispatched { .. } | Write::Deleted { .. } => {}
        }
        self.states.push(next);
        Ok(())
    }

    fn check_records(&mut self, records: &'a [Record]) -> Judgement {
        let (keyed, model) = (&records[0], self.last());
        let key = keyed.key();
        self.check_turn(keyed)?;
        check_references(model, records)?;
        let is_allowed =
            keyed.created_by != CAPPED_CLIENT || keyed.movement.amount.abs() <= MAX_AMOUNT;
        Promise::Balanced.demands(is_allowed, || "it passes its client's max_amount".to_owned())?;

        let lines: Vec<_> = records.iter().map(Line::of).collect();
        let (right, wrong): (Vec<_>, Vec<_>) =
            self.explanations(keyed).into_iter().partition(|(_, due)| *due == lines);
        if right.is_empty() {
            let account = model.accounts.get(keyed.account());
            let nearly =
                wrong.iter().find(|(_, due)| without_grants(due) == without_grants(&lines));
            let passed = wrong.iter().find_map(|(_, due)| due[0].limit.as_ref());
            if let Some(limit) = passed.filter(|_| keyed.is_posted()) {
                return Err(Promise::WithinLimits.broken(format!("it passes {limit:?}")));
            }
            return Err(match nearly {
                Some((_, due)) => Promise::AccountedFor
                    .broken(format!("it moves the wrong grants: {due:?} is due, with {account:?}")),
                None => Promise::Balanced
                    .broken(format!("no request should have written this, with {account:?}")),
            });
        }
        self.authors.insert(key, right.into_iter().filter_map(|(ask, _)| ask).collect());
        Ok(())
    }

    fn note_subscribers_payment(&mut self, record: &'a Record) -> Judgement {
        let asks = self.sent_so_far().filter_map(|exchange| match &exchange.request {
            Request::Keyed { key, ask: ask @ Ask::Pay { account, amount, .. } }
                if (&**key, *account, *amount)
                    == (record.key(), record.account(), record.movement.amount) =>
            {
                Some(ask)
            }
            _ => None,
        });
        let asks = Vec::from_iter(asks);
        let is_explained = asks.is_empty() != (record.kind == "debit");
        self.authors.insert(record.key(), asks);
        Promise::Balanced.demands(is_explained, || "nobody asked for that".to_owned())
    }

    fn patch_of(&self, record: &Record) -> Option<&'a Patch> {
        let serial = record.serial()?;
        self.sent_so_far().filter_map(|it| it.request.patch()).find(|patch| patch.serial == serial)
    }

    /// A final capture of all that is held looks the same, so only the request can tell.
    fn is_partial_capture(&self, keyed: &Record) -> bool {
        self.authors[keyed.key()].iter().any(|ask| ask.is_partial_capture())
    }

    /// A batch writes a record only in that key's turn. The sweep's are no client's, and promise no
    /// order.
    fn check_turn(&self, keyed: &Record) -> Judgement {
        let now = self.writes_so_far();
        let authors = self.history.possible_authors(keyed).filter(|it| it.writes_before <= now);
        // An answer names the author for certain.
        let is_known = authors.clone().any(|author| author.answer.is_some());
        let authors = Vec::from_iter(authors.filter(|it| it.answer.is_some() == is_known));
        let in_turn = |author: &&Exchange| {
            author.batch.is_none() || order::is_its_turn(self.history, &self.states, author, keyed)
        };
        let is_in_turn = authors.is_empty() || authors.iter().any(in_turn);
        Promise::InOrder.demands(is_in_turn, || "it is out of its turn".to_owned())
    }

    /// All that could rightly be written under this record's key, and the client's request if it
    /// comes from one that has a key.
    fn explanations(&self, keyed: &Record) -> Vec<(Option<&'a Ask>, Vec<Line<'static>>)> {
        let (model, key, now) = (self.last(), keyed.key(), keyed.created_at);
        let mut found = Vec::from_iter(model.judge_job(key, now).map(|due| (None, due)));
        let of_facts = facts::explanations(self.history, &self.states, keyed);
        found.extend(of_facts.into_iter().map(|line| (None, vec![line])));
        for exchange in self.sent_so_far() {
            match &exchange.request {
                Request::Keyed { key: its, ask } if its == key && describes(ask, keyed) => {
                    // A decline is written a moment after its cause. All else must be right now.
                    let declined = keyed.decline_code.is_some();
                    let from = if declined { exchange.writes_before } else { self.writes_so_far() };
                    let states = self.states[from..].iter();
                    let states = states.filter(|then| order::follows_its_batch(then, model, keyed));
                    let verdicts = states.map(|then| then.judge(ask, now));
                    found.extend(verdicts.flatten().map(|due| (Some(ask), due)));
                }
                Request::Amend(patch) if keyed.serial() == Some(&patch.serial) => {
                    let due = model.judge(&Ask::Amend(patch.clone()), now);
                    found.extend(due.map(|due| (None, due)));
                }
                _ => {}
            }
        }
        found
    }
}

/// A request's records have its reference, or else that of its parent.
fn check_references(model: &Model<'_>, records: &[Record]) -> Judgement {
    let keyed = &records[0];
    let own = reference_under(keyed.key()).filter(|_| keyed.kind != "amendment");
    let parent = model.records.iter().find(|it| keyed.parent.as_ref() == Some(&it.id));
    let due = own.or_else(|| parent?.details.reference.clone());
    let is_right = records.iter().all(|record| record.details.reference == due);
    Promise::Balanced.demands(is_right, || format!("its reference should be {due:?}"))
}

fn without_grants<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let mut lines = lines.to_vec();
    lines.iter_mut().for_each(|line| line.grant_changes.clear());
    lines
}

/// Whether the record has the parent, the description or the price that was asked for.
fn describes(ask: &Ask, record: &Record) -> bool {
    match ask {
        Ask::Refund { debit: parent, .. }
        | Ask::RefundWithdrawal { withdrawal: parent, .. }
        | Ask::Extend { hold: parent, .. }
        | Ask::Capture { hold: parent, .. }
        | Ask::RefundTransfer { transfer: parent, .. }
        | Ask::End { grant: parent }
        | Ask::Release { hold: parent } => record.parent.as_ref() == Some(parent),
        Ask::Amend(patch) => record.serial() == Some(&patch.serial),
        Ask::Grant { price, .. } => record.parent.is_none() && record.price() == *price,
        _ => record.parent.is_none() && record.price().is_none(),
    }
}
