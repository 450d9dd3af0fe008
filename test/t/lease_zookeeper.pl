# Leases from ZooKeeper, and its passwords.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Leases qw(test_leases leased ready fails_with);
use Snowflake::Util   qw(replace_file);
use Test::More;

my $zookeeper = test_leases('zookeeper');

my $dir = PostgreSQL::Test::Utils::tempdir;
my ($first, $second) =
  map { leased($zookeeper->address('secure') . "?user=app&password_file=$dir/$_", undef) } 1, 2;
replace_file("$dir/1", "sw0rd\n");
replace_file("$dir/2", "wrong\n");
is(ready($first), 0, 'a password');
fails_with($second, qr/not authenticated/, 'it guards the claims');
replace_file("$dir/2", 'sw0rd');
is(ready($second), 1, 'until it is right');

done_testing();
