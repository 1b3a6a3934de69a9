-- Migration 3: accounts get versions, side rows get a table, a commit becomes one call of a function,
-- and keys are no longer claimed in a table. Holds can be extended, and cash withdrawn. Three indexes
-- serve searches. `schema.sql` explains each part.
--
-- `payonce init` runs this very file, and so does `psql -v ON_ERROR_STOP=1 -f FILE`. It rewrites no
-- row. If it stops anywhere, as when it does not get a lock in 150 ms, run it again from the top.
-- After step 1 an earlier payonce does not start, and one that is still running answers 5xx.


-- Step 1: change the definitions. New rows are checked from here on, and no existing row is read.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
-- This lock lets payments through, and waits for long enough to make autovacuum give way.
SET LOCAL lock_timeout = '5s';
LOCK accounts, payments IN SHARE UPDATE EXCLUSIVE MODE;

DO $step$
DECLARE
    writer text;
    stranger name;
    privilege text;
BEGIN
    -- What is created belongs beside the ledger, which need not be first on the search path.
    PERFORM set_config('search_path', relnamespace::regnamespace::text, true)
    FROM pg_class WHERE oid = 'payonce_schema'::regclass;

    IF NOT EXISTS (SELECT FROM payonce_migrations WHERE number = 2 AND finished_at IS NOT NULL) THEN
        RAISE 'migration 2 did not finish; run it first';
    END IF;
    INSERT INTO payonce_migrations (number) VALUES (3) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    INSERT INTO payonce_schema (version) VALUES (3);

    CREATE TABLE side_rows (
        partition text COLLATE "C",
        sort      text COLLATE "C",
        version   bigint NOT NULL,
        body      jsonb NOT NULL,
        format    smallint NOT NULL,
        PRIMARY KEY (partition, sort)
    );

    -- A server needs the same rights on it as on `accounts`.
    FOR writer, privilege IN
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, privilege_type
        FROM pg_class, aclexplode(relacl)
        WHERE oid = 'accounts'::regclass AND privilege_type = ANY ('{SELECT, INSERT, UPDATE}')
    LOOP
        EXECUTE format('GRANT %s ON side_rows TO %s', privilege, writer);
    END LOOP;

    -- The table is small, and no payment needs it.
    ALTER TABLE parked ADD account text COLLATE "C";
    CREATE INDEX parked_by_account ON parked (account, id) WHERE account IS NOT NULL;

    LOCK idempotency IN SHARE UPDATE EXCLUSIVE MODE;
    SET LOCAL lock_timeout = '150ms';
    -- In the order in which a payment takes them.
    LOCK accounts, idempotency, payments IN ACCESS EXCLUSIVE MODE;

    -- Every key's outcome is in `payments`.
    DROP TABLE idempotency;
    DROP FUNCTION payonce_claim_keys, payonce_complete_keys;

    ALTER TABLE accounts
        ADD version bigint NOT NULL DEFAULT 0,
        ADD details jsonb,
        DROP CONSTRAINT accounts_format_covers_contents;
    ALTER TABLE payments
        ADD first_expires_at timestamptz,
        ADD progress_details jsonb,

        DROP CONSTRAINT payments_counterparty_fkey,
        DROP CONSTRAINT payments_format_covers_contents,
        DROP CONSTRAINT payments_kind_is_known,
        DROP CONSTRAINT payments_balance_change_follows_from_kind,
        DROP CONSTRAINT payments_held_change_follows_from_kind,
        DROP CONSTRAINT payments_refunds_fit,
        DROP CONSTRAINT payments_have_what_their_kind_needs,

        ADD CONSTRAINT payments_kind_is_known CHECK (kind = ANY (
            '{debit, deposit, refund, hold, release, transfer_out, transfer_in, adjustment, opening,
              provider_refund, chargeback, reversal,
              amendment, expiration, transfer_refund_in, transfer_refund_out,
              hold_extension, withdrawal, withdrawal_refund}')) NOT VALID,
        ADD CONSTRAINT payments_balance_change_follows_from_kind CHECK (balance_change = CASE
            WHEN status = 'declined' OR kind = ANY ('{hold, hold_extension, release}') THEN 0
            WHEN kind = ANY ('{debit, transfer_out, provider_refund, chargeback, expiration,
                               transfer_refund_out, withdrawal}') THEN -amount
            ELSE amount END) NOT VALID,
        ADD CONSTRAINT payments_held_change_follows_from_kind CHECK (CASE
            WHEN status = 'declined' THEN held_change = 0
            WHEN kind = ANY ('{hold, hold_extension}') THEN held_change = amount
            WHEN kind = 'release' THEN held_change = -amount
            WHEN kind = ANY ('{debit, transfer_out}') AND parent IS NOT NULL THEN held_change <= 0
            ELSE held_change = 0 END) NOT VALID,
        ADD CONSTRAINT payments_refunds_fit CHECK (
            amount_refunded >= 0
            AND (kind <> ALL ('{debit, transfer_out, transfer_in, withdrawal, adjustment}')
                OR amount_refunded <= abs(amount))) NOT VALID,
        ADD CONSTRAINT payments_have_what_their_kind_needs CHECK (status = 'void' OR (
            (parent IS NOT NULL OR kind <> ALL (
                '{refund, release, transfer_in, expiration, transfer_refund_in, transfer_refund_out,
                  hold_extension, withdrawal_refund}'))
            AND (expires_at IS NOT NULL) = (kind = ANY ('{hold, hold_extension}'))
            AND (kind = ANY ('{transfer_out, transfer_refund_in, transfer_refund_out}')
                OR (counterparty IS NOT NULL) = (kind = 'transfer_in')))) NOT VALID;

    CREATE OR REPLACE FUNCTION payonce_keep_records() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        progressed record := OLD;
    BEGIN
        IF TG_OP = 'UPDATE' THEN
            progressed.status := NEW.status;
            progressed.amount_refunded := NEW.amount_refunded;
            progressed.amount_expired := NEW.amount_expired;
            progressed.expired_at := NEW.expired_at;
            progressed.closed_at := NEW.closed_at;
            progressed.expires_at := NEW.expires_at;
            progressed.first_expires_at := NEW.first_expires_at;
            progressed.progress_details := NEW.progress_details;
            progressed.version := NEW.version;
        END IF;
        IF TG_OP = 'UPDATE'
            AND NEW *= progressed
            AND NEW.version > OLD.version
            AND (NEW.status = OLD.status OR OLD.status = 'held')
            AND (NEW.closed_at IS NOT DISTINCT FROM OLD.closed_at OR OLD.status = 'held')
            AND (NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at
                OR OLD.status = 'held' AND NEW.expires_at > OLD.expires_at)
            AND coalesce(NEW.first_expires_at, NEW.expires_at)
                IS NOT DISTINCT FROM coalesce(OLD.first_expires_at, OLD.expires_at)
            AND (NEW.amount_refunded >= OLD.amount_refunded OR OLD.kind = 'deposit')
            AND NEW.amount_expired >= OLD.amount_expired
            AND (NEW.expired_at IS NOT NULL OR OLD.expired_at IS NULL)
        THEN
            RETURN NEW;
        END IF;
        RAISE restrict_violation USING
            MESSAGE = 'a record in payments is permanent',
            HINT = 'Correct it with a refund or an adjustment.';
    END
    $$;

    -- payonce plans on accounts that it remembers. This keeps it from overwriting a change by anyone else.
    CREATE OR REPLACE FUNCTION payonce_raise_version() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        -- By the clock, as payonce does, so that no version comes again after a restore.
        NEW.version := greatest(OLD.version + 1, extract(epoch FROM clock_timestamp()) * 1000000);
        RETURN NEW;
    END
    $$;

    CREATE OR REPLACE TRIGGER accounts_version_rises BEFORE UPDATE ON accounts
        FOR EACH ROW WHEN (NEW.version <= OLD.version) EXECUTE FUNCTION payonce_raise_version();

    -- Locks the accounts, and returns those that another transaction holds. It waits only if it is given
    -- an account to wait for. `NO KEY`, so that no foreign key has to wait.
    CREATE OR REPLACE FUNCTION payonce_lock_accounts(ids text[], wait_for text) RETURNS text[]
    LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
    DECLARE
        locked text[];
    BEGIN
        IF wait_for IS NULL THEN
            locked := ARRAY(SELECT id FROM accounts WHERE id = ANY (ids) FOR NO KEY UPDATE SKIP LOCKED);
            IF cardinality(locked) = cardinality(ids) THEN
                RETURN '{}';
            END IF;
            RETURN ARRAY(SELECT id FROM accounts WHERE id = ANY (ids) AND id <> ALL (locked));
        END IF;
        IF cardinality(ids) > 1 THEN
            -- It waits while it holds nothing, so that its other accounts stay free meanwhile. Leaving the
            -- block by an error gives that lock back.
            BEGIN
                PERFORM FROM accounts WHERE id = wait_for FOR NO KEY UPDATE;
                RAISE no_data_found;
            EXCEPTION WHEN no_data_found THEN
            END;
        END IF;
        -- In one order, so that two commits cannot deadlock.
        PERFORM FROM accounts WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
        RETURN '{}';
    END
    $$;

    -- A commit: writes what payonce has planned, if the rows that it planned on are still as it read them.
    -- It returns no row if it has. Otherwise it has written nothing, and says why and about which ids.
    --
    -- Each table's rows come as an array for each column. PostgreSQL keeps a function's plans, also behind
    -- a pooler. They may be made while the tables are empty, and must suit full ones.
    CREATE OR REPLACE FUNCTION payonce_commit(
        -- The ids that must have no record, and those of the keys to lock.
        free_ids text[], key_ids text[],
        lock_ids text[], wait_for text,
        -- The rows that were read. A null version is a row that did not exist.
        account_ids text[], account_versions bigint[],
        record_ids text[], record_versions bigint[],
        side_partitions text[], side_sorts text[], side_versions bigint[],
        -- Accounts, whole.
        a_is_new boolean[], a_id text[], a_currency text[], a_scale smallint[],
        a_created_at timestamptz[], a_created_by text[], a_balance bigint[], a_held bigint[],
        a_posted bigint[], a_last_posted_at timestamptz[], a_last_posted_id text[], a_frozen boolean[],
        a_overdraft_limit bigint[], a_metadata jsonb[], a_grants jsonb[], a_due_at timestamptz[],
        a_due_grant text[], a_low_balance bigint[], a_version bigint[], a_details jsonb[],
        -- New records.
        r_id text[], r_key_space text[], r_key text[], r_fingerprint text[], r_kind text[],
        r_status text[], r_decline_code text[], r_account text[], r_amount bigint[], r_currency text[],
        r_scale smallint[], r_balance_change bigint[], r_held_change bigint[], r_parent text[],
        r_counterparty text[], r_expires_at timestamptz[], r_provider_id text[],
        r_provider_amount bigint[], r_provider_currency text[], r_provider_scale smallint[],
        r_occurred_at timestamptz[], r_created_by text[], r_request_id text[], r_description text[],
        r_metadata jsonb[], r_details jsonb[], r_amended_account text[], r_created_at timestamptz[],
        -- The progress of earlier records.
        p_id text[], p_status text[], p_amount_refunded bigint[], p_amount_expired bigint[],
        p_expired_at timestamptz[], p_closed_at timestamptz[], p_version bigint[], p_details jsonb[],
        p_expires_at timestamptz[],
        -- Side rows, whole.
        s_partition text[], s_sort text[], s_version bigint[], s_body jsonb[],
        -- New events.
        e_id text[], e_account text[], e_created_at timestamptz[], e_event jsonb[],
        written_format bigint
    ) RETURNS TABLE (refusal text, ids text[]) LANGUAGE plpgsql
    SET plan_cache_mode = force_generic_plan
    SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
    BEGIN
        -- It may be a whole transaction, and so sets its own limits.
        SET LOCAL lock_timeout = '400ms';
        PERFORM payonce_wait_for_disk();

        -- Before any lock, so that a replay waits for nothing. With `= ANY`, a plan that was made on an
        -- empty table would read a whole index.
        ids := ARRAY(SELECT free FROM unnest(free_ids) free
                     WHERE (SELECT version FROM payments WHERE id = free) IS NOT NULL);
        IF cardinality(ids) > 0 THEN
            RETURN QUERY SELECT 'keys_taken', ids;
            RETURN;
        END IF;

        -- This lock stands for DynamoDB's idempotency table: while a transaction holds it, the key is
        -- `processing`, and a duplicate gets 409. It ends with the transaction, so it needs no lease.
        ids := ARRAY(SELECT id FROM unnest(key_ids) id WHERE NOT
            pg_try_advisory_xact_lock(hashtextextended(id, 'payments'::regclass::oid::bigint)));
        IF cardinality(ids) > 0 THEN
            RETURN QUERY SELECT 'keys_running', ids;
            RETURN;
        END IF;

        -- At a stricter level, a check could miss what was committed while it waited for its lock. This
        -- answer makes payonce try again in a transaction of its own, at the right level.
        IF current_setting('transaction_isolation') <> 'read committed' THEN
            RETURN QUERY SELECT 'stale', ids;
            RETURN;
        END IF;

        ids := payonce_lock_accounts(lock_ids, wait_for);
        IF cardinality(ids) > 0 THEN
            RETURN QUERY SELECT 'contended', ids;
            RETURN;
        END IF;

        ids := ARRAY(
            SELECT was.id FROM unnest(account_ids, account_versions) was (id, version)
            WHERE was.version IS DISTINCT FROM (SELECT version FROM accounts WHERE id = was.id));
        -- The other rows nearly always change under their account's lock, and so are not waited for.
        IF cardinality(record_ids) > 0 THEN
            ids := ids || ARRAY(
                SELECT was.id FROM unnest(record_ids, record_versions) was (id, version)
                WHERE was.version IS DISTINCT FROM
                    (SELECT version FROM payments WHERE id = was.id FOR NO KEY UPDATE NOWAIT));
        END IF;
        IF cardinality(side_partitions) > 0 THEN
            -- A row that does not exist cannot be locked, so its key is.
            IF EXISTS (
                SELECT FROM unnest(side_partitions, side_sorts, side_versions) was (partition, sort, version)
                WHERE CASE WHEN version IS NULL THEN NOT pg_try_advisory_xact_lock(
                    hashtextextended(partition || ' ' || sort, 'side_rows'::regclass::oid::bigint)) END)
            THEN
                RAISE lock_not_available;
            END IF;
            ids := ids || ARRAY(
                SELECT was.partition
                FROM unnest(side_partitions, side_sorts, side_versions) was (partition, sort, version)
                WHERE was.version IS DISTINCT FROM (
                    SELECT version FROM side_rows WHERE partition = was.partition AND sort = was.sort
                    FOR NO KEY UPDATE NOWAIT));
        END IF;
        IF cardinality(ids) > 0 THEN
            RETURN QUERY SELECT 'stale', ids;
            RETURN;
        END IF;

        IF true = ANY (a_is_new) THEN
            INSERT INTO accounts (
                id, currency, scale, created_at, created_by, balance, held, posted, last_posted_at,
                last_posted_id, frozen, overdraft_limit, metadata, grants, due_at, due_grant, low_balance,
                version, details, format)
            SELECT a_id[n], a_currency[n], a_scale[n], a_created_at[n], a_created_by[n], a_balance[n],
                a_held[n], a_posted[n], a_last_posted_at[n], a_last_posted_id[n], a_frozen[n],
                a_overdraft_limit[n], a_metadata[n], a_grants[n], a_due_at[n], a_due_grant[n],
                a_low_balance[n], a_version[n], a_details[n], written_format
            FROM unnest(array_positions(a_is_new, true)) n;
        END IF;
        IF false = ANY (a_is_new) THEN
            UPDATE accounts a
            SET (balance, held, posted, last_posted_at, last_posted_id, frozen, overdraft_limit, metadata,
                 grants, due_at, due_grant, low_balance, version, details, format)
              = (n.balance, n.held, n.posted, n.last_posted_at, n.last_posted_id, n.frozen,
                 n.overdraft_limit, n.metadata, n.grants, n.due_at, n.due_grant, n.low_balance, n.version,
                 n.details, written_format)
            FROM unnest(
                a_is_new, a_id, a_balance, a_held, a_posted, a_last_posted_at, a_last_posted_id, a_frozen,
                a_overdraft_limit, a_metadata, a_grants, a_due_at, a_due_grant, a_low_balance, a_version,
                a_details
            ) n (is_new, id, balance, held, posted, last_posted_at, last_posted_id, frozen,
                 overdraft_limit, metadata, grants, due_at, due_grant, low_balance, version, details)
            WHERE a.id = n.id AND NOT n.is_new;
        END IF;
        IF cardinality(r_id) > 0 THEN
            INSERT INTO payments (
                id, key_space, idempotency_key, fingerprint, kind, first_status, status, decline_code,
                account, amount, currency, scale, balance_change, held_change, parent, counterparty,
                expires_at, provider_id, provider_amount, provider_currency, provider_scale, occurred_at,
                created_by, request_id, description, metadata, details, amended_account, created_at, format)
            SELECT unnest(r_id), unnest(r_key_space), unnest(r_key), unnest(r_fingerprint), unnest(r_kind),
                unnest(r_status), unnest(r_status), unnest(r_decline_code), unnest(r_account),
                unnest(r_amount), unnest(r_currency), unnest(r_scale), unnest(r_balance_change),
                unnest(r_held_change), unnest(r_parent), unnest(r_counterparty), unnest(r_expires_at),
                unnest(r_provider_id), unnest(r_provider_amount), unnest(r_provider_currency),
                unnest(r_provider_scale), unnest(r_occurred_at), unnest(r_created_by), unnest(r_request_id),
                unnest(r_description), unnest(r_metadata), unnest(r_details), unnest(r_amended_account),
                unnest(r_created_at), written_format;
        END IF;
        IF cardinality(p_id) > 0 THEN
            UPDATE payments p
            SET (status, amount_refunded, amount_expired, expired_at, closed_at, version, progress_details,
                 expires_at, first_expires_at)
              = (n.status, n.amount_refunded, n.amount_expired, n.expired_at, n.closed_at, n.version,
                 n.details, n.expires_at, nullif(coalesce(p.first_expires_at, p.expires_at), n.expires_at))
            FROM unnest(
                p_id, p_status, p_amount_refunded, p_amount_expired, p_expired_at, p_closed_at, p_version,
                p_details, p_expires_at
            ) n (id, status, amount_refunded, amount_expired, expired_at, closed_at, version, details,
                 expires_at)
            WHERE p.id = n.id;
        END IF;
        IF cardinality(s_partition) > 0 THEN
            INSERT INTO side_rows (partition, sort, version, body, format)
            SELECT *, written_format FROM unnest(s_partition, s_sort, s_version, s_body)
            ON CONFLICT (partition, sort) DO UPDATE
            SET (version, body, format) = (excluded.version, excluded.body, excluded.format);
        END IF;
        IF cardinality(e_id) > 0 THEN
            INSERT INTO outgoing_events (id, account, created_at, due_at, event, format)
            SELECT *, written_format FROM unnest(e_id, e_account, e_created_at, e_created_at, e_event);
        END IF;
    END
    $$;

    -- Some databases withhold this right from new functions.
    GRANT EXECUTE ON FUNCTION payonce_commit, payonce_lock_accounts, payonce_wait_for_disk TO PUBLIC;

    -- Supabase serves tables to these roles over HTTP, and may have given them every right.
    FOR stranger IN SELECT rolname FROM pg_roles WHERE rolname IN ('anon', 'authenticated') LOOP
        EXECUTE format('REVOKE ALL ON accounts, payments, side_rows, parked, outgoing_events, '
                       'payonce_schema, payonce_migrations FROM %I', stranger);
        IF to_regclass('payonce_copy') IS NOT NULL THEN
            EXECUTE format('REVOKE ALL ON payonce_copy FROM %I', stranger);
        END IF;
    END LOOP;
END
$step$;
COMMIT;


-- Step 2: check the existing rows, while payments go on.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '5s';
SET LOCAL statement_timeout = 0;
SELECT set_config('transaction_timeout', '0', true)
WHERE current_setting('transaction_timeout', true) IS NOT NULL;

-- By default psql goes on after an error.
DO $step$
BEGIN
    IF NOT EXISTS (SELECT FROM payonce_migrations WHERE number = 3) THEN
        RAISE 'an earlier step of migration 3 did not finish; run it again';
    END IF;
END
$step$;
ALTER TABLE payments
    VALIDATE CONSTRAINT payments_kind_is_known,
    VALIDATE CONSTRAINT payments_balance_change_follows_from_kind,
    VALIDATE CONSTRAINT payments_held_change_follows_from_kind,
    VALIDATE CONSTRAINT payments_refunds_fit,
    VALIDATE CONSTRAINT payments_have_what_their_kind_needs;
COMMIT;


-- Step 3: drop any index that an interrupted build left invalid, which IF NOT EXISTS would keep.
-- The first lock waits for a build that is still running.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '5s';
LOCK accounts, payments IN SHARE UPDATE EXCLUSIVE MODE;
SET LOCAL lock_timeout = '150ms';

DO $step$
DECLARE
    leftover regclass;
BEGIN
    FOR leftover IN
        SELECT indexrelid FROM pg_index
        WHERE indexrelid IN (to_regclass('accounts_by_prefix'), to_regclass('payments_by_reference'),
                             to_regclass('payments_by_kind'))
          AND NOT indisvalid
    LOOP
        EXECUTE format('DROP INDEX %s', leftover);
    END LOOP;
END
$step$;
COMMIT;


-- Step 4: index the accounts by their ids in lower case.
CREATE INDEX CONCURRENTLY IF NOT EXISTS accounts_by_prefix ON accounts (lower(id), id);


-- Step 5: index the records by their references.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_reference
    ON payments ((details ->> 'reference'), created_at, id)
    WHERE details ->> 'reference' IS NOT NULL;


-- Step 6: index the records by kind and status.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_kind
    ON payments (account, kind, status, created_at, id)
    WHERE kind <> 'debit' OR status <> 'succeeded';


-- Step 7: record the migration as finished, but only if it is.
DO $step$
BEGIN
    IF (SELECT count(*) FROM pg_index
        WHERE indexrelid IN (to_regclass('accounts_by_prefix'), to_regclass('payments_by_reference'),
                             to_regclass('payments_by_kind'))
          AND indisvalid) <> 3
        OR NOT EXISTS (SELECT FROM payonce_migrations WHERE number = 3)
        OR EXISTS (SELECT FROM pg_constraint
                   WHERE conrelid = 'payments'::regclass
                     AND conname = 'payments_kind_is_known' AND NOT convalidated)
    THEN
        RAISE 'an earlier step of migration 3 did not finish; run it again';
    END IF;
    UPDATE payonce_migrations SET finished_at = now() WHERE number = 3 AND finished_at IS NULL;
END
$step$;
