# The time rewrite without preloading, beside another extension's hook, and
# from a schema that is not in the path.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(build_module);
use Test::More;

my $node = Snowflake::Node->create('main', conf => { shared_preload_libraries => '' });
my $other = build_module('other_hook');

$node->sql('CREATE TABLE t (id bigint PRIMARY KEY);
	CREATE SCHEMA away; DROP EXTENSION snowflake; CREATE EXTENSION snowflake SCHEMA away');
my $explain = 'EXPLAIN SELECT FROM t WHERE away.snowflake_timestamp(id) = now()';
my $rewritten = qr/Index Cond: \(\(id >= away\.snowflake_id_limit/;

like($node->sql($explain), $rewritten, "a session's first query is rewritten");
like($node->sql("SET snowflake.enable_time_rewrite = off; $explain"),
	qr/Filter: \(away\.snowflake_timestamp/, 'unless the setting was turned off before the library loaded');

for my $first ($other, 'snowflake')
{
	my (undef, $plan, $notices) = $node->psql('postgres', "LOAD '$first'; LOAD '$other'; $explain;
		SELECT away.snowflake_timestamp(id) AS at FROM t WHERE away.snowflake_timestamp(id) > now() ORDER BY at DESC LIMIT 20");
	like($plan, $rewritten, "our hook runs when $first loads first");
	like($notices, qr/\A(.*the other hook ran\n?)+\z/, 'and so does the other, whose data we leave alone');
}

is($node->sql(q{CREATE TABLE wide AS SELECT generate_series(1::bigint, 10000) AS id;
		CREATE FUNCTION shard_of(bigint) RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN away.snowflake_shard($1, $$js53$$); END'})
	  . $node->sql(q{SET snowflake.enable_time_rewrite = off; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
		SELECT max(shard_of(id)) FROM wide; SHOW snowflake.enable_time_rewrite}),
	"31\noff", 'the setting survives a load during a parallel query');

# A script that sets up a new cluster in single-user mode gets lower OIDs than any session does.
my $scripted = Snowflake::Node->new('scripted');
$scripted->init;
run_log([ qw(postgres --single -D), $scripted->data_dir, 'postgres' ], '<', \"CREATE EXTENSION snowflake\n") or die 'single-user mode';
$scripted->start;
is($scripted->sql("SELECT 'snowflake_timestamp'::regproc::oid < 16384"), 't', 'the functions can have low OIDs');
$scripted->sql("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'))");
like($scripted->sql("EXPLAIN SELECT FROM t WHERE snowflake_timestamp(id, 'js53') = now()"), qr/Index Cond/, 'and are rewritten then');
like($scripted->error_of('DELETE FROM t WHERE id < snowflake_min_id(now())'), qr/22023: .*without a layout/, 'and checked');

done_testing();
