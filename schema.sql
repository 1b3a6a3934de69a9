-- payonce's ledger on PostgreSQL 14 or later.
--
-- `payonce init` applies this very file, and so does `psql -v ON_ERROR_STOP=1 -f schema.sql`.
-- It is one transaction, and is safe to repeat or to run twice at once. The tables go into the
-- first schema of the search path. It is for a new database: an older one gets to the same schema
-- through the files in `migrations/`, which `payonce init` runs.
--
-- Money is a whole number of minor units, within ±999,999,999,999,999. A currency is a code and a
-- scale, the number of decimals in its minor unit. Ids sort bytewise (COLLATE "C") in every locale.
-- `format` is that of the payonce which wrote a row. payonce refuses a row whose format is newer than
-- its own.

BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
-- Payments queue behind a waiting schema change, so it must not wait for long.
SET LOCAL lock_timeout = '10s';

DO $$
DECLARE
    started  integer := 1;
    finished integer := 1;
BEGIN
    -- IF NOT EXISTS alone does not survive a race.
    PERFORM pg_advisory_xact_lock(hashtext('payonce'), hashtext(current_schema()));

    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE 'payonce needs a database created with ENCODING ''UTF8''';
    END IF;

    IF EXISTS (SELECT FROM pg_tables
               WHERE schemaname = current_schema() AND tablename = 'payonce_schema') THEN
        IF EXISTS (SELECT FROM pg_tables
                   WHERE schemaname = current_schema() AND tablename = 'payonce_migrations') THEN
            SELECT max(number), coalesce(max(number) FILTER (WHERE finished_at IS NOT NULL), 1)
            INTO started, finished FROM payonce_migrations;
        END IF;
        IF greatest(started, (SELECT max(version) FROM payonce_schema)) > 3 THEN
            RAISE 'this database has a newer schema than this file; upgrade payonce';
        ELSIF finished < 3 THEN
            RAISE 'this database has an older schema than this file; run `payonce init` to migrate it';
        END IF;
    ELSIF EXISTS (SELECT FROM pg_tables
                  WHERE schemaname = current_schema()
                    AND tablename IN ('accounts', 'payments', 'side_rows', 'parked',
                                      'outgoing_events')) THEN
        RAISE 'the schema "%" has another program''s table named accounts, payments, side_rows, parked or outgoing_events; give payonce a database or a schema of its own',
            current_schema();
    END IF;
END
$$;

-- The highest version here is that of the last migration to have started. An older payonce refuses
-- to start.
CREATE TABLE IF NOT EXISTS payonce_schema (
    version    integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- The files in `migrations/` whose changes this database has. The first schema counts as number 1.
CREATE TABLE IF NOT EXISTS payonce_migrations (
    number      integer PRIMARY KEY,
    started_at  timestamptz NOT NULL DEFAULT now(),
    -- Null while it runs, and after it was interrupted.
    finished_at timestamptz
);


-- A prepaid balance. It changes only in the transaction that writes a record for the change.
CREATE TABLE IF NOT EXISTS accounts (
    id              text COLLATE "C" PRIMARY KEY,
    currency        text NOT NULL,
    scale           smallint NOT NULL,
    -- May be negative: a chargeback or an incurred cost is recorded whatever the funds.
    balance         bigint NOT NULL DEFAULT 0,
    -- Reserved by open holds.
    held            bigint NOT NULL DEFAULT 0,
    overdraft_limit bigint NOT NULL DEFAULT 0,
    -- Of an account without grants. With them it depends on the time, so ask payonce.
    available       bigint GENERATED ALWAYS AS (balance - held + overdraft_limit) STORED,
    frozen          boolean NOT NULL DEFAULT false,
    -- The live grants, in spending order. Their sums are parts of `balance` and `held`.
    grants          jsonb NOT NULL DEFAULT '[]',
    -- A record that takes the balance across this is announced. Null for no threshold.
    low_balance     bigint,
    -- When the sweep must next look at the account, and for which grant.
    due_at          timestamptz,
    due_grant       text COLLATE "C",
    metadata        jsonb NOT NULL DEFAULT '{}',
    -- Null if unknown.
    created_by      text,
    created_at      timestamptz NOT NULL DEFAULT now(),
    -- How many records have changed the account, and which was committed last. With these the
    -- audit can judge an account that never stands still.
    posted          bigint NOT NULL DEFAULT 0,
    last_posted_at  timestamptz,
    last_posted_id  text COLLATE "C",
    -- Rises with every change. A commit is written only if it is still what payonce read.
    version         bigint NOT NULL DEFAULT 0,
    -- What the rules remember of it, such as its overage, so that a new rule needs no new column.
    details         jsonb,
    format          smallint NOT NULL DEFAULT 1,

    -- What a record refers to, so that it cannot be in another currency than its account.
    CONSTRAINT accounts_currency_key UNIQUE (id, currency, scale),
    CONSTRAINT accounts_id_has_a_length CHECK (length(id) BETWEEN 1 AND 128),
    CONSTRAINT accounts_currency_is_valid CHECK (
        length(currency) BETWEEN 3 AND 16 AND scale BETWEEN 0 AND 9),
    CONSTRAINT accounts_sums_are_in_range CHECK (
        least(held, overdraft_limit, posted) >= 0
        AND greatest(abs(balance), abs(balance - held), held, overdraft_limit) <= 999999999999999),
    CONSTRAINT accounts_last_posted_is_whole CHECK (num_nulls(last_posted_at, last_posted_id) <> 1),
    CONSTRAINT accounts_grants_are_a_list CHECK (jsonb_typeof(grants) = 'array')
);

CREATE INDEX IF NOT EXISTS accounts_by_due ON accounts (due_at, due_grant) WHERE due_at IS NOT NULL;
-- For finding an account by the start of its id, in any letter case.
CREATE INDEX IF NOT EXISTS accounts_by_prefix ON accounts (lower(id), id);


-- The permanent record of one movement on one account, of a decline, or of a change to an account's
-- settings (an amendment). A refund, an extension, a capture, a release and an expiration are new rows
-- under a parent. A transfer is a row for the payer and one for each payee, and so is its refund.
CREATE TABLE IF NOT EXISTS payments (
    -- A hash of the key space and the key, the same on every store.
    id                text COLLATE "C" PRIMARY KEY,
    key_space         text COLLATE "C",
    idempotency_key   text COLLATE "C",
    -- A hash of the request, which tells a retry from another request under the same key.
    fingerprint       text,
    kind              text NOT NULL,
    -- The status when written, which is what a replay shows.
    first_status      text NOT NULL,
    decline_code      text,

    account           text COLLATE "C",
    -- What was asked for. The two changes are what happened.
    amount            bigint,
    currency          text,
    scale             smallint,
    balance_change    bigint,
    held_change       bigint,
    parent            text COLLATE "C" REFERENCES payments,
    -- A decline may name one that does not exist. Any that got money has a record of its own.
    counterparty      text COLLATE "C",
    -- An amendment names its account here and not in `account`, which keeps it out of the history.
    amended_account   text COLLATE "C" REFERENCES accounts,
    -- What only some records carry, so that a new operation needs no new column. Null for most.
    details           jsonb,

    -- What a payment provider reported, beside what the account got.
    provider_id       text,
    provider_amount   bigint,
    provider_currency text,
    provider_scale    smallint,
    occurred_at       timestamptz,

    created_by        text NOT NULL,
    request_id        text NOT NULL,
    description       text,
    metadata          jsonb NOT NULL DEFAULT '{}',
    created_at        timestamptz NOT NULL DEFAULT now(),
    format            smallint NOT NULL DEFAULT 1,

    -- The only columns that ever change. A child moves them, if `version` is still what it read.
    status            text NOT NULL,
    amount_refunded   bigint NOT NULL DEFAULT 0,
    -- Of a deposit that is a grant: how much of it has expired, and when it ended.
    amount_expired    bigint NOT NULL DEFAULT 0,
    expired_at        timestamptz,
    -- Of a hold: when it was captured, released or swept, if that was noted.
    closed_at         timestamptz,
    -- Of a hold or its extension. Once a hold's has moved, the first is kept for replays.
    expires_at        timestamptz,
    first_expires_at  timestamptz,
    -- What only some records need, such as what an extended hold reserves. Null for most.
    progress_details  jsonb,
    version           bigint NOT NULL DEFAULT 0,

    -- The promise: a key has one outcome, for ever.
    CONSTRAINT payments_one_per_key UNIQUE (key_space, idempotency_key),

    CONSTRAINT payments_account_fkey FOREIGN KEY (account, currency, scale)
        REFERENCES accounts (id, currency, scale) MATCH FULL,

    -- NULLs escape a unique constraint, so only a payee's row of a transfer or its refund has no key.
    CONSTRAINT payments_have_a_key CHECK (
        num_nulls(key_space, idempotency_key, fingerprint)
            = CASE WHEN kind = ANY ('{transfer_in, transfer_refund_out}') THEN 3 ELSE 0 END),
    CONSTRAINT payments_kind_is_known CHECK (kind = ANY (
        '{debit, deposit, refund, hold, release, transfer_out, transfer_in, adjustment, opening,
          provider_refund, chargeback, reversal,
          amendment, expiration, transfer_refund_in, transfer_refund_out,
          hold_extension, withdrawal, withdrawal_refund}')),
    CONSTRAINT payments_status_is_possible CHECK (CASE first_status
        WHEN 'held' THEN kind = 'hold' AND status = ANY ('{held, captured, released, expired}')
        WHEN 'succeeded' THEN kind <> 'hold' AND status = first_status
        ELSE first_status = ANY ('{declined, void}') AND status = first_status END),
    CONSTRAINT payments_declines_say_why CHECK ((status = 'declined') = (decline_code IS NOT NULL)),
    -- A void closes a key so that nothing is ever posted under it.
    CONSTRAINT payments_only_voids_and_amendments_lack_money CHECK (
        num_nulls(account, amount, balance_change, held_change)
            = CASE WHEN status = 'void' OR kind = 'amendment' THEN 4 ELSE 0 END),
    CONSTRAINT payments_amendments_say_what_changed CHECK (CASE kind
        WHEN 'amendment' THEN status = 'succeeded' AND num_nulls(amended_account, details) = 0
        ELSE amended_account IS NULL END),
    CONSTRAINT payments_sums_are_in_range CHECK (
        (amount >= 0 OR kind = ANY ('{adjustment, opening}'))
        AND greatest(abs(amount), abs(held_change), amount_refunded) <= 999999999999999),
    CONSTRAINT payments_balance_change_follows_from_kind CHECK (balance_change = CASE
        WHEN status = 'declined' OR kind = ANY ('{hold, hold_extension, release}') THEN 0
        WHEN kind = ANY ('{debit, transfer_out, provider_refund, chargeback, expiration,
                           transfer_refund_out, withdrawal}') THEN -amount
        ELSE amount END),
    CONSTRAINT payments_held_change_follows_from_kind CHECK (CASE
        WHEN status = 'declined' THEN held_change = 0
        WHEN kind = ANY ('{hold, hold_extension}') THEN held_change = amount
        WHEN kind = 'release' THEN held_change = -amount
        -- A final capture frees all that is left of its hold, whatever it takes.
        WHEN kind = ANY ('{debit, transfer_out}') AND parent IS NOT NULL THEN held_change <= 0
        ELSE held_change = 0 END),
    -- A provider's returns have happened already, so a deposit's are not capped.
    CONSTRAINT payments_refunds_fit CHECK (
        amount_refunded >= 0
        AND (kind <> ALL ('{debit, transfer_out, transfer_in, withdrawal, adjustment}')
            OR amount_refunded <= abs(amount))),
    CONSTRAINT payments_only_deposits_expire CHECK (CASE
        WHEN kind = 'deposit' AND status = 'succeeded' THEN amount_expired BETWEEN 0 AND amount
        ELSE amount_expired = 0 AND expired_at IS NULL END),
    CONSTRAINT payments_have_what_their_kind_needs CHECK (status = 'void' OR (
        (parent IS NOT NULL OR kind <> ALL (
            '{refund, release, transfer_in, expiration, transfer_refund_in, transfer_refund_out,
              hold_extension, withdrawal_refund}'))
        AND (expires_at IS NOT NULL) = (kind = ANY ('{hold, hold_extension}'))
        -- A split has many payees, so these kinds need not name one.
        AND (kind = ANY ('{transfer_out, transfer_refund_in, transfer_refund_out}')
            OR (counterparty IS NOT NULL) = (kind = 'transfer_in')))),
    CONSTRAINT payments_details_are_an_object CHECK (jsonb_typeof(details) = 'object')
);

-- An account's history and amendments, a record's children, the records of a provider's id, and the
-- holds that the sweep will expire.
CREATE INDEX IF NOT EXISTS payments_by_account ON payments (account, created_at, id);
CREATE INDEX IF NOT EXISTS payments_by_amended_account ON payments (amended_account, created_at, id)
    WHERE amended_account IS NOT NULL;
CREATE INDEX IF NOT EXISTS payments_by_parent ON payments (parent, created_at, id)
    WHERE parent IS NOT NULL;
CREATE INDEX IF NOT EXISTS payments_by_provider_id ON payments (provider_id, created_at, id)
    WHERE provider_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS payments_open_holds ON payments (expires_at, id) WHERE status = 'held';
CREATE INDEX IF NOT EXISTS payments_by_reference ON payments ((details ->> 'reference'), created_at, id)
    WHERE details ->> 'reference' IS NOT NULL;
-- For finding a rare record in a long history. Most are payments that succeeded, which so cost no more.
CREATE INDEX IF NOT EXISTS payments_by_kind ON payments (account, kind, status, created_at, id)
    WHERE kind <> 'debit' OR status <> 'succeeded';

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

CREATE OR REPLACE TRIGGER payments_only_progress BEFORE UPDATE ON payments
    FOR EACH ROW EXECUTE FUNCTION payonce_keep_records();
CREATE OR REPLACE TRIGGER payments_stay BEFORE DELETE OR TRUNCATE ON payments
    FOR EACH STATEMENT EXECUTE FUNCTION payonce_keep_records();


-- What is too much for an account's row, or belongs to no account. It changes in the same commits.
CREATE TABLE IF NOT EXISTS side_rows (
    partition text COLLATE "C",
    sort      text COLLATE "C",
    version   bigint NOT NULL,
    body      jsonb NOT NULL,
    format    smallint NOT NULL,
    PRIMARY KEY (partition, sort)
);


-- The functions run with their caller's rights.

-- What is acknowledged must be on disk, whatever the server's default. A stricter one is kept.
CREATE OR REPLACE FUNCTION payonce_wait_for_disk() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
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


-- A verified provider event that cannot be applied yet. The sweep tries it again.
CREATE TABLE IF NOT EXISTS parked (
    -- A hash of what the event says, so that a redelivery parks nothing new.
    id        text COLLATE "C" PRIMARY KEY,
    source    text NOT NULL,
    -- Why the last try failed.
    reason    text NOT NULL,
    -- What another try needs. It is JSON, kept as text because jsonb would rewrite it.
    event     text NOT NULL,
    -- The start of the delivery, for an operator to read.
    body      text NOT NULL,
    parked_at timestamptz NOT NULL,
    next_try  timestamptz NOT NULL,
    tries     bigint NOT NULL CHECK (tries >= 0),
    format    smallint NOT NULL DEFAULT 1,
    -- The account that it would change, which need not exist.
    account   text COLLATE "C"
);

CREATE INDEX IF NOT EXISTS parked_by_next_try ON parked (next_try, id);
CREATE INDEX IF NOT EXISTS parked_by_account ON parked (account, id) WHERE account IS NOT NULL;


-- What the application is told, such as that a balance has run low. A row is written in the
-- transaction of its cause. The sweep deletes it after 30 days, once it has nowhere left to go.
CREATE TABLE IF NOT EXISTS outgoing_events (
    -- A hash of the event's type and its cause. Receivers see it as `webhook-id`.
    id         text COLLATE "C" PRIMARY KEY,
    account    text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    -- Its type, and all that its body is made from.
    event      jsonb NOT NULL,
    format     smallint NOT NULL,

    -- The only columns that ever change. A sender moves them, if `version` is still what it read.
    -- How far it has got towards each destination. Null until a sender has chosen those.
    dispatch   jsonb,
    -- When a sender must next look at it.
    due_at     timestamptz,
    version    bigint NOT NULL DEFAULT 0
);

CREATE INDEX IF NOT EXISTS outgoing_events_by_time ON outgoing_events (created_at, id);
CREATE INDEX IF NOT EXISTS outgoing_events_by_account ON outgoing_events (account, created_at, id);
CREATE INDEX IF NOT EXISTS outgoing_events_by_due ON outgoing_events (due_at, id)
    WHERE due_at IS NOT NULL;


-- Supabase serves tables to these roles over HTTP, and may give them every right on new ones.
DO $$
DECLARE
    stranger name;
BEGIN
    FOR stranger IN SELECT rolname FROM pg_roles WHERE rolname IN ('anon', 'authenticated') LOOP
        EXECUTE format('REVOKE ALL ON accounts, payments, side_rows, parked, outgoing_events, '
                       'payonce_schema, payonce_migrations FROM %I', stranger);
    END LOOP;
END
$$;

INSERT INTO payonce_schema (version) VALUES (3) ON CONFLICT DO NOTHING;
INSERT INTO payonce_migrations (number, finished_at) VALUES (2, now()), (3, now())
    ON CONFLICT DO NOTHING;

COMMIT;
