# Writers on two databases and four layouts, against a seeded schedule of
# faults.  A third of the FAULTS hit a server with a fixed shard.  The rest hit
# two servers that lease from one small pool, of etcd and then of ZooKeeper.
# Without preloading there are no leases, so that run has only the first third.
use strict;
use warnings;

use List::Util qw(max shuffle);
use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Node;
use Snowflake::Util qw(spawn);
use Test::More;
use Time::HiRes qw(sleep);

my $faults = $ENV{FAULTS} // 48;
srand($ENV{SEED} // 1);

my $dir = PostgreSQL::Test::Utils::tempdir;
my @cc = qw(gcc -O2 -Wall -Werror -D_GNU_SOURCE);
system_or_bail(@cc, qw(-shared -fPIC test/torture/clock.c test/slow_sync.c -ldl -o), "$dir/clock.so");
system_or_bail(@cc, qw(test/torture/checker.c -o), "$dir/checker");
system_or_bail(@cc, qw(-I/usr/include/postgresql test/torture/writer.c -lpq -o), "$dir/writer");

my @databases = qw(one two);
my $blank = Snowflake::Node->create('blank', init => { allows_streaming => 1 },
	conf => { restart_after_crash => 'on', wal_keep_size => '256MB', log_min_messages => 'log' });
$blank->sql("CREATE DATABASE $_ TEMPLATE template0") for @databases;
$blank->stop;
$blank->backup_fs_cold('blank');

my ($servers, $writers_failed, $mistaken, $polled, $skipped, $coordinator, $domain, %shard_conf, %dealt, @clones);
my $highest_offset = 0;

sub step_clock
{
	my ($node, $offset) = @_;
	$node->{offset} = $offset = int $offset;
	$highest_offset = max($highest_offset, $offset);
	open my $file, '+<', $node->{env}{CLOCK_FILE} or die "clock: $!";
	for my $write ([ 0, ++$node->{steps} ], [ 8, $offset ], [ 0, ++$node->{steps} ])
	{
		sysseek $file, $write->[0], 0;
		syswrite $file, pack 'q', $write->[1];
	}
	return close $file;
}

# A new, running server, with its clock at this offset or a few seconds behind.
sub new_server
{
	my ($source, $offset, %args) = @_;
	my $drift = (0, 1000, 1000, -1)[ rand 4 ];
	my $node = $source->copy('server' . ++$servers, %args, stopped => 1,
		conf => { %shard_conf, 'snowflake.max_drift' => $drift, 'snowflake.max_wait' => 200 });
	@$node{qw(number drift)} = ($servers, $drift);
	$node->{env} = { LD_PRELOAD => "$dir/clock.so", CLOCK_FILE => "$dir/clock$servers",
		SLOW_SYNC_CONTROL => $dir, SLOW_SYNC_PATH => 'snowflake.mark' };
	append_to_file($node->{env}{CLOCK_FILE}, "\0" x 16);
	step_clock($node, $offset - rand 3000);
	$node->set_standby_mode if $args{standby};
	$node->configure(primary_conninfo => '') if $args{standby};
	$node->start;
	return $node;
}

sub start_writers
{
	my ($node) = @_;
	for my $database (@databases, $databases[0])
	{
		my @held = split /\n/, $node->sql(
			'SELECT (SELECT coalesce(max(id), -1) FROM t WHERE layout = n) FROM generate_series(0, 3) n', $database);
		push @{ $node->{commands} }, [
			"$dir/writer", $node->connstr($database), $node->{env}{CLOCK_FILE},
			"$dir/ids.$node->{number}." . @{ $node->{commands} // [] }, int rand 1e9,
			$node->{number}, $domain // $node->{domain} // $node->{number}, $node->{drift}, @held
		];
	}
	$node->{writers} = [ map { spawn($_, "$ENV{TESTLOGDIR}/torture_writers.log") } @{ $node->{commands} } ];
	return $node;
}

# Every row below a reader's position must be one that the reader has counted.
sub retire
{
	my ($node) = @_;
	for my $database (@databases)
	{
		my ($seen, $stored) = split /\|/, $node->sql(
			'SELECT sum(seen), sum((SELECT count(*) FROM t WHERE layout = p.layout AND id < below)) FROM polled p', $database);
		$polled = max($polled // 0, $seen);
		$skipped += abs($stored - $seen);
	}
	$node->stop('immediate');
	$_->signal('TERM') for @{ $node->{writers} };
	$writers_failed += grep { !$_->finish } @{ $node->{writers} };
	return $node->clean_node;
}

sub fresh_server
{
	my $node = new_server($blank, $highest_offset, backup => 'blank');
	$node->sql('CREATE EXTENSION snowflake_layouts CASCADE; CREATE TABLE t (layout int, id bigint); CREATE INDEX ON t (layout, id);
		CREATE TABLE polled AS SELECT generate_series(0, 3) AS layout, 0::bigint AS below, 0::bigint AS seen', $_) for @databases;
	return start_writers($node);
}

sub promote
{
	my ($node, $lagging) = @_;
	my $standby = new_server($node, $node->{offset}, init => { has_streaming => 1 });
	step_clock($node, $highest_offset + 3000);    # leave the copied file behind
	sleep 0.3;
	$standby->stop if $lagging;
	sleep 0.1;
	retire($node);
	$standby->start if $lagging;
	$standby->promote;
	return start_writers($standby);
}

sub restore
{
	my ($node) = @_;
	my $copy = new_server($blank, $node->{offset}, backup => 'blank');
	for my $database (@databases)
	{
		my ($dump) = run_command([ 'pg_dump', $node->connstr($database) ]);
		$copy->sql($dump, $database);
	}
	retire($node);
	return start_writers($copy);
}

# A clone runs beside its source on the same clock, and the checker takes both for one
# server's ids.  It is then crashed, and finally given a shard of its own unless it leases.
sub clone
{
	my ($node, $as_standby) = @_;
	$node->await('SELECT ids_issued > 0 FROM snowflake_status');
	my $clone = new_server($node, $node->{offset}, standby => $as_standby);
	$clone->promote if $as_standby;
	$clone->{domain} = $node->{number};
	push @clones, $clone->{number};
	my $offset = $highest_offset + 2500;
	step_clock($_, $offset) for $node, $clone;
	start_writers($clone);
	sleep 0.5;
	$clone->crash;
	sleep 0.2;
	$clone->sql('SELECT snowflake_set_shard(' . (8 + $node->{clones}++) . ')') unless $coordinator;
	sleep 0.5;
	retire($clone);
	return;
}

# However long a restart takes, the clock then runs through the last 300 ms again.
sub replay
{
	my ($node, $restart) = @_;
	my ($offset, $then) = ($node->{offset}, Time::HiRes::time() - 0.3);
	step_clock($node, $offset - 60_000);
	$restart->($node);
	step_clock($node, $offset - 1000 * (Time::HiRes::time() - $then));
	return;
}

sub pad
{
	my ($node) = @_;
	$node->sql("SELECT setval('snowflake_mark', last_value + " . int(rand 1e9) . ') FROM snowflake_mark', $_) for @databases;
	return;
}

# Each sync takes longer than the reserve, and the server crashes in one.
sub slow_syncs
{
	my ($node) = @_;
	$node->configure(fsync => 'on', synchronous_commit => 'off', 'snowflake.reserve' => 100);
	append_to_file("$dir/delay", '.' x 150);
	sleep 0.8;
	replay($node, sub { $node->stop('immediate'); $node->configure(fsync => 'off', synchronous_commit => 'on', 'snowflake.reserve' => 1000); $node->start });
	unlink "$dir/delay";
	return;
}

sub pids_of
{
	my ($node, $types) = @_;
	return split /\n/, $node->sql(
		"SELECT pid FROM pg_stat_activity WHERE backend_type ~ '$types' AND pid <> pg_backend_pid()");
}

# Each takes a server, and returns a new one if it replaces it.
my %server_faults = (
	'kill -9'        => sub { $_[0]->crash; () },
	'immediate stop' => sub { $_[0]->restart('immediate'); () },
	'clean stop'     => sub { $_[0]->restart('fast'); () },
	'kill -9, and time repeats'        => sub { replay($_[0], sub { $_[0]->crash }) },
	'immediate stop, and time repeats' => sub { replay($_[0], sub { $_[0]->restart('immediate') }) },
	'small step back'      => sub { step_clock($_[0], $_[0]{offset} - rand 1500); () },
	'large step back'      => sub { step_clock($_[0], $_[0]{offset} - rand 3_600_000); () },
	'step forward'         => sub { step_clock($_[0], $highest_offset + rand 3_600_000); () },
	'padding'              => \&pad,
	'slow syncs'           => \&slow_syncs,
	'promotion, caught up' => sub { promote(shift, 0) },
	'promotion, lagging'   => sub { promote(shift, 1) },
	'clone'                => sub { clone(shift, 0) },
	'clone, as by Patroni' => sub { clone(shift, 1) },
	'dump and restore'     => \&restore);
my %lease_faults = (
	'coordinator killed' => sub { $coordinator->stop; $coordinator->start; () },
	'worker terminated'  => sub { kill 'TERM', pids_of(shift, 'lease'); () },
	'paused past its claim' => sub {
		my @pids = pids_of(shift, 'lease|client');
		kill 'STOP', @pids;
		sleep 1.5;
		kill 'CONT', @pids;
		return;
	});

my @sources = ('setting', $Snowflake::Node::preload ? qw(etcd zookeeper) : ());
for my $source (@sources)
{
	my %kinds = %server_faults;
	if ($source ne 'setting')
	{
		%kinds = (%kinds, %lease_faults);
		$coordinator = Snowflake::Coordinator->new($source);
		$domain = ++$servers;
		%shard_conf = (
			'snowflake.shard_source' => 'lease',
			'snowflake.coordinator'  => $coordinator->address('torture'),
			'snowflake.lease_shards' => '0-2',
			'snowflake.lease_time'   => '1s');
	}
	my @nodes = map { fresh_server() } 1 .. ($coordinator ? 2 : 1);

	my @deck;
	for (1 .. $faults / 3)
	{
		@deck = shuffle sort keys %kinds unless @deck;
		my $kind = pop @deck;
		my $i = int rand @nodes;
		$dealt{$kind}++;
		$nodes[$i] = $_ for $kinds{$kind}->($nodes[$i]);

		# First some time on whatever clock the fault left, then on a good one.
		sleep 0.1 + rand 0.3;
		my $offset = $highest_offset + 2500;
		step_clock($_, $offset) for @nodes;
		sleep 0.1 + rand 0.3;
		$mistaken += $nodes[$i]->status('problem') =~ /is a copy/;
	}
	retire($_) for @nodes;
	$coordinator->stop if $coordinator;
}
note "$dealt{$_} x $_" for sort keys %dealt;

my ($report) = run_command([ "$dir/checker", glob "$dir/ids.*" ]);
my %count = split ' ', $report;
$faults = int($faults / 3) * @sources;
cmp_ok($count{ids}, '>', 10_000 * $faults, "$faults faults, $count{ids} ids");
my ($of_clones) = (run_command([ "$dir/checker", map { glob "$dir/ids.$_.*" } @clones ]))[0] =~ /^ids (\d+)/;
cmp_ok($of_clones, '>', 0, @clones . " clones drew $of_clones of them");
is($writers_failed,   0, 'no error but a refusal');
is($mistaken,         0, 'no server but a clone is taken for a copy');
is($count{repeated},  0, 'promise 1: no id twice on a server and its clones, or in a leased fleet');
is($count{unordered}, 0, 'promise 2: later calls get larger ids');
is($count{reissued},  0, 'promise 3: a copy stays above the ids that it holds');
is($count{dishonest}, 0, 'promise 4: times are honest');
cmp_ok($polled, '>', 100, "one database's readers polled $polled rows");
is($skipped, 0, 'promise 6: polling below the horizon skips no row');

done_testing();
