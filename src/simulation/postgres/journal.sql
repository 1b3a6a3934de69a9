-- Notes each write in the transaction that makes it, and shows rows as the checker reads them.
-- The triggers take no lock that another transaction needs, so they hide no race.

CREATE TABLE journal (
    -- Not the position, which a crash can give out again.
    id       uuid NOT NULL DEFAULT gen_random_uuid(),
    position bigserial,
    xid      xid8 NOT NULL DEFAULT pg_current_xact_id(),
    change   jsonb NOT NULL
);

CREATE FUNCTION micros(at timestamptz) RETURNS bigint LANGUAGE sql
RETURN (extract(epoch FROM at) * 1000000)::bigint;

CREATE FUNCTION entry(p payments) RETURNS jsonb LANGUAGE sql
RETURN jsonb_strip_nulls(jsonb_build_object(
    'id', p.id, 'kind', p.kind, 'status', p.first_status, 'parent', p.parent,
    'decline_code', p.decline_code, 'description', p.description,
    'created_by', p.created_by, 'request_id', p.request_id,
    'created_at', micros(p.created_at),
    'expires_at', micros(coalesce(p.first_expires_at, p.expires_at)),
    'key', CASE WHEN p.idempotency_key IS NOT NULL THEN
        jsonb_build_object('name', p.idempotency_key) END,
    'provider', CASE WHEN p.provider_id IS NOT NULL THEN
        jsonb_build_object('id', p.provider_id, 'amount', p.provider_amount) END,
    'movement', CASE WHEN p.account IS NOT NULL THEN
        jsonb_build_object('account', p.account, 'amount', p.amount,
            'balance_change', p.balance_change, 'held_change', p.held_change) END
)) || jsonb_build_object('details', coalesce(p.details, '{}'));

CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    fields jsonb;
BEGIN
    IF TG_ARGV[0] = 'Recorded' THEN
        fields := entry(NEW);
    ELSE
        fields := coalesce(to_jsonb(NEW), to_jsonb(OLD));
    END IF;
    INSERT INTO journal (change) VALUES (jsonb_build_object(TG_ARGV[0], fields));
    RETURN NULL;
END
$$;

CREATE TRIGGER opened AFTER INSERT ON accounts
    FOR EACH ROW EXECUTE FUNCTION note('Opened');
CREATE TRIGGER listed AFTER UPDATE ON accounts FOR EACH ROW
    WHEN (jsonb_path_query_array(coalesce(OLD.details, '{}'), '$.allowances[*].id')
        <> jsonb_path_query_array(coalesce(NEW.details, '{}'), '$.allowances[*].id'))
    EXECUTE FUNCTION note('Listed');
CREATE TRIGGER recorded AFTER INSERT ON payments
    FOR EACH ROW EXECUTE FUNCTION note('Recorded');
CREATE TRIGGER announced AFTER INSERT ON outgoing_events
    FOR EACH ROW EXECUTE FUNCTION note('Announced');
CREATE TRIGGER dispatched AFTER UPDATE ON outgoing_events
    FOR EACH ROW EXECUTE FUNCTION note('Dispatched');
CREATE TRIGGER deleted AFTER DELETE ON outgoing_events
    FOR EACH ROW EXECUTE FUNCTION note('Deleted');
