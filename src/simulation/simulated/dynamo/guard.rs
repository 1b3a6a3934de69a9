//! Taking one safeguard out of the calls that reach the engine, to show that the checker notices.
//!
//! Each guard's comment ends with what the checker finds without it. `simulation::tests` demands that.

use serde_json::Value;

use super::action::{IS_ABSENT, outcome_in};
use crate::simulation::history::Request;
use crate::simulation::world::Table;
use crate::testing::COMMIT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    /// A record is put only if it is absent.
    /// `Once`: a key pays again.
    RecordIsAbsent,
    /// A `PATCH` without a key gets one from the server.
    /// `Once`: the server's own retry applies it again.
    KeyOfUnkeyedAmendment,
    /// Only its owner releases a claim.
    /// `Fenced`: a replaced owner frees its successor's. No money moves twice, since the record's
    /// condition still holds.
    OwnerInRelease,
    /// The shortcut takes only from an account that is plain, and has the funds.
    /// `Balanced`: a payment passes over a rule.
    PlainFunds,
    /// A commit stands only if its accounts are as they were read.
    /// `Balanced`: a record is planned on a stale balance. `AccountedFor`: it takes from stale grants.
    /// `Announced`: a crossing is missed or misstated.
    AccountVersion,
    /// A refund, capture or release decided on its parent as that is now.
    /// `Balanced`: two refunds, or a capture and a release, both win.
    ParentVersion,
    /// A refund of a transfer decided on that transfer and its legs as they are now.
    /// `Balanced`: a refund takes what another has taken already.
    LegVersions,
    /// A spender's record stands only if its account and its counters are as they were read.
    /// `WithinLimits`: a spender passes its limit.
    CounterVersions,
    /// A transaction lands whole or not at all.
    /// `Balanced`: a record is stored that its account refused.
    Atomicity,
    /// An event is in its cause's transaction, and not in one that follows.
    /// `Announced`: a record is stored without its event.
    EventInCommit,
    /// A sender changes an event's deliveries only as it has read them.
    /// `Fenced`: a sender undoes what another has noted.
    DispatchVersion,
}

const SAME_VERSION: &str = "#version = :version";

impl Guard {
    /// Whether a race with this request can come to rest on the guard. Other races are common, or
    /// have a scene, so most guards say this of every request.
    pub(crate) fn matters_to(self, request: &Request) -> bool {
        match (self, request) {
            (Self::CounterVersions, Request::Amend(patch)) => patch.limits.is_some(),
            (Self::CounterVersions, _) => false,
            _ => true,
        }
    }

    pub(super) fn remove_from(self, operation: &str, body: &mut Value) {
        if !self.protects(operation, body) {
            return;
        }
        let requests = if operation == COMMIT {
            let wrapped = body["TransactItems"].as_array_mut().unwrap().iter_mut();
            wrapped.flat_map(|one| one.as_object_mut().unwrap().values_mut()).collect()
        } else {
            vec![body]
        };
        for request in requests {
            let Some(clause) = self.clause_in(request) else { continue };
            let condition = request["ConditionExpression"].as_str().unwrap();
            // An account's last record counts as a part of its version.
            let clause = if clause == SAME_VERSION && condition.starts_with(clause) {
                condition
            } else {
                clause
            };
            // Always true, and it still uses the placeholders, as DynamoDB demands.
            let tautology = format!("({clause} OR NOT ({clause}))");
            request["ConditionExpression"] = condition.replace(clause, &tautology).into();
        }
    }

    fn protects(self, operation: &str, body: &Value) -> bool {
        let outcome = || outcome_in(operation, body);
        match self {
            Self::OwnerInRelease => operation == "DeleteItem",
            Self::KeyOfUnkeyedAmendment => {
                outcome().is_some_and(|it| it.key().starts_with("amend:"))
            }
            Self::LegVersions => outcome().is_some_and(|it| it.kind == "transfer_refund_in"),
            Self::CounterVersions => outcome().is_some_and(|it| !it.details.spenders.is_empty()),
            Self::DispatchVersion => operation == "UpdateItem",
            _ => operation == COMMIT,
        }
    }

    /// Its part of this request's condition. Two have none, since they lie in how a transaction is
    /// applied.
    fn clause_in(self, request: &Value) -> Option<&'static str> {
        let is_shortcut = request["UpdateExpression"].is_string();
        let is_new = request["ConditionExpression"] == IS_ABSENT;
        Some(match (self, Table::of(request)) {
            (Self::RecordIsAbsent | Self::KeyOfUnkeyedAmendment, Table::Payments) => IS_ABSENT,
            (Self::OwnerInRelease, Table::Idempotency) => "#owner = :owner",
            (Self::PlainFunds, Table::Accounts) => "#plain_funds >= :total",
            (Self::AccountVersion, Table::Accounts) if !is_shortcut => SAME_VERSION,
            (Self::ParentVersion | Self::LegVersions, Table::Payments) => SAME_VERSION,
            (Self::CounterVersions, Table::Accounts) => SAME_VERSION,
            (Self::CounterVersions, Table::SideRows) if is_new => IS_ABSENT,
            (Self::CounterVersions, Table::SideRows) => SAME_VERSION,
            (Self::DispatchVersion, Table::Events) => "#version = :from_version",
            _ => return None,
        })
    }
}
