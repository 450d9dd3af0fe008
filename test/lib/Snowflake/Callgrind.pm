package Snowflake::Callgrind;

# A cluster for the benchmark, whose backends count their instructions with callgrind.

use strict;
use warnings;

use File::Temp       qw(tempdir);
use Snowflake::Bench qw(write_file output_of psql);

# Starts a cluster that runs at full speed until count() is first called.
sub new
{
	my ($class) = @_;
	my $self = bless { dir => tempdir(DIR => $ENV{SANDBOX}), libraries => undef }, $class;
	$self->_within(\&output_of, 'bash', '-ec', '. test/cluster.sh; create_cluster "$@"', '-',
		'fsync = off', 'autovacuum = off', 'jit = off', 'max_parallel_workers_per_gather = 0', 'max_locks_per_transaction = 1024');

	# Callgrind writes out its count, and starts a new one, whenever the backend enters pg_backend_pid().
	write_file("$self->{dir}/counting",
		qq{#!/bin/sh\nexec valgrind --tool=callgrind --dump-before=pg_backend_pid --callgrind-out-file="$self->{dir}/counts.%p" postgres "\$@"\n});
	chmod 0755, "$self->{dir}/counting";
	return $self;
}

sub sql
{
	my ($self, $script, $database) = @_;
	local $ENV{PGDATABASE} = $database // 'postgres';
	return $self->_within(\&psql, $script);
}

# count(OPTIONS, STATEMENT...): the instructions that each statement takes, in one new connection.  The options are:
#
#   database   where to connect
#   preload    what the server preloads, if not the extension
#   times      runs each statement once to fill the caches, and then gives the mean of so many runs
sub count
{
	my ($self, $options, @statements) = @_;
	$self->_restart($options->{preload} // 'snowflake');

	# The first stretches are empty, and show what marking a stretch takes.
	my $mark = "SELECT pg_backend_pid();\n";
	my $times = $options->{times};
	my ($pid) = $self->sql(join($mark, ('') x 4, (map { $times ? ("$_;\n", "$_;\n" x $times) : "$_;\n" } @statements), ''), $options->{database}) =~ /(\d+)/;
	my ($marking, @counts) = map { output_of('grep', '^totals:', "$self->{dir}/counts.$pid.$_") =~ /(\d+)/ } 4 .. 4 + @statements * ($times ? 2 : 1);
	@counts = @counts[ grep { $_ % 2 } 0 .. $#counts ] if $times;
	return map { int(($_ - $marking) / ($times // 1)) } @counts;
}

sub DESTROY
{
	my ($self) = @_;
	local $?;    # or this would set the benchmark's exit status
	$self->_within(\&output_of, qw(pg_ctl stop --silent --mode=immediate));
	return;
}

sub _restart
{
	my ($self, $libraries) = @_;
	return if defined $self->{libraries} && $self->{libraries} eq $libraries;
	$self->_within(\&output_of, qw(pg_ctl restart --silent --timeout=600), "--log=$self->{dir}/server.log",
		'-p', "$self->{dir}/counting", '-o', "-c shared_preload_libraries=$libraries");
	$self->{libraries} = $libraries;
	return;
}

sub _within
{
	my ($self, $function, @arguments) = @_;
	local @ENV{qw(SANDBOX PGHOST PGDATA)} = ($self->{dir}, $self->{dir}, "$self->{dir}/data");
	return $function->(@arguments);
}

1;
