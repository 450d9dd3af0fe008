# A check or a dry run does not run another role's code with the caller's rights.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw(@releases);
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error' });

# A sequence counts the calls, since it keeps count through a rollback.
$node->sql(q{CREATE ROLE owner; CREATE ROLE third; GRANT ALL ON SCHEMA public TO PUBLIC;
	CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw; GRANT USAGE ON FOREIGN SERVER far TO owner;
	CREATE SEQUENCE calls; GRANT ALL ON calls TO PUBLIC;
	SET ROLE third;
	CREATE FUNCTION counted(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('public.calls'); RETURN $1; END $$});

my $k = 'CREATE TABLE k (id serial PRIMARY KEY, n int);';
my $watch = 'CREATE DOMAIN watched AS bigint CHECK (counted(VALUE) > 0);';
my $untried = qr/was not tried with a new id, because it may run code of role (third|owner)/;
my $unread = qr/has ids that are not checked, because reading them may run code of role (third|owner)/;
my $no_trial = qr/the views were not tried/;
my $trigger = q{RESET ROLE; CREATE FUNCTION fire() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM public.counted(1); END';
	CREATE VIEW v AS TABLE k;};

# [name, the owner's DDL, what the superuser's dry run says]
my @cases = (
	[ 'a function in a CHECK', "$k ALTER TABLE k ADD CHECK (counted(id) > 0)", $untried ],
	[ 'a built-in function that runs SQL', "$k ALTER TABLE k ADD CHECK (query_to_xml('SELECT public.counted(1)', true, true, id::text) IS NOT NULL)", $untried ],
	[ 'an operator', "$k CREATE OPERATOR ! (RIGHTARG = bigint, FUNCTION = counted); ALTER TABLE k ADD CHECK (!id > 0)", $untried ],
	[ 'an index', "$k CREATE INDEX ON k (counted(id)); CREATE VIEW v AS TABLE k", $untried ],
	[ 'a generated column', 'CREATE TABLE k (id bigserial, g bigint GENERATED ALWAYS AS (counted(id)) STORED)', $untried ],
	[ "a referrer's domain", "$k $watch CREATE TABLE r (id watched REFERENCES k)", $untried ],
	[ 'a domain inside a constant', "$k $watch ALTER TABLE k ADD CHECK (id > cardinality('{1}'::watched[]))", $untried ],
	[   "a superuser's table", "$k RESET ROLE; ALTER TABLE k ADD CHECK (counted(id) > 0), OWNER TO CURRENT_USER", $untried ],
	[   'an overload for the new type', "$k RESET ROLE; CREATE FUNCTION public.counted(int) RETURNS int IMMUTABLE RETURN 1; ALTER TABLE k ADD CHECK (counted(id) > 0)",
		$untried ],
	[   'a cast that came later', "$k CREATE TYPE e AS ENUM (); ALTER TABLE k ADD e e, ADD CHECK (e::text <> id::text);
			CREATE FUNCTION to_text(e) RETURNS text LANGUAGE sql AS 'SELECT public.counted(1)::text'; CREATE CAST (e AS text) WITH FUNCTION to_text",
		$untried ],
	[ 'a constant in an index', "$k CREATE INDEX ON k ((n + counted(1)))", $unread ],
	[ "a constant in a child's index", "$k CREATE TABLE c () INHERITS (k); CREATE INDEX ON c (n) WHERE n > counted(1)", $unread ],
	[ 'a constant in statistics', "$k CREATE STATISTICS s ON (n + counted(1)) FROM k", $unread ],
	[ 'a constant in a partition key', 'CREATE TABLE k (id serial, n int) PARTITION BY LIST ((n + counted(1))); CREATE TABLE c PARTITION OF k DEFAULT', $unread ],
	[ 'a foreign child', "$k CREATE FOREIGN TABLE c () INHERITS (k) SERVER far", $unread ],
	[ "a constant in a child's CHECK", "$k CREATE TABLE c (CHECK (n > counted(1))) INHERITS (k)", qr/ALTER TABLE/ ],
	[ 'a policy', "$k CREATE POLICY p ON k USING (counted(1) > 0); ALTER TABLE k ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", qr/ALTER TABLE/ ],
	[   'a layout from a function', "$k CREATE FUNCTION chosen() RETURNS snowflake_layout IMMUTABLE LANGUAGE plpgsql
			AS 'BEGIN PERFORM public.counted(1); RETURN ''standard''; END'; ALTER TABLE k ADD o bigint; ALTER TABLE k ALTER o SET DEFAULT snowflake_next_id(chosen())",
		qr/ALTER TABLE/ ],
	[ 'a function in a view', "$k CREATE MATERIALIZED VIEW v AS SELECT id, counted(1) FROM k", qr/CREATE MATERIALIZED VIEW/ ],
	[ 'a domain in a view', "$k $watch CREATE VIEW v AS SELECT id, '{1}'::watched[] FROM k", $no_trial ],
	[   "another role's event trigger", "$k $trigger ALTER FUNCTION fire SET search_path = ''; ALTER FUNCTION fire OWNER TO third;
			CREATE EVENT TRIGGER e ON ddl_command_start EXECUTE FUNCTION fire()", $no_trial ],
	[ 'an event trigger without a path', "$k $trigger CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION fire()", $no_trial ],

	# What only the server's own code can do is still tried.
	[ 'a plain CHECK', "$k CREATE TYPE e AS ENUM ('a'); ALTER TABLE k ADD e e, ADD CHECK (id < 1000 AND e = 'a')", qr/does not accept a new id/ ],
	[ 'a plain domain', "$k CREATE DOMAIN d AS bigint CHECK (VALUE < 1000); CREATE TABLE r (id d REFERENCES k)", qr/domain s\.d fails for a new id/ ],
	[ 'a plain view', "$k CREATE VIEW v AS SELECT repeat('x', id), n FROM k GROUP BY id", qr/view s\.v would no longer be valid/ ]);

# The dry run has a session of its own, so that it finds nothing in the server's caches.
for my $case (@cases)
{
	my ($name, $ddl, $says) = @$case;
	my $before = $node->sql(qq{CREATE SCHEMA s AUTHORIZATION owner; SET search_path = s, public; SET ROLE owner; $ddl;
		ALTER TABLE k ADD drawn bigint; ALTER TABLE k ALTER drawn SET DEFAULT snowflake_next_id(); SELECT nextval('calls')});
	my (undef, $output, $errors) = $node->psql('postgres', q{SET client_min_messages = notice;
		SELECT snowflake_convert('s.k', 'id', dry_run => true, force => true); SELECT 'checked', count(*) FROM snowflake_check()}, on_error_stop => 0);
	like("$errors\n$output", qr/$says.*^checked/ms, "$name: the dry run's report");
	is($node->sql('SELECT last_value FROM calls; DROP SCHEMA s CASCADE; DROP FUNCTION IF EXISTS counted(int)'), $before, "$name: nothing was called");
}

$node->sql("SET ROLE owner; CREATE TABLE k (id bigserial, n int); CREATE INDEX ON k ((n + counted(1))); INSERT INTO k VALUES (9e18)");
my $before = $node->sql('SELECT last_value FROM calls');
like($node->error_of(q{SELECT snowflake_convert('k', 'id')}), qr/0A000: .*$unread/s, 'a real run is refused for ids that it has not read');
is($node->sql('SELECT last_value FROM calls'), $before, 'before it calls anything');
like($node->error_of(q{SELECT snowflake_convert('k', 'id', force => true)}), qr/22003: .* above what layout/, 'once forced, it does check them');

# Look-alikes of our own functions stand beside them during an update, and afterwards.
my $look_alikes = $node->sql(slurp_file('test/look_alikes.sql'));
my $work = q{CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY CHECK (id > 0), n int); INSERT INTO s.t VALUES (1);
	CREATE TABLE s.r (t_id int REFERENCES s.t); CREATE VIEW s.v AS TABLE s.t;
	CREATE FUNCTION s.f(n int) RETURNS int LANGUAGE plpgsql AS 'DECLARE v int; BEGIN SELECT id INTO v FROM s.t; RETURN v; END';
	CREATE TABLE s.p (id bigint DEFAULT public.snowflake_next_id()) PARTITION BY RANGE (id);
	CREATE TABLE s.narrow (id int DEFAULT public.snowflake_next_id());
	SET search_path = %s;
	SELECT FROM public.snowflake_convert_schema('s'::pg_catalog.regnamespace, force => true);
	SELECT FROM public.snowflake_create_partitions('s.p'::pg_catalog.regclass, interval '1 day', '2026-01-01'::pg_catalog.timestamptz, '2026-01-03'::pg_catalog.timestamptz);
	SELECT FROM public.snowflake_drop_partitions('s.p'::pg_catalog.regclass, '2026-01-02'::pg_catalog.timestamptz);
	SELECT FROM public.snowflake_check(), public.snowflake_status, public.snowflake_backends, public.snowflake_columns};
for my $release ($releases[0], $releases[-1])
{
	$node->sql(qq{CREATE DATABASE "$release"});
	$node->sql("CREATE EXTENSION snowflake VERSION '$release'; $look_alikes ALTER EXTENSION snowflake UPDATE", $release);
	is($node->sql(q{SELECT count(*) FROM pg_depend JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid) WHERE prosrc LIKE '%a look-alike was%'}, $release),
		0, "the update from $release stores no call of a look-alike");
	is($node->error_of(sprintf($work, 'public'), $release), '', 'and none is called afterwards');
}

# The functions that run DDL start under the caller's search path.  Give that path a look-alike of each built-in that they name.
$node->sql(q{CREATE SCHEMA first;
	CREATE TEMP VIEW words AS SELECT regexp_split_to_table(prosrc, '\W+')::name FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE proname LIKE 'snowflake%' AND lanname IN ('sql', 'plpgsql') AND 'search_path=pg_catalog, pg_temp' <> ALL (coalesce(proconfig, '{}'));
	SELECT format('CREATE TYPE first.%I AS ENUM ()', typname) FROM pg_type WHERE typname IN (TABLE words) AND oid < 16384 \gexec
	SELECT format($$CREATE FUNCTION first.%I(%s) RETURNS void LANGUAGE plpgsql AS 'BEGIN RAISE ''a look-alike was called''; END'$$, proname, oidvectortypes(proargtypes))
	FROM pg_proc WHERE proname IN (TABLE words) AND oid < 16384 AND NOT proargtypes::regtype[] && '{"\"any\"", internal, cstring}' \gexec});
is($node->sql(sprintf($work, 'first, pg_catalog') . '; SHOW search_path'), 'first, pg_catalog', 'no look-alike of a built-in is used');
is($node->sql(q{BEGIN; SET LOCAL search_path = s, public; CREATE TABLE u (id serial);
	SELECT FROM snowflake_convert('u', 'id'); SELECT FROM snowflake_convert_schema('s');
	SELECT FROM snowflake_create_partitions('p', '1 day', now(), now()); SELECT FROM snowflake_drop_partitions('p', now(), dry_run => true);
	SHOW search_path; COMMIT; SHOW search_path}), qq{s, public\n"\$user", public}, "and the caller's path is put back");

done_testing();
