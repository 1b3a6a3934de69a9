//! The statements of a running ledger. A fresh payment sends these, a line to a round trip:
//!
//! ```text
//! CLAIM_KEYS
//! BEGIN_WRITE, LOCK_ONE_ACCOUNT
//! COMPLETE_KEYS, CHANGE_ONE_ACCOUNT, INSERT_ONE_RECORD, COMMIT
//! ```
//!
//! A group sends the forms that take an array for each column. Those cost nearly twice as much to
//! plan, which is why three of those also have a form for one row.

/// Limits are set in each transaction, since a pooler shares sessions.
///
/// A lock is given up before the caller's second is over, so that contention reads as busy. A frozen
/// process loses its locks after the idle limit, and whatever it had queued behind them has timed
/// out by then, which keeps the whole delay under a lease.
macro_rules! begin {
    ($($more:literal),+) => {
        concat!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; \
             SET LOCAL lock_timeout = '400ms'; \
             SET LOCAL idle_in_transaction_session_timeout = '2s'; ",
            $($more),+
        )
    };
}

/// A command allows a read ten seconds.
pub(crate) const BEGIN_READ: &str = begin!("SET LOCAL statement_timeout = '10s'");
/// A claim that a crash loses only makes its commit fail, so it need not wait for the disk.
pub(crate) const BEGIN_TAKE_OVER: &str =
    begin!("SET LOCAL statement_timeout = '1s'; ", "SET LOCAL synchronous_commit = off");
pub(crate) const BEGIN_WRITE: &str =
    begin!("SET LOCAL statement_timeout = '1s'; ", "SELECT payonce_wait_for_disk()");
/// Every read sees the instant of the first. It locks no row, so it may idle for longer.
pub(crate) const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
    SET LOCAL lock_timeout = '400ms'; \
    SET LOCAL idle_in_transaction_session_timeout = '10s'; \
    SET LOCAL statement_timeout = '10s'";
pub(crate) const COMMIT: &str = "COMMIT";
pub(crate) const ROLLBACK: &str = "ROLLBACK";

/// The functions are in `schema.sql`.
pub(crate) const CLAIM_KEYS: &str = "SELECT * FROM payonce_claim_keys($1, $2, $3, $4, $5, $6, $7)";

/// Only if the row is still the one that was judged free.
pub(crate) const TAKE_OVER: &str = "
    UPDATE idempotency
    SET owner = $2, lease_until = $3, keep_until = $4, format = $5,
        state = 'processing', outcome = NULL
    WHERE id = $1 AND owner = $6 AND lease_until IS NOT DISTINCT FROM $7
    RETURNING true";

/// A lost claim has to fail on the server, because the COMMIT is sent without waiting for this.
pub(crate) const COMPLETE_KEYS: &str = "SELECT payonce_complete_keys($1, $2)";

pub(crate) const RELEASE_KEY: &str =
    "DELETE FROM idempotency WHERE id = $1 AND owner = $2 AND state = 'processing'";

pub(crate) const KEYS: &str = "
    SELECT k.id AS key_id, k.format AS key_format, k.owner, k.lease_until, k.keep_until, p.*
    FROM idempotency k LEFT JOIN payments p ON p.id = k.outcome
    WHERE k.id = ANY ($1)";

/// Skips what another sweep is deleting, or a request is taking over.
pub(crate) const DELETE_EXPIRED_KEYS: &str = "
    DELETE FROM idempotency WHERE id = ANY (ARRAY(
        SELECT id FROM idempotency WHERE keep_until <= $1
        ORDER BY keep_until LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING true";

pub(crate) const ACCOUNT: &str = "SELECT * FROM accounts WHERE id = $1";

pub(crate) const SOME_ACCOUNTS: &str = "SELECT * FROM accounts WHERE id = ANY ($1)";

/// `NO KEY`, so that a decline's foreign key need not wait for the account.
pub(crate) const LOCK_ACCOUNTS: &str =
    "SELECT * FROM accounts WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE";

pub(crate) const LOCK_ONE_ACCOUNT: &str = "SELECT * FROM accounts WHERE id = $1 FOR NO KEY UPDATE";

pub(crate) const LOCK_FREE_ACCOUNTS: &str =
    "SELECT * FROM accounts WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED";

pub(crate) const EXISTING_ACCOUNTS: &str = "SELECT id FROM accounts WHERE id = ANY ($1)";

/// A lock that is taken between these two is given back by the second.
pub(crate) const BEGIN_WAITING: &str = "SAVEPOINT waiting";
pub(crate) const END_WAITING: &str = "ROLLBACK TO waiting; RELEASE waiting";

pub(crate) const INSERT_ACCOUNTS: &str = "
    INSERT INTO accounts (
        id, currency, scale, balance, held, posted, last_posted_at, last_posted_id,
        frozen, overdraft_limit, metadata, created_at, created_by, grants, due_at, due_grant,
        low_balance, format)
    SELECT * FROM unnest(
        $1, $2, $3, $4, $5, $6, $7, $8,
        $9, $10, $11, $12, $13, $14, $15, $16,
        $17, $18)";

/// A NULL leaves its column as it is.
pub(crate) const CHANGE_ACCOUNTS: &str = "
    UPDATE accounts a
    SET balance = a.balance + c.balance, held = a.held + c.held, posted = a.posted + c.posted,
        last_posted_at = coalesce(c.last_posted_at, a.last_posted_at),
        last_posted_id = coalesce(c.last_posted_id, a.last_posted_id)
    FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::timestamptz[], $6::text[])
        AS c (id, balance, held, posted, last_posted_at, last_posted_id)
    WHERE a.id = c.id";

pub(crate) const CHANGE_ONE_ACCOUNT: &str = "
    UPDATE accounts
    SET balance = balance + $2, held = held + $3, posted = posted + $4,
        last_posted_at = coalesce($5, last_posted_at),
        last_posted_id = coalesce($6, last_posted_id)
    WHERE id = $1";

/// A NULL leaves its column as it is.
pub(crate) const AMEND_ACCOUNTS: &str = "
    UPDATE accounts a
    SET frozen = coalesce(c.frozen, a.frozen),
        overdraft_limit = coalesce(c.overdraft_limit, a.overdraft_limit),
        metadata = coalesce(c.metadata, a.metadata)
    FROM unnest($1::text[], $2::boolean[], $3::bigint[], $4::jsonb[])
        AS c (id, frozen, overdraft_limit, metadata)
    WHERE a.id = c.id";

/// Apart from `CHANGE_ACCOUNTS`, so that a plain account pays nothing for them. They share a
/// statement because the format must cover both at every step.
pub(crate) const CHANGE_GRANTS_AND_THRESHOLDS: &str = "
    UPDATE accounts a
    SET grants = c.grants, due_at = c.due_at, due_grant = c.due_grant,
        low_balance = c.low_balance, format = c.format
    FROM unnest($1::text[], $2::jsonb[], $3::timestamptz[], $4::text[], $5::bigint[], $6::bigint[])
        AS c (id, grants, due_at, due_grant, low_balance, format)
    WHERE a.id = c.id";

pub(crate) const ALL_ACCOUNTS: &str = "SELECT * FROM accounts WHERE id > $1 ORDER BY id LIMIT $2";

macro_rules! insert_records {
    ($rows:literal) => {
        concat!(
            "INSERT INTO payments (
                id, key_space, idempotency_key, fingerprint, kind, first_status, status, decline_code,
                account, amount, currency, scale, balance_change, held_change,
                parent, counterparty, expires_at,
                provider_id, provider_amount, provider_currency, provider_scale, occurred_at,
                created_by, request_id, description, metadata, details, amended_account, created_at,
                format) ",
            $rows,
            " ( $1, $2, $3, $4, $5, $6, $7, $8,
                $9, $10, $11, $12, $13, $14,
                $15, $16, $17,
                $18, $19, $20, $21, $22,
                $23, $24, $25, $26, $27, $28, $29,
                $30)"
        )
    };
}

pub(crate) const INSERT_RECORDS: &str = insert_records!("SELECT * FROM unnest");
pub(crate) const INSERT_ONE_RECORD: &str = insert_records!("VALUES");

pub(crate) const LOCK_RECORDS: &str =
    "SELECT id, version FROM payments WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE";

pub(crate) const LOCK_FREE_RECORDS: &str =
    "SELECT id, version FROM payments WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED";

/// Their versions were checked under the lock.
pub(crate) const UPDATE_RECORDS: &str = "
    UPDATE payments p
    SET status = u.status, amount_refunded = u.amount_refunded,
        amount_expired = u.amount_expired, expired_at = u.expired_at, closed_at = u.closed_at,
        version = u.version
    FROM unnest(
        $1::text[], $2::text[], $3::bigint[], $4::bigint[], $5::timestamptz[], $6::timestamptz[],
        $7::bigint[]
    ) AS u (id, status, amount_refunded, amount_expired, expired_at, closed_at, version)
    WHERE p.id = u.id";

pub(crate) const RECORD: &str = "SELECT * FROM payments WHERE id = $1";

pub(crate) const SOME_RECORDS: &str = "SELECT * FROM payments WHERE id = ANY ($1)";

pub(crate) const RECORDS_OF_KEYS: &str = "
    SELECT * FROM payments
    WHERE (key_space, idempotency_key) IN (SELECT * FROM unnest($1::text[], $2::text[]))";

pub(crate) const ALL_RECORDS: &str = "SELECT * FROM payments WHERE id > $1 ORDER BY id LIMIT $2";

pub(crate) const HISTORY_OLDEST_FIRST: &str = "
    SELECT * FROM payments
    WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
    ORDER BY created_at, id LIMIT $6";

pub(crate) const HISTORY_NEWEST_FIRST: &str = "
    SELECT * FROM payments
    WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
    ORDER BY created_at DESC, id DESC LIMIT $6";

pub(crate) const AMENDMENTS: &str = "
    SELECT * FROM payments
    WHERE amended_account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
    ORDER BY created_at DESC, id DESC LIMIT $6";

pub(crate) const CHILDREN: &str = "
    SELECT * FROM payments WHERE parent = $1 AND (created_at, id) > ($2, $3)
    ORDER BY created_at, id LIMIT $4";

pub(crate) const RECORDS_OF_PROVIDER_ID: &str = "
    SELECT * FROM payments WHERE provider_id = $1 AND (created_at, id) > ($2, $3)
    ORDER BY created_at, id LIMIT $4";

/// Adds up the first `$6` records of a range. `$7` to `$9` say whether to group by day, month and
/// kind, and `$10` has up to five keys of metadata. Every row also says where the stretch ended.
pub(crate) const TOTALS: &str = "
    WITH stretch AS MATERIALIZED (
        SELECT id, created_at, format, balance_change,
            CASE WHEN $7 THEN to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD') END AS day,
            CASE WHEN $8 THEN to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM') END AS month,
            CASE WHEN $9 THEN kind END AS kind,
            ARRAY[metadata ->> ($10::text[])[1], metadata ->> ($10::text[])[2],
                  metadata ->> ($10::text[])[3], metadata ->> ($10::text[])[4],
                  metadata ->> ($10::text[])[5]] AS metadata
        FROM payments
        WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
        ORDER BY created_at, id LIMIT $6
    ), extent AS (
        SELECT count(*) AS records, max(format) AS format FROM stretch
    ), ending AS (
        SELECT id AS last_id, created_at AS last_at FROM stretch
        ORDER BY created_at DESC, id DESC LIMIT 1
    ), totals AS (
        SELECT day, month, kind, metadata, count(*), sum(balance_change)::text AS balance_change
        FROM stretch WHERE balance_change <> 0 GROUP BY day, month, kind, metadata
    )
    SELECT * FROM extent CROSS JOIN ending LEFT JOIN totals ON true";

pub(crate) const DUE_HOLDS: &str = "
    SELECT id, expires_at AS due FROM payments
    WHERE status = 'held' AND expires_at <= $1 AND (expires_at, id) > ($2, $3)
    ORDER BY expires_at, id LIMIT $4";

pub(crate) const DUE_ACCOUNTS: &str = "
    SELECT id, due_at, due_grant FROM accounts WHERE due_at <= $1 AND (due_at, due_grant) > ($2, $3)
    ORDER BY due_at, due_grant LIMIT $4";

pub(crate) const PARK: &str = "
    INSERT INTO parked (id, reason, next_try, tries, source, event, body, parked_at, format)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
    ON CONFLICT (id) DO NOTHING
    RETURNING true";

pub(crate) const RESCHEDULE: &str =
    "UPDATE parked SET reason = $2, next_try = $3, tries = $4 WHERE id = $1";

pub(crate) const UNPARK: &str = "DELETE FROM parked WHERE id = $1";

pub(crate) const PARKED: &str = "SELECT * FROM parked WHERE id = $1";

pub(crate) const ALL_PARKED: &str = "SELECT * FROM parked WHERE id > $1 ORDER BY id LIMIT $2";

pub(crate) const DUE_PARKED: &str = "
    SELECT id, next_try AS due FROM parked WHERE next_try <= $1 AND (next_try, id) > ($2, $3)
    ORDER BY next_try, id LIMIT $4";

/// Only a reminder can exist already. Any other event has a record, whose insert would fail first.
pub(crate) const INSERT_EVENTS: &str = "
    INSERT INTO outgoing_events (id, account, created_at, event, format, due_at)
    SELECT *, created_at
    FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::jsonb[], $5::bigint[])
        AS e (id, account, created_at, event, format)
    ON CONFLICT (id) DO NOTHING
    RETURNING true";

pub(crate) const EVENT: &str = "SELECT * FROM outgoing_events WHERE id = $1";

pub(crate) const SAVE_DISPATCH: &str = "
    UPDATE outgoing_events SET dispatch = $2, due_at = $3, version = $4
    WHERE id = $1 AND version = $4 - 1
    RETURNING true";

pub(crate) const ALL_EVENTS: &str = "
    SELECT * FROM outgoing_events WHERE (created_at, id) < ($1, $2)
    ORDER BY created_at DESC, id DESC LIMIT $3";

pub(crate) const EVENTS_OF_ACCOUNT: &str = "
    SELECT * FROM outgoing_events WHERE account = $1 AND (created_at, id) < ($2, $3)
    ORDER BY created_at DESC, id DESC LIMIT $4";

pub(crate) const DUE_EVENTS: &str = "
    SELECT id, due_at AS due FROM outgoing_events WHERE due_at <= $1 AND (due_at, id) > ($2, $3)
    ORDER BY due_at, id LIMIT $4";

pub(crate) const DELETE_OLD_EVENTS: &str = "
    DELETE FROM outgoing_events WHERE id = ANY (ARRAY(
        SELECT id FROM outgoing_events WHERE created_at <= $1 AND due_at IS NULL
        ORDER BY created_at LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING true";
