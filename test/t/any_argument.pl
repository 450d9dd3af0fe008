# Any role can call our functions, internal ones too, with any object or text as an argument.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error', jit => 'off' });
$node->sql(q{
	CREATE ROLE plain; GRANT CREATE ON SCHEMA public TO plain; SET ROLE plain;
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n serial);
	CREATE VIEW v AS TABLE t;
	CREATE TYPE c AS (id bigint);
	CREATE TABLE mac (id macaddr8) PARTITION BY RANGE (id);
	CREATE TABLE mac1 PARTITION OF mac FOR VALUES FROM ('00:00:00:00:00:00:00:01') TO ('00:00:00:00:00:00:00:09');
	CREATE TABLE times (id timestamp) PARTITION BY RANGE (id);
	CREATE TABLE times1 PARTITION OF times FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
	CREATE TABLE pair (id bigint, n int) PARTITION BY RANGE (id, n);
	CREATE TABLE pair1 PARTITION OF pair FOR VALUES FROM (1, 1) TO (1, 2);
	CREATE TABLE hashed (id bigint PRIMARY KEY) PARTITION BY HASH (id);
	CREATE TABLE hashed1 PARTITION OF hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0)});

like($node->error_of("SET ROLE plain; SELECT * FROM snowflake_internal_partition_bounds('$_')"), qr/42809/, "no bounds are shown for $_")
  for qw(mac times pair);
like($node->error_of("SET ROLE plain; SELECT snowflake_nextval_in_copy('standard', NULL, NULL)"), qr/ERROR: +(0A000|42883)/,
	'the twin for COPY cannot be called');

# Each call is rolled back.  An internal error means that an argument was not checked.
my ($calls, @faults) = split /\n/, $node->sql(q{
	CREATE TABLE samples (type regtype, value text);
	INSERT INTO samples
	SELECT 'regclass'::regtype, unnest('{t, t_pkey, t_n_seq, v, c, mac, mac1, times, pair, hashed, hashed_pkey, pg_class, 1}'::text[])
	UNION ALL SELECT 'name', unnest('{id, n, ctid, ""}'::text[])
	UNION ALL SELECT 'regnamespace', unnest('{pg_catalog, 1}'::text[])
	UNION ALL SELECT 'bigint', unnest('{-9223372036854775808, 1}'::text[])
	UNION ALL SELECT 'int', unnest('{-1, 2147483647}'::text[])
	UNION ALL SELECT 'timestamptz', unnest('{-infinity, 2026-01-01}'::text[])
	UNION ALL SELECT 'regclass[]', unnest(ARRAY['{}', '{NULL, t_pkey, 1}'])
	UNION ALL VALUES ('snowflake_layout'::regtype, 'js53'), ('text', ''), ('bytea', ''), ('boolean', 'true'), ('interval', '1 day'), ('pg_attribute[]', '{}');
	CREATE FUNCTION pg_temp.call_all() RETURNS SETOF text LANGUAGE plpgsql AS $$
	DECLARE
		calls text[] := ARRAY(
			WITH RECURSIVE call (name, types, arguments) AS (
				SELECT proname, ARRAY(SELECT unnest(proargtypes)), '{}'::text[] FROM pg_proc
				WHERE proname LIKE 'snowflake%' AND 'internal'::regtype <> ALL (proargtypes)
				UNION ALL
				SELECT name, types[2:], arguments || format('%L::%s', value, types[1]::regtype)
				FROM call, LATERAL (
					SELECT value FROM samples WHERE type = types[1]
					UNION ALL SELECT NULL WHERE cardinality(arguments) < 2 OR types[1] NOT IN (SELECT type FROM samples)) sample
				WHERE types <> '{}')
			SELECT format('SELECT %s(%s)', name, array_to_string(arguments, ', ')) FROM call WHERE types = '{}');
		call text;
	BEGIN
		RETURN NEXT cardinality(calls);
		FOREACH call IN ARRAY calls LOOP
			BEGIN
				SET LOCAL ROLE plain;
				EXECUTE call;
				RAISE 'roll back';
			EXCEPTION WHEN internal_error THEN RETURN NEXT call || ': ' || SQLERRM; WHEN OTHERS THEN NULL;
			END;
		END LOOP;
	END $$;
	SELECT pg_temp.call_all()});
cmp_ok($calls, '>', 900, "$calls calls were made");
is(join("\n", @faults), '', 'none crashed or met an internal error');

# An API gateway calls any function for anybody, with values of the caller's choice.  Each text, name and column gets SQL
# that would move a sequence if it were run as a statement, as an expression, or after the end of a name or a literal.
($calls, my @ran) = split /\n/, $node->sql(q{
	CREATE SEQUENCE moved; GRANT ALL ON moved TO PUBLIC;
	SET ROLE plain; CREATE TABLE ranged (id bigint CHECK (id > 0)) PARTITION BY RANGE (id); RESET ROLE;
	CREATE TEMP TABLE offers AS SELECT format(form, 'nextval(''public.moved'')') AS sql FROM unnest(ARRAY[
		'SELECT %s', '%s > 0', '%s', 'DEFAULT; SELECT %s', 'id) + %s FROM public.t --', 'id") + %s FROM public.t --', 'x''; SELECT %s --']) form;
	CREATE FUNCTION pg_temp.argument(type regtype, sql text) RETURNS text RETURN format('%L::%s', CASE type::text
		WHEN 'text' THEN sql WHEN 'name' THEN sql WHEN 'text[]' THEN ARRAY[sql]::text WHEN 'name[]' THEN ARRAY[sql]::text
		WHEN 'pg_attribute[]' THEN (
			SELECT array_agg(jsonb_populate_record(a, jsonb_build_object('attname', sql)))::text FROM pg_attribute a
			WHERE attrelid = 't'::regclass AND attnum > 0)
		WHEN 'regclass' THEN 'ranged' WHEN 'regclass[]' THEN '{v}' WHEN 'snowflake_layout' THEN 'standard' WHEN 'boolean' THEN 'false'
		WHEN 'timestamp with time zone' THEN '2026-01-01' WHEN 'interval' THEN '1 day' WHEN 'bigint[]' THEN '{1}' ELSE '1' END, type);
	CREATE FUNCTION pg_temp.offer_all() RETURNS SETOF text LANGUAGE plpgsql AS $$
	DECLARE
		-- One argument in turn gets the SQL, while the others get a plain word.
		calls text[] := ARRAY(
			SELECT format('SELECT %s(%s)', proname, (
				SELECT string_agg(pg_temp.argument(type, CASE n WHEN place THEN sql ELSE 'id' END), ', ' ORDER BY n)
				FROM unnest(proargtypes::regtype[]) WITH ORDINALITY every (type, n)))
			FROM pg_proc, unnest(proargtypes::regtype[]) WITH ORDINALITY one (offered, place), offers
			WHERE proname LIKE 'snowflake%' AND offered = ANY ('{text, text[], name, name[], pg_attribute[]}'::regtype[]));
		call text;
	BEGIN
		RETURN NEXT cardinality(calls);
		FOREACH call IN ARRAY calls LOOP
			BEGIN
				SET LOCAL ROLE plain;
				EXECUTE call;
				RAISE 'roll back';
			EXCEPTION WHEN OTHERS THEN NULL;
			END;
			RETURN QUERY SELECT call FROM moved WHERE is_called;
			PERFORM setval('moved', 1, false);
		END LOOP;
	END $$;
	SELECT pg_temp.offer_all()});
cmp_ok($calls, '>', 200, "$calls calls offered SQL");
is(join("\n", @ran), '', 'none ran it');

# A forged column must not make a function read what the gateway does not offer.
$node->sql('CREATE TABLE unoffered AS SELECT 1e15::bigint AS id; GRANT SELECT ON unoffered TO plain');
is($node->sql(q{SET ROLE plain; SELECT c.* FROM pg_attribute a, snowflake_internal_check_ids(ARRAY[a], 'standard', false, true, false) c
	WHERE attrelid = 'unoffered'::regclass AND attname = 'id'}), '', "only a table's owner has its ids read");

done_testing();
