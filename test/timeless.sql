-- What releases before 3.0 could build over ids that hold no time.  docs/examples/mend_timeless.sql replaces it.
-- The present library allows these statements only as a restore runs them.
SET check_function_bodies = off;

CREATE TABLE orders (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	created_at timestamptz NOT NULL GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	paid_at timestamptz CONSTRAINT paid_later CHECK (paid_at >= snowflake_timestamp(id)));
SELECT set_config('search_path', '', false);
INSERT INTO public.orders (id, paid_at) VALUES (1, '2025-03-01'), (2, NULL), (3, NULL), (public.snowflake_min_id('2025-06-01'), NULL);
RESET search_path;
CREATE INDEX orders_by_time ON orders (snowflake_timestamp(id));
CREATE MATERIALIZED VIEW daily_orders AS SELECT snowflake_timestamp(id)::date AS day, count(*) FROM orders GROUP BY 1 WITH NO DATA;
REFRESH MATERIALIZED VIEW daily_orders;

CREATE TABLE events (id bigint NOT NULL DEFAULT snowflake_nextval()) PARTITION BY RANGE (snowflake_timestamp(id));
CREATE TABLE events_2025 PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2026-01-01');
CREATE TABLE events_later PARTITION OF events FOR VALUES FROM ('2026-01-01') TO (MAXVALUE);
SELECT set_config('search_path', '', false);
INSERT INTO public.events VALUES (1), (2), (3), (public.snowflake_min_id('2026-06-01'));
RESET search_path;

-- The decoder always refused a negative id, but a condition on the time passed over it.
CREATE TABLE accounts (id snowflake_id PRIMARY KEY DEFAULT snowflake_nextval());
INSERT INTO accounts VALUES (-99), (snowflake_min_id('2025-06-01'));
CREATE MATERIALIZED VIEW early_accounts AS SELECT id FROM accounts WHERE snowflake_timestamp(id) < '2026-01-01' WITH NO DATA;
REFRESH MATERIALIZED VIEW early_accounts;

-- This table has no such id, and must not be reported.
CREATE TABLE sound (LIKE orders INCLUDING ALL);
INSERT INTO sound (id) VALUES (snowflake_min_id('2025-06-01'));
