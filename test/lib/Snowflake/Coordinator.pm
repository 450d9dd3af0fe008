package Snowflake::Coordinator;

# A real etcd or ZooKeeper on loopback, of one member or several.

use strict;
use warnings;

use Carp qw(croak);
use IO::Select;
use IO::Socket::IP;
use IPC::Run ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Snowflake::Util qw(crc32c spawn wait_until);

my @java = qw(java -Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData
  -cp /usr/share/java/zookeeper.jar);

# new(KIND, members => N, tls => [CERTIFICATE, KEY]), started.  etcd also takes
# "options" for itself and "client" for etcdctl, and ZooKeeper an IPv6 "host".
sub new
{
	my ($class, $kind, %args) = @_;
	my $self = bless { %args, kind => $kind }, $class;
	$self->{members} = [
		map {
			{
				number => $_,
				dir    => PostgreSQL::Test::Utils::tempdir,
				map { $_ => PostgreSQL::Test::Cluster::get_free_port() } qw(port peer election)
			}
		} 1 .. $args{members} // 1
	];
	$self->start;
	return $self;
}

sub ports
{
	my ($self) = @_;
	return map { $_->{port} } @{ $self->{members} };
}

# A value for snowflake.coordinator, by default with all the members' ports.
sub address
{
	my ($self, $prefix, @ports) = @_;
	my $hosts = join ',', map { "127.0.0.1:$_" } @ports ? @ports : $self->ports;
	return $self->{kind} . ($self->{tls} ? 's' : '') . "://$hosts/$prefix";
}

# Starts the members that are down, and waits until all of them serve.
sub start
{
	my ($self) = @_;
	my $etcd = $self->{kind} eq 'etcd';
	for my $member (@{ $self->{members} })
	{
		$member->{process} //= spawn(
			$etcd ? $self->_etcd_command($member) : $self->_zookeeper_command($member),
			"$ENV{TESTLOGDIR}/$self->{kind}_$member->{port}.log");
	}
	for my $port ($self->ports)
	{
		wait_until("$self->{kind} on port $port",
			sub { $etcd ? $self->etcdctl($port, '', qw(endpoint health)) : _zookeeper_serves($self->{host}, $port) });
	}
	return;
}

# Kills the members at these indexes, by default all.
sub stop
{
	my ($self, @indexes) = @_;
	my $members = $self->{members};
	for my $member (@indexes ? @$members[@indexes] : @$members)
	{
		$member->{process}->signal('KILL');
		delete($member->{process})->finish;
	}
	return;
}

# Stores other servers' claims on shards, each lasting until a Unix time.
sub occupy
{
	my ($self, $prefix, $until, @shards) = @_;
	my ($port) = $self->ports;
	my %values;
	for my $shard (@shards)
	{
		my $text = "format=1 shard=$shard from=0 until=${until}000 owner=1 ";
		$values{"/$prefix/$shard"} = $text . sprintf 'crc=%08x', crc32c($text);
	}
	my @keys = sort keys %values;

	if ($self->{kind} eq 'zookeeper')
	{
		return $self->zkcli(join '', "create /$prefix\n", map { "create $_ \"$values{$_}\"\n" } @keys);
	}
	while (my @batch = splice @keys, 0, 128)
	{
		$self->etcdctl($port, join('', "\n", (map { "put $_ \"$values{$_}\"\n" } @batch), "\n\n"), 'txn')
		  or croak 'etcdctl txn failed';
	}
	return 1;
}

# What ZooKeeper's own client prints for these commands.
sub zkcli
{
	my ($self, $commands) = @_;
	my ($port) = $self->ports;
	IPC::Run::run([ @java, 'org.apache.zookeeper.ZooKeeperMain', '-server', "127.0.0.1:$port" ], '<', \$commands, '>&', \my $output);
	return $output;
}

sub etcdctl
{
	my ($self, $port, $input, @args) = @_;
	local $ENV{ETCDCTL_API} = 3;
	return IPC::Run::run(
		[
			'etcdctl', '--endpoints', $self->_url($port),
			$self->{tls} ? ('--cacert', $self->{tls}[0]) : (), @{ $self->{client} // [] }, @args
		],
		'<', \$input, '>&', \my $output);
}

sub _url
{
	my ($self, $port) = @_;
	return ($self->{tls} ? 'https' : 'http') . "://127.0.0.1:$port";
}

sub _etcd_command
{
	my ($self, $member) = @_;
	my $peer = "http://127.0.0.1:$member->{peer}";
	my $cluster = join ',', map { "m$_->{number}=http://127.0.0.1:$_->{peer}" } @{ $self->{members} };
	return [
		'etcd', "--name=m$member->{number}", "--data-dir=$member->{dir}",
		"--initial-cluster=$cluster", "--listen-peer-urls=$peer", "--initial-advertise-peer-urls=$peer",
		(map { "--$_-client-urls=" . $self->_url($member->{port}) } qw(listen advertise)),
		$self->{tls} ? ("--cert-file=$self->{tls}[0]", "--key-file=$self->{tls}[1]") : (),
		@{ $self->{options} // [] }
	];
}

sub _zookeeper_command
{
	my ($self, $member) = @_;
	my $dir = $member->{dir};
	my @members = @{ $self->{members} };
	if (!-e "$dir/myid")
	{
		append_to_file("$dir/myid", $member->{number});
		append_to_file("$dir/zoo.cfg", join "\n",
			"dataDir=$dir", "clientPort=$member->{port}", 'clientPortAddress=' . ($self->{host} // '127.0.0.1'),
			qw(tickTime=1000 initLimit=20 syncLimit=10 admin.enableServer=false preAllocSize=1024),
			map { "server.$_->{number}=127.0.0.1:$_->{peer}:$_->{election}" } @members > 1 ? @members : ());
	}
	return [ @java, 'org.apache.zookeeper.server.quorum.QuorumPeerMain', "$dir/zoo.cfg" ];
}

sub _zookeeper_serves
{
	my ($host, $port) = @_;
	my $socket = IO::Socket::IP->new(PeerHost => $host // '127.0.0.1', PeerPort => $port) or return 0;
	local $SIG{PIPE} = 'IGNORE';
	$socket->print('srvr');

	# One that is still starting may answer and then never hang up.
	my $reply = '';
	1 while IO::Select->new($socket)->can_read(2) && sysread $socket, $reply, 4096, length $reply;
	return $reply =~ /^Mode: /m;
}

1;
