# A statement on a Citus table gives what it gives on a local one: the same rows, or the same SQLSTATE.
use strict;
use warnings;

use Snowflake::Citus qw(citus_cluster);
use Test::More;

my ($coordinator, $worker) = my @nodes = citus_cluster();
my ($on, $off) = map { "$_ EXTENSION snowflake_layouts" } qw(CREATE DROP);

# "#" stands where a call may name its layout.  A condition on the tenant takes Citus's fast path.
my $day = q{timestamptz '2025-06-10'};
my $old = qq{now() - (now() - $day)};
my @statements = (
	'SELECT snowflake_timestamp(id#), snowflake_shard(id#) FROM t WHERE tenant = 1 ORDER BY id',
	'SELECT snowflake_timestamp(id#) FROM t ORDER BY 1 DESC LIMIT 3',
	'SELECT snowflake_timestamp(max(id)#), max(snowflake_timestamp(id#)) FROM t',
	'SELECT snowflake_timestamp(max(id)#) FROM t',
	'SELECT snowflake_timestamp(id#)::date, count(*) FROM t GROUP BY 1 ORDER BY 1',
	'SELECT snowflake_timestamp_or_null(id#) FROM t WHERE tenant = 1 ORDER BY id',
	'SELECT d.* FROM t, snowflake_decode(id#) d ORDER BY id',
	'SELECT made(id) FROM t WHERE tenant = 1 ORDER BY id',
	'SELECT snowflake_timestamp((SELECT max(id) FROM t)#)',
	"SELECT id FROM v WHERE at > $old ORDER BY id",
	"SELECT id FROM v WHERE at < $old AND tenant = 1 ORDER BY id",
	"SELECT id FROM v WHERE at < $old AND id > 100 ORDER BY id",
	"SELECT id FROM t WHERE snowflake_timestamp(id#) BETWEEN $day AND now() ORDER BY id",
	"SELECT id FROM t WHERE snowflake_timestamp(id#)::date = '2025-06-12'",
	"SELECT id FROM t WHERE tenant = 1 AND id > snowflake_min_id($day#) ORDER BY id",
	"SELECT id FROM t WHERE tenant = 1 AND id > snowflake_min_id($old#) ORDER BY id",
	"SELECT id FROM t WHERE id > (SELECT snowflake_min_id($day#)) ORDER BY id",
	"SELECT count(*) FILTER (WHERE snowflake_timestamp(id#) < $day) FROM t",
	"SELECT n FROM t GROUP BY n HAVING min(snowflake_timestamp(id#)) < $day ORDER BY n",
	'SELECT count(*) FROM t a JOIN t b USING (tenant) WHERE snowflake_timestamp(a.id#) < snowflake_timestamp(b.id#)',
	"SELECT count(*) FROM (SELECT id FROM t ORDER BY id LIMIT 9) s WHERE snowflake_timestamp(id#) < $day",
	"SELECT count(*) FROM (SELECT at FROM v UNION ALL SELECT at FROM v) s WHERE at < $day",
	"WITH s AS MATERIALIZED (TABLE t) SELECT count(*) FROM s WHERE snowflake_timestamp(id#) < $day",
	"WITH s AS MATERIALIZED (SELECT snowflake_min_id($day#) AS cutoff) SELECT count(*) FROM t, s WHERE id < cutoff",
	"DELETE FROM t WHERE snowflake_timestamp(id#) < $old",
	"DELETE FROM t WHERE snowflake_timestamp(id#) < $day AND id > 100",
	"DELETE FROM t WHERE snowflake_timestamp(id#) < $old AND tenant = 1",
	"DELETE FROM t WHERE snowflake_timestamp(id#) < $day AND tenant = 1",
	"DELETE FROM t WHERE made(id) < $old AND tenant = 1",
	"DELETE FROM t WHERE id < snowflake_min_id($old#)",
	"DELETE FROM t WHERE id < snowflake_min_id($old#) AND tenant = 1",
	"DELETE FROM t WHERE id < snowflake_min_id($day#) AND tenant = 1",
	'DELETE FROM t WHERE id < cutoff() AND tenant = 1',
	'DELETE FROM t WHERE id < stored_cutoff() AND tenant = 1',
	'SELECT stored_job()',
	"DELETE FROM t WHERE id IN (SELECT id FROM v WHERE at < $day ORDER BY id LIMIT 5)",
	"DELETE FROM t USING (SELECT * FROM v LIMIT 99) s WHERE s.id = t.id AND s.tenant = t.tenant AND at < $day",
	"WITH gone AS (DELETE FROM t WHERE snowflake_timestamp(id#) < $old RETURNING id) SELECT count(*) FROM gone",
	"UPDATE t SET n = snowflake_shard(id#) + 50 WHERE tenant = 1",
	"INSERT INTO t SELECT tenant, id + 1000, 7 FROM t WHERE snowflake_timestamp(id#) < $day",
	"INSERT INTO t SELECT tenant, id + 1000, 7 FROM here WHERE snowflake_timestamp(id#) < $day",
	"DELETE FROM t USING here WHERE here.id = t.id AND snowflake_timestamp(here.id#) < $day",
	"MERGE INTO t USING t s ON s.tenant = t.tenant AND s.id = t.id WHEN MATCHED AND snowflake_timestamp(s.id#) < $day THEN DELETE",
	"INSERT INTO t VALUES (1, 1, 0) ON CONFLICT (tenant, id) DO UPDATE SET n = 9 WHERE snowflake_timestamp(t.id#) < $day",
	"INSERT INTO t VALUES (1, snowflake_min_id($old#), 7)",
	'INSERT INTO t VALUES (1, 1::bigint << 45, 7) RETURNING snowflake_timestamp(id#)',
	"PREPARE p (timestamptz) AS DELETE FROM t WHERE tenant = 1 AND snowflake_timestamp(id#) < \$1;" . " EXECUTE p ($day);" x 8,
	"PREPARE p (int, timestamptz) AS DELETE FROM t WHERE tenant = \$1 AND id < snowflake_min_id(\$2#);" . " EXECUTE p (1, $day);" x 8);

# The rows of each statement and what it leaves in the table, or its first SQLSTATE.
sub outcomes
{
	my ($node, $schema, $between, @list) = @_;
	my $script = join '', map {
		"$between\nSET search_path = $schema, public; BEGIN; $_; SELECT count(*), sum(id), sum(n) FROM t; ROLLBACK; DEALLOCATE ALL;\n\\echo ==\n\\warn ==\n"
	} @list;
	my (undef, $rows, $errors) = $node->psql('postgres', $script, on_error_stop => 0, extra_params => [ '-v', 'VERBOSITY=sqlstate' ]);
	my @rows = split /==\n?/, $rows, -1;
	my @errors = split /==\n?/, $errors, -1;
	return map { $errors[$_] =~ /ERROR:  (\w{5})/ ? $1 : $rows[$_] } 0 .. $#list;
}

sub outcome
{
	my ($node, $schema, $sql) = @_;
	return (outcomes($node, $schema, '', $sql))[0];
}

# Each case is a layout, how many ids came from a counter, and whether the calls name the layout.
my @cases = ([ standard => 0, 0 ], [ standard => 4, 0 ], [ standard => 4, 1 ], [ js53 => 0, 0 ], [ js53 => 0, 1 ], [ js53 => 4, 1 ]);
for my $case (@cases)
{
	my ($layout, $counters, $is_named) = @$case;
	for my $schema (map { join '_', $_, @$case } qw(local spread))
	{
		$coordinator->sql(qq{CREATE SCHEMA $schema; SET search_path = $schema, public;
			CREATE FUNCTION made(id bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS \$\$SELECT public.snowflake_timestamp(id#)\$\$;
			CREATE FUNCTION cutoff() RETURNS bigint LANGUAGE sql STABLE AS \$\$SELECT public.snowflake_min_id($old#)\$\$;
			CREATE TABLE t (tenant int, id bigint DEFAULT snowflake_next_id('$layout'), n int, PRIMARY KEY (tenant, id));
			CREATE VIEW v AS SELECT *, snowflake_timestamp(id#) AS at FROM t;
			SELECT create_distributed_table('t', 'tenant') WHERE '$schema' ~ 'spread';
			CREATE FUNCTION stored_cutoff() RETURNS bigint STABLE RETURN snowflake_min_id($old#);
			CREATE FUNCTION stored_job() RETURNS void BEGIN ATOMIC DELETE FROM t WHERE tenant = 1 AND snowflake_timestamp(id#) < $old; END;
			INSERT INTO t SELECT g % 4, snowflake_compose($day + (g - 10) * interval '1 day', 3, g % 8, '$layout'), g % 3 FROM generate_series(1, 20) g;
			INSERT INTO t SELECT g % 4, g, 0 FROM generate_series(1, $counters) g;
			CREATE TABLE here (LIKE t INCLUDING DEFAULTS); INSERT INTO here TABLE t} =~ s/#/$is_named ? ", '$layout'" : ''/ger);
	}
}

my (%seen, %without_switch);

sub compare
{
	my ($mode, $between, @picked) = @_;
	for my $case (@picked)
	{
		my ($local, $spread) = map { join '_', $_, @$case } qw(local spread);
		for my $node ($coordinator, $worker)
		{
			my @list = map { s/#/$case->[2] ? ", '$case->[0]'" : ''/ger } grep { $node == $coordinator || !/\bhere\b/ } @statements;
			my @expected = outcomes($coordinator, $local, '', @list);
			my @got = outcomes($node, $spread, $between, @list);
			$seen{ /^\w{5}$/ ? $_ : 'rows' } = 1 for @expected;

			# Under Citus, a function's stored body passes for a table's definition, so the switch leaves it standard.
			$expected[$_] = $without_switch{"$local $list[$_]"} //= $expected[$_] for grep { $list[$_] =~ /stored_job/ } 0 .. $#list;
			is($got[$_], $expected[$_], "$mode, $spread, on " . $node->name . ": $list[$_]") for 0 .. $#list;
		}
	}
	return;
}
compare('without the switch', '', @cases);

# These definitions leave out their layout, and are older than the switch.
$coordinator->sql(q{CREATE TABLE stored (id bigint PRIMARY KEY DEFAULT snowflake_next_id() CHECK (snowflake_shard(id) < 3),
		at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON stored (snowflake_sequence(id));
	SELECT create_distributed_table('stored', 'id', colocate_with => 'none')});

my $cached = "SET search_path = spread_standard_0_0, public; PREPARE p AS DELETE FROM t WHERE tenant = 1 AND id < snowflake_min_id($old);";
is(outcome($coordinator, 'public', $cached . ' EXECUTE p;' x 8 . " $on; EXECUTE p"), '22023', 'a cached plan notices the switch');
$coordinator->sql($on);
is($worker->sql(q{SELECT count(*) FROM pg_extension WHERE extname = 'snowflake_layouts'}), 1, 'the switch reaches the workers');
compare('with the switch', '', @cases);
is(join(' ', sort keys %seen), '22003 22023 rows', 'the statements met both refusals, and no other error');

is($_->sql(q{INSERT INTO stored DEFAULT VALUES RETURNING at = snowflake_timestamp(id, 'standard')}), 't', 'a stored definition stays standard, on ' . $_->name)
  for @nodes;
is(outcome($coordinator, 'spread_js53_0_1', q{SELECT FROM t; SELECT FROM stored WHERE id > 0}),
	'22023', 'but not beside a Citus table of another layout');
my $move = sprintf q{SELECT citus_move_shard_placement(min(shardid), '%1$s', %2$d, '%1$s', %3$d, 'block_writes')
	FROM citus_shards WHERE table_name = 'stored'::regclass AND nodeport = %2$d}, $worker->host, $worker->port, $nodes[2]->port;
like($coordinator->error_of($move), qr/22023: .* without a layout/, 'a move writes the definition anew, and is refused');
is($coordinator->error_of(q{ALTER TABLE stored DROP at, DROP CONSTRAINT stored_id_check; DROP INDEX stored_snowflake_sequence_idx;
		ALTER TABLE stored ADD at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'standard')) STORED;} . $move),
	'', 'until it names its layout');

is(outcome($coordinator, 'spread_js53_0_1', $_->[1]), $_->[0], "refused: $_->[1]")
  for [ 22023, 'CREATE INDEX ON t (snowflake_timestamp(id))' ], [ 22023, 'ALTER TABLE t ADD CHECK (snowflake_shard(id) >= 0)' ],
  [ 55000, 'ALTER TABLE t ALTER id SET DEFAULT snowflake_next_id()' ];

is($coordinator->sql(q{CREATE TABLE parts (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53')) PARTITION BY RANGE (id);
		SELECT FROM create_distributed_table('parts', 'id');
		CREATE INDEX ON parts (snowflake_shard(id, 'js53'));
		SELECT count(*) FROM snowflake_create_partitions('parts', '1 day', '2025-06-01', '2025-06-03 12:00');
		INSERT INTO parts SELECT snowflake_min_id(day, 'js53') FROM generate_series(timestamptz '2025-06-01', '2025-06-03', '1 day') day;
		SELECT count(*) FROM snowflake_drop_partitions('parts', '2025-06-03');
		SELECT snowflake_timestamp(id, 'js53') FROM parts}) =~ s/^\n//r,
	"3\n2\n2025-06-03 00:00:00+00", 'the partitions of a distributed table are made and dropped');

for my $node (@nodes)
{
	$node->stop;
	$node->configure(shared_preload_libraries => 'citus');
}
$_->start for @nodes;
compare('on demand, with the switch', '\c', @cases[ 3, 5 ]);
$coordinator->sql($off);
compare('on demand, without the switch', '\c', @cases[ 1, 3 ]);

done_testing();
