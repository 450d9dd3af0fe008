# Writes what this version stores to build/release/, for the tests of later versions.
# Run it once for each release: make test TESTS=../releases/capture
use strict;
use warnings;

use File::Copy qw(copy);
use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Leases qw(leased ready);
use Snowflake::Node;
use Test::More;

my $out = 'build/release';
make_path($out);
my ($version) = slurp_file('snowflake.control') =~ /^default_version = '(.*)'/m;
ok(copy("sql/snowflake--$version.sql", "$out/catalog.sql") && copy('snowflake.control', $out), 'copied the catalog');

my $node = Snowflake::Node->create('main', clock => '2030-01-01 00:00:00', conf => { 'snowflake.logical_shards' => 5 });
$node->sql(slurp_file('test/releases/fill.sql'));
append_to_file("$out/readings.txt", $node->sql('SELECT * FROM readings ORDER BY reading COLLATE "C"') . "\n");
my ($dump) = run_command([ qw(pg_dump --no-owner), $node->connstr('postgres') ]);
append_to_file("$out/dump.sql", $dump =~ s/^(?:--.*|\\(?:un)?restrict .*)\n+//mgr . "\n");

# Only the mark file covers this last id.
$node->set_clock('2030-01-01 01:00:00');
$node->sql('BEGIN READ ONLY; SELECT snowflake_nextval(); COMMIT');
$node->stop('immediate');
ok(copy($_, $out), "copied $_") for glob $node->data_dir . '/snowflake.*';

my $etcd = Snowflake::Coordinator->new('etcd');
my $holder = leased($etcd->address('release'), '2030-01-01 00:00:00');
is(ready($holder), 0, 'a server holds a claim');
$holder->sql('SELECT pg_sleep(0)') for 1 .. 20;    # the holder's name follows the claim
local $ENV{ETCDCTL_API} = 3;
my ($port) = $etcd->ports;
command_ok([ 'sh', '-c', "etcdctl --endpoints 127.0.0.1:$port get --prefix /release >$out/claims.txt" ], 'copied the claims');

done_testing();
