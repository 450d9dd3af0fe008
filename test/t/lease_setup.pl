# Leases that are asked for but cannot work.  No coordinator is contacted.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Leases qw(leased fails_with);
use Test::More;

my $node = leased('', undef);
fails_with($node, qr/snowflake.coordinator is not set/, 'no coordinator');
$node->stop;

# A build with no client library, as on a machine with only the server's headers.
my $dir = PostgreSQL::Test::Utils::tempdir;
command_ok([ 'make', '-s', 'install', "DESTDIR=$dir", 'COORDINATORS=', "PG_CONFIG=$ENV{PG_CONFIG}" ],
	'an install without coordinators');
my ($libdir) = run_command([ $ENV{PG_CONFIG}, '--pkglibdir' ]);
my ($needed) = run_command([ 'ldd', "$dir$libdir/snowflake.so" ]);
ok($needed =~ /libc\.so/ && $needed !~ /curl|zookeeper/, 'the core links to neither library');

my ($installed) = run_command([qw(pg_config --pkglibdir)]);
my $port = PostgreSQL::Test::Cluster::get_free_port();
unlink "$dir$libdir/snowflake.so";    # the server must not load a second copy
symlink "$installed/snowflake.so", "$dir$libdir/snowflake.so" or die "symlink: $!";
$node->configure(dynamic_library_path => "$dir$libdir");
for my $kind (qw(etcd zookeeper))
{
	$node->configure('snowflake.coordinator' => "$kind://127.0.0.1:$port");
	fails_with($node, qr/support for $kind was not built.*"snowflake_$kind": No such file/, "$kind was not built");
}

# The default must not stand in for a mistyped value: that is another's shard.
my %mistyped = (shard_source => 'leese', datacenter_id => 'two', lease_shards => '5..9');
for my $name (sort keys %mistyped)
{
	$node = leased('', undef, "snowflake.$name" => $mistyped{$name});
	$node->start;
	$node->refuses(qr/55000: snowflake.$name was malformed when the server started/, "mistyped $name");
	$node->stop;
}

done_testing();
