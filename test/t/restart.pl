# Ids ascend across every kind of restart, though the clock goes back.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0,
	conf => { restart_after_crash => 'on', 'snowflake.max_drift' => -1 });

my %restarts = (
	'clean stop'     => sub { $node->restart('fast') },
	'immediate stop' => sub { $node->restart('immediate') },
	'kill -9'        => sub { $node->crash(shift) });

# The last two leave nothing in the database: only the file can cover them.
my %endings = (committed => 'COMMIT', 'rolled back' => 'ROLLBACK', open => '');

my $offset = 0;
for my $restart (sort keys %restarts)
{
	for my $ending (sort keys %endings)
	{
		$node->set_clock($offset += 100);
		my $session = $node->session;
		my ($pid, $id, $slow) = split /\|/, $session->query_safe(
			"BEGIN; SELECT pg_backend_pid(), max(snowflake_nextval()), max(snowflake_nextval('sonyflake'))
			 FROM generate_series(1, 5000); $endings{$ending}");
		$node->set_clock($offset - 50);
		$restarts{$restart}->($pid);
		$session->{run}->kill_kill;

		is($node->sql("SELECT snowflake_nextval() > $id, snowflake_nextval('sonyflake') > $slow"),
			't|t', "$restart, transaction $ending");
	}
}

# The mark falls inside a coarse tick that has already been used.
my $coarse = "snowflake_nextval('tick=1s')";
$node->configure('snowflake.reserve' => '10ms');
$node->freeze(time + $offset + 100);
my $id = $node->sql("BEGIN READ ONLY; SELECT $coarse; COMMIT");
$node->restart('immediate');
cmp_ok($node->sql("SELECT $coarse"), '>', $id, 'the same frozen instant, replayed');

$node->configure('snowflake.max_drift' => '1s');
$node->set_clock(-3600);
$node->restart;
$node->refuses(qr/55000: clock is \d+ ms behind/, 'a restart an hour back');

# A healthy clock: no restart brings an error, even on the strictest policy.
my $healthy = Snowflake::Node->create('healthy', layouts => 1);
for my $policy ([ '1s', '5s' ], [ '1s', 0 ], [ 0, 0 ])
{
	$healthy->await('SELECT high_water_mark IS NULL OR high_water_mark < now() FROM snowflake_status');
	$healthy->configure('snowflake.max_drift' => $policy->[0], 'snowflake.max_wait' => $policy->[1]);
	for my $mode (qw(fast immediate))
	{
		$id = $healthy->sql("SELECT max(id) FROM snowflake_nextvals(30000, 'js53') id");
		$healthy->restart($mode);
		cmp_ok($healthy->sql("SELECT snowflake_nextval('js53')"), '>', $id,
			"healthy clock, $mode restart, drift and wait @$policy");
	}
}
ok(!$healthy->log_contains(qr/clock is behind/), 'a healthy clock is never logged');

$healthy->restart;
$healthy->sql('SELECT pg_sleep(1.1), ready FROM snowflake_status');
is($healthy->status('mark_writes'), 0, 'an idle server writes nothing');

done_testing();
