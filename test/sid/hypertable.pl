# The recipe of docs/partitions.md for TimescaleDB.  ".ci/run sid" provides the server.
use strict;
use warnings;

use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

# The clock stands at noon, so that the last hour lies in one chunk.  The time zone must not move the chunks.
my $node = Snowflake::Node->create('main', clock => '2030-06-01 12:00:00', conf => {
	shared_preload_libraries             => 'timescaledb, snowflake',
	'timescaledb.telemetry_level'        => 'off',
	'timescaledb.max_background_workers' => 0,
	timezone                             => 'Europe/Paris',
	client_min_messages                  => 'error' });
$node->sql('CREATE EXTENSION timescaledb; CREATE EXTENSION snowflake_layouts');
my ($create, $standard_query, $drop) = examples('partitions', 'With TimescaleDB');

# A day has 86,400,000 ticks of 1 ms, and each layout has this many bits below its time.
for my $case ([ standard => 22 ], [ 'epoch=2020-01-01' => 22 ], [ js53 => 12 ])
{
	my ($layout, $bits) = @$case;
	my $first_second = $node->sql("SELECT epoch + interval '1 second' FROM snowflake_layout_info('$layout')");
	$node->sql($create =~ s/'standard'/'$layout'/gr =~ s/'2025-.*?'/'$first_second'/r);
	is($node->sql(q{SELECT id_span('1 day')}), 86_400_000 << $bits, "$layout: a day in ids");

	$node->sql(q{INSERT INTO readings VALUES (1, 0); INSERT INTO readings (value) VALUES (0);
		INSERT INTO readings SELECT snowflake_id_at(now() - n * interval '24 hours', 'readings'), n FROM generate_series(1, 100) n});
	is($node->sql(qq{SELECT count(*), string_agg(DISTINCT to_char(snowflake_timestamp(range_end_integer, '$layout') AT TIME ZONE 'UTC', 'HH24:MI:SS.MS'), ' ')
			FROM timescaledb_information.chunks}), '102|00:00:00.000', 'each day has a chunk, from midnight UTC');

	my $query = $standard_query =~ s/'standard'/'$layout'/r;
	is($node->sql($query), 1, 'the time query finds the new row');
	is(scalar(() = $node->sql("EXPLAIN $query") =~ / on _hyper_\w+_chunk\b/g), 1, 'and reads one chunk');
	like($node->error_of(qq{DELETE FROM readings WHERE snowflake_timestamp(id, '$layout') < now() - interval '90 days'}),
		qr/22003: .* holds no time/, 'no row is deleted by a time that it does not have');

	$node->sql($drop);
	is($node->sql('SELECT count(*), max(value), min(id) FROM readings'), '92|90|1', 'drop_chunks keeps 90 days, and the id from a counter');
	is($node->sql('SELECT problem FROM snowflake_check()'), '', 'the check finds nothing');
	$node->sql('DROP TABLE readings; DROP FUNCTION id_span, id_now');
}

done_testing();
