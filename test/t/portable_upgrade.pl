# Running the portable script over that of an earlier release keeps everything, or changes nothing.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server as_owner restore begin_waiting);
use Test::More;

my $node = portable_server('main', clock => 0);
my $upgrade = "SET ROLE owner;\n\\i sql/portable.sql\n";

sub old_database
{
	my ($name, $sql, $release) = @_;
	$release //= '1.1';
	$node->sql("CREATE DATABASE $name OWNER owner");
	as_owner($node, "\\i test/releases/$release/portable.sql\n$sql", $name);
	return $name;
}

sub dump_of
{
	my ($name, @options) = @_;
	return (run_command([ 'pg_dump', @options, $node->connstr($name) ]))[0] =~ s/^\\(un)?restrict .*//mgr;
}

my $fresh = dump_of('postgres', '--schema-only', '--no-privileges') =~ s/'\d+ \d+ \d+'//r;
$node->freeze(time + 10);
for my $release ('1.1', '2.0')
{
	# With shard 1, a full tick of 2.0 ends where this release's positions begin.
	my $name = old_database('plain' . int $release, q{SELECT snowflake_set_shard(1);
		CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
		CREATE INDEX ON t (snowflake_shard(id)); CREATE INDEX ON t (snowflake_timestamp(id));
		CREATE VIEW v AS SELECT (snowflake_decode(id)).shard, snowflake_min_id(created_at) <= id AS within, snowflake_shard(id, 'discord') AS other FROM t;
		INSERT INTO t SELECT FROM generate_series(1, 10000)}, $release);
	my $open = $node->session($name);
	$open->query_safe('PREPARE one AS INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t); BEGIN; EXECUTE one; ROLLBACK');
	$node->sql('INSERT INTO t SELECT FROM generate_series(1, 100); SELECT snowflake_advance(max(id)) FROM t', $name);
	my $objects = dump_of($name, '-t', 't', '-t', 'v');
	is($node->error_of($upgrade, $name), '', "the script runs over $release in silence");
	is(dump_of($name, '-t', 't', '-t', 'v'), $objects, 'and keeps the tables, indexes and views');
	is($open->query_safe('EXECUTE one'), 't', 'ids ascend from the same instant, in an open session too');
	$open->quit;
	is($node->sql('SELECT DISTINCT shard, within FROM v', $name), '1|t', 'with the same shard');
	$node->sql("CREATE DATABASE cloned_$name TEMPLATE $name");
	like($node->error_of('SELECT snowflake_nextval()', "cloned_$name"), qr/55000: this database is a copy/, 'which is tied to the database');

	$name = old_database('counted' . int $release, q{SELECT snowflake_set_shard(7);
		CREATE TABLE indexed (id bigint DEFAULT snowflake_next_id()); CREATE INDEX by_time ON indexed (snowflake_timestamp(id));
		CREATE TABLE stored (id bigint DEFAULT snowflake_next_id(), at timestamptz NOT NULL GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
		CREATE TABLE parted (id bigint DEFAULT snowflake_next_id()) PARTITION BY RANGE (snowflake_timestamp(id));
		CREATE TABLE part PARTITION OF parted FOR VALUES FROM ('2020-01-01') TO (MAXVALUE);
		INSERT INTO indexed VALUES (1), (2); INSERT INTO stored VALUES (1), (2); INSERT INTO parted VALUES (1), (2);
		CREATE MATERIALIZED VIEW days AS SELECT (snowflake_decode(id)).created_at FROM stored}, $release);
	is($node->sql((examples('portable', 'Upgrading'))[0], $name), "default value for column at of table stored\nindex by_time\nrule _RETURN on materialized view days\ntable parted",
		"the manual's query finds what $release built over counter ids");
	$node->sql($upgrade, $name);
	$node->sql("CREATE DATABASE restored_$name OWNER owner");
	restore([ $node, $name ], [ $node, "restored_$name" ]);
	is(as_owner($node, 'SELECT FROM snowflake_set_shard(7);' . join('', map { "INSERT INTO $_ DEFAULT VALUES; SELECT count(*) FROM $_;" } qw(indexed stored parted))
			  . q{SELECT count(*), to_regclass('by_time') FROM days}, $_), "3\n3\n3\n2|by_time", "$_ has all of it, and takes inserts") for $name, "restored_$name";
	like($node->error_of('SELECT snowflake_timestamp(id) FROM stored', $name), qr/22003: id 1 holds no time/, 'while a query on such a row is refused');
}

old_database('imported', q{SELECT snowflake_set_shard(7); CREATE TABLE t (id bigint DEFAULT snowflake_next_id())}, '2.0');
my $import = q{SELECT snowflake_id_at('2025-06-01Z', 't')};
isnt($node->sql($import, 'imported'), $node->sql("$upgrade $import", 'imported'), 'the record of imports is kept');
is($node->sql(q{SELECT relrowsecurity FROM pg_class WHERE relname = 'snowflake_imported'}, 'imported'), 't', 'and is now hidden');
as_owner($node, 'DROP TABLE t, snowflake_imported', 'imported');
is(dump_of('imported', '--schema-only', '--no-privileges') =~ s/'\d+ \d+ \d+'//r, $fresh, 'the schema upgraded from 2.0 is a fresh one');

old_database('unset', '');
$node->sql($upgrade, 'unset');
like($node->error_of('SELECT snowflake_nextval()', 'unset'), qr/55000: this database has no snowflake shard/, 'a database without a shard still has none');
as_owner($node, 'SELECT snowflake_set_shard(7); DROP FUNCTION snowflake_internal_decode, snowflake_internal_bound', 'unset');
is(dump_of('unset', '--schema-only', '--no-privileges') =~ s/'\d+ \d+ \d+'//r, $fresh, 'the upgraded schema is a fresh one, but for two functions that open sessions need');

old_database('small', q{SELECT snowflake_set_shard(7); CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53'));
	INSERT INTO t SELECT FROM generate_series(1, 1000)});
my $writer = $node->session('small');
my $upgrader = $node->session('small');
$writer->query_safe('BEGIN; INSERT INTO t DEFAULT VALUES');
$upgrader->query_until(qr/begun/, "\\echo begun\n$upgrade");
$node->await('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
$writer->query_safe('INSERT INTO t SELECT FROM generate_series(1, 1000); COMMIT');
$upgrader->query_safe('');
is($writer->query_safe('INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t)'), 't', 'it waits for a writer, and js53 ids ascend');
$_->quit for $writer, $upgrader;
like($node->error_of('SELECT snowflake_min_id(now())', 'small'), qr/22023/, 'a layout in use is declared');

old_database('busy', 'SELECT snowflake_set_shard(1)', '2.0');
($writer, $upgrader, my $late) = map { $node->session('busy') } 1 .. 3;
$late->query_safe('SELECT snowflake_next_id()');
my $drawn = $writer->query_safe('BEGIN; SELECT snowflake_next_id()');
$upgrader->query_until(qr/begun/, "\\echo begun\n$upgrade");
$node->await('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
begin_waiting($node, $late, 'SELECT snowflake_next_id()');
$writer->query_safe('COMMIT');
is(($late->query("SELECT snowflake_next_id() > $drawn"))[0], 't', "a draw that the upgrade held off gets no id from 2.0's code, and works when tried again");
$_->quit for $writer, $upgrader, $late;

# 2.0 locks its two positions in the order of the draws.  The clock stands still, so the ids lead it.
for my $shard (0, 1)
{
	my $name = old_database("mixed$shard", "SELECT snowflake_set_shard($shard, 'js53')", '2.0');
	my $burst = q{SELECT snowflake_next_id('js53') FROM generate_series(1, 200);};
	$writer = $node->session($name);
	my @ids = $writer->query_safe("BEGIN; $burst $burst");
	is($node->error_of("SET lock_timeout = '10s'; $upgrade", $name), '', "shard $shard: the script does not wait for a transaction that has drawn only js53");
	push @ids, map { ($writer->query_safe($burst), $node->sql($burst, $name)) } 1 .. 3;
	@ids = map { split /\n/ } @ids;
	is(scalar(grep { $ids[$_] > $ids[ $_ - 1 ] } 1 .. $#ids), 1599, 'whose ids ascend with those of the new generator');
	$writer->quit;
}

my %uses = (
	twitter => q{CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN snowflake_nextval('twitter'); END $$},
	js53    => q{SELECT snowflake_nextval('js53')});
for my $layout (sort keys %uses)
{
	old_database($layout, "SELECT snowflake_set_shard(7); $uses{$layout}");
	is($node->error_of("$upgrade SELECT snowflake_nextval('$layout')", $layout), '', "so is $layout, which no default names");
}

my @obstacles = (
	[ q{CREATE TABLE t (id bigint DEFAULT snowflake_nextval('epoch=2020-1-1'))}, qr/22P02: cannot upgrade while default value for column id of table public.t spells/ ],
	[ q{CREATE VIEW v AS SELECT snowflake_shard(1, 'sonyflake-v2')}, qr/22P02: cannot upgrade while rule _RETURN on view public.v spells/ ],
	[ q{CREATE TABLE t (id bigint DEFAULT snowflake_nextval('js53')); CREATE INDEX ON t (snowflake_timestamp(id))}, qr/22023: cannot declare.*index public.t_/s ],
	[ 'CREATE VIEW v AS SELECT last_value FROM snowflake_own_shard', qr/2BP01: .*view public.v depends/s ],
	[ q{CREATE TABLE t (id bigint DEFAULT snowflake_next_id('js53'))}, qr/55000: cannot upgrade while column "id" of table public.t has a layout.*HINT: .*'js53'/s, '2.0' ]);
for my $i (0 .. $#obstacles)
{
	my ($sql, $error, $release) = @{ $obstacles[$i] };
	my $name = old_database("blocked$i", "SELECT snowflake_set_shard(7); $sql", $release);
	my $before = dump_of($name);
	like($node->error_of($upgrade, $name), $error, "it refuses after $sql");
	is(dump_of($name), $before, 'and changes nothing');
}

done_testing();
