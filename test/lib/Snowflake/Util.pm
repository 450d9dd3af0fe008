package Snowflake::Util;

# Small things that several tests need.

use strict;
use warnings;
use sigtrap qw(die INT TERM);    # so that END blocks stop what was started

use Carp     qw(croak);
use Exporter qw(import);
use IPC::Run ();
use PostgreSQL::Test::Utils;
use Time::HiRes ();

our @EXPORT_OK = qw(build_module crc32c replace_file spawn wait_until);

my $owner = $$;
my @spawned;

END
{
	local $?;    # or waiting for them would set our exit status
	$_->kill_kill(grace => 2) for $$ == $owner ? @spawned : ();
}

# Starts a program that ends with the test at the latest.
sub spawn
{
	my ($command, $log) = @_;
	push @spawned, IPC::Run::start($command, '<', '/dev/null', '>>', $log, '2>&1');
	return $spawned[-1];
}

# Builds test/NAME.c as a module for the server, and returns its path.
sub build_module
{
	my ($name) = @_;
	my $module = PostgreSQL::Test::Utils::tempdir . "/$name.so";
	my ($headers) = run_command([ $ENV{PG_CONFIG}, '--includedir-server' ]);
	system_or_bail(qw(gcc -shared -fPIC -D_GNU_SOURCE -Isrc), "-I$headers", "-I$headers/..", '-o', $module, "test/$name.c");
	return $module;
}

sub wait_until
{
	my ($what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	until ($condition->())
	{
		croak "timed out waiting for $what" if time > $deadline;
		Time::HiRes::sleep(0.05);
	}
	return 1;
}

# A reader sees the old contents or the new, never a part.
sub replace_file
{
	my ($file, $contents) = @_;
	append_to_file("$file.new", $contents);
	rename "$file.new", $file or croak "rename: $!";
	return;
}

sub crc32c
{
	my ($bytes) = @_;
	my $crc = 0xffffffff;
	for my $byte (unpack 'C*', $bytes)
	{
		$crc ^= $byte;
		$crc = $crc >> 1 ^ ($crc & 1) * 0x82f63b78 for 1 .. 8;
	}
	return $crc ^ 0xffffffff;
}

1;
