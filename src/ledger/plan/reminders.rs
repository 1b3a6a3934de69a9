//! The plan that announces the grants whose `remind_at` has come. It moves no money, and so has no
//! key and no record.

use super::{Change, Commit};
use crate::clock::Timestamp;
use crate::ledger::{Account, Event, Grants};

/// With their account, they fit one DynamoDB transaction. Any others stay due.
const MOST_AT_ONCE: usize = 64;

/// Marks the grants as reminded, and writes their events. `None` if none is due.
///
/// An event may exist already: a grant that was used up and then refunded has forgotten its reminder.
pub(crate) fn reminders(account: Account, now: Timestamp) -> Option<Commit> {
    let (mut grants, mut events) = (account.grants.to_vec(), Vec::new());
    for grant in grants.iter_mut().filter(|it| it.needs_reminder(now)).take(MOST_AT_ONCE) {
        grant.reminded = true;
        // After its expiry, the news is `grant.expired`.
        events.extend((!grant.has_expired(now)).then(|| Event::reminder(&account, grant, now)));
    }
    let reminded = Account { grants: Grants::of(grants), ..account.clone() };
    (reminded != account).then(|| {
        let changes = vec![Change::writing(Some(account.into()), reminded.into(), now)];
        Commit { changes, events, ..Commit::default() }
    })
}
