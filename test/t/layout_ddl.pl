# DDL that would have ids read in the wrong layout is refused at that statement,
# even as the first of a connection that has to load the library.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql('CREATE TABLE std (id bigint PRIMARY KEY DEFAULT snowflake_nextval()); CREATE INDEX ON std (snowflake_timestamp(id))');
like($node->error_of(q{CREATE TABLE m (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'), n int)}),
	qr/NOTICE: .*column m\.id is the first.*snowflake_min_id/s, 'the first other layout says what now needs a layout');
is($node->error_of(q{CREATE TABLE tw (id bigint PRIMARY KEY DEFAULT snowflake_nextval('twitter')); INSERT INTO tw DEFAULT VALUES}), '', 'the second does not');
$node->sql('CREATE DATABASE alone');
is($node->error_of(q{CREATE EXTENSION snowflake; CREATE TABLE m (id bigint DEFAULT snowflake_nextval('js53'))}, 'alone'), '', 'nor does one with no standard column beside it');

$node->sql(q{
	CREATE DOMAIN tweet AS bigint DEFAULT snowflake_nextval('twitter');
	CREATE TABLE tweets (id tweet);
	CREATE TABLE refers (id bigint REFERENCES m);
	CREATE TABLE plain (id bigint NOT NULL, n int);
	CREATE INDEX ON plain (snowflake_shard(id));
	CREATE TABLE parted (LIKE m INCLUDING DEFAULTS) PARTITION BY LIST (n);
	CREATE TABLE bare (id bigint) PARTITION BY LIST (id);
	CREATE TABLE bare1 PARTITION OF bare (CHECK (snowflake_shard(id) = 7)) DEFAULT;
	CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_timestamp(id)});

my $id = q{id bigint DEFAULT snowflake_nextval('js53')};
my @stored = (
	"CREATE TABLE x (at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED, $id)",
	"CREATE TABLE x ($id CHECK (snowflake_shard(id) = 7))",
	"CREATE TABLE x ($id) PARTITION BY LIST (snowflake_shard(id))",
	'CREATE TABLE x (id bigint REFERENCES m, at timestamptz GENERATED ALWAYS AS (made(id)) STORED)',
	'CREATE INDEX ON m (n, snowflake_timestamp(id))',
	'CREATE INDEX ON refers (made(id))',
	q{CREATE INDEX ON m (n) WHERE id > snowflake_min_id('2026-01-01')},
	'ALTER TABLE m ADD at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED',
	q{ALTER TABLE m ADD CHECK (snowflake_timestamp(id) < '2100-01-01')},
	q{ALTER TABLE plain ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{ALTER TABLE bare ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{ALTER TABLE m ADD CHECK (snowflake_shard(id) = 7) NOT VALID},
	q{DO 'BEGIN ALTER TABLE m ADD at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED; END'},
	'ALTER TABLE plain ADD FOREIGN KEY (id) REFERENCES m',
	'ALTER TABLE parted ATTACH PARTITION plain DEFAULT',
	q{CREATE TRIGGER x BEFORE UPDATE ON m FOR EACH ROW WHEN (snowflake_timestamp(NEW.id) < now()) EXECUTE FUNCTION suppress_redundant_updates_trigger()},
	"CREATE SCHEMA s CREATE TABLE x ($id CHECK (snowflake_shard(id) = 7))");

my @allowed = (
	"CREATE TABLE x ($id, at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'js53')) STORED)",
	"CREATE TABLE x ($id, other bigint CHECK (snowflake_shard(other) = snowflake_shard(id, 'standard')))",
	'CREATE INDEX ON std (snowflake_shard(id))',
	q{ALTER TABLE tw ALTER id SET DEFAULT snowflake_next_id('twitter', 7)},
	q{ALTER TABLE tw ALTER id DROP DEFAULT; ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval('discord')},
	q{ALTER TABLE tw ALTER id DROP DEFAULT, ALTER id SET DEFAULT snowflake_nextval('discord')},
	q{ALTER TABLE refers ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{SET client_min_messages = warning; ALTER TABLE IF EXISTS missing ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{ALTER TABLE std ALTER id TYPE bigint USING id + snowflake_shard(id)});

for my $preload ('snowflake', '')
{
	$node->configure(shared_preload_libraries => $preload);
	$node->restart;
	my $mode = $preload ? 'preloaded' : 'on demand';

	# No COMMIT follows, so the error is the statement's own.
	like($node->error_of("BEGIN; $_"), qr/22023: \w+ is called without a layout, but column \w+\.id has layout "js53".*HINT: +Write \w+\(\.\.\., 'js53'\)/s, "$mode: $_")
	  for @stored;
	like($node->error_of('CREATE INDEX CONCURRENTLY never ON m (snowflake_timestamp(id))') . $node->sql("SELECT to_regclass('never') IS NULL"),
		qr/22023.*t\z/s, "$mode: a concurrent index is refused, and not left behind");
	is($node->error_of("BEGIN; $_"), '', "$mode: allowed: $_") for @allowed;

	like($node->error_of("BEGIN; $_"), qr/55000: cannot give column \w+\.id a default of layout.*DROP DEFAULT/s, "$mode: $_")
	  for q{ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval('standard')}, q{ALTER TABLE refers ALTER id SET DEFAULT snowflake_nextval('twitter')},
	  q{ALTER TABLE m ALTER id SET DEFAULT snowflake_nextval()}, q{ALTER DOMAIN tweet SET DEFAULT snowflake_nextval()};
	like($node->error_of("BEGIN; $_"), qr/55000: column \w+\.id has layout "\w+", but in its parent/, "$mode: $_")
	  for 'ALTER TABLE m INHERIT std', q{CREATE TABLE x PARTITION OF parted (id DEFAULT snowflake_nextval()) DEFAULT},
	  'ALTER TABLE tw ADD n int; ALTER TABLE parted ATTACH PARTITION tw DEFAULT';
}

like($node->sql('BEGIN; SET session_replication_role = replica; ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval(); SELECT object, problem FROM snowflake_check(); ROLLBACK'),
	qr/^public\.tw\.id\|the column has an id whose time is 20[4-9]/, 'the check reports a changed default that the library did not see');

# What an earlier release let through restores whole, and is reported.
$node->sql(q{SET check_function_bodies = off;
	CREATE FUNCTION opaque(id bigint) RETURNS int IMMUTABLE LANGUAGE plpgsql
		AS $$BEGIN RETURN public.snowflake_shard(id) + public.snowflake_shard(id, 'shard=10, time=41, datacenter=0')
			+ (public.snowflake_layout_info('shard=7')).shard_bits; END$$;
	CREATE TABLE old (id bigint DEFAULT snowflake_nextval('js53'), at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON old (snowflake_shard(id));
	INSERT INTO old DEFAULT VALUES;
	INSERT INTO std VALUES (1);
	CREATE MATERIALIZED VIEW counters AS SELECT * FROM std WHERE snowflake_timestamp(id) < now() WITH NO DATA;
	CREATE MATERIALIZED VIEW computed AS SELECT snowflake_timestamp(id + 0), opaque(id) FROM old WITH NO DATA;
	REFRESH MATERIALIZED VIEW counters; REFRESH MATERIALIZED VIEW computed});
my $dump = $node->basedir . '/dump';
system_or_bail('pg_dump', '-f', $dump, $node->connstr('postgres'));
$node->sql('CREATE DATABASE restored');
is($node->error_of("LOAD 'snowflake';\n\\i $dump", 'restored'), '', 'a dump with such calls restores');
is($node->sql('TABLE old; TABLE computed; TABLE counters', 'restored'), $node->sql('TABLE old; TABLE computed; TABLE counters'), 'and holds the same');
like($node->sql('SELECT object, problem, hint FROM snowflake_check()', 'restored'),
	qr/\A(public\.old\|snowflake_\w+ is called without a layout.*'js53'.*\n?){2}\z/, 'the check reports each');
is($node->error_of(q{LOAD 'snowflake'; ALTER TABLE old ADD n int DEFAULT 1 CHECK (n > 0); CREATE INDEX ON old (n);
		REINDEX TABLE CONCURRENTLY old; INSERT INTO old DEFAULT VALUES}, 'restored'), '', 'and the table can still be used and altered');

done_testing();
