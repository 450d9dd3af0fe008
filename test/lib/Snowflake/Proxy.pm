package Snowflake::Proxy;

# Runs test/faulty_proxy.pl in front of a port on loopback.

use strict;
use warnings;

use IO::Socket::INET;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Snowflake::Util qw(replace_file spawn wait_until);

sub new
{
	my ($class, $target, $mode) = @_;
	my $dir = PostgreSQL::Test::Utils::tempdir;
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my $self = bless { dir => $dir, port => $port }, $class;
	$self->mode($mode);
	spawn([ $^X, 'test/faulty_proxy.pl', $port, $target, "$dir/mode" ], "$dir/faults");
	wait_until('the proxy', sub { IO::Socket::INET->new("127.0.0.1:$port") });
	return $self;
}

sub port
{
	my ($self) = @_;
	return $self->{port};
}

sub mode
{
	my ($self, $mode) = @_;
	return replace_file("$self->{dir}/mode", $mode);
}

# Stays in a mode, calling a function, until so many replies have suffered.
sub inflict
{
	my ($self, $mode, $times, $meanwhile) = @_;
	$self->mode($mode);
	return wait_until("$times times $mode",
		sub { $meanwhile->(); (() = slurp_file("$self->{dir}/faults") =~ /$mode/g) >= $times });
}

1;
