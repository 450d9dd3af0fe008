# A Patroni pair under inserts: with a fixed shard, with leases, and without preloading.
# No failover may be taken for a copy, but a clone that Patroni starts must be.
use strict;
use warnings;

use JSON::PP   qw(encode_json);
use List::Util qw(first uniq);
use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Docs qw(examples);
use Snowflake::Util qw(spawn wait_until);
use Test::More;

my $etcd = Snowflake::Coordinator->new('etcd');
my ($dir, @members);

# Patroni starts the server in a session of its own, which outlives it.
END { kill 'QUIT', map { postmaster($_) } @members }

sub postmaster
{
	my ($member) = @_;
	return -e "$member->{data}/postmaster.pid" ? slurp_file("$member->{data}/postmaster.pid") =~ /\A(\d+)/ : ();
}

sub query
{
	my ($member, $sql) = @_;
	return (run_command([ 'psql', '-XAtq', '-h', '127.0.0.1', '-p', $member->{port}, '-U', 'postgres', '-c', $sql ]))[0];
}

sub member
{
	my ($scope, $name, $settings) = @_;
	my %member = (name => $name, data => "$dir/$name", map { $_ => PostgreSQL::Test::Cluster::get_free_port() } qw(port api));
	my %login = (username => 'postgres');
	append_to_file("$dir/$name.yml", encode_json({
		scope     => $scope,
		name      => $name,
		restapi   => { map { $_ => "127.0.0.1:$member{api}" } qw(listen connect_address) },
		etcd3     => { host => '127.0.0.1:' . ($etcd->ports)[0] },
		bootstrap => {
			initdb => [ 'data-checksums', 'no-sync', { auth => 'trust' } ],
			dcs    => { ttl => 20, loop_wait => 1, retry_timeout => 5, postgresql => { use_pg_rewind => \1, parameters => $settings } } },
		postgresql => {
			(map { $_ => "127.0.0.1:$member{port}" } qw(listen connect_address)),
			data_dir       => $member{data},
			pgpass         => "$dir/$name.pgpass",
			authentication => { superuser => \%login, replication => { username => 'replicator' } },
			basebackup     => { checkpoint => 'fast' },
			parameters     => { unix_socket_directories => '', fsync => 'off' } } }));
	return \%member;
}

sub start
{
	my ($member) = @_;
	return $member->{patroni} = spawn([ 'patroni', "$dir/$member->{name}.yml" ], "$ENV{TESTLOGDIR}/patroni_$member->{name}.log");
}

sub patronictl
{
	my (@arguments) = @_;
	return (run_command([ 'patronictl', '-c', "$dir/$members[0]{name}.yml", @arguments ]))[0];
}

# Waits until one member takes the writers' inserts, and returns it and the other.
sub writing
{
	my $primary;
	wait_until('a primary', sub { $primary = first { query($_, 'SELECT pg_is_in_recovery()') eq 'f' } @members });
	my $rows = query($primary, 'SELECT count(*) FROM t');
	wait_until('inserts', sub { query($primary, "SELECT count(*) > $rows + 300 FROM t") eq 't' });
	return ($primary, first { $_ != $primary } @members);
}

sub await_replica
{
	my ($replica) = @_;
	return wait_until('a replica', sub {
		query($replica, 'SELECT status FROM pg_stat_wal_receiver') eq 'streaming' && patronictl('list') =~ /$replica->{name} .*Replica +\| (running|streaming)/ });
}

sub switch_over
{
	my ($scope, $name) = @_;
	my ($primary, $replica) = writing();
	await_replica($replica);
	wait_until('a switchover', sub { patronictl('switchover', $scope, '--candidate', $replica->{name}, '--force') =~ /Successfully/ });
	return is((writing())[0], $replica, "$scope: $name");
}

my %fixed = (examples('shards', 'Patroni'))[0] =~ /^ {4}(\S+): (.*)/mg;
my %leased = (%fixed, 'snowflake.shard_source' => 'lease', 'snowflake.coordinator' => $etcd->address('ids'));
for my $pair ([ fixed => \%fixed ], [ leased => \%leased ], [ on_demand => { %fixed, shared_preload_libraries => '' } ])
{
	my ($scope, $settings) = @$pair;
	$dir = PostgreSQL::Test::Utils::tempdir;
	@members = map { member($scope, "$scope$_", $settings) } 1, 2;
	start($members[0]);
	wait_until('the first member', sub { patronictl('list') =~ /Leader +\| running/ });
	query($members[0], 'CREATE EXTENSION snowflake; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())');

	my $target = "host=127.0.0.1,127.0.0.1 port=$members[0]{port},$members[1]{port} user=postgres target_session_attrs=read-write";
	my $writer = spawn([ 'sh', '-c', 'while [ -e "$1" ]; do psql -XAtq "$0" -c "INSERT INTO t SELECT FROM generate_series(1, 100) RETURNING id"; sleep 0.05; done',
			$target, "$dir/$members[0]{name}.yml" ], "$dir/ids");
	writing();
	start($members[1]);
	switch_over($scope, 'a switchover');

	# The primary dies with WAL that the replica never got, and so has to be rewound.
	my ($primary, $replica) = writing();
	await_replica($replica);
	is(query($replica, 'SELECT count(*) FROM snowflake_check()'), 0, "$scope: a healthy replica has no problem");
	my $sender = query($primary, 'SELECT pid FROM pg_stat_replication');
	kill 'STOP', $sender;
	writing();
	$primary->{patroni}->signal('KILL');
	kill 'KILL', postmaster($primary), $sender;
	$primary->{patroni}->finish;
	wait_until('the failover', sub { query($replica, 'SELECT pg_is_in_recovery()') eq 'f' });
	is((writing())[0], $replica, "$scope: a failover");
	start($primary);
	switch_over($scope, 'back to the old primary');
	like(slurp_file("$ENV{TESTLOGDIR}/patroni_$primary->{name}.log"), qr/pg_rewind exit code=0/, "$scope: which was rewound");

	await_replica($replica);
	like(patronictl('reinit', $scope, $replica->{name}, '--force', '--wait'), qr/Reinitialize is completed/, "$scope: a reinit");
	switch_over($scope, 'over to that member');

	if ($scope ne 'leased')
	{
		my $clone = member("$scope-clone", "${scope}3", $settings);
		system_or_bail(qw(pg_basebackup --no-sync -c fast -h 127.0.0.1 -U postgres -p), (writing())[0]{port}, '-D', $clone->{data});
		push @members, $clone;
		start($clone);
		wait_until('the clone', sub { query($clone, 'SELECT pg_is_in_recovery()') eq 'f' });
		like(query($clone, 'SELECT ready, problem FROM snowflake_status'), qr/^f\|this server is a copy/, "$scope: a clone refuses");
		is(query($clone, 'SELECT snowflake_shard(snowflake_nextval()) FROM snowflake_set_shard(8)'), 8, "$scope: until it has a shard of its own");
	}

	$writer->kill_kill;
	my $seen = slurp_file("$dir/ids");
	my @ids = $seen =~ /^(\d{18,19})$/mg;
	is(scalar(uniq @ids), @ids > 1000 ? scalar @ids : 'many', "$scope: none of the " . @ids . ' ids that clients saw is repeated');
	is(join('', $seen =~ /^(ERROR: .*(?:snowflake|duplicate).*)/mg), '', "$scope: and no insert was refused");
	$_->{patroni}->kill_kill(grace => 20) for reverse @members;
}

done_testing();
