#!/usr/bin/perl
# faulty_proxy.pl PORT TARGET_PORT MODE_FILE
#
# Relays loopback connections, and misbehaves as the word in MODE_FILE says:
#   pass    not at all
#   lose    pass a write on, and hang up instead of giving its reply
#   hang    give no replies
#   mute    pass a write on, and give no replies after it
#   slow    hold each reply for half a second
#   garble  change a byte in some replies
# It prints the word for each reply that it tampers with.
use strict;
use warnings;

use IO::Select;
use IO::Socket::INET;
use Time::HiRes qw(sleep);

my ($port, $target, $mode_file) = @ARGV;
my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 16, ReuseAddr => 1)
  or die "listen: $!\n";
my $open = IO::Select->new($listener);
my (%peer, %is_server, %wrote);
local $SIG{PIPE} = 'IGNORE';
STDOUT->autoflush;
srand 1;

sub mode
{
	open my $file, '<', $mode_file or die "$mode_file: $!\n";
	my $mode = <$file>;
	close $file;
	return $mode;
}

sub hang_up
{
	my ($socket) = @_;
	my $other = $peer{$socket};
	for my $end ($socket, $other)
	{
		$open->remove($end);
		delete $_->{$end} for \%peer, \%is_server, \%wrote;
		close $end;
	}
	return;
}

sub relay
{
	my ($socket) = @_;
	sysread $socket, my $data, 65_536 or return hang_up($socket);
	my $mode = $is_server{$socket} ? mode() : 'pass';
	$wrote{ $peer{$socket} } = 1 if !$is_server{$socket} && $data =~ /request_put|format=1/;
	$mode = 'pass' if ($mode =~ /lose|mute/ && !$wrote{$socket}) || ($mode eq 'garble' && rand() < 0.3);

	print "$mode\n" if $mode ne 'pass';
	return hang_up($socket) if $mode eq 'lose';
	return if $mode =~ /hang|mute/;
	sleep 0.5 if $mode eq 'slow';
	vec($data, rand length $data, 8) ^= 1 << rand 8 if $mode eq 'garble';
	return $peer{$socket}->print($data);
}

while (my @ready = $open->can_read)
{
	for my $socket (@ready)
	{
		relay($socket) if $peer{$socket};
		next if $socket != $listener;

		my $client = $listener->accept                              or next;
		my $server = IO::Socket::INET->new("127.0.0.1:$target") or next;
		@peer{ $client, $server } = ($server, $client);
		$is_server{$server} = 1;
		$open->add($client, $server);
	}
}
