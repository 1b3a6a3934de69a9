//! Readying the members of a failed group for their next try, so that whoever caused the failure
//! ends up apart from the others.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::budget::pause;
use super::member::{Ending, Member};
use crate::clock::Clock;
use crate::ledger::AccountId;
use crate::store::StoreError;

/// Why some members of a group need another try.
pub(super) enum Setback {
    /// Another process holds these accounts.
    Contended(BTreeSet<AccountId>),
    Failed(StoreError),
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

impl Setback {
    /// Returns the members for which another try can help.
    pub(super) fn prepare_retry(&self, mut members: Vec<Member>, clock: &dyn Clock) -> Vec<Member> {
        let group_size = members.len();
        if let (Self::Failed(error @ StoreError::Fatal(_)), 1)
        | (Self::Failed(error @ StoreError::Closed(_)), _) = (self, group_size)
        {
            members.into_iter().for_each(|member| member.end(Ending::Failed(error.clone())));
            return Vec::new();
        }
        // One pause for all, so that they are still together after it.
        let pauses = members.iter().map(|member| member.tries.pauses).min().unwrap_or(0);
        let until = Instant::now() + pause(clock, pauses);
        for member in &mut members {
            if self.mark(member, group_size) {
                member.tries.pauses += 1;
                member.tries.paused_until = Some(until);
            }
        }
        members
    }

    /// Notes what this try has shown, and says whether waiting can help.
    fn mark(&self, member: &mut Member, group_size: usize) -> bool {
        let tries = &mut member.tries;
        match self {
            Self::Contended(accounts) => {
                tries.contended = member.accounts.iter().find(|id| accounts.contains(id)).cloned();
                if tries.contended.is_some() {
                    tries.last_error = StoreError::Busy;
                    member.pass.only_wait_for(|id| accounts.contains(id));
                }
                tries.contended.is_some()
            }
            Self::Failed(error) => {
                (tries.last_error, tries.contended) = (error.clone(), None);
                match error {
                    _ if group_size == 1 => {}
                    StoreError::Busy => tries.keeps_to_its_accounts = true,
                    // One member may be the cause, by its size or by what is stored for it.
                    _ => tries.largest_group = group_size.div_ceil(2),
                }
                error.is_worth_a_retry()
            }
        }
    }
}
