//! Whether a row of the destination is one that the source has left behind.
//!
//! | row | the source lacks it | the two differ |
//! |---|---|---|
//! | account | ahead | behind if it has fewer records and the same settings; ahead if it has more, or is another account; otherwise in doubt |
//! | record | ahead | behind if only its progress is older; otherwise ahead |
//! | side row | ahead | in doubt if its version is lower; otherwise ahead |
//! | parked event | in doubt | behind if only its tries differ; otherwise in doubt |
//! | event | behind if it is past its 30 days; otherwise in doubt | behind if only its deliveries are older; ahead if they are not; in doubt if it was made anew |

use crate::clock::Timestamp;
use crate::ledger::Account;
use crate::service::EVENT_LIFETIME;
use crate::store::copy::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Same,
    /// Nothing is lost by taking the source's row, or by deleting this one where it has none.
    Behind,
    /// The rows cannot tell. A parked event that the source has settled looks like one that only the
    /// destination received, and format 1 has no record of a freeze.
    InDoubt,
    /// It holds something that the source never had.
    Ahead,
}

pub(super) fn standing(row: &Row, at_source: Option<&Row>, now: Timestamp) -> Standing {
    let behind_if = |is_so: bool, otherwise| if is_so { Standing::Behind } else { otherwise };
    match (row, at_source) {
        (row, Some(source)) if row == source => Standing::Same,
        (Row::Account(row), Some(Row::Account(source))) => of_account(row, source),
        (Row::Record(row), Some(Row::Record(source))) => behind_if(
            row.entry == source.entry && row.progress.version < source.progress.version,
            Standing::Ahead,
        ),
        (Row::Side(row), Some(Row::Side(source))) if row.version < source.version => {
            Standing::InDoubt
        }
        (Row::Account(_) | Row::Record(_) | Row::Side(_), _) => Standing::Ahead,

        (Row::Parked(row), Some(Row::Parked(source))) => behind_if(
            (&row.event, row.parked_at) == (&source.event, source.parked_at),
            Standing::InDoubt,
        ),
        (Row::Parked(_), _) => Standing::InDoubt,

        (Row::Event(row), Some(Row::Event(source))) if row.event == source.event => {
            behind_if(row.version < source.version, Standing::Ahead)
        }
        (Row::Event(row), _) => {
            behind_if(now.since(row.event.created_at) >= EVENT_LIFETIME, Standing::InDoubt)
        }
    }
}

/// Whatever the destination has posted on its own shows in its records, which are judged too.
fn of_account(row: &Account, source: &Account) -> Standing {
    let opening = |it: &Account| (it.currency.clone(), it.created_at, it.created_by.clone());
    let settings = |it: &Account| {
        let allowances = it.schedules().map(|it| (it.name.clone(), it.terms.clone()));
        let allowances = Vec::from_iter(allowances);
        (it.frozen, it.overdraft_limit, it.low_balance, it.metadata.clone(), it.zone(), allowances)
    };
    if opening(row) != opening(source) || row.posted > source.posted {
        Standing::Ahead
    } else if row.posted < source.posted && settings(row) == settings(source) {
        Standing::Behind
    } else {
        Standing::InDoubt
    }
}
