# Shards derived from the host's name and address, which test/shim.c fakes.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', clock => 0,
	conf => { 'snowflake.shard_source' => 'hostname', 'snowflake.max_drift' => -1 });

sub restart_with
{
	my (%env) = @_;
	$node->{env} = \%env;
	return $node->restart;
}

sub shard
{
	my ($layout) = @_;
	return $node->sql("SELECT snowflake_shard(snowflake_nextval('$layout'), '$layout')");
}

my %named = ('db-3' => 3, 'pg12-007.dc2.example.org' => 7, db0 => 0);
for my $name (sort keys %named)
{
	restart_with(SHIM_HOSTNAME => $name);
	is(shard('standard'), $named{$name}, $name);
	ok($node->log_contains(qr/derived shard $named{$name} from host name "$name"/), "$name is logged");
}

my %refused = (
	'db.dc2'           => qr/55000: .*has no trailing number/s,
	'10.0.0.5'         => qr/55000: .*looks like an address/s,
	'db-99999999999'   => qr/55000: .*too large/s,
	'db-1024'          => qr/22003: shard 1024 is out of range/);
for my $name (sort keys %refused)
{
	restart_with(SHIM_HOSTNAME => $name);
	$node->refuses($refused{$name}, $name);
}

$node->configure('snowflake.datacenter_id' => 2);
restart_with(SHIM_HOSTNAME => 'db-3');
is(shard('standard'), 2 * 32 + 3, 'a name within a datacenter');

$node->configure('snowflake.shard_source' => 'ip');
restart_with(SHIM_ADDRESSES => '127.0.0.1 172.32.0.1 172.31.5.37 10.0.0.1');
is(shard('standard'), 2 * 32 + 5, 'an address within a datacenter');
$node->configure('snowflake.datacenter_id' => -1);
is(shard('sonyflake'), 5 * 256 + 37, 'the low 16 bits of the first private address');
is(shard('standard'),  256 + 37,     'or the low 10');
is($node->status('shard_source'), 'ip', 'the status shows the source');
ok($node->log_contains(qr/derived its shard from address 172\.31\.5\.37/), 'the address is logged');

restart_with(SHIM_ADDRESSES => '127.0.0.1 192.0.2.1');
$node->refuses(qr/55000: .*no private IPv4 address/s, 'no private address');

done_testing();
