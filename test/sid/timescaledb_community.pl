# What docs/partitions.md says of TimescaleDB's Community edition.  Debian packages only the Apache
# edition, so this runs when it is named, on a server that has the other:
#     make test PG_CONFIG=... TESTS=../sid/timescaledb_community
use strict;
use warnings;

use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => {
	shared_preload_libraries             => 'timescaledb, snowflake',
	'timescaledb.telemetry_level'        => 'off',
	'timescaledb.max_background_workers' => 0,
	client_min_messages                  => 'error' });
$node->sql('CREATE EXTENSION timescaledb; ' . (examples('partitions', 'With TimescaleDB'))[0]);

# Two rows for each hour: its first id and its last.
my $hour = $node->sql(q{SELECT date_trunc('hour', now()) - interval '5 hours'});
my $fill = qq{INSERT INTO readings SELECT id, value FROM (SELECT timestamptz '$hour' + interval '%d hours') hour (t), LATERAL
	(VALUES (snowflake_min_id(t), %d), (snowflake_min_id(t + interval '1 hour') - 1, 0)) ends (id, value);};
$node->sql(sprintf($fill, 0, 10) . sprintf($fill, 1, 20));
my $hours = $node->sql(qq{VALUES (timestamptz '$hour', 5), (timestamptz '$hour' + interval '1 hour', 10)});
like($node->sql(examples('partitions', 'Continuous aggregates')), qr/\A\d+\n\Q$hours\E\z/, 'each bucket is an hour of the clock');

my $run = q{SELECT format('CALL run_job(%%s)', job_id) FROM timescaledb_information.jobs WHERE proc_name = '%s' \gexec};
$node->sql(sprintf($fill, 2, 30) . sprintf $run, 'policy_refresh_continuous_aggregate');
is($node->sql('SELECT avg FROM hourly ORDER BY bucket'), "5\n10\n15", 'the policy adds a later hour');

$node->sql(q{INSERT INTO readings VALUES (1, 0); ALTER TABLE readings SET (timescaledb.compress);
	SELECT compress_chunk(chunk) FROM show_chunks('readings') chunk});
is($node->sql("SELECT sum(value) FROM readings WHERE snowflake_timestamp(id) >= timestamptz '$hour' + interval '1 hour'"),
	50, 'a time query reads compressed chunks');
like($node->error_of(q{DELETE FROM readings WHERE snowflake_timestamp(id) < now() - interval '90 days'}),
	qr/22003: .* holds no time/, 'and does not take an id from a counter there');
like($node->error_of("SELECT snowflake_id_at('$hour', $_)"), qr/42809: .*compressed chunks/, "an import into $_ is refused, since it could repeat an id")
  for q{'readings'}, q{(SELECT show_chunks('readings') LIMIT 1)};

$node->sql(q{SELECT add_retention_policy('readings', id_span('90 days'));} . sprintf $run, 'policy_retention');
is($node->sql('SELECT count(*), min(id) > 1 FROM readings'), '6|t', 'the retention policy takes that id, as the manual warns');

done_testing();
