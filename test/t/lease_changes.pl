# Leases while settings, clocks and holders change.  None of this depends on
# the kind of coordinator.
use strict;
use warnings;

use Snowflake::Coordinator;
use Snowflake::Leases qw(leased ready renewed fails_with $worker);
use Snowflake::Proxy;
use Test::More;

my $etcd = Snowflake::Coordinator->new('etcd');
my @one = ('snowflake.lease_shards' => 0);

# A server loses its shard, and takes it back by a write that it never hears of.
{
	my $proxy = Snowflake::Proxy->new($etcd->ports, 'pass');
	my $first = leased($etcd->address('back', $proxy->port), 0, @one, 'snowflake.max_drift' => -1);
	my $between = leased($etcd->address('back'), 0, @one);
	my $t = $first->freeze;
	ready($first);
	my $pid = $first->sql($worker);
	kill 'STOP', $pid;

	$between->freeze($t + 601);
	ready($between);
	my $id = $between->next_id;
	$between->stop;

	$first->freeze($t + 603);
	$proxy->mode('mute');
	kill 'CONT', $pid;
	$first->wait_for_log(qr/did not answer within/);
	$proxy->mode('pass');
	renewed($first);
	$first->freeze($t + 601);
	cmp_ok($first->next_id, '>', $id, 'a shard that is won back starts above the holder in between');
	$first->stop;
}

# Worker 0 of datacenter 0 is shard 0, under another key.
{
	my ($whole, $split) = map { leased($etcd->address('mixed'), 0) } 1, 2;
	ready($_) for $whole, $split;
	$split->configure('snowflake.datacenter_id' => 0);
	fails_with($split, qr/prefix is for servers without snowflake.datacenter_id/, 'datacenters and plain shards');
	$split->configure('snowflake.coordinator' => $etcd->address('split'));
	ready($split);
	$whole->configure('snowflake.coordinator' => $etcd->address('split'));
	ok($whole->wait_for_log(qr/prefix is for servers with snowflake.datacenter_id/), 'and the other way round');
	$_->stop for $whole, $split;
}

{
	my ($moving, $new) = map { leased($etcd->address($_), 0) } qw(old new);
	ready($moving);
	my $end = $moving->status('claim_ends_at');
	$moving->configure('snowflake.coordinator' => $etcd->address('new'));
	$moving->await("SELECT claim_ends_at > '$end' FROM snowflake_status");
	is(ready($moving) . ready($new), '01', 'a reload takes the claim to a new coordinator at once');
	$_->stop for $moving, $new;
}

# As after a restore from an old snapshot.
{
	my ($low, $high) = map { leased($etcd->address('current'), 0) } 1, 2;
	ready($_) for $low, $high;
	$etcd->occupy('stale', time - 3600, 0, 1);
	my $end = $high->status('claim_ends_at');
	$high->configure('snowflake.coordinator' => $etcd->address('stale'));
	$high->await("SELECT claim_ends_at > '$end' FROM snowflake_status");
	is(ready($high), 1, 'old records do not drive a server onto a shard that is in use');
	$_->stop for $low, $high;
}

{
	my $node = leased($etcd->address('cancel'), 0, @one);
	ready($node);
	my $pid = $node->sql($worker);
	$node->sql("SELECT pg_cancel_backend($pid)");
	$node->set_clock(300);
	renewed($node);
	is($node->sql($worker), $pid, 'the worker ignores a cancel');
	$node->stop;
}

# A day of wrong time is in the file, and in the record of shard 0.
{
	my $node = leased($etcd->address('wild'), 86_400);
	ready($node);
	$node->next_id;
	$node->stop;

	$node->set_clock(0);
	for my $start (1, 2)
	{
		$node->start;
		$node->await('SELECT shard_id IS NOT NULL FROM snowflake_status');
		is($node->status('shard_id, ready'), '1|f', "a mark that is far ahead spoils no more shards: start $start");
		$node->stop;
	}

	$node->set_clock(86_410);
	is(ready($node), 0, 'on the wrong clock, the spoilt shard looks free');
	$node->set_clock(0);
	$node->sql('SELECT snowflake_reset_mark()');
	is(ready($node), 1, 'and once the clock is corrected, it is left for another');
	$node->stop;
}

{
	my $node = leased($etcd->address('impatient'), 0, 'snowflake.max_wait' => 0, 'snowflake.max_drift' => -1);
	ready($node);
	$node->sql("SELECT snowflake_advance(snowflake_min_id(now() + '1 day', 'standard'), 'standard')");
	$node->error_of('SELECT snowflake_nextval()');
	ok($node->await("SELECT claim_ends_at > now() + '1 day' FROM snowflake_status"),
		'a call that may not wait still has the claim extended');
	$node->stop;
}

# On a frozen clock, the released claim's end never passes.
{
	my $node = leased($etcd->address('restart'), 0, @one, 'snowflake.max_wait' => '1min');
	$node->freeze;
	ready($node);
	my $id = $node->next_id;
	$node->restart;
	cmp_ok($node->next_id, '>', $id, 'a quick restart gets its shard back');
	$node->stop;
}

done_testing();
