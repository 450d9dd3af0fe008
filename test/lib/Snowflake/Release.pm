package Snowflake::Release;

# Servers that run version 1.0 as it was released.  test/sandbox builds it.

use strict;
use warnings;

use Carp     qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw($released $has_library install_old install_new runs_old);

our $released = $ENV{RELEASED} or croak 'this test needs a git clone with its history';

# There was never a 1.0 library for PostgreSQL 19.
our $has_library = (run_command([qw(postgres --version)]))[0] !~ /\) 19/;

# Like a package, these two replace the files and leave a running server be.
# The server needs a "clock", which brings test/shim.c with it.
sub install_old
{
	my ($node) = @_;
	my $link = $node->{env}{SHIM_LIBRARIES} = $node->basedir . '/libraries';
	return symlink($released, $link) || croak "symlink: $!";
}

sub install_new
{
	my ($node) = @_;
	return unlink($node->{env}{SHIM_LIBRARIES}) || croak "unlink: $!";
}

sub runs_old
{
	my ($node) = @_;
	return index(slurp_file("/proc/$node->{_pid}/maps"), "$released/snowflake.so") >= 0;
}

1;
