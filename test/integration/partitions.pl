# The recipes of docs/partitions.md for pg_cron and pg_partman.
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
$node->sql(q{CREATE EXTENSION pg_cron; CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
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

$node->sql(examples('partitions', 'With pg_partman'));
my $insert = q{INSERT INTO clicks DEFAULT VALUES RETURNING tableoid::regclass = ('clicks_p' || snowflake_min_id(current_date))::regclass};
my $misplaced = 0;
for my $day (map { 6 * $_ } 0 .. 17)
{
	$node->set_clock($midnight + 3600 + 86_400 * $day - time);
	$misplaced++ if $node->sql($insert) ne 't';
	$node->sql('SELECT partman.run_maintenance()');
}
is($misplaced, 0, "pg_partman puts each row in its day's partition, for 102 days");
is($node->sql('SELECT current_date - snowflake_timestamp(min(id))::date FROM clicks'), 90, 'and keeps 90 of them');

done_testing();
