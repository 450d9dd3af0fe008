# A worker's standby that Citus promotes into a node of its own gets a shard of its own.
use strict;
use warnings;

use Snowflake::Citus qw(citus_cluster);
use Test::More;

# Citus recognizes a clone by the address from which it streams.
$PostgreSQL::Test::Cluster::use_tcp = 1;
$PostgreSQL::Test::Cluster::test_pghost = '127.0.0.1';

my ($coordinator, $first) = citus_cluster();
my $fill = 'INSERT INTO copies (source) SELECT source FROM sources';
$coordinator->sql(qq{SET citus.shard_count = 12; CREATE TABLE sources AS SELECT generate_series(1, 200000) AS source;
	CREATE TABLE copies (source int, id bigint DEFAULT snowflake_next_id());
	SELECT create_distributed_table('sources', 'source'), create_distributed_table('copies', 'source'); $fill});

my $clone = $first->copy('clone', init => { has_streaming => 1 }, stopped => 1);
chmod 0600, $clone->data_dir . '/server.key';    # Citus made it, and the copy has opened it up
$clone->start;
$first->wait_for_catchup($clone);
my $session = $clone->session;
is($session->query_safe('SELECT shard_id FROM snowflake_status; SELECT problem FROM snowflake_check()'),
	1, "the clone has its source's shard, and no problem");

my $id = $coordinator->sql(sprintf q{SELECT citus_add_clone_node('%s', %d, '%s', %d)}, map { ($_->host, $_->port) } $clone, $first);
$coordinator->sql("SELECT citus_promote_clone_and_rebalance($id, 'by_shard_count')");
is($coordinator->sql("$fill; SELECT count(DISTINCT id), string_agg(DISTINCT snowflake_shard(id)::text, ' ') FROM copies"),
	'400000|1 2 3', 'once it is promoted, it draws from a new shard and repeats no id');
is($session->query_safe('SELECT snowflake_shard(snowflake_nextval())'), 3, 'so does a session from before the promotion');
$session->quit;
is($coordinator->sql('SELECT * FROM snowflake_check()'), '', 'the check is clean');

done_testing();
