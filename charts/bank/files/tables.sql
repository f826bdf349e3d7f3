-- What a story writes to. docs/reference/bank.md explains the columns.
CREATE TEMP TABLE moves (
    at timestamptz NOT NULL DEFAULT now(), key text NOT NULL, description text NOT NULL DEFAULT '',
    customer integer NOT NULL, contra text NOT NULL DEFAULT 'card-settlement', booked bigint, due bigint NOT NULL
) ON COMMIT DROP;
CREATE TEMP TABLE records (
    at timestamptz NOT NULL DEFAULT now(), kind text NOT NULL, reference text NOT NULL, customer integer,
    merchant text, order_id text, amount bigint NOT NULL, currency text NOT NULL DEFAULT 'GBP',
    rate text NOT NULL DEFAULT '1', original text
) ON COMMIT DROP;
CREATE TEMP TABLE purchases (
    after_seconds float NOT NULL DEFAULT 0, customer integer NOT NULL, merchant text NOT NULL,
    amount bigint NOT NULL, currency text NOT NULL DEFAULT 'GBP', order_id text, app_key text
) ON COMMIT DROP;
CREATE TEMP TABLE messages (after_seconds float NOT NULL DEFAULT 0, body text NOT NULL) ON COMMIT DROP;

-- Shaped like the references that the payments service makes, which are UUIDs of version 5.
CREATE FUNCTION pg_temp.reference() RETURNS text
    RETURN overlay(gen_random_uuid()::text PLACING '5' FROM 15);
CREATE FUNCTION pg_temp.order_id() RETURNS text RETURN (1e9 + floor(random() * 9e9))::bigint::text;
CREATE FUNCTION pg_temp.anyone() RETURNS integer RETURN 1041 + floor(random() * 7960)::integer;
