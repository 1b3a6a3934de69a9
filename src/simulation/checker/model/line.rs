//! What the rules say that a record should be.

use super::grants::NEW_GRANT;
use crate::simulation::history::{
    Amended, GrantChange, GrantRules, Movement, OldAndNew, ReachedLimit, Record,
};

/// The part of a record that the rules decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    pub(crate) kind: &'a str,
    pub(crate) movement: Movement,
    pub(crate) decline: Option<&'a str>,
    pub(crate) amended: Option<Amended>,
    pub(crate) grant: Option<GrantRules>,
    pub(crate) cash_only: bool,
    pub(crate) expires_at: Option<i64>,
    pub(crate) expired_part: i64,
    /// In the order of their ids.
    pub(crate) grant_changes: Vec<GrantChange>,
    pub(crate) declined_by: Option<String>,
    pub(crate) refunded_leg: Option<String>,
    pub(crate) spenders: Vec<String>,
    pub(crate) limit: Option<ReachedLimit>,
}

impl<'a> Line<'a> {
    pub(crate) fn new(kind: &'a str, account: &str, amount: i64, balance: i64, held: i64) -> Self {
        let account = account.to_owned();
        let movement = Movement { account, amount, balance_change: balance, held_change: held };
        Self {
            kind,
            movement,
            decline: None,
            amended: None,
            grant: None,
            cash_only: false,
            expires_at: None,
            expired_part: 0,
            grant_changes: Vec::new(),
            declined_by: None,
            refunded_leg: None,
            spenders: Vec::new(),
            limit: None,
        }
    }

    pub(crate) fn by(self, spenders: &[String]) -> Self {
        Self { spenders: spenders.to_vec(), ..self }
    }

    pub(crate) fn of(record: &'a Record) -> Self {
        let kind = if record.status == "void" { "void" } else { &record.kind };
        let mut grant_changes = record.details.grant_changes.clone();
        for own in grant_changes.iter_mut().filter(|change| change.id == record.id) {
            NEW_GRANT.clone_into(&mut own.id);
        }
        grant_changes.sort_by(|one, other| one.id.cmp(&other.id));
        Self {
            kind,
            movement: record.movement.clone(),
            decline: record.decline_code.as_deref(),
            amended: record.details.amended.clone(),
            grant: record.details.grant,
            cash_only: record.details.cash_only,
            expires_at: record.expires_at,
            expired_part: record.expired_part(),
            declined_by: record.details.declined_by.clone(),
            refunded_leg: record.parent.clone().filter(|_| kind == "transfer_refund_out"),
            spenders: record.details.spenders.clone(),
            limit: record.details.limit.clone(),
            grant_changes,
        }
    }

    pub(crate) fn declined(&self, code: &'a str) -> Vec<Self> {
        let Movement { account, amount, .. } = &self.movement;
        let unmoved = Self::new(self.kind, account, *amount, 0, 0).by(&self.spenders);
        let unmoved = Self { limit: self.limit.clone(), ..unmoved };
        let Self { grant, cash_only, expires_at, .. } = *self;
        vec![Self { decline: Some(code), grant, cash_only, expires_at, ..unmoved }]
    }
}

/// The records to store, or the code of an error that stores nothing.
pub(crate) type Verdict = Result<Vec<Line<'static>>, &'static str>;

pub(crate) fn change<T: PartialEq>(old: T, asked: Option<T>) -> Option<OldAndNew<T>> {
    asked.filter(|new| *new != old).map(|new| OldAndNew { old, new })
}
