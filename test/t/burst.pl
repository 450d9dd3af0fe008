# Whatever changes while a transaction draws ahead of the clock must count from the very next id.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0,
	conf => { 'snowflake.logical_shards' => '1-2', 'snowflake.max_wait' => 0 });
my $session = $node->session;
my $t = time;

# Leaves a transaction open, 5 ids into the tick 200 ms ahead of a frozen clock.
sub burst
{
	my ($shard, $begin) = @_;
	$node->freeze($t += 10);
	$shard //= 'NULL';
	$begin //= 'BEGIN';
	return $session->query_safe(
		"$begin; SELECT max(id) FROM snowflake_nextvals(128 * 200 + 5, 'js53', $shard) id");
}

# The next id's shard and lead over the clock, or else the SQLSTATE.
sub after
{
	my ($arguments) = @_;
	my ($layout) = $arguments =~ /('\w+')/;
	my ($output) = $session->query(
		"SELECT shard, created_at - clock_timestamp() FROM snowflake_decode(snowflake_nextval($arguments), $layout);
		\\if :ERROR\n\\echo :SQLSTATE\n\\endif\nROLLBACK");
	$session->{stderr} = '';
	return $output;
}

burst();
is(after("'js53'"), '7|00:00:00.2', 'a burst carries on');

burst();
$node->freeze($t + 1);
is(after("'js53'"), '7|00:00:00', 'the clock overtakes it');

$node->freeze($t += 10);
$session->query_safe("BEGIN; SELECT max(id) FROM snowflake_nextvals(128 + 5, 'js53') id");
$node->freeze($t + 1);
is(after("'js53'"), '7|00:00:00', 'and one that leads by a single tick');

burst();
$node->freeze($t - 1);
is(after("'js53'"), '55000', 'the clock falls more than the drift behind it');

burst();
is(after("'standard'"), '7|00:00:00', 'another layout');

burst(1);
is(after("'js53', 2"), '2|00:00:00', 'another named shard');

burst();
$session->query_safe('SET LOCAL snowflake.shard_id = 8');
is(after("'js53'"), '8|00:00:00', 'another shard_id');

burst(1);
$node->configure('snowflake.logical_shards' => 2);
is(after("'js53', 1"), '55000', 'its shard is fenced');

burst();
$node->configure('snowflake.datacenter_id' => 1);
is(after("'js53'"), '55000', 'a datacenter is set');
$node->configure('snowflake.datacenter_id' => -1);

burst();
$node->sql("SELECT snowflake_advance(snowflake_min_id(now() + '500 ms', 'standard'), 'standard')");
is(after("'js53'"), '7|00:00:00.501', 'another session raises the floor');

my $id = burst(undef, 'BEGIN READ ONLY');
$session->query_safe("COMMIT; SELECT snowflake_nextval('js53')");
is($node->sql("SELECT to_timestamp(last_value / 1e9) > snowflake_timestamp($id, 'js53') FROM snowflake_mark"),
	't', 'the next transaction records its own ids');

$session->quit;
done_testing();
