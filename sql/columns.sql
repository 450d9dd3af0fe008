\i test/prelude.sql
CREATE SCHEMA columns;
SET search_path = columns, public;
CREATE VIEW found AS SELECT s.* FROM snowflake_columns s JOIN pg_class c ON c.oid = tbl
	WHERE relnamespace = 'columns'::regnamespace ORDER BY relname, col;

-- Each way to write a default.  The columns whose names begin with "no" have no layout.
CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE LANGUAGE sql AS $$SELECT 'js53'::snowflake_layout$$;
CREATE FUNCTION stored() RETURNS snowflake_layout RETURN 'twitter';
CREATE FUNCTION atomic() RETURNS text BEGIN ATOMIC SELECT 'mastodon'; END;
CREATE FUNCTION chosen() RETURNS text LANGUAGE plpgsql AS $$ begin
	return 'discord';
end; $$;
CREATE FUNCTION loud() RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'it ran'; RETURN 'js53'; END$$;
CREATE FUNCTION joined() RETURNS text LANGUAGE sql AS $$SELECT 'twitter' || ', epoch=2020-01-01'$$;
CREATE FUNCTION wrong() RETURNS text LANGUAGE sql AS $$SELECT 'nonsense'$$;
CREATE FUNCTION empty() RETURNS void BEGIN ATOMIC END;
CREATE FUNCTION columns.snowflake_next_id(text, text) RETURNS bigint RETURN 1;
CREATE DOMAIN plain AS bigint CHECK (VALUE > 0);
CREATE DOMAIN filled AS bigint DEFAULT snowflake_nextval('sonyflake', 3);
CREATE DOMAIN refilled AS filled;
CREATE DOMAIN some_layout AS snowflake_layout NOT NULL;
CREATE TABLE defaults (
	left_out bigint DEFAULT snowflake_nextval(),
	positional bigint DEFAULT snowflake_nextval('twitter', 5),
	named bigint DEFAULT snowflake_nextval(shard => 5, layout => 'twitter'),
	only_shard bigint DEFAULT snowflake_nextval(shard => 0),
	varying_shard bigint DEFAULT snowflake_nextval('instagram', pg_backend_pid()),
	next_id_0 bigint DEFAULT snowflake_next_id(),
	next_id_1 bigint DEFAULT snowflake_next_id('js53'),
	next_id_2 bigint DEFAULT snowflake_next_id('js53', 1),
	from_text bigint DEFAULT snowflake_nextval('js53'::text),
	by_stored bigint DEFAULT snowflake_nextval(stored()),
	by_atomic bigint DEFAULT snowflake_nextval(atomic()),
	by_sql bigint DEFAULT snowflake_nextval(app_layout()),
	by_plpgsql bigint DEFAULT snowflake_nextval(chosen()),
	by_domain bigint DEFAULT snowflake_nextval('js53'::some_layout),
	as_id snowflake_id DEFAULT snowflake_nextval('js53'),
	as_numeric numeric(20) DEFAULT snowflake_nextval('js53'),
	as_text text DEFAULT snowflake_nextval('js53')::text,
	as_domain plain DEFAULT snowflake_nextval('js53'),
	domain_default filled,
	domain_inherited refilled,
	domain_overridden filled DEFAULT snowflake_nextval('js53'),
	no_domain_default filled DEFAULT NULL,
	no_default bigint,
	no_serial bigserial,
	no_arithmetic bigint DEFAULT snowflake_nextval() / 2,
	no_null bigint DEFAULT snowflake_nextval(NULL),
	no_setting bigint DEFAULT snowflake_nextval(current_setting('app.layout')),
	no_loud bigint DEFAULT snowflake_nextval(loud()),
	no_joined bigint DEFAULT snowflake_nextval(joined()),
	no_wrong bigint DEFAULT snowflake_nextval(wrong()),
	no_empty bigint DEFAULT snowflake_nextval(empty()::text),
	no_namesake bigint DEFAULT snowflake_next_id('js53'::text, 'x'::text),
	no_dropped bigint DEFAULT snowflake_nextval());
ALTER TABLE defaults DROP no_dropped;
TABLE found;
SELECT * FROM snowflake_columns('defaults', 'named') UNION ALL SELECT * FROM snowflake_columns('defaults', 'no_loud');
SELECT * FROM snowflake_columns('defaults', 'missing') UNION ALL SELECT * FROM snowflake_columns(0, 'id');
DROP TABLE defaults;

-- Partitions and children, and foreign keys: chains, cycles, composite keys and disagreement.
CREATE TABLE parted (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53', 1)) PARTITION BY HASH (id);
CREATE TABLE parted_attached (gone int, id bigint NOT NULL);
ALTER TABLE parted_attached DROP gone;
ALTER TABLE parted ATTACH PARTITION parted_attached FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE pair (tenant bigint, id bigint UNIQUE DEFAULT snowflake_nextval('twitter'), UNIQUE (tenant, id));
CREATE TABLE pair_child (id bigint, tenant bigint);
ALTER TABLE pair_child INHERIT pair;
CREATE TABLE refers (
	direct bigint UNIQUE DEFAULT 0 REFERENCES parted,
	chained bigint REFERENCES refers (direct),
	own bigint DEFAULT snowflake_nextval('discord') REFERENCES parted,
	composite bigint, no_tenant bigint, FOREIGN KEY (composite, no_tenant) REFERENCES pair (id, tenant),
	no_agreement bigint REFERENCES parted REFERENCES pair (id),
	no_cycle bigint UNIQUE REFERENCES refers (no_cycle),
	cycle_a bigint UNIQUE REFERENCES refers (cycle_b),
	cycle_b bigint UNIQUE REFERENCES refers (cycle_a) REFERENCES parted);
CREATE TABLE refers_parted (ref bigint REFERENCES parted) PARTITION BY LIST (ref);
CREATE TABLE refers_partition PARTITION OF refers_parted DEFAULT;
TABLE found;
DROP TABLE parted, pair, pair_child, refers, refers_parted;

-- Domains whose defaults refer to each other concern no other table.
DO $$ BEGIN
	FOR i IN 1..30 LOOP
		EXECUTE format('CREATE DOMAIN ring%s AS snowflake_layout', i);
	END LOOP;
	FOR i IN 1..30 LOOP
		EXECUTE format('ALTER DOMAIN ring%s SET DEFAULT coalesce(NULL::ring%s, NULL::ring%s)', i, i % 30 + 1, (i + 1) % 30 + 1);
	END LOOP;
END $$;
CREATE TABLE ringed (id bigint DEFAULT snowflake_nextval(), layout ring1);
SELECT count(*) FROM ringed WHERE snowflake_timestamp(id) > now();

SET client_min_messages = warning;
DROP SCHEMA columns CASCADE;
