# The recipe of docs/partitions.md for pg_partman 5.  ".ci/run sid" provides the server.
use strict;
use warnings;

use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', clock => 0, conf => {
	shared_preload_libraries => 'snowflake, pg_cron',
	'cron.launch_active_jobs' => 'off',
	'snowflake.max_leap'     => -1 });
$node->sql('CREATE EXTENSION pg_cron; CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman');
like($node->sql(q{SELECT extversion FROM pg_extension WHERE extname = 'pg_partman'}), qr/^5\./, 'pg_partman is of version 5');

$node->sql(examples('partitions', 'With pg_partman'));
$node->sql(q{CREATE TABLE clicks_old PARTITION OF clicks FOR VALUES FROM (0) TO (1000); INSERT INTO clicks VALUES (1);
	CREATE TABLE sales (click_id bigint REFERENCES clicks); INSERT INTO sales VALUES (1);
	CREATE VIEW recent AS SELECT id FROM clicks WHERE id > 1});
my $job = $node->sql(q{SELECT command FROM cron.job WHERE jobname = 'drop-clicks'});

my $insert = q{INSERT INTO clicks DEFAULT VALUES
	RETURNING tableoid::regclass = ('clicks_p' || snowflake_min_id(current_date, 'standard'))::regclass};
my $midnight = (int(time / 86_400) + 1) * 86_400;
my $misplaced = 0;
for my $day (map { 6 * $_ } 0 .. 17)
{
	$node->set_clock($midnight + 3600 + 86_400 * $day - time);
	$misplaced++ if $node->sql($insert) ne 't';
	$node->sql("SELECT partman.run_maintenance(); $job");
}
is($misplaced, 0, "pg_partman puts each row in its day's partition, for 102 days");
is($node->sql(q{SELECT current_date - snowflake_timestamp(min(id), 'standard')::date FROM recent}), 90, 'the job keeps 90 of them');
is($node->sql('SELECT min(id) FROM clicks'), 1, 'and the rows from before a conversion');

$node->sql(q{TRUNCATE sales; DROP TABLE sales;
	UPDATE partman.part_config SET retention = 90 * partition_interval::bigint, retention_keep_table = false; SELECT partman.run_maintenance()});
is($node->sql('SELECT count(*) FROM clicks WHERE id = 1'), 0, "pg_partman's own retention takes those, as the manual warns");

done_testing();
