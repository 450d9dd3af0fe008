# Leases from ZooKeeper, and its passwords.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs   qw(examples);
use Snowflake::Leases qw(test_leases leased ready renewed fails_with);
use Snowflake::Util   qw(replace_file);
use Test::More;

my $zookeeper = test_leases('zookeeper');

my $dir = PostgreSQL::Test::Utils::tempdir;
my ($first, $second) =
  map { leased($zookeeper->address('apps/snowflake') . "?user=app&password_file=$dir/$_", 0) } 1, 2;
replace_file("$dir/1", "sw0rd\n");
replace_file("$dir/2", "wrong\n");
is(ready($first), 0, 'a password');
fails_with($second, qr/not authenticated/, 'it guards the claims');
replace_file("$dir/2", 'sw0rd');
is(ready($second), 1, 'until it is right');

my $stranger = $zookeeper->zkcli("create /apps/other\nls /apps/snowflake\n");
like($stranger, qr{Created /apps/other}, "others can use the prefix's parent");
like($stranger, qr{Insufficient permission|not valid}, 'but not the prefix');

# The manual's way to change the password, while both servers hold their shards.
my ($both, $new_only) = map { s/OLD/sw0rd/r =~ s/NEW/fresh/r =~ s{/snowflake}{/apps/snowflake}r } examples('leases', "Changing ZooKeeper's password");
$zookeeper->zkcli($both);
replace_file("$dir/1", 'fresh');
$_->set_clock(300) for $first, $second;
renewed($_) for $first, $second;
replace_file("$dir/2", 'fresh');
$zookeeper->zkcli($_) for $both, $new_only;
$_->set_clock(600) for $first, $second;
renewed($_) for $first, $second;
ok(!$first->log_contains(qr/could not claim/), 'the password is changed without a failed renewal');
replace_file("$dir/3", 'sw0rd');
fails_with(leased($zookeeper->address('apps/snowflake') . "?user=app&password_file=$dir/3", undef),
	qr/not authenticated/, 'and the old one no longer works');

my ($port) = Snowflake::Coordinator->new('zookeeper', host => '::1')->ports;
is(ready(leased("zookeeper://[::1]:$port", undef)), 0, 'an IPv6 address');

done_testing();
