package Snowflake::Citus;

# A Citus cluster, for the tests in test/citus.  They need a server that has
# Citus installed, and run only when they are named:
#
#   make test PG_CONFIG=... TESTS='../citus/nodes ../citus/queries ../citus/convert'

use strict;
use warnings;

use Exporter        qw(import);
use Snowflake::Docs qw(examples);
use Snowflake::Node;

our @EXPORT_OK = qw(citus_cluster set_shards);

# A coordinator and two workers, preloaded as the manual says, and without shards.
sub citus_cluster
{
	my ($libraries) = (examples('citus', 'Setting up'))[0] =~ /'(.*)'/;
	my @nodes = map { Snowflake::Node->new($_) } qw(coordinator first second);
	for my $node (@nodes)
	{
		$node->init(allows_streaming => 'logical');
		$node->configure(
			shared_preload_libraries => $libraries,
			'citus.local_hostname'   => $node->host,
			'citus.shard_count'      => 4,
			max_connections          => 100,
			client_min_messages      => 'error',
			log_statement            => 'none',
			timezone                 => 'UTC');
		$node->start;
		$node->sql('CREATE EXTENSION citus');
	}
	$nodes[0]->sql(sprintf q{SELECT citus_%s('%s', %d)}, $_ == $nodes[0] ? 'set_coordinator_host' : 'add_node', $_->host, $_->port)
	  for @nodes;
	$nodes[0]->sql('CREATE EXTENSION snowflake');
	return @nodes;
}

# Gives the nodes shards 0, 1 and 2, as the manual does.
sub set_shards
{
	my ($coordinator) = @_;
	return $coordinator->sql((examples('citus', 'Setting up'))[1]);
}

1;
