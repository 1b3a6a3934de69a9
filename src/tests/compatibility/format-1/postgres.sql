CREATE FUNCTION payonce_keep_records() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    progress CONSTANT text[] := '{status, amount_refunded, version}';
BEGIN
    IF TG_OP = 'UPDATE'
        AND to_jsonb(NEW) - progress = to_jsonb(OLD) - progress
        AND NEW.version = OLD.version + 1
        AND (NEW.status = OLD.status OR OLD.status = 'held')
        AND (NEW.amount_refunded >= OLD.amount_refunded OR OLD.kind <> 'debit')
    THEN
        RETURN NEW;
    END IF;
    RAISE restrict_violation USING
        MESSAGE = 'a record in payments is permanent',
        HINT = 'Correct it with a refund or an adjustment.';
END
$$;
CREATE TABLE accounts (
    id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL,
    scale smallint NOT NULL,
    balance bigint DEFAULT 0 NOT NULL,
    held bigint DEFAULT 0 NOT NULL,
    overdraft_limit bigint DEFAULT 0 NOT NULL,
    available bigint GENERATED ALWAYS AS (((balance - held) + overdraft_limit)) STORED,
    frozen boolean DEFAULT false NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    posted bigint DEFAULT 0 NOT NULL,
    last_posted_at timestamp with time zone,
    last_posted_id text COLLATE pg_catalog."C",
    format smallint DEFAULT 1 NOT NULL,
    CONSTRAINT accounts_currency_is_valid CHECK ((((length(currency) >= 3) AND (length(currency) <= 16)) AND ((scale >= 0) AND (scale <= 9)))),
    CONSTRAINT accounts_id_has_a_length CHECK (((length(id) >= 1) AND (length(id) <= 128))),
    CONSTRAINT accounts_last_posted_is_whole CHECK ((num_nulls(last_posted_at, last_posted_id) <> 1)),
    CONSTRAINT accounts_sums_are_in_range CHECK (((LEAST(held, overdraft_limit, posted) >= 0) AND (GREATEST(abs(balance), abs((balance - held)), held, overdraft_limit) <= '999999999999999'::bigint)))
);
CREATE TABLE idempotency (
    id text NOT NULL COLLATE pg_catalog."C",
    key_space text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL,
    owner text NOT NULL,
    lease_until timestamp with time zone,
    outcome text COLLATE pg_catalog."C",
    keep_until timestamp with time zone NOT NULL,
    format smallint DEFAULT 1 NOT NULL,
    CONSTRAINT idempotency_has_a_lease_or_an_outcome CHECK (
CASE state
    WHEN 'processing'::text THEN ((lease_until IS NOT NULL) AND (outcome IS NULL))
    WHEN 'completed'::text THEN ((lease_until IS NULL) AND (NOT (outcome IS DISTINCT FROM id)))
    ELSE false
END)
);
CREATE TABLE parked (
    id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    reason text NOT NULL,
    event text NOT NULL,
    body text NOT NULL,
    parked_at timestamp with time zone NOT NULL,
    next_try timestamp with time zone NOT NULL,
    tries bigint NOT NULL,
    format smallint DEFAULT 1 NOT NULL,
    CONSTRAINT parked_tries_check CHECK ((tries >= 0))
);
CREATE TABLE payments (
    id text NOT NULL COLLATE pg_catalog."C",
    key_space text COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    fingerprint text,
    kind text NOT NULL,
    first_status text NOT NULL,
    decline_code text,
    account text COLLATE pg_catalog."C",
    amount bigint,
    currency text,
    scale smallint,
    balance_change bigint,
    held_change bigint,
    parent text COLLATE pg_catalog."C",
    counterparty text COLLATE pg_catalog."C",
    expires_at timestamp with time zone,
    provider_id text,
    provider_amount bigint,
    provider_currency text,
    provider_scale smallint,
    occurred_at timestamp with time zone,
    created_by text NOT NULL,
    request_id text NOT NULL,
    description text,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    format smallint DEFAULT 1 NOT NULL,
    status text NOT NULL,
    amount_refunded bigint DEFAULT 0 NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    CONSTRAINT payments_balance_change_follows_from_kind CHECK ((balance_change =
CASE
    WHEN ((status = 'declined'::text) OR (kind = ANY ('{hold,release}'::text[]))) THEN (0)::bigint
    WHEN (kind = ANY ('{debit,transfer_out,provider_refund,chargeback}'::text[])) THEN (- amount)
    ELSE amount
END)),
    CONSTRAINT payments_declines_say_why CHECK (((status = 'declined'::text) = (decline_code IS NOT NULL))),
    CONSTRAINT payments_have_a_key CHECK ((num_nulls(key_space, idempotency_key, fingerprint) =
CASE kind
    WHEN 'transfer_in'::text THEN 3
    ELSE 0
END)),
    CONSTRAINT payments_have_what_their_kind_needs CHECK (((status = 'void'::text) OR (((parent IS NOT NULL) OR (kind <> ALL ('{refund,release,transfer_in}'::text[]))) AND ((expires_at IS NOT NULL) = (kind = 'hold'::text)) AND ((counterparty IS NOT NULL) = (kind = ANY ('{transfer_out,transfer_in}'::text[])))))),
    CONSTRAINT payments_held_change_follows_from_kind CHECK (
CASE
    WHEN (status = 'declined'::text) THEN (held_change = 0)
    WHEN (kind = 'hold'::text) THEN (held_change = amount)
    WHEN (kind = 'release'::text) THEN (held_change = (- amount))
    WHEN ((kind = 'debit'::text) AND (parent IS NOT NULL)) THEN (held_change < 0)
    ELSE (held_change = 0)
END),
    CONSTRAINT payments_kind_is_known CHECK ((kind = ANY ('{debit,deposit,refund,hold,release,transfer_out,transfer_in,adjustment,opening,provider_refund,chargeback,reversal}'::text[]))),
    CONSTRAINT payments_only_voids_lack_money CHECK ((num_nulls(account, amount, balance_change, held_change) =
CASE status
    WHEN 'void'::text THEN 4
    ELSE 0
END)),
    CONSTRAINT payments_refunds_fit CHECK (((amount_refunded >= 0) AND ((kind <> 'debit'::text) OR (amount_refunded <= amount)))),
    CONSTRAINT payments_status_is_possible CHECK (
CASE first_status
    WHEN 'held'::text THEN ((kind = 'hold'::text) AND (status = ANY ('{held,captured,released,expired}'::text[])))
    WHEN 'succeeded'::text THEN ((kind <> 'hold'::text) AND (status = first_status))
    ELSE ((first_status = ANY ('{declined,void}'::text[])) AND (status = first_status))
END),
    CONSTRAINT payments_sums_are_in_range CHECK ((((amount >= 0) OR (kind = ANY ('{adjustment,opening}'::text[]))) AND (GREATEST(abs(amount), abs(held_change), amount_refunded) <= '999999999999999'::bigint)))
);
CREATE TABLE payonce_schema (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
INSERT INTO accounts (id, currency, scale, balance, held, overdraft_limit, frozen, metadata, created_at, posted, last_posted_at, last_posted_id, format) VALUES
	('meter', 'CREDIT', 0, 6000, 0, 0, false, '{}', '2026-12-25 09:30:00.05517+00', 1, '2026-12-25 09:30:00.138561+00', 'pay_3acdb6934368499748beb13bd866c46b', 1),
	('bob', 'USD', 2, 430, 0, 0, true, '{}', '2026-12-25 09:30:00.073694+00', 2, '2026-12-25 09:30:01.402016+00', 'pay_018992ab1293343b50d4341ce357e359', 1),
	('alice', 'USD', 2, 10155, 440, 50, false, '{"tier": "gold"}', '2026-12-25 09:30:00.005868+00', 18, '2026-12-25 09:30:02.327919+00', 'pay_c808c4d7fb007eb8e97d1e880f876dfe', 1);
INSERT INTO idempotency (id, key_space, idempotency_key, state, owner, lease_until, outcome, keep_until, format) VALUES
	('pay_1c30f0cd186e4003db7ecea00329b579', 'system', 'open:bob', 'completed', '027a617d2237a6c9c7f4e5c44c95357a', NULL, 'pay_1c30f0cd186e4003db7ecea00329b579', '2027-01-24 09:30:00.066764+00', 1),
	('pay_e7c8adc445ec645847e1f451cf380cee', 'api:default', 'funded', 'completed', '104a64fb4fa6048b28f35694b4165947', NULL, 'pay_e7c8adc445ec645847e1f451cf380cee', '2027-01-24 09:30:00.107827+00', 1),
	('pay_3acdb6934368499748beb13bd866c46b', 'api:default', 'credits', 'completed', '1af76395c66448cd674ac9505f9cd004', NULL, 'pay_3acdb6934368499748beb13bd866c46b', '2027-01-24 09:30:00.1361+00', 1),
	('pay_f2a058c0169e29dad90b49f774fd65fc', 'api:default', 'paid', 'completed', '8f05d19d593f9627abf121c3d8a5d144', NULL, 'pay_f2a058c0169e29dad90b49f774fd65fc', '2027-01-24 09:30:00.155583+00', 1),
	('pay_e5a9031bf6859c20e1d0ed487e8ec13d', 'api:default', 'part', 'completed', 'db0a000b38482621ef6211827972b8fd', NULL, 'pay_e5a9031bf6859c20e1d0ed487e8ec13d', '2027-01-24 09:30:00.177048+00', 1),
	('pay_24b18da68c64846105ebf4261890d382', 'provider:stripe', 'undo:chargeback:dp_1', 'completed', '680f4c4c4ee627d048ca6cc715fd1c94', NULL, 'pay_24b18da68c64846105ebf4261890d382', '2027-01-24 09:30:02.303665+00', 1),
	('pay_b4b5611def9db5be95c29cb9ffa38c60', 'api:default', 'declined', 'completed', '17af9803f4a8c45d2106bcf787afc2b7', NULL, 'pay_b4b5611def9db5be95c29cb9ffa38c60', '2027-01-24 09:30:00.212104+00', 1),
	('pay_e117f6dfdb0971ac5e39c531639b26a1', 'api:default', 'open', 'completed', '7b327c3bb9f383a4e20a38b9304bac7c', NULL, 'pay_e117f6dfdb0971ac5e39c531639b26a1', '2027-01-24 09:30:00.24863+00', 1),
	('pay_81dc0761e816b31c8155ca3a5fe386f6', 'api:default', 'forgotten', 'completed', '08e07cb6a37910126886f4a5fbf483b6', NULL, 'pay_81dc0761e816b31c8155ca3a5fe386f6', '2027-01-24 09:30:00.263357+00', 1),
	('pay_94f502d8814d267688730cf7d0e054b8', 'api:default', 'captured', 'completed', '773ccbda6c19f8ca1f5a881891d96793', NULL, 'pay_94f502d8814d267688730cf7d0e054b8', '2027-01-24 09:30:00.276405+00', 1),
	('pay_1e17f222bda73d4015203333ac202dd2', 'api:default', 'capture', 'completed', 'ff4bf692633a98261c2167121e90387d', NULL, 'pay_1e17f222bda73d4015203333ac202dd2', '2027-01-24 09:30:00.291863+00', 1),
	('pay_e5e8931e9320bf305fd16e5f1f12151b', 'api:default', 'released', 'completed', '720c28840ce84a89ae3b359c561aa200', NULL, 'pay_e5e8931e9320bf305fd16e5f1f12151b', '2027-01-24 09:30:00.313559+00', 1),
	('pay_10119b149a0f6a426584c064d7d4aa32', 'api:default', 'release', 'completed', '5dfe04da1f76e16dc658bc72cd338ab4', NULL, 'pay_10119b149a0f6a426584c064d7d4aa32', '2027-01-24 09:30:00.324271+00', 1),
	('pay_77d2c8c6b50b66b407ff4612d99bf3af', 'api:default', 'expired', 'completed', '9c5ea31d2cdae68f298d03080c0cf702', NULL, 'pay_77d2c8c6b50b66b407ff4612d99bf3af', '2027-01-24 09:30:00.348109+00', 1),
	('pay_bcbd95a11dbbf8d71dc50327c01d266b', 'system', 'expire:pay_77d2c8c6b50b66b407ff4612d99bf3af', 'completed', '533da4584da9683f05617adf6a4f23ce', NULL, 'pay_bcbd95a11dbbf8d71dc50327c01d266b', '2027-01-24 09:30:01.373143+00', 1),
	('pay_710b2c4644675615f3b0259bab20596c', 'api:default', 'moved', 'completed', '1ef5a622501acec5f7e9c6be37dce5c2', NULL, 'pay_710b2c4644675615f3b0259bab20596c', '2027-01-24 09:30:01.395567+00', 1),
	('pay_55527c38fc58b34e4eb556b24ff034ee', 'api:default', 'fee', 'completed', 'bee6bae7305d1d9395a2d9ac8804a652', NULL, 'pay_55527c38fc58b34e4eb556b24ff034ee', '2027-01-24 09:30:01.414188+00', 1),
	('pay_c4fbcd9fae219ec2f41c4339cb4131be', 'provider:stripe', 'paid:pi_1', 'completed', '72f0b93e06841786b9b0db5d23efebbd', NULL, 'pay_c4fbcd9fae219ec2f41c4339cb4131be', '2027-01-24 09:30:01.730794+00', 1),
	('pay_c92f273ec6970eca34182fd446dabfe7', 'provider:stripe', 'refund:re_1', 'completed', '47182fff3474aa9fbdb794dca600d6f7', NULL, 'pay_c92f273ec6970eca34182fd446dabfe7', '2027-01-24 09:30:02.206372+00', 1),
	('pay_3f092e5f13f3abd44de99fc38e2a7fa0', 'provider:stripe', 'refund:re_2', 'completed', 'c5bd8adbd04c240fe40b66e988160f1c', NULL, 'pay_3f092e5f13f3abd44de99fc38e2a7fa0', '2027-01-24 09:30:02.245053+00', 1),
	('pay_bc4e396ce6d22c72ce1d88cd36ab7ec1', 'provider:stripe', 'chargeback:dp_1', 'completed', '603ba4c832adec5ea76d757f35d3f7c4', NULL, 'pay_bc4e396ce6d22c72ce1d88cd36ab7ec1', '2027-01-24 09:30:02.270548+00', 1),
	('pay_c808c4d7fb007eb8e97d1e880f876dfe', 'api:default', 'invoice-1', 'completed', 'eef74a64803226c7145b9638584e2209', NULL, 'pay_c808c4d7fb007eb8e97d1e880f876dfe', '2027-01-24 09:30:02.325632+00', 1),
	('pay_0c581c645f6017c20d2c53af3b96a0a2', 'provider:stripe', 'paid:pi_2', 'completed', '2d890443c2a84079b3bca7248143924b', NULL, 'pay_0c581c645f6017c20d2c53af3b96a0a2', '2027-01-24 09:30:02.359564+00', 1);
INSERT INTO parked (id, source, reason, event, body, parked_at, next_try, tries, format) VALUES
	('evt_db671ff2ef04f943b7a9bd64c3f4fe4b', 'hook', 'there is no account `carol`', '{"version":1,"fact":{"key":{"space":"provider:stripe","name":"paid:pi_3"},"effect":{"paid":{"report":{"id":"pi_3","occurred_at":1700000000000000},"account":"carol","collected":{"amount":900,"currency":"USD/2"},"credit":"whole"}},"requires":null,"held":null}}', '{"created":1700000000,"data":{"object":{"amount_received":900,"currency":"usd","id":"pi_3","metadata":{"account":"carol"}}},"id":"evt_1","livemode":true,"type":"payment_intent.succeeded"}', '2026-12-25 09:30:02.389106+00', '2026-12-25 09:30:02.389106+00', 0, 1),
	('evt_9ae0e41730a866239f35eb81fc90958d', 'hook', 'its payment has not been applied', '{"version":1,"fact":{"key":{"space":"provider:stripe","name":"refund:re_3"},"effect":{"returned":{"operation":{"report":{"id":"re_3","occurred_at":1700000000000000},"kind":"provider_refund","deposit":"pay_36aaef9fd0794b9e73f1b0f143d9ef73","returned":{"amount":150,"currency":"USD/2"}},"may_be_foreign":false,"shares_key":false}},"requires":null,"held":null}}', '{"created":1700000000,"data":{"object":{"amount":150,"currency":"usd","id":"re_3","payment_intent":"pi_3","status":"succeeded"}},"id":"evt_1","livemode":true,"type":"refund.updated"}', '2026-12-25 09:30:02.417648+00', '2026-12-25 09:30:02.417648+00', 0, 1),
	('evt_5e464e8029ab0bfb0e8c978abf55cfc1', 'hook', 'there is no account `nobody`', '{"version":1,"fact":{"key":{"space":"api:default","name":"invoice-2"},"effect":{"instructed":{"operation":{"asked":{"kind":"debit","account":"nobody","amount":25,"currency":"USD/2","overdraw":false},"run":{"kind":"debit","account":"nobody","amount":25,"currency":"USD/2","overdraw":false}},"description":null,"metadata":{}}},"requires":null,"held":null}}', '{"data":{"account":"nobody","amount":25,"currency":"USD","idempotency_key":"invoice-2"},"type":"payment.requested"}', '2026-12-25 09:30:02.457025+00', '2026-12-25 09:30:02.457025+00', 0, 1);
INSERT INTO payments (id, key_space, idempotency_key, fingerprint, kind, first_status, decline_code, account, amount, currency, scale, balance_change, held_change, parent, counterparty, expires_at, provider_id, provider_amount, provider_currency, provider_scale, occurred_at, created_by, request_id, description, metadata, created_at, format, status, amount_refunded, version) VALUES
	('pay_1c30f0cd186e4003db7ecea00329b579', 'system', 'open:bob', '6347932fed82ff41a326c5f1198851ff4037e050d2834955f9720e1c812faf03', 'opening', 'succeeded', NULL, 'bob', -70, 'USD', 2, -70, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'import', 'import', NULL, '{}', '2026-12-25 09:30:00.073694+00', 1, 'succeeded', 0, 0),
	('pay_e7c8adc445ec645847e1f451cf380cee', 'api:default', 'funded', '33baec7e7f3375d7a3dda07586f35a31ab6ccb403b0a6466e7b1bf384e226ebc', 'deposit', 'succeeded', NULL, 'alice', 10000, 'USD', 2, 10000, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_9a0508b2cd06f8312a779912', NULL, '{}', '2026-12-25 09:30:00.113831+00', 1, 'succeeded', 0, 0),
	('pay_3acdb6934368499748beb13bd866c46b', 'api:default', 'credits', '8aa58d2a36562976e95001914f953784d93d29414a1367c5f3dd571a096dd6ef', 'deposit', 'succeeded', NULL, 'meter', 6000, 'CREDIT', 0, 6000, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_015b4857625a9156dd3e252b', NULL, '{}', '2026-12-25 09:30:00.138561+00', 1, 'succeeded', 0, 0),
	('pay_f2a058c0169e29dad90b49f774fd65fc', 'api:default', 'paid', 'de28fd53be30b27c85e4da4c50051dd25e03e826a0ecab13bc8ba5f3c1272d66', 'debit', 'succeeded', NULL, 'alice', 1000, 'USD', 2, -1000, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_8e5ff226dfa3a0968797822b', 'Café ☕', '{"order": "1042"}', '2026-12-25 09:30:00.15752+00', 1, 'succeeded', 300, 1),
	('pay_e5a9031bf6859c20e1d0ed487e8ec13d', 'api:default', 'part', 'f766e3edefe702ac96e734012495d2246eac06f28ad86912987012df02aba3b9', 'refund', 'succeeded', NULL, 'alice', 300, 'USD', 2, 300, 0, 'pay_f2a058c0169e29dad90b49f774fd65fc', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_9f3c5fb777bc2769c50177b3', NULL, '{}', '2026-12-25 09:30:00.181188+00', 1, 'succeeded', 0, 0),
	('pay_b4b5611def9db5be95c29cb9ffa38c60', 'api:default', 'declined', '8f8b02a755e9dffde15515eb62091e3a701117d48fa8b732a164637acd32fc60', 'debit', 'declined', 'insufficient_funds', 'alice', 99000, 'USD', 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_804f6586d34c59f66c668038', NULL, '{}', '2026-12-25 09:30:00.218114+00', 1, 'declined', 0, 0),
	('pay_e117f6dfdb0971ac5e39c531639b26a1', 'api:default', 'open', '718bcb854dda251f50e509c0a29795ec6a6ec0832acd19f77cea8a4075465ea6', 'hold', 'held', NULL, 'alice', 400, 'USD', 2, 0, 400, NULL, NULL, '2027-01-01 09:30:00.250736+00', NULL, NULL, NULL, NULL, NULL, 'default', 'req_17f94033310bf0b7aebc94dc', NULL, '{}', '2026-12-25 09:30:00.250736+00', 1, 'held', 0, 0),
	('pay_81dc0761e816b31c8155ca3a5fe386f6', 'api:default', 'forgotten', 'c7f3275425d7b00522b39e8e87cd12e4c80a02c85e44bf01c53316cd3c61946e', 'hold', 'held', NULL, 'alice', 40, 'USD', 2, 0, 40, NULL, NULL, '2027-01-01 09:30:00.265658+00', NULL, NULL, NULL, NULL, NULL, 'default', 'req_2c64d7a5a0796e7d85d74998', NULL, '{}', '2026-12-25 09:30:00.265658+00', 1, 'held', 0, 0),
	('pay_94f502d8814d267688730cf7d0e054b8', 'api:default', 'captured', '718bcb854dda251f50e509c0a29795ec6a6ec0832acd19f77cea8a4075465ea6', 'hold', 'held', NULL, 'alice', 400, 'USD', 2, 0, 400, NULL, NULL, '2027-01-01 09:30:00.280193+00', NULL, NULL, NULL, NULL, NULL, 'default', 'req_42f3cb6f6276d8b640be51a9', NULL, '{}', '2026-12-25 09:30:00.280193+00', 1, 'captured', 0, 1),
	('pay_1e17f222bda73d4015203333ac202dd2', 'api:default', 'capture', '24dd0b27e8aabaf9bc1ecc4776c2025cfae1c56cbbcd484bfc7de71de2c9b59e', 'debit', 'succeeded', NULL, 'alice', 250, 'USD', 2, -250, -400, 'pay_94f502d8814d267688730cf7d0e054b8', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_759a892727a356e917b2502b', NULL, '{}', '2026-12-25 09:30:00.298935+00', 1, 'succeeded', 0, 0),
	('pay_e5e8931e9320bf305fd16e5f1f12151b', 'api:default', 'released', '718bcb854dda251f50e509c0a29795ec6a6ec0832acd19f77cea8a4075465ea6', 'hold', 'held', NULL, 'alice', 400, 'USD', 2, 0, 400, NULL, NULL, '2027-01-01 09:30:00.315496+00', NULL, NULL, NULL, NULL, NULL, 'default', 'req_1c651d381a85a9591126421b', NULL, '{}', '2026-12-25 09:30:00.315496+00', 1, 'released', 0, 1),
	('pay_10119b149a0f6a426584c064d7d4aa32', 'api:default', 'release', '6ad9d18261c50bb3a1fe58973c461a38f8d23750e5aa8864a6785d5d643c0cc8', 'release', 'succeeded', NULL, 'alice', 400, 'USD', 2, 0, -400, 'pay_e5e8931e9320bf305fd16e5f1f12151b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_64f6ef96a69cafb025fe2611', NULL, '{}', '2026-12-25 09:30:00.330777+00', 1, 'succeeded', 0, 0),
	('pay_77d2c8c6b50b66b407ff4612d99bf3af', 'api:default', 'expired', '327fde986c0d677e14f4ea3451e203fc6cb88a055ab402c3bc7969cfcd813de2', 'hold', 'held', NULL, 'alice', 400, 'USD', 2, 0, 400, NULL, NULL, '2026-12-25 09:30:01.350403+00', NULL, NULL, NULL, NULL, NULL, 'default', 'req_0baa88a6d2a7cb549706c9b6', NULL, '{}', '2026-12-25 09:30:00.350403+00', 1, 'expired', 0, 1),
	('pay_bcbd95a11dbbf8d71dc50327c01d266b', 'system', 'expire:pay_77d2c8c6b50b66b407ff4612d99bf3af', '515566eb05afaaff4248ba8e7c11adbfed58d2ccc3b701d9aa6b40df0711be8d', 'release', 'succeeded', NULL, 'alice', 400, 'USD', 2, 0, -400, 'pay_77d2c8c6b50b66b407ff4612d99bf3af', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'sweep', 'sweep_49455a0288a773b173453b16', NULL, '{}', '2026-12-25 09:30:01.37747+00', 1, 'succeeded', 0, 0),
	('pay_710b2c4644675615f3b0259bab20596c', 'api:default', 'moved', 'd6f6275b4760f95f750bfd1f657282cc02599300d892543cb15873c9c77fa9f6', 'transfer_out', 'succeeded', NULL, 'alice', 500, 'USD', 2, -500, 0, NULL, 'bob', NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_7d39d2864ca559bbc070011f', NULL, '{}', '2026-12-25 09:30:01.402016+00', 1, 'succeeded', 0, 0),
	('pay_018992ab1293343b50d4341ce357e359', NULL, NULL, NULL, 'transfer_in', 'succeeded', NULL, 'bob', 500, 'USD', 2, 500, 0, 'pay_710b2c4644675615f3b0259bab20596c', 'alice', NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_7d39d2864ca559bbc070011f', NULL, '{}', '2026-12-25 09:30:01.402016+00', 1, 'succeeded', 0, 0),
	('pay_55527c38fc58b34e4eb556b24ff034ee', 'api:default', 'fee', 'c0e50ef55ad483da0f1eef70d03ae2d92567c81174b2f77194295f9226071994', 'adjustment', 'succeeded', NULL, 'alice', -70, 'USD', 2, -70, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'default', 'req_9360d7bb1cba90651cdcca98', 'Fee', '{}', '2026-12-25 09:30:01.415643+00', 1, 'succeeded', 0, 0),
	('pay_c4fbcd9fae219ec2f41c4339cb4131be', 'provider:stripe', 'paid:pi_1', 'b139f5bc876cb5fc7fe98c492b29815fe143966adf15475287e99a51fc7f1f12', 'deposit', 'succeeded', NULL, 'alice', 2000, 'USD', 2, 2000, 0, NULL, NULL, NULL, 'pi_1', 2000, 'USD', 2, '2023-11-14 22:13:20+00', 'hook', 'req_a20965e23d64f5c7f7345088', NULL, '{}', '2026-12-25 09:30:01.732475+00', 1, 'succeeded', 0, 0),
	('pay_c92f273ec6970eca34182fd446dabfe7', 'provider:stripe', 'refund:re_1', 'c8ef48d8c26e753a5806027ef6b0a4dc8f8fa7106bfb7dbe72c64b899d45b7ae', 'provider_refund', 'succeeded', NULL, 'alice', 300, 'USD', 2, -300, 0, 'pay_c4fbcd9fae219ec2f41c4339cb4131be', NULL, NULL, 're_1', 300, 'USD', 2, '2023-11-14 22:13:20+00', 'hook', 'req_52ead3bb62427c6954585dbf', NULL, '{}', '2026-12-25 09:30:02.215597+00', 1, 'succeeded', 0, 0),
	('pay_3f092e5f13f3abd44de99fc38e2a7fa0', 'provider:stripe', 'refund:re_2', 'b410aefe074edf82c1469f6d89a06a47a5c212e680bceb30613ea48d0ed42465', 'provider_refund', 'void', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 're_2', NULL, NULL, NULL, '2023-11-14 22:13:20+00', 'hook', 'req_be2c8235cd8756a684c667ff', NULL, '{}', '2026-12-25 09:30:02.246873+00', 1, 'void', 0, 0),
	('pay_bc4e396ce6d22c72ce1d88cd36ab7ec1', 'provider:stripe', 'chargeback:dp_1', '7a4ee544d9045057c34292aae428a75e5f5cebc2fcce6825226f83bf9e428058', 'chargeback', 'succeeded', NULL, 'alice', 700, 'USD', 2, -700, 0, 'pay_c4fbcd9fae219ec2f41c4339cb4131be', NULL, NULL, 'dp_1', 700, 'USD', 2, '2023-11-14 22:13:20+00', 'hook', 'req_a2a5313fafdacf98734e5d0c', NULL, '{}', '2026-12-25 09:30:02.276502+00', 1, 'succeeded', 0, 0),
	('pay_24b18da68c64846105ebf4261890d382', 'provider:stripe', 'undo:chargeback:dp_1', 'b10d3a47c4c0a35fb8706af841b32bf705092b18701d3443a1a9cd845e3dd35d', 'reversal', 'succeeded', NULL, 'alice', 700, 'USD', 2, 700, 0, 'pay_bc4e396ce6d22c72ce1d88cd36ab7ec1', NULL, NULL, 'dp_1', 700, 'USD', 2, '2023-11-14 22:13:20+00', 'hook', 'req_8444c075ad1d7604ad17b567', NULL, '{}', '2026-12-25 09:30:02.307795+00', 1, 'succeeded', 0, 0),
	('pay_c808c4d7fb007eb8e97d1e880f876dfe', 'api:default', 'invoice-1', '461631822ce2b2025dee4e1b8078bd134d71048f6c2a047e0a599114911e384f', 'debit', 'succeeded', NULL, 'alice', 25, 'USD', 2, -25, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'hook', 'req_5d73443cb7212c5bb3aabf40', NULL, '{}', '2026-12-25 09:30:02.327919+00', 1, 'succeeded', 0, 0),
	('pay_0c581c645f6017c20d2c53af3b96a0a2', 'provider:stripe', 'paid:pi_2', 'd40113216787787c4a0279e25445ccf66943a1c807e8ee705eb3aa2d3c90e3db', 'deposit', 'void', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'operator:root', 'dismiss_a13ceb9c07265277e7a1fa6c', 'Settled by hand', '{}', '2026-12-25 09:30:02.361354+00', 1, 'void', 0, 0);
INSERT INTO payonce_schema (version, applied_at) VALUES
	(1, '2026-12-25 13:11:58.267353+00');
ALTER TABLE ONLY accounts
    ADD CONSTRAINT accounts_currency_key UNIQUE (id, currency, scale);
ALTER TABLE ONLY accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY idempotency
    ADD CONSTRAINT idempotency_pkey PRIMARY KEY (id);
ALTER TABLE ONLY parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_one_per_key UNIQUE (key_space, idempotency_key);
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce_schema
    ADD CONSTRAINT payonce_schema_pkey PRIMARY KEY (version);
CREATE INDEX idempotency_by_expiry ON idempotency USING btree (keep_until);
CREATE INDEX parked_by_next_try ON parked USING btree (next_try, id);
CREATE INDEX payments_by_account ON payments USING btree (account, created_at, id);
CREATE INDEX payments_by_parent ON payments USING btree (parent, created_at, id) WHERE (parent IS NOT NULL);
CREATE INDEX payments_open_holds ON payments USING btree (expires_at, id) WHERE (status = 'held'::text);
CREATE TRIGGER payments_only_progress BEFORE UPDATE ON payments FOR EACH ROW EXECUTE FUNCTION payonce_keep_records();
CREATE TRIGGER payments_stay BEFORE DELETE OR TRUNCATE ON payments FOR EACH STATEMENT EXECUTE FUNCTION payonce_keep_records();
ALTER TABLE ONLY idempotency
    ADD CONSTRAINT idempotency_outcome_fkey FOREIGN KEY (outcome) REFERENCES payments(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_account_fkey FOREIGN KEY (account, currency, scale) REFERENCES accounts(id, currency, scale) MATCH FULL;
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_counterparty_fkey FOREIGN KEY (counterparty) REFERENCES accounts(id);
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_parent_fkey FOREIGN KEY (parent) REFERENCES payments(id);
