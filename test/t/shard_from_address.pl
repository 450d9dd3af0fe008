# Shards derived from the host's address.  Each host is a network namespace.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, conf => { 'snowflake.shard_source' => 'ip' });

# host('NAME ADDRESS [down]', ...): restarts the server on a host with these interfaces.
sub host
{
	my (@interfaces) = @_;
	my $script = 'ip link set lo up;';
	for (@interfaces)
	{
		my ($name, $address, $state) = split;
		$script .= "ip link add name $name type veth peer name to_$name; ip link set to_$name up;" if $name ne 'lo';
		$script .= "ip address add $address dev $name; ip link set $name " . ($state // 'up') . ';';

		# The kernel reports a carrier a moment after the link is up.
		$script .= "until ip link show $name | grep -q 'state UP'; do sleep 0.05; done;" if $name ne 'lo' && !$state;
	}
	$node->stop;
	truncate $node->logfile, 0 or die "truncate: $!";
	system_or_bail(qw(unshare --map-current-user --keep-caps --net sh -ec), "$script pg_ctl start -s -D \"\$0\" -l \"\$1\"",
		$node->data_dir, $node->logfile);
	return $node->_update_pid(1);
}

# The shard, and what the check has to say.
sub shard
{
	my ($layout) = @_;
	$layout //= 'standard';
	return $node->sql("SELECT snowflake_shard(snowflake_nextval('$layout'), '$layout'); SELECT problem FROM snowflake_check()");
}

host('pub0 172.32.0.1/24', 'eth0 172.31.5.37/20');
is(shard('sonyflake'), 5 * 256 + 37, 'the low 16 bits of the private address');
is(shard(),            256 + 37,     'or the low 10');
is($node->status('shard_source'), 'ip', 'the status shows the source');
ok($node->log_contains(qr/derived its shard from address 172\.31\.5\.37 on eth0/), 'the address is logged');
$node->configure('snowflake.datacenter_id' => 2);
is(shard(), 2 * 32 + 5, 'within a datacenter');
$node->configure('snowflake.datacenter_id' => -1);

host('lo 10.0.0.100/32', 'old0 10.0.1.50/24 down', 'docker0 172.17.0.1/16', 'eth0 10.0.0.23/24');
is(shard(), 23, "not a load balancer's address, a down interface or a container bridge");

host('docker0 172.17.0.1/16');
my $names_the_setting = qr/(?=.*HINT: +Set snowflake.ip_network)/s;
$node->refuses(qr/55000: .*172\.17\.0\.1 on docker0, a container bridge$names_the_setting/s, 'a bridge alone');
$node->configure('snowflake.ip_network' => '172.17.0.0/16');
host('docker0 172.17.0.1/16');
is(shard(), 1, 'unless ip_network names it');
host('eth0 172.17.0.5/24', 'eth1 172.17.1.6/24');
$node->refuses(qr/55000: .*several addresses/s, 'several candidates within ip_network');
$node->configure('snowflake.ip_network' => '');

my @several = ('eth0 10.0.0.23/24', 'eth1 192.168.0.44/24', 'pub0 198.51.100.9/24');
host(@several);
$node->refuses(qr/55000: .*several addresses.* on eth0 and .* on eth1$names_the_setting/s, 'several candidates');

my %networks = ('192.168.0.0/16' => 44, '198.51.100.77/24' => 9);
for my $network (sort keys %networks)
{
	$node->configure('snowflake.ip_network' => $network);
	host(@several);
	is(shard(), $networks{$network}, "ip_network $network settles it");
}

$node->configure('snowflake.ip_network' => '10.0.0.0/8');
host('lo 10.0.0.100/32', 'eth1 192.168.0.44/24');
$node->refuses(qr/55000: .*no address in 10\.0\.0\.0\/8/s, 'no address in the network');

like($node->error_of("ALTER SYSTEM SET snowflake.ip_network = '$_'"), qr/22023.*one IPv4 network/s, "$_ is refused")
  for '10.0.0.1', '10.0.0.0/33', 'fd00::/8', '10.0.0.0/8, 172.16.0.0/12';
$node->configure('snowflake.ip_network' => 'eth0');
host(@several);
$node->refuses(qr/55000: snowflake.ip_network was malformed/, 'a malformed network is no reason to take another');

$node->configure('snowflake.ip_network' => '');
host('pub0 192.0.2.1/24');
$node->refuses(qr/55000: .*no private IPv4 address/s, 'no private address');

done_testing();
