# The recipe of docs/partitions.md for pg_cron.
use strict;
use warnings;

use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', clock => 0, conf => {
	shared_preload_libraries => 'snowflake, pg_cron',
	'snowflake.max_leap'     => -1 });
$node->configure('cron.host' => $node->host);
$node->restart;
$node->sql(q{CREATE EXTENSION pg_cron;
	CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
	SELECT snowflake_create_partitions('events', '1 day', '2025-03-01', '2025-03-03')});
$node->sql(examples('partitions', 'From pg_cron'));

# To a moment before each job is due, tomorrow.
my $midnight = (int(time / 86_400) + 1) * 86_400;
for my $job ([ 'create-events', 10 ], [ 'drop-events', 20 ])
{
	$node->set_clock($midnight + 60 * $job->[1] - 3 - time);
	$node->restart;
	$node->await("SELECT count(*) > 0 FROM cron.job JOIN cron.job_run_details USING (jobid)
		WHERE jobname = '$job->[0]' AND status = 'succeeded'");
}
is($node->sql(q{SELECT count(*), min(relid::text) = to_char(now(), '"events_"YYYY_MM_DD') FROM pg_partition_tree('events') WHERE isleaf}),
	'8|t', 'pg_cron has created the coming week, and dropped the old days');

done_testing();
