# Leases from etcd.
use strict;
use warnings;

use Snowflake::Leases qw(test_leases);
use Test::More;

test_leases('etcd');

done_testing();
