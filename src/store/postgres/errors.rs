//! Sorts PostgreSQL's errors by what they prove.

use deadpool_postgres::{PoolError, TimeoutType};
use tokio_postgres::error::{DbError, SqlState};

use crate::store::StoreError;
use crate::store::error::causes;

const ADVICE_ON_TLS: &str = "Unless `sslmode` says otherwise, a server on another machine must show \
    a certificate for its name. Add `sslrootcert=FILE` to the URL to name its authority, \
    `sslmode=require` to encrypt without that check, or `sslmode=disable` on a network that you trust";

/// Why a transaction did not go on.
pub(super) enum Failure {
    /// It met another transaction, and wrote nothing.
    Contention,
    /// A unique index refused a row, so nothing was written. That alone proves no duplicate.
    NotUnique(Box<DbError>),
    /// It was used after an earlier failure.
    Ended,
    Other(StoreError),
}

impl Failure {
    pub(super) fn is_conflict(&self) -> bool {
        matches!(self, Self::Contention | Self::NotUnique(_))
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(reply) = error.as_db_error() else {
            return Self::Other(StoreError::Unknown(causes(&error)));
        };
        match *reply.code() {
            SqlState::T_R_SERIALIZATION_FAILURE
            | SqlState::T_R_DEADLOCK_DETECTED
            | SqlState::LOCK_NOT_AVAILABLE => Self::Contention,
            SqlState::UNIQUE_VIOLATION => Self::NotUnique(Box::new(reply.clone())),
            // The triggers of a ledger that is not live.
            SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE => {
                Self::Other(StoreError::Closed(said(reply)))
            }
            _ if may_pass(reply) => Self::Other(StoreError::Unknown(said(reply))),
            _ => Self::Other(StoreError::Fatal(said(reply))),
        }
    }
}

fn may_pass(reply: &DbError) -> bool {
    let code = reply.code();
    // The classes of connections, rollbacks, resources, shutdowns and timeouts, and I/O.
    ["08", "40", "53", "57", "58"].iter().any(|class| code.code().starts_with(class))
        || *code == SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
        // `transaction_timeout`, since PostgreSQL 17. The driver has no name for it.
        || code.code() == "25P04"
        // A primary that a failover has demoted.
        || *code == SqlState::READ_ONLY_SQL_TRANSACTION
        // PostgreSQL's own internal errors end only the statement.
        || (is_unclassified(reply) && reply.severity() == "FATAL")
}

/// Hosted poolers and proxies give this one code to all their troubles, overload among them.
fn is_unclassified(reply: &DbError) -> bool {
    *reply.code() == SqlState::INTERNAL_ERROR
}

/// Without the detail, which quotes the row and so users' data.
fn said(reply: &DbError) -> String {
    format!("PostgreSQL answered {}: {}", reply.code().code(), reply.message())
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Contention => Self::Busy,
            Failure::NotUnique(reply) => Self::Fatal(said(&reply)),
            Failure::Ended => Self::Fatal("a transaction was used after it failed".to_owned()),
            Failure::Other(error) => error,
        }
    }
}

impl From<PoolError> for StoreError {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Timeout(TimeoutType::Wait) => Self::Busy,
            PoolError::Backend(error) => match error.as_db_error() {
                Some(reply) if is_unclassified(reply) => Self::Unknown(said(reply)),
                None if error.to_string().contains("TLS") => {
                    Self::Unknown(format!("{}. {ADVICE_ON_TLS}", causes(&error)))
                }
                _ => Failure::from(error).into(),
            },
            error => Self::Unknown(format!("cannot connect to PostgreSQL: {error}")),
        }
    }
}
