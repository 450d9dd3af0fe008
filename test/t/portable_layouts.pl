# In the portable edition, a layout that is left out is standard or is refused.
use strict;
use warnings;

use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server portable_database as_owner restore);
use Test::More;

my $node = portable_server('main');
my $purge = q{DELETE FROM events WHERE id < snowflake_min_id(now() - interval '90 days')};
my $refused = qr/22023: a snowflake function is called without a layout.*HINT: .*'js53'/s;

like($node->error_of("SELECT snowflake_$_"), qr/55000: layout "\w+" is not declared.*HINT: +Run SELECT public\.snowflake_set_shard\(7, '\w+'\)/s, "undeclared: $_")
  for q{nextval('js53')}, q{next_id('twitter')}, q{next_id('js53', 7)}, q{nextvals(1, 'discord')};
is($node->sql(q{CREATE TABLE spelled (id bigint DEFAULT snowflake_nextval('standard', 7)); INSERT INTO spelled DEFAULT VALUES;
		SELECT snowflake_shard(id), snowflake_shard(snowflake_next_id('epoch=2025-01-01')), snowflake_shard(1, 'discord') FROM spelled}),
	'7|7|0', 'standard needs no declaration however it is spelled, and nor does decoding');

my $open = $node->session;
$open->query_safe(q{PREPARE bound AS SELECT snowflake_min_id(now()); EXECUTE bound;
	CREATE FUNCTION pg_temp.f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_shard(1); END'; SELECT pg_temp.f()});
as_owner($node, (examples('portable', 'Other layouts'))[0]);
like($node->error_of($purge), $refused, 'once js53 is declared, a purge without it is refused');
is($node->sql('SELECT count(*) FROM events'), 1, "and the manual's purge kept the row");
like($node->error_of("SELECT snowflake_$_"), $refused, "so is $_")
  for qw{timestamp(1) timestamp_or_null(1) shard(1) sequence(1) decode(1) advance(1)}, 'max_id(now())', 'compose(now(), 0, 0)';
like($node->error_of('CREATE INDEX ON events (snowflake_timestamp(id))'), $refused, 'and an index');
like($node->error_of("SET check_function_bodies = off; $purge"), $refused, 'even in a migration that does not check function bodies');
for my $sql ('EXECUTE bound', 'SELECT pg_temp.f()')
{
	$open->query($sql);
	like($open->{stderr}, qr/called without a layout/, "a plan from before is dropped: $sql");
	$open->{stderr} = '';
}
$open->quit;
is($node->sql(q{SELECT snowflake_shard(snowflake_nextval(), 'standard')}), 7, 'a generator without a layout is still standard');
like($node->error_of('DROP TABLE events; SELECT snowflake_set_shard(8); SELECT snowflake_shard(1)'), $refused, 'a new shard keeps the declaration');
is($node->sql(q{SELECT FROM snowflake_set_shard(8, 'standard'); SELECT snowflake_shard(1)}), 0, "and 'standard' withdraws it");

$node->sql('CREATE ROLE stranger');
$open = $node->session;
$open->query_safe(q{SET ROLE stranger; CREATE TEMP TABLE mine (id bigint DEFAULT snowflake_next_id('js53')); CREATE INDEX ON mine (snowflake_shard(id))});
is($node->error_of('SELECT snowflake_min_id(now())'), '', "another role's table does not change what a call means");
is($node->error_of(q{BEGIN; SELECT snowflake_set_shard(8, 'js53')}), '', 'nor does its temporary index stop a declaration');
$open->quit;

my %stored = (
	'index public.stored_'                => 'CREATE TABLE stored (id bigint); CREATE INDEX ON stored (snowflake_timestamp(id))',
	'default value for column created_at' => 'CREATE TABLE stored (id bigint, created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED)',
	'constraint stored_id_check'          => 'CREATE TABLE stored (id bigint CHECK (snowflake_shard(id) = 0))',
	'table public.stored'                 => 'CREATE TABLE stored (id bigint) PARTITION BY LIST (snowflake_shard(id)); CREATE TABLE part PARTITION OF stored DEFAULT');
for my $object (sort keys %stored)
{
	$node->sql("$stored{$object}; CREATE TABLE events (id bigint DEFAULT snowflake_next_id('js53'))");
	like($node->error_of(q{SELECT snowflake_set_shard(8, 'js53')}), qr/22023: cannot declare.*would stop working: $object/s, "a declaration is refused for: $object");
	is($node->error_of('INSERT INTO stored VALUES (1::bigint << 40)'), '', 'and that table goes on working');
	$node->sql('DROP TABLE stored, events');
}

# Such a dump may come from the extension.
$node->sql("$stored{'index public.stored_'}; INSERT INTO stored VALUES (1::bigint << 40)");
portable_database($node, 'declared', '', q{SELECT snowflake_set_shard(1, 'js53')});
restore([ $node, 'postgres' ], [ $node, 'declared' ], '--no-owner', '-t', 'stored');
is($node->sql(q{SELECT count(*) FROM pg_indexes WHERE tablename = 'stored'}, 'declared'), 1, 'a dump restores whole');

$node->sql(q{CREATE TABLE big WITH (parallel_workers = 2) AS SELECT n::bigint << 40 AS id FROM generate_series(1, 1000) n});
like($node->error_of('SET client_min_messages = debug1; CREATE INDEX ON big (snowflake_timestamp(id))'),
	qr/\A(?!.*ERROR).*request for 2 parallel workers/s, 'parallel workers resolve a layout that is left out');
unlike($node->sql('EXPLAIN VERBOSE SELECT snowflake_timestamp(id), snowflake_shard(id) FROM big'), qr/snowflake_internal_(parse|left_out|time|field)\(/,
	'the planner leaves only arithmetic for each row');

done_testing();
