package Snowflake::Citus;

# A Citus cluster, for the tests in test/citus.  They need a server that has
# Citus installed, and run only when they are named:
#
#   make test PG_CONFIG=... TESTS='../citus/nodes ../citus/clone ../citus/queries ../citus/convert'

use strict;
use warnings;

use Exporter        qw(import);
use Snowflake::Docs qw(examples);
use Snowflake::Node;

our @EXPORT_OK = qw(citus_cluster);

# A coordinator and two workers, set up as the manual says.  They get shards 0, 1 and 2.
sub citus_cluster
{
	my ($conf, $create) = examples('citus', 'Setting up');
	my @nodes = map { Snowflake::Node->new($_) } qw(coordinator first second);
	for my $node (@nodes)
	{
		$node->init(allows_streaming => 'logical');
		$node->configure(
			'citus.local_hostname'   => $node->host,
			'citus.shard_count'      => 4,
			max_connections          => 100,
			client_min_messages      => 'error',
			log_statement            => 'none',
			timezone                 => 'UTC');
		$node->append_conf('postgresql.conf', $conf);
		$node->start;
		$node->sql('CREATE EXTENSION citus');
	}
	$nodes[0]->sql(sprintf q{SELECT citus_%s('%s', %d)}, $_ == $nodes[0] ? 'set_coordinator_host' : 'add_node', $_->host, $_->port)
	  for @nodes;
	$nodes[0]->sql($create);
	return @nodes;
}

1;
