package Snowflake::Leases;

# The lease tests, which are the same for each kind of coordinator.  Claims
# last the default ten minutes, and end when a test moves the clocks on.

use strict;
use warnings;

use Carp       qw(croak);
use Exporter   qw(import);
use IPC::Run   ();
use List::Util qw(max uniq);
use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Node;
use Snowflake::Proxy;
use Snowflake::Util qw(spawn wait_until);
use Test::More;
use Time::HiRes ();

our @EXPORT_OK = qw(test_leases leased ready renewed fails_with $worker);

my $no_claim = qr/55000: (this server holds no snowflake shard|the claim on snowflake shard \d+ ended)/;
our $worker = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'snowflake lease worker'";
my ($template, $coordinator, $servers);

# leased(ADDRESS, CLOCK, SETTING => VALUE...): a stopped clone of one data
# directory.  Its database has no mark, so only claims keep clones apart.
sub leased
{
	my ($address, $clock, %conf) = @_;
	if (!$template)
	{
		$template = Snowflake::Node->create('template', layouts => 1, init => { allows_streaming => 1 },
			conf => { restart_after_crash => 'on' });
		$template->stop;
		$template->backup_fs_cold('cold');
	}
	return $template->copy('server' . ++$servers, backup => 'cold', stopped => 1, clock => $clock,
		conf => { 'snowflake.shard_source' => 'lease', 'snowflake.coordinator' => $address, %conf });
}

# Starts a server if need be, and returns its shard once it can generate.
sub ready
{
	my ($node) = @_;
	$node->start unless $node->{_pid};
	$node->await('SELECT ready AND claim_ends_at > now() FROM snowflake_status');
	return $node->status('shard_id');
}

sub fails_with
{
	my ($node, $cause, $name) = @_;
	$node->start unless $node->{_pid};
	wait_until($name, sub { $node->status('problem') =~ $cause });
	return $node->refuses(qr/$no_claim.*$cause/s, $name);
}

sub renewed
{
	my ($node) = @_;
	return $node->await("SELECT claim_ends_at > now() + '9 min' FROM snowflake_status");
}

sub clones
{
	my @nodes = map { leased($coordinator->address('clones'), undef) } 1 .. 8;
	my @starts = map {
		IPC::Run::start([ 'pg_ctl', 'start', '-s', '-D', $_->data_dir, '-l', $_->logfile ])
	} @nodes;
	$_->finish for @starts;
	$_->_update_pid(1) for @nodes;

	is(join(' ', sort map { ready($_) } @nodes), '0 1 2 3 4 5 6 7', 'eight clones get eight shards');
	is(scalar(uniq map { split /\n/, $_->sql('SELECT snowflake_nextvals(10000)') } @nodes),
		80_000, 'and their ids never collide');

	my $node = $nodes[0];
	is($node->status("shard_source, claim_ends_at - now() BETWEEN '6 min' AND '11 min'"),
		'lease|t', 'the status shows the source and the end of the claim');
	like($node->error_of("SELECT snowflake_nextval($_)"), qr/55000: .*lease/, "refused: $_")
	  for 'shard => 1', "'mastodon'";
	$_->stop('immediate') for @nodes;
	return;
}

sub spares
{
	my @one = ($coordinator->address('a/spares'), 0, 'snowflake.lease_shards' => 5, 'snowflake.max_drift' => -1);
	my ($holder, $spare) = map { leased(@one) } 1, 2;
	is(ready($holder), 5, 'shard_id is ignored');
	fails_with($spare, qr/every shard in snowflake.lease_shards is taken/, 'a spare server');

	# A fast shutdown under load.  On logical time, ids are far ahead of the clock.
	my $dir = $holder->basedir;
	append_to_file("$dir/load.sql", "SELECT max(id) FROM snowflake_nextvals(5000, 'sonyflake') id;\n" x 10_000);
	my $load = spawn([ 'psql', '-XAt', '-f', "$dir/load.sql", $holder->connstr('postgres') ], "$dir/ids");
	$holder->await("SELECT drift > '1 s' FROM snowflake_status");
	$holder->stop('fast');
	$load->finish;
	ok($holder->log_contains(qr/snowflake released shard 5/), 'a clean stop releases the shard');

	$spare->set_clock(60);
	is(ready($spare), 5, 'the spare takes over, long before the claim would have ended');
	$spare->set_clock(-60);
	my $highest = max(slurp_file("$dir/ids") =~ /^(\d+)$/mg) // croak 'the holder issued nothing';
	cmp_ok($spare->sql("SELECT snowflake_nextval('sonyflake')"),
		'>', $highest, 'above all that the holder issued');

	my $horizon = $spare->sql(q{SELECT snowflake_horizon('standard') FROM snowflake_nextval()});
	is($spare->sql(q{SELECT snowflake_horizon('standard', shard_id) = snowflake_horizon('standard') FROM snowflake_status}), 't', 'the horizon may name the leased shard');
	like($spare->error_of(q{SELECT snowflake_horizon('standard', 900)}), qr/55000: shard 900 is not held/, 'and no other');
	$spare->configure('snowflake.coordinator' => $coordinator->address('split'),
		'snowflake.lease_shards' => 6, 'snowflake.datacenter_id' => 2);
	$spare->await('SELECT shard_id = 2 * 32 + 6 FROM snowflake_status');
	is($spare->sql(q{SELECT datacenter, worker FROM snowflake_decode(snowflake_nextval(), 'standard')}),
		'2|6', 'a reload moves to another shard and datacenter');
	cmp_ok($spare->next_id, '>=', $horizon, 'whose ids are past the horizon, though the clock is behind');

	# Logical time can outrun the claim, which then has to follow it.
	$spare->sql("SELECT snowflake_advance(snowflake_min_id(now() + '1 day', 'standard'), 'standard')");
	my $id = $spare->next_id;
	is($spare->status("snowflake_timestamp($id, 'standard') BETWEEN now() + '23 h' AND claim_ends_at"),
		't', 'the claim follows ids that run ahead');
	$spare->stop;
	return;
}

# The thief's clock says that the claim is over, while the holder's does not.
sub frozen_holder
{
	my ($name, $holder_clock, $thief_clock, %conf) = @_;
	my @one = ('snowflake.lease_shards' => 0, 'snowflake.max_drift' => -1, %conf);
	my ($holder, $thief) = map { leased($coordinator->address($name), 0, @one) } 1, 2;
	my $t = $holder->freeze;
	ready($holder);
	my $session = $holder->session;
	my @ids = $session->query_safe('BEGIN; SELECT snowflake_nextval()');
	my @pids = ($holder->{_pid}, split /\n/, $holder->sql('SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()'));
	my $lease_pid = $holder->sql($worker);
	kill 'STOP', @pids;

	$thief->freeze($t + $thief_clock);
	is(ready($thief), 0, "$name: another server takes the shard");
	$thief->freeze($t + $holder_clock);
	my @stolen = split /\n/, $thief->sql('SELECT snowflake_nextvals(10000)');

	# Its worker is still frozen, so the holder cannot know.
	kill 'CONT', grep { $_ != $lease_pid } @pids;
	$holder->freeze($t + $holder_clock);
	push @ids, split /\n/, $session->query_safe('SELECT snowflake_nextvals(10000)');
	cmp_ok(max(@ids), '<', $stolen[0], "$name: on the same clock reading, no duplicate");
	$holder->freeze($t + $thief_clock);
	is(($session->query("SELECT snowflake_nextval();\n\\echo :SQLSTATE"))[0], '55000',
		"$name: the holder stops at the end of its claim");

	kill 'CONT', $lease_pid;
	fails_with($holder, qr/every shard .* is taken/, "$name: and learns that it has lost");
	$session->quit;
	$_->stop('immediate') for $holder, $thief;
	return;
}

sub outage
{
	my ($running, $new) = map { leased($coordinator->address('outage'), 0) } 1, 2;
	my $shard = ready($running);
	$coordinator->stop;

	$running->set_clock(500);
	$running->wait_for_log(qr/could not claim a shard/);
	$running->sql('SELECT count(*) FROM snowflake_nextvals(20000)');
	is($running->status('ids_issued, waits'), '20000|0', 'coordinator down: ids flow, without one wait');
	like($running->sql('SELECT problem FROM snowflake_check()'), qr/^the claim on shard \d is not being renewed.*: /,
		'and the check says so');
	like($running->sql('CREATE ROLE plain; SET ROLE plain; SELECT problem FROM snowflake_check()'), qr/ends at [^a-z]*: the reason is in the server's log\z/,
		'but keeps the reason, which may name a host, from an ordinary role');
	$running->set_clock(610);
	fails_with($running, qr/could not talk|did not answer/, 'until the claim ends');
	fails_with($new, qr/could not talk|did not answer/, 'a new server');
	is($new->sql(q{SELECT snowflake_shard(4096, 'standard')}), 1, 'which still decodes');
	my $hidden = qr/failed: the reason is in the server's log\./;
	like($new->sql('CREATE ROLE plain; SET ROLE plain; TABLE snowflake_status'), $hidden, 'an ordinary role gets no reason from the status');
	like($new->sql('SET ROLE plain; SELECT hint FROM snowflake_check()'), $hidden, 'nor from the check');
	like($new->error_of('SET ROLE plain; SELECT snowflake_next_id()'), $hidden, 'nor from the generator');
	like($new->sql('SET ROLE pg_monitor; TABLE snowflake_status'), qr/could not talk|did not answer/, 'a role that may read the setting gets it');

	$coordinator->start;
	is(ready($running), $shard, 'the running server recovers');
	isnt(ready($new), $shard, 'and so does the new one');

	# An empty prefix is what a coordinator that lost its data looks like.
	$new->configure('snowflake.coordinator' => $coordinator->address('emptied'));
	$new->set_clock(300);
	renewed($new);
	isnt(ready($new), $shard, 'a lost claim is put back, rather than a lower shard taken');
	$_->stop for $running, $new;
	return;
}

sub bad_replies
{
	my $proxy = Snowflake::Proxy->new($coordinator->ports, 'slow');
	my $port = $proxy->port;
	my $node = leased($coordinator->address('bad', $port), 0, 'snowflake.max_wait' => '1min');
	$node->start;
	my @ids = $node->next_id;
	is($node->status('shard_id, waits'), '0|1', 'slow replies: a call waits for the first claim');

	my $offset = 300;
	my $step = sub { $node->set_clock($offset); push @ids, $node->next_id };
	$proxy->inflict('lose', 2, $step);
	$proxy->inflict('hang', 1, $step);
	$node->wait_for_log(qr/did not answer within/);
	$proxy->mode('pass');
	renewed($node);
	is(ready($node), 0, 'lost and hung replies: the claim is kept');

	# A rival keeps stealing while nearly every reply is damaged.
	my @rivalry = ('snowflake.lease_shards' => '0-1', 'snowflake.lease_time' => '1s', 'snowflake.max_wait' => 0);
	my @rivals = map { leased($coordinator->address('garbled', $port), $_, @rivalry) } 0, 1, 2;
	$_->start for @rivals;
	my $draw = sub { push @ids, ($_->psql('postgres', "SELECT snowflake_nextvals(200, 'sonyflake')"))[1] =~ /\d+/g for @rivals };
	$proxy->inflict('garble', 300, $draw);
	$proxy->mode('pass');
	wait_until('more ids', sub { $draw->(); @ids > 5000 });
	is(scalar(uniq @ids), scalar @ids, 'garbled replies: no duplicate');
	ok(!$_->log_contains(qr/reinitializing/), 'and no crash') for $node, @rivals;

	$proxy->mode('hang');
	ok($node->stop('fast'), 'a hung coordinator does not hang a shutdown');
	$_->stop('immediate') for @rivals;
	return;
}

sub worker_killed
{
	my $node = leased($coordinator->address('killed'), 0, 'snowflake.max_drift' => -1);
	my $shard = ready($node);
	my $id = $node->next_id;
	my $pid = $node->sql($worker);
	$node->set_clock(5);
	$node->sql("SELECT pg_terminate_backend($pid)");
	$node->await("SELECT ($worker) <> $pid");
	is(ready($node), $shard, 'a terminated worker comes back');
	cmp_ok($node->next_id, '>', $id, 'and ids ascend');

	# Each crash is of a different process, and the clock goes back meanwhile.
	for my $victim ($worker, 'SELECT NULL', $worker, 'SELECT NULL')
	{
		$id = $node->sql('BEGIN READ ONLY; SELECT snowflake_nextval(); COMMIT');
		$node->set_clock(-60);
		$node->crash($node->sql($victim) || undef);
		is(ready($node), $shard, 'after kill -9 the same postmaster has its shard back');
		cmp_ok($node->next_id, '>', $id, 'and ids ascend');
	}

	# It stops cleanly without another id.  What it issued before stays its own.
	$id = $node->sql('BEGIN READ ONLY; SELECT snowflake_nextval(); COMMIT');
	$node->crash;
	$node->await("SELECT EXISTS ($worker)");
	$node->stop;
	my $heir = leased($coordinator->address('killed'), 60, 'snowflake.max_drift' => -1);
	is(ready($heir), $shard, 'a release after a crash frees the shard');
	$heir->set_clock(-60);
	cmp_ok($heir->next_id, '>', $id, 'but not the time of the ids before the crash');
	$heir->stop('immediate');

	$node->set_clock(60);
	$shard = ready($node);
	$node->restart('immediate');
	isnt(ready($node), $shard, 'a new postmaster, which might be a clone, leaves the old claim to run out');

	my $standby = $node->copy('standby', init => { has_streaming => 1 });
	isnt(ready($standby), ready($node), 'a standby has a shard of its own');
	is($standby->sql(q{SELECT snowflake_shard(snowflake_nextval(), 'standard'), pg_is_in_recovery()}),
		ready($standby) . '|t', 'and generates');
	like(($standby->psql('postgres', 'BEGIN; RESET transaction_read_only; SELECT snowflake_nextval(); COMMIT'))[2], qr/\A(.*cannot be reset.*)?\z/s,
		'even in a transaction that looks writable');
	$standby->stop;

	$node->configure('snowflake.max_drift' => '1s');
	$node->set_clock(300);
	$node->next_id;
	$node->set_clock(70);
	$node->crash;
	$node->sql('SELECT snowflake_reset_mark()');
	is($node->status('ready'), 't', 'a reset cures a clock that ran ahead before a crash');
	$node->stop;
	return;
}

sub claims
{
	my @settings = ($coordinator->address('claims'), 0, 'snowflake.lease_shards' => '0-3');
	$coordinator->occupy('claims', time + 3600, 2);
	my $first = leased(@settings, log_min_messages => 'debug5', logging_collector => 'on',
		log_destination => 'csvlog, jsonlog, stderr', log_line_prefix => '%v %x %Q %P ');
	my $second = leased(@settings);
	is(ready($first), 0, 'debugging messages do not crash a round');
	ready($second);

	my $view = "SET ROLE pg_monitor; SELECT shard, holder, ends_at > now() + '5 min', is_ours FROM snowflake_claims";
	my ($one, $two) = map { 'localhost:' . $_->port . ' ' . $_->name } $first, $second;
	$first->await('SELECT count(*) > 0 FROM snowflake_claims');
	$second->await('SELECT count(*) = 3 FROM snowflake_claims');
	$second->configure;
	$second->await('SELECT count(holder) = 2 FROM snowflake_claims');
	is($second->sql($view), "0|$one|t|f\n1|$two|t|t\n2||t|f", 'snowflake_claims names the holders');
	like($second->error_of('CREATE ROLE plain; SET ROLE plain; TABLE snowflake_claims'), qr/42501/, 'but not to every role');

	my $check = 'SET ROLE pg_monitor; SELECT problem FROM snowflake_check()';
	is($second->sql($check), '', 'a healthy lease has no problem');
	$second->configure('snowflake.lease_shards' => '0-2');
	wait_until('the next survey', sub { $second->sql($check) });
	is($second->sql($check), 'every shard in snowflake.lease_shards is taken', 'no spare shard is one');
	$_->stop for $first, $second;
	return;
}

sub crowded
{
	$coordinator->occupy('crowded', time + 3600, 0 .. 999);
	my $node = leased($coordinator->address('crowded'), undef, 'snowflake.max_wait' => '1min');
	my $start = Time::HiRes::time();
	$node->start;
	is($node->sql(q{SELECT snowflake_shard(snowflake_nextval(), 'standard')}), 1000, '1,000 shards are taken');
	note sprintf 'from starting the server to its first id: %.2f s', Time::HiRes::time() - $start;
	$node->stop;
	return;
}

sub member_lost
{
	my ($kind) = @_;
	my $three = Snowflake::Coordinator->new($kind, members => 3);
	my ($node, $new) = map { leased($three->address('three'), 0) } 1, 2;
	my $shard = ready($node);
	$three->stop(0);
	$node->set_clock(300);
	$node->next_id;
	renewed($node);
	$node->set_clock(650);
	$node->next_id;
	is($node->status('shard_id, refusals, waits'), "$shard|0|0", 'the member in use is lost: nobody notices');
	isnt(ready($new), $shard, 'and a new server gets a shard');
	$_->stop for $node, $new;
	return;
}

sub test_leases
{
	my ($kind) = @_;
	$coordinator = Snowflake::Coordinator->new($kind);
	clones();
	spares();
	frozen_holder('paused', 0, 601, 'snowflake.max_wait' => 0);
	frozen_holder('skewed', 5, 65, 'snowflake.max_wait' => 0, 'snowflake.lease_time' => '30s');
	outage();
	bad_replies();
	worker_killed();
	claims();
	crowded();
	member_lost($kind);
	return $coordinator;
}

1;
