# Running the portable script over that of release 1.1 keeps everything, or changes nothing.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Portable qw(portable_server as_owner);
use Test::More;

my $node = portable_server('main', clock => 0);
my $upgrade = "SET ROLE owner;\n\\i sql/portable.sql\n";

sub old_database
{
	my ($name, $sql) = @_;
	$node->sql("CREATE DATABASE $name OWNER owner");
	as_owner($node, "\\i test/releases/1.1/portable.sql\n$sql", $name);
	return $name;
}

sub dump_of
{
	my ($name, @options) = @_;
	return (run_command([ 'pg_dump', @options, $node->connstr($name) ]))[0] =~ s/^\\(un)?restrict .*//mgr;
}

my $t = $node->freeze(time + 10);
old_database('plain', q{SELECT snowflake_set_shard(900);
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON t (snowflake_shard(id));
	CREATE VIEW v AS SELECT (snowflake_decode(id)).shard, snowflake_min_id(created_at) <= id AS within, snowflake_shard(id, 'discord') AS other FROM t;
	INSERT INTO t SELECT FROM generate_series(1, 10000)});
my $objects = dump_of('plain', '-t', 't', '-t', 'v');
my $open = $node->session('plain');
$open->query_safe('PREPARE one AS INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t); BEGIN; EXECUTE one; ROLLBACK');
is($node->error_of($upgrade, 'plain'), '', 'the script runs over 1.1 in silence');
is(dump_of('plain', '-t', 't', '-t', 'v'), $objects, 'and keeps the tables, indexes and views');
is($open->query_safe('EXECUTE one'), 't', 'ids ascend from the same instant, in an open session too');
$open->quit;
is($node->sql('SELECT DISTINCT shard, within FROM v', 'plain'), '900|t', 'with the same shard');
$node->sql('CREATE DATABASE cloned TEMPLATE plain');
like($node->error_of('SELECT snowflake_nextval()', 'cloned'), qr/55000: this database is a copy/, 'which is now tied to the database');

old_database('unset', '');
$node->sql($upgrade, 'unset');
like($node->error_of('SELECT snowflake_nextval()', 'unset'), qr/55000: this database has no snowflake shard/, 'a database without a shard still has none');
as_owner($node, 'SELECT snowflake_set_shard(7); DROP FUNCTION snowflake_internal_decode, snowflake_internal_bound', 'unset');
my ($upgraded, $fresh) = map { dump_of($_, '--schema-only', '--no-privileges') =~ s/'\d+ \d+ \d+'//r } qw(unset postgres);
is($upgraded, $fresh, 'the upgraded schema is a fresh one, but for two functions that open sessions need');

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

my %uses = (
	twitter => q{CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN snowflake_nextval('twitter'); END $$},
	js53    => q{SELECT snowflake_nextval('js53')});
for my $layout (sort keys %uses)
{
	old_database($layout, "SELECT snowflake_set_shard(7); $uses{$layout}");
	is($node->error_of("$upgrade SELECT snowflake_nextval('$layout')", $layout), '', "so is $layout, which no default names");
}

my @obstacles = (
	[ q{CREATE TABLE t (id bigint DEFAULT snowflake_nextval('epoch=2020-1-1'))}, qr/22P02: cannot upgrade while default value for column id of table t spells/ ],
	[ q{CREATE VIEW v AS SELECT snowflake_shard(1, 'sonyflake-v2')}, qr/22P02: cannot upgrade while rule _RETURN on view v spells/ ],
	[ q{CREATE TABLE t (id bigint DEFAULT snowflake_nextval('js53')); CREATE INDEX ON t (snowflake_timestamp(id))}, qr/22023: cannot declare.*index t_/s ],
	[ 'CREATE VIEW v AS SELECT last_value FROM snowflake_own_shard', qr/2BP01: .*view v depends/s ]);
for my $i (0 .. $#obstacles)
{
	my ($sql, $error) = @{ $obstacles[$i] };
	my $name = old_database("blocked$i", "SELECT snowflake_set_shard(7); $sql");
	my $before = dump_of($name);
	like($node->error_of($upgrade, $name), $error, "it refuses after $sql");
	is(dump_of($name), $before, 'and changes nothing');
}

done_testing();
