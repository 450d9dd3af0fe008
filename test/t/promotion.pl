# A standby's shard before and after its promotion, and twins that share one.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(generates);
use Snowflake::Node;
use Test::More;

my $primary = Snowflake::Node->create('primary', init => { allows_streaming => 1 }, clock => 0, conf => { 'snowflake.shard_id' => -1 });
my $standby = $primary->copy('standby', init => { has_streaming => 1 }, clock => 0);
$standby->await("SELECT status = 'streaming' FROM pg_stat_wal_receiver");
my $check = 'SELECT severity, object, problem, hint FROM snowflake_check()';
my $will_refuse = 'and this standby will refuse ids once it is promoted';

my ($call) = $primary->error_of('SELECT snowflake_set_shard(7)') =~ /NOTICE: .*not replicated.*HINT: +Run "(.*?)" on each standby/s;
is($call, 'SELECT snowflake_set_shard(7);', 'the caller is told that its standbys need the same call');
like($standby->sql($check), qr/\Awarning\|server\|snowflake.shard_id is not set, $will_refuse\|.*snowflake_set_shard.*\z/, 'a standby without a shard is reported');
$standby->sql('SELECT snowflake_set_shard(1024)');
like($standby->sql($check), qr/\Awarning\|server\|shard 1024 is out of range.*, $will_refuse\|/, 'so is one whose shard does not fit');
is($standby->error_of("SELECT snowflake_set_shard(9); $call"), '', 'a standby may replace a shard that works');
is($standby->sql($check), '', 'and the check is then clean');

$primary->configure('snowflake.logical_shards' => 5);
$primary->sql('CREATE TABLE photos (id bigint DEFAULT snowflake_nextval(shard => 5))');
$primary->wait_for_catchup($standby);
like($standby->sql($check), qr/\Awarning\|server\|shard 5 is not held by this server, $will_refuse\|/, 'a standby that lacks a logical shard is reported');
$primary->sql('DROP TABLE photos');
$primary->wait_for_catchup($standby);

$standby->promote;
generates($standby, 'the promoted standby has the shard');

# Both clocks stand at the same instants, and each tick is begun by a new backend.
my $start = time + 10;
my %drawn;
for my $tick (1 .. 20)
{
	for my $node ($primary, $standby)
	{
		$node->freeze($start + $tick);
		$drawn{$_}++ for split ' ', $node->sql('SELECT snowflake_nextval() FROM generate_series(1, 128)');
	}
}
is(scalar keys %drawn, 2 * 20 * 128, 'beside its live primary, it repeats no id at 128 ids a tick');

is($primary->error_of($call), '', 'without a standby there is no notice');
like($primary->error_of('SELECT snowflake_set_shard(8)'), qr/55000: this server already has snowflake shard 7/, 'the primary keeps its shard');
$standby->sql('SELECT snowflake_set_shard(8)');
generates($standby, 'the promoted standby can be given another', 8);
$standby->restart;
like($standby->error_of('SELECT snowflake_set_shard(9)'), qr/55000: this server already has snowflake shard 8/, 'until it is restarted');

done_testing();
