# Any role can call our functions, internal ones too, with any object as an argument.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error' });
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

done_testing();
