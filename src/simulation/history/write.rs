//! A change that has landed in a table, in the same form for every store.

use std::fmt;

use super::outgoing::{Delivery, Event};
use super::record::{Record, short};

#[derive(Clone, Debug)]
pub(crate) enum Write {
    /// The records of one request. Those of a group follow each other, in the order of the call.
    Records(Vec<Record>),
    Opened {
        account: String,
        currency: String,
        low_balance: Option<i64>,
    },
    /// The ids of an account's allowances, when they have changed. The row's version is at least
    /// its writer's time, in microseconds.
    Listed {
        account: String,
        allowances: Vec<String>,
        version: i64,
    },
    /// An owner has taken a key's lease. `row` is the id of that claim.
    Claimed {
        row: String,
        owner: String,
    },
    Freed {
        row: String,
        owner: String,
    },
    /// A fault has deleted a claim.
    Vanished {
        row: String,
    },
    Announced(Box<Event>),
    /// A sender's lease or note, or a resend. `at` is the true time, in microseconds.
    Dispatched {
        event: String,
        deliveries: Vec<Delivery>,
        at: i64,
    },
    Deleted {
        event: String,
        at: i64,
    },
}

impl Write {
    pub(crate) fn records(&self) -> &[Record] {
        if let Self::Records(records) = self { records } else { &[] }
    }
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Records(records) => {
                let each: Vec<_> = records.iter().map(Record::to_string).collect();
                f.write_str(&each.join(" and "))
            }
            Self::Opened { account, currency, low_balance } => {
                write!(f, "{account} opened in {currency}, low at {low_balance:?}")
            }
            Self::Listed { account, allowances, .. } => {
                let ids = Vec::from_iter(allowances.iter().map(|id| short(id)));
                write!(f, "{account} has the allowances {ids:?}")
            }
            Self::Claimed { row, owner } => write!(f, "{} claimed by {}", short(row), short(owner)),
            Self::Freed { row, owner } => write!(f, "{} freed by {}", short(row), short(owner)),
            Self::Vanished { row } => write!(f, "{} loses its row", short(row)),
            Self::Announced(event) => write!(f, "{event}"),
            Self::Dispatched { event, deliveries, .. } => {
                let each: Vec<_> = deliveries.iter().map(Delivery::to_string).collect();
                write!(f, "{}: {}", short(event), each.join(", "))
            }
            Self::Deleted { event, .. } => write!(f, "{} deleted", short(event)),
        }
    }
}
