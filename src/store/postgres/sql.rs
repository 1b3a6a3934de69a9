//! The statements of a running ledger. Those of a commit are in the functions of `schema.sql`.

/// Limits are set in each transaction, since a pooler shares sessions.
///
/// A lock is given up before the caller's second is over, so that contention reads as busy. A frozen
/// process loses its locks after the idle limit.
macro_rules! begin {
    ($more:literal) => {
        concat!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; \
             SET LOCAL lock_timeout = '400ms'; \
             SET LOCAL idle_in_transaction_session_timeout = '2s'; ",
            $more
        )
    };
}

/// A command allows a read ten seconds.
pub(crate) const BEGIN_READ: &str = begin!("SET LOCAL statement_timeout = '10s'");
/// Until a table that has grown is analysed, the planner expects few rows, and would fetch all of an
/// account's by a bitmap and sort them for each page.
pub(crate) const BEGIN_PAGE: &str =
    begin!("SET LOCAL statement_timeout = '10s'; SET LOCAL enable_bitmapscan = off");
pub(crate) const BEGIN_WRITE: &str =
    begin!("SET LOCAL statement_timeout = '1s'; SELECT payonce_wait_for_disk()");
/// Every read sees the instant of the first. It locks no row, so it may idle for longer, and
/// outlast the limit that PostgreSQL 17 can put on a transaction.
pub(crate) const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
    SET LOCAL lock_timeout = '400ms'; \
    SET LOCAL idle_in_transaction_session_timeout = '10s'; \
    SET LOCAL statement_timeout = '10s'; \
    SET LOCAL enable_bitmapscan = off; \
    DO $$ BEGIN IF current_setting('transaction_timeout', true) IS NOT NULL THEN \
    SET LOCAL transaction_timeout = 0; END IF; END $$";
pub(crate) const COMMIT: &str = "COMMIT";
pub(crate) const ROLLBACK: &str = "ROLLBACK";

pub(crate) const LOCK_ACCOUNTS: &str = "SELECT payonce_lock_accounts($1, $2) AS ids";

pub(crate) const ACCOUNT: &str = "SELECT * FROM accounts WHERE id = $1";

pub(crate) const SOME_ACCOUNTS: &str = "SELECT * FROM accounts WHERE id = ANY ($1)";

pub(crate) const ALL_ACCOUNTS: &str = "SELECT * FROM accounts WHERE id > $1 ORDER BY id LIMIT $2";

/// No id holds a `~`, which sorts after all that they do hold.
pub(crate) const ACCOUNTS_BY_PREFIX: &str = "
    SELECT * FROM accounts
    WHERE lower(id) >= lower($1 COLLATE \"C\") AND lower(id) < lower($1 COLLATE \"C\") || '~'
        AND (lower(id), id) > (lower($2 COLLATE \"C\"), $2)
    ORDER BY lower(id), id LIMIT $3";

pub(crate) const SOME_RECORDS: &str = "SELECT * FROM payments WHERE id = ANY ($1)";

pub(crate) const SOME_SIDE_ROWS: &str = "
    SELECT * FROM side_rows WHERE (partition, sort) IN (SELECT * FROM unnest($1::text[], $2::text[]))";

pub(crate) const ALL_SIDE_ROWS: &str = "
    SELECT * FROM side_rows WHERE (partition, sort) > ($1, $2) ORDER BY partition, sort LIMIT $3";

pub(crate) const SIDE_ROWS_IN: &str =
    "SELECT * FROM side_rows WHERE partition = $1 AND sort > $2 ORDER BY sort LIMIT $3";

pub(crate) const ALL_RECORDS: &str = "SELECT * FROM payments WHERE id > $1 ORDER BY id LIMIT $2";

pub(crate) const HISTORY_OLDEST_FIRST: &str = "
    SELECT * FROM payments
    WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
    ORDER BY created_at, id LIMIT $6";

pub(crate) const HISTORY_NEWEST_FIRST: &str = "
    SELECT * FROM payments
    WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
    ORDER BY created_at DESC, id DESC LIMIT $6";

/// `$6` and `$7` are pairs of a kind and a status. The index leaves out payments that succeeded.
pub(crate) const HISTORY_BY_KIND: &str = "
    SELECT found.* FROM unnest($6::text[], $7::text[]) wanted (kind, status), LATERAL (
        SELECT * FROM payments
        WHERE account = $1 AND kind = wanted.kind AND status = wanted.status
            AND (kind <> 'debit' OR status <> 'succeeded')
            AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
        ORDER BY created_at DESC, id DESC LIMIT $8) found
    ORDER BY created_at DESC, id DESC LIMIT $8";

pub(crate) const FIRST_RECORDS: &str = "
    SELECT first.* FROM unnest($1::text[]) wanted (account), LATERAL (
        SELECT * FROM payments WHERE account = wanted.account ORDER BY created_at, id LIMIT $2) first";

pub(crate) const FIRST_CHILDREN: &str = "
    SELECT first.* FROM unnest($1::text[]) wanted (parent), LATERAL (
        SELECT * FROM payments WHERE parent = wanted.parent ORDER BY created_at, id LIMIT $2) first";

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

pub(crate) const RECORDS_OF_REFERENCE: &str = "
    SELECT * FROM payments WHERE details ->> 'reference' = $1 AND (created_at, id) > ($2, $3)
    ORDER BY created_at, id LIMIT $4";

/// Adds up the first `$6` records of a range. `$7` to `$9` say whether to group by day, month and
/// kind, `$10` has up to five keys of metadata, and `$11` types of spender. `$12` and `$13` say
/// when the clocks change and to what offset, since PostgreSQL's own zones may differ from the program's.
/// Every row also says where the stretch ended.
pub(crate) const TOTALS: &str = "
    WITH stretch AS MATERIALIZED (
        SELECT id, created_at, format, balance_change,
            CASE WHEN $7 THEN to_char(wall_time, 'YYYY-MM-DD') END AS day,
            CASE WHEN $8 THEN to_char(wall_time, 'YYYY-MM') END AS month,
            CASE WHEN $9 THEN kind END AS kind,
            ARRAY[metadata ->> ($10::text[])[1], metadata ->> ($10::text[])[2],
                  metadata ->> ($10::text[])[3], metadata ->> ($10::text[])[4],
                  metadata ->> ($10::text[])[5]] AS metadata,
            CASE WHEN cardinality($11::text[]) > 0 THEN ARRAY(
                SELECT (SELECT substr(name, length(type) + 2)
                        FROM jsonb_array_elements_text(details -> 'spenders') name
                        WHERE split_part(name, ':', 1) = type LIMIT 1)
                FROM unnest($11::text[]) WITH ORDINALITY types (type, place) ORDER BY place
            ) ELSE '{}' END AS spenders
        FROM payments, LATERAL (SELECT created_at AT TIME ZONE 'UTC'
            + ($13::bigint[])[width_bucket(created_at, $12::timestamptz[])] * interval '1 second') _ (wall_time)
        WHERE account = $1 AND (created_at, id) >= ($2, $3) AND (created_at, id) <= ($4, $5)
        ORDER BY created_at, id LIMIT $6
    ), extent AS (
        SELECT count(*) AS records, max(format) AS format FROM stretch
    ), ending AS (
        SELECT id AS last_id, created_at AS last_at FROM stretch
        ORDER BY created_at DESC, id DESC LIMIT 1
    ), totals AS (
        SELECT day, month, kind, metadata, spenders, count(*),
            sum(balance_change)::text AS balance_change
        FROM stretch WHERE balance_change <> 0 GROUP BY day, month, kind, metadata, spenders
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
    INSERT INTO parked (id, reason, next_try, tries, account, event, format, source, body, parked_at)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    ON CONFLICT (id) DO NOTHING
    RETURNING true";

pub(crate) const REPARK: &str = "
    UPDATE parked SET (reason, next_try, tries, account, event, format) = ($2, $3, $4, $5, $6, $7)
    WHERE id = $1";

pub(crate) const PARKED_ON: &str =
    "SELECT id FROM parked WHERE account = $1 AND id > $2 ORDER BY id LIMIT $3";

pub(crate) const UNPARK: &str = "DELETE FROM parked WHERE id = $1";

pub(crate) const PARKED: &str = "SELECT * FROM parked WHERE id = $1";

pub(crate) const ALL_PARKED: &str = "SELECT * FROM parked WHERE id > $1 ORDER BY id LIMIT $2";

pub(crate) const DUE_PARKED: &str = "
    SELECT id, next_try AS due FROM parked WHERE next_try <= $1 AND (next_try, id) > ($2, $3)
    ORDER BY next_try, id LIMIT $4";

pub(crate) const SOME_EVENTS: &str = "SELECT * FROM outgoing_events WHERE id = ANY ($1)";

/// Of several rows it passes over those that are locked, so one holds up no other.
pub(crate) const SAVE_DISPATCHES: &str = "
    UPDATE outgoing_events e SET dispatch = n.dispatch, due_at = n.due_at, version = n.version
    FROM unnest($1::text[], $2::jsonb[], $3::timestamptz[], $4::bigint[]) n (id, dispatch, due_at, version)
    WHERE e.id = n.id AND e.version = n.version - 1 AND e.id = ANY (CASE cardinality($1) WHEN 1 THEN $1
        ELSE ARRAY(SELECT id FROM outgoing_events WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED) END)
    RETURNING e.id";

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
