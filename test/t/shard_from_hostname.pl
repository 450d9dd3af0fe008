# Shards derived from the host's name, which test/shim.c fakes.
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

my %named = ('db-3' => 3, 'pg12-007.dc2.example.org' => 7, db0 => 0, db03 => 3);
for my $name (sort keys %named)
{
	restart_with(SHIM_HOSTNAME => $name);
	is(shard('standard'), $named{$name}, $name);
	ok($node->log_contains(qr/derived shard $named{$name} from host name "$name"/), "$name is logged");
}

my %refused = (
	'db.dc2'           => qr/55000: .*has no trailing number/s,
	'10.0.0.5'         => qr/55000: .*looks like an address/s,
	'3f4a9c1b2e07'     => qr/55000: .*looks generated/s,
	'pg-7d9f8b6c5d-x2kq7' => qr/55000: .*looks generated/s,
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

done_testing();
