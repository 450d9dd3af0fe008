-- Replaces each kind of definition that decodes ids without a time.  Run such statements after the update.
BEGIN;

-- An index on the time is seldom needed, since a time query uses the primary key.  Drop it first: a rewrite would build it again.
DROP INDEX orders_by_time;

-- A constraint passes a row whose time is NULL.
ALTER TABLE orders DROP CONSTRAINT paid_later,
    ADD CONSTRAINT paid_later CHECK (paid_at >= snowflake_timestamp_or_null(id, 'standard'));

-- A generated column can no longer be NOT NULL.  This rewrites the table.
ALTER TABLE orders DROP created_at,
    ADD created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp_or_null(id, 'standard')) STORED;

-- A view or materialized view shows such rows with NULL for their time, and a condition on that time leaves them out.
DROP MATERIALIZED VIEW daily_orders, early_accounts;
CREATE MATERIALIZED VIEW daily_orders AS
    SELECT snowflake_timestamp_or_null(id, 'standard')::date AS day, count(*) FROM orders GROUP BY 1;
CREATE MATERIALIZED VIEW early_accounts AS
    SELECT id FROM accounts WHERE snowflake_timestamp_or_null(id, 'standard') < '2026-01-01';

-- A table that is partitioned by the time gets a new parent, which is partitioned by the id.  No row moves.
-- Give the new parent the old one's grants, and create again whatever refers to the old one.
ALTER TABLE events DETACH PARTITION events_2025;
ALTER TABLE events DETACH PARTITION events_later;
ALTER TABLE events RENAME TO old_events;
CREATE TABLE events (LIKE old_events INCLUDING ALL) PARTITION BY RANGE (id);
ALTER TABLE events ATTACH PARTITION events_2025 FOR VALUES FROM (MINVALUE) TO (snowflake_min_id('2026-01-01', 'standard'));
ALTER TABLE events ATTACH PARTITION events_later FOR VALUES FROM (snowflake_min_id('2026-01-01', 'standard')) TO (MAXVALUE);
DROP TABLE old_events;

COMMIT;
