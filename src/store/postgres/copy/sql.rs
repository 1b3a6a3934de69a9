//! The statements of a copy.

/// Follows the beginning of an ordinary write. Its wait for a lock outlasts `deadlock_timeout`,
/// after which autovacuum gives way.
pub(super) const AS_THE_COPY: &str = "
    SET LOCAL lock_timeout = '3s';
    SET LOCAL statement_timeout = '10s';
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL payonce.is_copy = 'on'";

/// A snapshot waits while the destination is made and written, however long that takes.
pub(super) const WAIT_WITHOUT_LIMIT: &str = "SET LOCAL idle_in_transaction_session_timeout = 0";

/// Tells this ledger from any other, by whatever address it is reached. A dump keeps the time, and
/// a new server may repeat the numbers.
pub(super) const IDENTITY: &str = "
    SELECT concat_ws(' ', d.oid, 'payonce_schema'::regclass::oid,
                     (SELECT extract(epoch FROM min(applied_at)) FROM payonce_schema))
    FROM pg_database d WHERE datname = current_database()";

pub(super) const IS_OWNER: &str =
    "SELECT FROM pg_class WHERE oid = 'accounts'::regclass AND pg_has_role(relowner, 'USAGE')";

pub(super) const HAS_A_LEDGER: &str = "SELECT WHERE to_regclass('payonce_schema') IS NOT NULL";

/// Only a database that a copy has written to has this table. It holds nothing but hashes, and every
/// role that opens the ledger must be able to read it. `schema.sql` says why two roles lose the rest.
pub(super) const CREATE_RECEIPT_TABLE: &str = "
    SET LOCAL client_min_messages = warning;
    CREATE TABLE IF NOT EXISTS payonce_copy (
        is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
        receipt     text NOT NULL
    );
    GRANT SELECT ON payonce_copy TO PUBLIC;
    DO $$
    DECLARE
        stranger name;
    BEGIN
        FOR stranger IN SELECT rolname FROM pg_roles WHERE rolname IN ('anon', 'authenticated') LOOP
            EXECUTE format('REVOKE ALL ON payonce_copy FROM %I', stranger);
        END LOOP;
    END
    $$";

pub(super) const HAS_RECEIPT_TABLE: &str = "SELECT WHERE to_regclass('payonce_copy') IS NOT NULL";
pub(super) const RECEIPT: &str = "SELECT receipt FROM payonce_copy";
pub(super) const INSERT_RECEIPT: &str =
    "INSERT INTO payonce_copy (receipt) VALUES ($1) ON CONFLICT DO NOTHING RETURNING true";
pub(super) const REPLACE_RECEIPT: &str =
    "UPDATE payonce_copy SET receipt = $2 WHERE receipt = $1 RETURNING true";
pub(super) const DELETE_RECEIPT: &str =
    "DELETE FROM payonce_copy WHERE receipt = $1 RETURNING true";

/// Stops every other writer, of any release, even one that is running already. Making a trigger
/// waits for the writes that are under way. The tables come in the order in which a payment takes them.
macro_rules! stop_writers {
    ($trigger:literal, $function:literal, $message:literal) => {
        concat!(
            "CREATE OR REPLACE FUNCTION ", $function, "() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF current_setting('payonce.is_copy', true) = 'on' THEN
                    RETURN NULL;
                END IF;
                RAISE object_not_in_prerequisite_state USING MESSAGE = '", $message, "';
            END
            $$;
            DO $$
            DECLARE
                name text;
            BEGIN
                FOREACH name IN ARRAY '{accounts, payments, side_rows, parked, outgoing_events}'::text[] LOOP
                    EXECUTE format(
                        'CREATE OR REPLACE TRIGGER ", $trigger, " BEFORE INSERT OR UPDATE OR DELETE ON %I
                         FOR EACH STATEMENT EXECUTE FUNCTION ", $function, "()', name);
                END LOOP;
            END
            $$"
        )
    };
}

pub(super) const LOCK: &str = stop_writers!(
    "unfinished_copy",
    "payonce_admit_only_the_copy",
    "this database holds an unfinished copy; let `payonce copy` finish, or run it again"
);
pub(super) const UNLOCK: &str = "
    SET LOCAL client_min_messages = warning;
    DROP FUNCTION IF EXISTS payonce_admit_only_the_copy() CASCADE";

pub(super) const PUT_UP_FENCE: &str = stop_writers!(
    "not_live",
    "payonce_refuse_writes",
    "this ledger is a copy or has been retired; use the live one, or run `payonce promote` if that is gone"
);
pub(super) const TAKE_DOWN_FENCE: &str = "
    SET LOCAL client_min_messages = warning;
    DROP FUNCTION IF EXISTS payonce_refuse_writes() CASCADE";

pub(super) const EVENTS_BY_ID: &str =
    "SELECT * FROM outgoing_events WHERE id > $1 ORDER BY id LIMIT $2";
pub(super) const SOME_PARKED: &str = "SELECT * FROM parked WHERE id = ANY ($1)";

pub(super) const DELETE_PARKED: &str = "DELETE FROM parked WHERE id = ANY ($1)";
pub(super) const DELETE_EVENTS: &str = "DELETE FROM outgoing_events WHERE id = ANY ($1)";

pub(super) const INSERT_PARKED: &str = "
    INSERT INTO parked (id, source, reason, event, body, parked_at, next_try, tries, account, format)
    SELECT *, $10 FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)";

pub(super) const INSERT_EVENTS: &str = "
    INSERT INTO outgoing_events (id, account, created_at, event, dispatch, due_at, version, format)
    SELECT *, $8 FROM unnest($1, $2, $3, $4, $5, $6, $7)";
