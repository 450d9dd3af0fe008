# The shards of a Citus cluster's nodes, and what the manual's page says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Citus qw(citus_cluster);
use Snowflake::Docs  qw(examples);
use Test::More;

my ($coordinator, $first, $other) = my @nodes = citus_cluster();
my ($check) = examples('citus', 'Checking the nodes');
my ($first_name, $other_name) = map { 'worker ' . $_->host . ':' . $_->port } $first, $other;

sub change
{
	my ($node, $name, $value) = @_;
	$node->sql("ALTER SYSTEM SET snowflake.$name = '$value'");
	return $node->configure;
}

my $shard = 'SELECT snowflake_shard(snowflake_nextval())';
is(join(' ', map { $_->sql($shard) } @nodes), '0 1 2', "each node's shard is its group number");
is($coordinator->sql("CREATE ROLE plain LOGIN; SET ROLE plain; $check"), '', 'the check is clean, for any role');
is($first->sql("SET snowflake.shard_id = 9; SET ROLE plain; $shard"), 1, 'snowflake.shard_id is ignored');
is($first->sql("BEGIN; SELECT count(*) FROM snowflake_nextvals(100000); UPDATE pg_dist_local_group SET groupid = 5; $shard; ROLLBACK; $shard"),
	"100000\n5\n1", 'a session follows a change of the number within a transaction');
like($first->error_of('SELECT snowflake_set_shard(5)'), qr/55000: .*shard_source is "citus"/, 'the shard cannot be set');
change($first, datacenter_id => 3);
is($first->sql($shard), 3 * 32 + 1, 'a datacenter tells clusters apart');
change($first, datacenter_id => -1);

$coordinator->sql('CREATE DATABASE plain');
$coordinator->sql('CREATE EXTENSION snowflake', 'plain');
$coordinator->refuses(qr/55000: this database has no Citus group number/, 'a database without Citus', 'plain');

like($coordinator->sql(examples('citus', 'Tables')), qr/hello/, 'the example of a table runs');
$_->sql('INSERT INTO events (body) SELECT g FROM generate_series(1, 100) g') for @nodes;
is($coordinator->sql('SELECT count(*), count(DISTINCT snowflake_shard(id)) FROM events'), '301|3', 'every node draws the distribution column');

# The workers draw these ids, and no index would notice a duplicate.
my $fill = 'INSERT INTO copies (source) SELECT source FROM sources';
$coordinator->sql(q{CREATE TABLE sources AS SELECT generate_series(1, 200000) AS source;
	CREATE TABLE copies (source int, id bigint DEFAULT snowflake_next_id());
	SELECT create_distributed_table('sources', 'source'), create_distributed_table('copies', 'source')});
is($coordinator->sql("$fill; SELECT count(DISTINCT id), count(DISTINCT snowflake_shard(id)) FROM copies"), '200000|2', 'the workers repeat no id');

sub unsharded
{
	my ($name) = @_;
	my $draw = q{SELECT snowflake_nextval('time=41,shard=0,sequence=12,epoch=2025-01-01') > 0};
	$coordinator->sql('CREATE EXTENSION snowflake_layouts');
	is($coordinator->sql($draw), 't', "$name, a layout without shard bits generates on the node with shard 0");
	like($first->error_of($draw), qr/55000: .* no shard bits to tell Citus nodes apart/, 'and on no other');
	return $coordinator->sql('DROP EXTENSION snowflake_layouts');
}
unsharded('with group numbers');

# From here on, each node has a fixed shard.
for my $node (@nodes)
{
	$node->stop;
	$node->configure('snowflake.shard_source' => 'setting');
}
$_->start for @nodes;
$coordinator->sql('SELECT snowflake_set_shard(0)');
$first->sql('SELECT snowflake_set_shard(1)');
like($coordinator->sql($check), qr/\Aerror\|\Q$other_name\E\|snowflake.shard_id is not set.*\z/, 'a worker without a shard is reported');
$other->sql('SELECT snowflake_set_shard(2)');

my $copied = qr/55000: cannot use snowflake shard 9, which Citus may have copied/;
my $me = $coordinator->sql('SELECT current_user');
for my $target ("ROLE $me", 'ROLE ALL', 'DATABASE postgres', "ROLE $me IN DATABASE postgres")
{
	$coordinator->sql("ALTER $target SET snowflake.shard_id = 9");
	like($coordinator->error_of($fill), $copied, "a shard for $target does not generate");
	$first->refuses($copied, "nor on a worker, for $target");
	my ($remedy) = $coordinator->sql($check) =~ /^error\|\Q$target\E\|.*\|(ALTER .*)/m;
	ok($remedy, 'the check names it');
	$coordinator->sql($remedy);
	is($coordinator->sql($check), '', 'and its remedy works');
}
like($coordinator->error_of("SET citus.propagate_set_commands = local; BEGIN; $fill; SET LOCAL snowflake.shard_id = 9; $fill"),
	$copied, 'nor does SET LOCAL, in a transaction that has drawn ids');
like($first->error_of('SET snowflake.shard_id = 9; SELECT snowflake_nextval(shard => 9)'), qr/55000: shard 9 is not held/, 'nor can a call name that shard');
is($first->sql('BEGIN; SET LOCAL snowflake.shard_id = 9; COMMIT; SELECT snowflake_shard(snowflake_nextval())'), 1, 'the node then has its own again');

unsharded('with fixed shards');

change($other, shard_id => 1);
like($coordinator->sql($check), qr/\Aerror\|worker .*\|shard 1 is also held by worker .*\z/, 'two workers with one shard are reported');
change($other, shard_id => 0);
like($coordinator->sql($check), qr/\Aerror\|\Q$other_name\E\|shard 0 is also held by coordinator.*\z/, "so is the coordinator's shard on a worker");
change($other, shard_id       => 2);
change($other, logical_shards => '20, 30-40');
change($coordinator, logical_shards => '35-50');
like($coordinator->sql($check), qr/\Aerror\|\Q$other_name\E\|shard 35 is also held.*\z/, 'and logical shards that overlap');
change($coordinator, logical_shards => '');
is($first->sql($check), '', 'a worker checks only itself');

like($_->error_of('SELECT * FROM events WHERE id > 0 AND id < snowflake_horizon()'), qr/55000: .*horizon needs a shard.*has Citus/s, 'the horizon needs its shard')
  for $coordinator, $first;
is($coordinator->sql('SELECT snowflake_horizon() >= 0', 'plain'), 't', 'but not in a database without Citus');
is($coordinator->sql(examples('citus', 'Polling')), 'sent', 'a local outbox can be polled');
like($first->error_of('SELECT snowflake_horizon(shard => 0)'), qr/55000: shard 0 is not held/, "a worker does not answer for the coordinator's shard");

$coordinator->sql(q{CREATE TABLE countries AS SELECT 'Peru' AS name; SELECT create_reference_table('countries')});
my $add = 'ALTER TABLE %s ADD IF NOT EXISTS key bigint DEFAULT snowflake_next_id();';
like($coordinator->error_of(sprintf $add, 'countries'), qr/0A000: cannot draw snowflake ids .*"countries"/, 'the copies of a reference table cannot each draw ids');
is($coordinator->sql('ALTER TABLE countries ADD key bigint; ALTER TABLE countries ALTER key SET DEFAULT snowflake_next_id();' . sprintf($add, 'countries') . q{
		SELECT snowflake_next_id() AS drawn \gset
		UPDATE countries SET key = :drawn; INSERT INTO countries VALUES ('Chile');
		SELECT count(*), count(DISTINCT result) FROM run_command_on_placements('countries', 'SELECT array_agg(key ORDER BY name) FROM %s') WHERE success}),
	'3|1', 'after the hint, the copies agree');
like($coordinator->error_of("ALTER TABLE countries $_"), qr/0A000: cannot draw snowflake ids .*"countries"/, "nor can they in: $_")
  for 'ADD code text DEFAULT snowflake_to_text(snowflake_next_id())', 'ALTER key TYPE bigint USING snowflake_next_id()';
is($coordinator->error_of('SELECT snowflake_next_id(); ALTER TABLE countries ALTER key TYPE numeric'), '', 'a rewrite that draws no id is allowed');
is($coordinator->sql(sprintf($add, 'events') . 'SELECT count(DISTINCT key) FROM events; ALTER TABLE events DROP key'), 301, 'a distributed table takes such a column');

my $id_at = q{SELECT snowflake_id_at(now() - interval '1 day', '%s')};
like($coordinator->error_of(sprintf $id_at, 'events'), qr/42809: .*Citus table "events"/, 'an import into a distributed table is refused');
my $part = $coordinator->sql(q{SELECT min(shard_name) FROM citus_shards WHERE table_name = 'events'::regclass AND nodeport = } . $first->port);
like($first->error_of(sprintf $id_at, $part), qr/42809: .*Citus table/, 'and into a part of one');
like($coordinator->sql('CREATE TABLE kept (LIKE events INCLUDING ALL);' . sprintf $id_at, 'kept'), qr/^\d+$/, 'a local table takes one');

$coordinator->sql(q{SELECT citus_move_shard_placement(shardid, nodename, nodeport, nodename, } . $other->port . q{, 'block_writes')
	FROM citus_shards WHERE shard_name = } . "'$part'");
is($coordinator->sql(q{SELECT count(*) FROM events WHERE snowflake_timestamp(id) > now() - interval '1 hour'}), 301, 'rows are found after a move');

$other->stop;
like($coordinator->sql($check), qr/\Awarning\|\Q$other_name\E\|the node could not be asked/, 'a worker that is down is reported');
$other->configure(shared_preload_libraries => 'snowflake, citus');
ok(!$other->start(fail_ok => 1), 'a server with the other order does not start');
like(slurp_file($other->logfile), qr/Citus has to be loaded first/, 'and says why');

done_testing();
