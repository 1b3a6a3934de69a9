-- Migration 2: changes to accounts as records, grants that expire, split transfers with their
-- refunds, and outgoing events. `schema.sql` explains each column and constraint.
--
-- `payonce init` runs this very file, and so does `psql -v ON_ERROR_STOP=1 -f FILE`. If it stops
-- anywhere, run it again from the top. Each step is one transaction, or one statement that cannot
-- be in a transaction, and no step relies on the session of another.
--
-- Two kinds of lock are taken:
--   SHARE UPDATE EXCLUSIVE lets payments through, so the steps that read a whole table hold only
--     this. It waits for longer than `deadlock_timeout`, which is what makes autovacuum give way.
--   ACCESS EXCLUSIVE stops payments from the moment it is asked for. It is given up after 150 ms
--     of waiting, and is held only while the catalog changes.


-- Step 1: change the definitions. New rows are checked from here on, and no existing row is read.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
SET LOCAL lock_timeout = '5s';
LOCK accounts, payments IN SHARE UPDATE EXCLUSIVE MODE;
SET LOCAL lock_timeout = '150ms';

DO $step$
DECLARE
    reader text;
    privilege text;
BEGIN
    -- What is created belongs beside the ledger, which need not be first on the search path.
    PERFORM set_config('search_path', relnamespace::regnamespace::text, true)
    FROM pg_class WHERE oid = 'payonce_schema'::regclass;

    CREATE TABLE IF NOT EXISTS payonce_migrations (
        number      integer PRIMARY KEY,
        started_at  timestamptz NOT NULL DEFAULT now(),
        finished_at timestamptz
    );
    INSERT INTO payonce_migrations (number) VALUES (2) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    -- A server reads both tables when it starts, perhaps under a role that does not own them.
    FOR reader IN
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE oid = 'payonce_schema'::regclass AND privilege_type = 'SELECT'
    LOOP
        EXECUTE format('GRANT SELECT ON payonce_migrations TO %s', reader);
    END LOOP;

    CREATE TABLE outgoing_events (
        id         text COLLATE "C" PRIMARY KEY,
        account    text COLLATE "C" NOT NULL,
        created_at timestamptz NOT NULL,
        event      jsonb NOT NULL,
        format     smallint NOT NULL,
        dispatch   jsonb,
        due_at     timestamptz,
        version    bigint NOT NULL DEFAULT 0
    );
    CREATE INDEX outgoing_events_by_time ON outgoing_events (created_at, id);
    CREATE INDEX outgoing_events_by_account ON outgoing_events (account, created_at, id);
    CREATE INDEX outgoing_events_by_due ON outgoing_events (due_at, id) WHERE due_at IS NOT NULL;

    -- A server needs the same rights on it as on `parked`.
    FOR reader, privilege IN
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, privilege_type
        FROM pg_class, aclexplode(relacl)
        WHERE oid = 'parked'::regclass AND privilege_type = ANY ('{SELECT, INSERT, UPDATE, DELETE}')
    LOOP
        EXECUTE format('GRANT %s ON outgoing_events TO %s', privilege, reader);
    END LOOP;

    CREATE OR REPLACE FUNCTION payonce_claim_keys(
        ids text[], owners text[], leases timestamptz[], expiries timestamptz[], formats bigint[],
        spaces text[], names text[]
    ) RETURNS TABLE (id text, owner text) LANGUAGE plpgsql
    SET plan_cache_mode = force_generic_plan AS $$
    #variable_conflict use_column
    BEGIN
        SET LOCAL lock_timeout = '400ms';
        SET LOCAL synchronous_commit = off;
        RETURN QUERY INSERT INTO idempotency
            (id, owner, lease_until, keep_until, format, key_space, idempotency_key, state)
        SELECT *, 'processing' FROM unnest(ids, owners, leases, expiries, formats, spaces, names)
        ON CONFLICT (id) DO NOTHING
        RETURNING id, owner;
    END
    $$;

    CREATE OR REPLACE FUNCTION payonce_complete_keys(ids text[], owners text[]) RETURNS void
    LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
    DECLARE
        completed bigint;
    BEGIN
        UPDATE idempotency SET state = 'completed', lease_until = NULL, outcome = id
        WHERE id = ANY (ids) AND owner = ANY (owners) AND state = 'processing';
        GET DIAGNOSTICS completed = ROW_COUNT;
        IF completed <> cardinality(ids) THEN
            RAISE SQLSTATE 'PY001' USING
                MESSAGE = 'a request no longer holds the claim on its key, so its commit is given up';
        END IF;
    END
    $$;

    CREATE OR REPLACE FUNCTION payonce_wait_for_disk() RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        IF current_setting('synchronous_commit') = 'off' THEN
            SET LOCAL synchronous_commit = on;
        END IF;
    END
    $$;

    GRANT EXECUTE ON FUNCTION payonce_claim_keys, payonce_complete_keys, payonce_wait_for_disk TO PUBLIC;

    -- In the order in which a payment takes them.
    LOCK accounts, payments IN ACCESS EXCLUSIVE MODE;

    ALTER TABLE accounts
        ADD created_by text,
        ADD grants jsonb NOT NULL DEFAULT '[]',
        ADD low_balance bigint,
        ADD due_at timestamptz,
        ADD due_grant text COLLATE "C",

        ADD CONSTRAINT accounts_grants_are_a_list CHECK (jsonb_typeof(grants) = 'array') NOT VALID,
        ADD CONSTRAINT accounts_format_covers_contents CHECK (
            format >= 2 OR (grants = '[]' AND low_balance IS NULL)) NOT VALID;

    ALTER TABLE payments
        ADD amended_account text COLLATE "C",
        ADD details jsonb,
        ADD amount_expired bigint NOT NULL DEFAULT 0,
        ADD expired_at timestamptz,
        ADD closed_at timestamptz,

        DROP CONSTRAINT payments_have_a_key,
        DROP CONSTRAINT payments_kind_is_known,
        DROP CONSTRAINT payments_only_voids_lack_money,
        DROP CONSTRAINT payments_balance_change_follows_from_kind,
        DROP CONSTRAINT payments_refunds_fit,
        DROP CONSTRAINT payments_have_what_their_kind_needs,

        ADD CONSTRAINT payments_amended_account_fkey FOREIGN KEY (amended_account)
            REFERENCES accounts NOT VALID,
        ADD CONSTRAINT payments_have_a_key CHECK (
            num_nulls(key_space, idempotency_key, fingerprint)
                = CASE WHEN kind = ANY ('{transfer_in, transfer_refund_out}') THEN 3 ELSE 0 END
        ) NOT VALID,
        ADD CONSTRAINT payments_kind_is_known CHECK (kind = ANY (
            '{debit, deposit, refund, hold, release, transfer_out, transfer_in, adjustment, opening,
              provider_refund, chargeback, reversal,
              amendment, expiration, transfer_refund_in, transfer_refund_out}')) NOT VALID,
        ADD CONSTRAINT payments_only_voids_and_amendments_lack_money CHECK (
            num_nulls(account, amount, balance_change, held_change)
                = CASE WHEN status = 'void' OR kind = 'amendment' THEN 4 ELSE 0 END) NOT VALID,
        ADD CONSTRAINT payments_amendments_say_what_changed CHECK (CASE kind
            WHEN 'amendment' THEN status = 'succeeded' AND num_nulls(amended_account, details) = 0
            ELSE amended_account IS NULL END) NOT VALID,
        ADD CONSTRAINT payments_balance_change_follows_from_kind CHECK (balance_change = CASE
            WHEN status = 'declined' OR kind = ANY ('{hold, release}') THEN 0
            WHEN kind = ANY ('{debit, transfer_out, provider_refund, chargeback, expiration,
                               transfer_refund_out}') THEN -amount
            ELSE amount END) NOT VALID,
        ADD CONSTRAINT payments_refunds_fit CHECK (
            amount_refunded >= 0
            AND (kind <> ALL ('{debit, transfer_out, transfer_in}') OR amount_refunded <= amount)
        ) NOT VALID,
        ADD CONSTRAINT payments_only_deposits_expire CHECK (CASE
            WHEN kind = 'deposit' AND status = 'succeeded' THEN amount_expired BETWEEN 0 AND amount
            ELSE amount_expired = 0 AND expired_at IS NULL END) NOT VALID,
        ADD CONSTRAINT payments_have_what_their_kind_needs CHECK (status = 'void' OR (
            (parent IS NOT NULL OR kind <> ALL (
                '{refund, release, transfer_in, expiration, transfer_refund_in, transfer_refund_out}'))
            AND (expires_at IS NOT NULL) = (kind = 'hold')
            AND (kind = ANY ('{transfer_out, transfer_refund_in, transfer_refund_out}')
                OR (counterparty IS NOT NULL) = (kind = 'transfer_in')))) NOT VALID,
        ADD CONSTRAINT payments_details_are_an_object CHECK (
            jsonb_typeof(details) = 'object') NOT VALID,
        ADD CONSTRAINT payments_format_covers_contents CHECK (format >= 2 OR (
            (details IS NULL OR (details ? 'hold_end' AND details - 'hold_end' = '{}'))
            AND kind <> ALL ('{amendment, expiration, transfer_refund_in, transfer_refund_out}'))
        ) NOT VALID;

    CREATE OR REPLACE FUNCTION payonce_keep_records() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        progress CONSTANT text[] :=
            '{status, amount_refunded, amount_expired, expired_at, closed_at, version}';
    BEGIN
        IF TG_OP = 'UPDATE'
            AND to_jsonb(NEW) - progress = to_jsonb(OLD) - progress
            AND NEW.version > OLD.version
            AND (NEW.status = OLD.status OR OLD.status = 'held')
            AND (NEW.closed_at IS NOT DISTINCT FROM OLD.closed_at OR OLD.status = 'held')
            AND (NEW.amount_refunded >= OLD.amount_refunded
                OR OLD.kind <> ALL ('{debit, transfer_out, transfer_in}'))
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
END
$step$;
COMMIT;


-- Step 2: check the existing rows.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '5s';
SET LOCAL statement_timeout = 0;
LOCK accounts, payments IN SHARE UPDATE EXCLUSIVE MODE;

ALTER TABLE accounts
    VALIDATE CONSTRAINT accounts_grants_are_a_list,
    VALIDATE CONSTRAINT accounts_format_covers_contents;
ALTER TABLE payments
    VALIDATE CONSTRAINT payments_amended_account_fkey,
    VALIDATE CONSTRAINT payments_have_a_key,
    VALIDATE CONSTRAINT payments_kind_is_known,
    VALIDATE CONSTRAINT payments_only_voids_and_amendments_lack_money,
    VALIDATE CONSTRAINT payments_amendments_say_what_changed,
    VALIDATE CONSTRAINT payments_balance_change_follows_from_kind,
    VALIDATE CONSTRAINT payments_refunds_fit,
    VALIDATE CONSTRAINT payments_only_deposits_expire,
    VALIDATE CONSTRAINT payments_have_what_their_kind_needs,
    VALIDATE CONSTRAINT payments_details_are_an_object,
    VALIDATE CONSTRAINT payments_format_covers_contents;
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
        WHERE indexrelid IN (to_regclass('accounts_by_due'), to_regclass('payments_by_amended_account'),
                             to_regclass('payments_by_provider_id'))
          AND NOT indisvalid
    LOOP
        EXECUTE format('DROP INDEX %s', leftover);
    END LOOP;
END
$step$;
COMMIT;


-- Step 4: index the accounts that the sweep must look at.
CREATE INDEX CONCURRENTLY IF NOT EXISTS accounts_by_due ON accounts (due_at, due_grant)
    WHERE due_at IS NOT NULL;


-- Step 5: index the changes to each account.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_amended_account
    ON payments (amended_account, created_at, id) WHERE amended_account IS NOT NULL;


-- Step 6: index the records by their provider's id.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_provider_id
    ON payments (provider_id, created_at, id) WHERE provider_id IS NOT NULL;


-- Step 7: record the migration as finished, but only if it is: by default psql goes on after an error.
DO $step$
BEGIN
    IF (SELECT count(*) FROM pg_index
        WHERE indexrelid IN (to_regclass('accounts_by_due'), to_regclass('payments_by_amended_account'),
                             to_regclass('payments_by_provider_id'))
          AND indisvalid) <> 3
        OR EXISTS (SELECT FROM pg_constraint
                   WHERE conrelid = 'payments'::regclass
                     AND conname = 'payments_format_covers_contents' AND NOT convalidated)
    THEN
        RAISE 'an earlier step of migration 2 did not finish; run it again';
    END IF;
    UPDATE payonce_migrations SET finished_at = now() WHERE number = 2 AND finished_at IS NULL;
END
$step$;
