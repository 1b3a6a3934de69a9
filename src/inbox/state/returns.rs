//! One refund or dispute: the provider's latest word on it, and the records that have moved its money.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::lots::Origin;
use super::sums::{less, total};
use crate::clock::Timestamp;
use crate::ledger::{Currency, Kind, Minor, RecordId, is_default};
use crate::providers::{ReturnId, Says, Statement};

/// Its sums are in the provider's units, but for `worth`, `reinvested`, `pin.amount`, `takings` and `given_alone`.
#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "is_default")],
    Vec => #[serde(default, skip_serializing_if = "is_default")],
    Minor => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Return {
    pub(in crate::inbox) id: ReturnId,
    pub(in crate::inbox) currency: Option<Currency>,
    /// What it took, by each object that says so. Only a return that goes by its payment has several.
    pub(in crate::inbox) claims: Vec<Sum>,
    /// What has come back in parts, or has been captured.
    pub(in crate::inbox) parts: Vec<Sum>,
    latest: Option<Word>,
    /// What a reversal says that it was for.
    pub(in crate::inbox) whole: Option<Minor>,
    /// An operator says that it was taken elsewhere, as before an import.
    pub(in crate::inbox) is_presumed: bool,
    /// What was taken elsewhere, once that has come back and been taken again.
    pub(in crate::inbox) taken_elsewhere: Minor,
    /// Whether every event leaves open that it only frees what was not captured.
    pub(super) may_be_release: Option<bool>,
    /// Of a credit: the invoice that it is for.
    pub(in crate::inbox) invoice: Option<String>,
    /// Of unused time: its price, and what it takes in place of a share.
    pub(in crate::inbox) price: Option<String>,
    pub(in crate::inbox) worth: Option<Minor>,
    /// The part of `worth` whose money paid for other lines of its invoice.
    pub(in crate::inbox) reinvested: Minor,
    pub(in crate::inbox) pin: Option<Pin>,
    pub(in crate::inbox) takings: Vec<Taking>,
    /// What reversals gave back that no record here had taken.
    pub(in crate::inbox) given_alone: Minor,
    pub(in crate::inbox) last_reversal: Option<RecordId>,
    /// What its records show as having gone back.
    pub(in crate::inbox) reported: Minor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Sum {
    pub(in crate::inbox) object: String,
    amount: Minor,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) before_tax: Option<Minor>,
    #[serde(default, skip_serializing_if = "is_default")]
    is_guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Word {
    at: Option<Timestamp>,
    appeals: u8,
    stage: Stage,
}

/// Of two words with the same time, the greater stage is the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Open,
    Lost,
    Regained(Minor),
    Undone,
    Total(Minor),
}

/// An operator's amount in place of a share: with `out` gone back, the account has lost `amount`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Pin {
    pub(in crate::inbox) out: Minor,
    pub(in crate::inbox) amount: Minor,
    /// It is the provider's own sum, for want of a deposit to take a share of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) is_provisional: bool,
}

/// A record that took money.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Taking {
    pub(in crate::inbox) record: RecordId,
    pub(in crate::inbox) kind: Kind,
    pub(in crate::inbox) deposit: Option<RecordId>,
    /// Unless that is the deposit's own record.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) from: Option<Origin>,
    pub(in crate::inbox) share: Minor,
    /// What no reversal has given back.
    pub(in crate::inbox) left: Minor,
}

impl Taking {
    pub(super) fn origin(&self) -> Option<Origin> {
        self.from.or(self.deposit.map(Origin::Record))
    }
}

/// A statement, with the object that makes it.
pub(in crate::inbox) struct Heard<'a> {
    pub(in crate::inbox) said: &'a Statement,
    pub(in crate::inbox) object: &'a str,
    pub(in crate::inbox) at: Option<Timestamp>,
    /// It was worked out from an operator's amount, so the provider's own sum replaces it.
    pub(in crate::inbox) is_guess: bool,
}

impl Word {
    /// Times count as equal if either is unknown.
    fn by_time(&self, other: &Self) -> Ordering {
        let by_clock = self.at.zip(other.at).map_or(Ordering::Equal, |(own, its)| own.cmp(&its));
        by_clock.then(self.appeals.cmp(&other.appeals))
    }
}

impl Heard<'_> {
    fn word(&self) -> Option<Word> {
        let stage = match &self.said.says {
            Says::Taken { is_lost: false, .. } => Stage::Open,
            Says::Taken { is_lost: true, .. } => Stage::Lost,
            Says::SoFar(regained) => Stage::Regained(regained.amount),
            Says::Undone { .. } => Stage::Undone,
            Says::Total(total) => Stage::Total(total.amount),
            Says::Part(_) | Says::Captured(_) => return None,
        };
        Some(Word { at: self.at.filter(|_| self.said.is_dated), appeals: self.said.appeals, stage })
    }
}

impl Return {
    pub(super) fn new(id: ReturnId) -> Self {
        Self {
            id,
            currency: None,
            claims: Vec::new(),
            parts: Vec::new(),
            latest: None,
            whole: None,
            is_presumed: false,
            taken_elsewhere: Minor::ZERO,
            may_be_release: None,
            invoice: None,
            price: None,
            worth: None,
            reinvested: Minor::ZERO,
            pin: None,
            takings: Vec::new(),
            given_alone: Minor::ZERO,
            last_reversal: None,
            reported: Minor::ZERO,
        }
    }

    /// Says whether the statement has replaced a guess.
    pub(super) fn hear(&mut self, heard: &Heard<'_>) -> Result<bool, String> {
        let Heard { said, object, is_guess, .. } = *heard;
        if let Some(sum) = said.says.money().filter(|_| !is_guess) {
            let currency = self.currency.get_or_insert(sum.currency.clone());
            if *currency != sum.currency && !matches!(said.says, Says::Undone { .. }) {
                return Err(format!("it disagrees with an earlier event, which is in {currency}"));
            }
        }
        let was_given_back = self.is_presumed && self.claims.is_empty() && self.is_reversed();
        if let Some(word) = heard.word() {
            let order = |latest: Word| word.by_time(&latest).then(word.stage.cmp(&latest.stage));
            if self.latest.is_none_or(|latest| order(latest).then(word.at.cmp(&latest.at)).is_gt())
            {
                self.latest = Some(word);
            }
        }
        let (sums, amount, before_tax) = match &said.says {
            Says::Taken { sum, before_tax, .. } => {
                self.id.way = said.of.way;
                self.may_be_release =
                    Some(said.may_be_uncaptured && self.may_be_release != Some(false));
                if was_given_back && !self.is_reversed() {
                    self.taken_elsewhere = sum.amount;
                }
                (&mut self.claims, sum.amount, *before_tax)
            }
            Says::Part(sum) | Says::Captured(sum) => (&mut self.parts, sum.amount, None),
            Says::Undone { whole } => {
                self.whole = self.whole.max(whole.as_ref().map(|sum| sum.amount));
                return Ok(false);
            }
            Says::SoFar(_) | Says::Total(_) => return Ok(false),
        };
        // The parts of one Adyen reversal share its id.
        let is_part = matches!(said.says, Says::Part(_));
        let new = Sum { object: object.to_owned(), amount, before_tax, is_guess };
        let is_it = |old: &&mut Sum| {
            old.object == object && (!is_part || old.is_guess || old.amount == amount)
        };
        match sums.iter_mut().find(is_it) {
            None => sums.push(new),
            Some(old) if old.is_guess => {
                *old = new;
                return Ok(!is_guess);
            }
            Some(old) if old.amount == amount => {}
            Some(old) => {
                return Err(format!(
                    "it disagrees with an earlier event, which says {}",
                    old.amount
                ));
            }
        }
        Ok(false)
    }

    pub(in crate::inbox) fn sums(&self) -> usize {
        self.claims.len() + self.parts.len()
    }

    pub(in crate::inbox) fn claimed(&self) -> Minor {
        total(self.claims.iter().map(|claim| claim.amount))
    }

    pub(in crate::inbox) fn regained_in_parts(&self) -> Minor {
        total(self.parts.iter().map(|part| part.amount))
    }

    /// Negative for a presumed return of which something has come back.
    pub(super) fn still_out(&self) -> Minor {
        let (claimed, parts) = (self.claimed(), self.regained_in_parts());
        let regained = match self.latest.map(|word| word.stage) {
            Some(Stage::Undone) => claimed.max(parts).max(self.whole.unwrap_or_default()),
            Some(Stage::Regained(so_far)) => total([so_far, parts]),
            _ => parts,
        };
        let may_be_negative = self.is_presumed && self.claims.is_empty();
        let out = less(claimed, regained);
        if may_be_negative { out } else { less(out.max(Minor::ZERO), self.taken_elsewhere) }
    }

    /// A total of refunds still counts those that have failed since it was stated.
    pub(super) fn total_less_failed<'a>(&self, refunds: impl Iterator<Item = &'a Self>) -> Minor {
        let Some(word @ Word { stage: Stage::Total(stated), .. }) = self.latest else {
            return Minor::ZERO;
        };
        let has_failed_since = |refund: &&Self| {
            refund
                .latest
                .is_some_and(|its| its.stage == Stage::Undone && its.by_time(&word).is_ge())
        };
        let failed = refunds.filter(has_failed_since).map(|it| it.whole.unwrap_or(it.claimed()));
        less(stated, total(failed))
    }

    /// Its claims are the captures that have failed, and its parts all that were made.
    pub(super) fn uncaptured_of(&self, authorised: Option<Minor>) -> Minor {
        let failed = self.claims.iter().map(|claim| claim.amount).max().unwrap_or_default();
        if self.parts.is_empty() {
            return failed;
        }
        let stands =
            |capture: &&Sum| self.claims.iter().all(|claim| claim.object != capture.object);
        let captured = total(self.parts.iter().filter(stands).map(|capture| capture.amount));
        less(authorised.unwrap_or(failed), captured).max(Minor::ZERO)
    }

    pub(super) fn is_unused_time(&self) -> bool {
        self.worth.is_some()
    }

    pub(in crate::inbox) fn is_undone(&self) -> bool {
        self.latest.is_some_and(|word| word.stage == Stage::Undone)
    }

    /// Whether the latest word is that some or all of it has come back.
    pub(in crate::inbox) fn is_reversed(&self) -> bool {
        self.latest.is_some_and(|word| word.stage > Stage::Lost)
    }

    /// Whether it had come back before this statement was made.
    pub(in crate::inbox) fn was_reversed_before(&self, heard: &Heard<'_>) -> bool {
        let is_later = |(new, old): (Word, Word)| new.by_time(&old).is_gt();
        self.is_reversed() && heard.word().zip(self.latest).is_some_and(is_later)
    }

    /// A loss with the same time as a win, so that nothing says which came last.
    pub(in crate::inbox) fn is_contradicted_by(&self, heard: &Heard<'_>) -> bool {
        let pair = heard.word().zip(self.latest).filter(|(new, old)| new.by_time(old).is_eq());
        pair.is_some_and(|(new, old)| (new.stage, old.stage) == (Stage::Lost, Stage::Undone))
    }

    /// The time and the appeals of the latest word.
    pub(in crate::inbox) fn last_heard(&self) -> (Option<Timestamp>, u8) {
        self.latest.map_or((None, 0), |word| (word.at, word.appeals))
    }

    /// What its records have taken, less what they have given back.
    pub(in crate::inbox) fn posted(&self) -> Minor {
        less(total(self.takings.iter().map(|taking| taking.left)), self.given_alone)
    }

    /// An amount that was given with nothing out is no rate for any other sum.
    pub(in crate::inbox) fn pin_for(&self, out: Minor) -> Option<Pin> {
        self.pin.filter(|pin| pin.out == out || pin.out != Minor::ZERO)
    }
}
