# A statement on a Citus table gives what it gives on a local one: the same rows, or the same SQLSTATE.
use strict;
use warnings;

use Snowflake::Citus qw(citus_cluster);
use Test::More;

my ($coordinator, $worker) = citus_cluster();

my $day = q{timestamptz '2025-06-10'};
my $old = qq{now() - (now() - $day)};
my @statements = (
	'SELECT snowflake_timestamp(id), snowflake_shard(id) FROM t WHERE tenant = 1 ORDER BY id',
	'SELECT snowflake_timestamp(id) FROM t ORDER BY 1 DESC LIMIT 3',
	'SELECT snowflake_timestamp(max(id)), max(snowflake_timestamp(id)) FROM t',
	'SELECT snowflake_timestamp(id)::date, count(*) FROM t GROUP BY 1 ORDER BY 1',
	'SELECT d.* FROM t, snowflake_decode(id) d ORDER BY id',
	'SELECT made(id) FROM t WHERE tenant = 1 ORDER BY id',
	'SELECT snowflake_timestamp((SELECT max(id) FROM t))',
	'SELECT count(*), min(d.shard) FROM t, snowflake_decode(4096) d',
	"SELECT id FROM v WHERE at > $old ORDER BY id",
	"SELECT id FROM v WHERE at < $old AND tenant = 1 ORDER BY id",
	"SELECT id FROM v WHERE at < $old AND id > 100 ORDER BY id",
	"SELECT id FROM t WHERE snowflake_timestamp(id) < $old ORDER BY id",
	"SELECT id FROM t WHERE snowflake_timestamp(id) BETWEEN $day AND now() ORDER BY id",
	"SELECT id FROM t WHERE snowflake_timestamp(id)::date = '2025-06-12'",
	"SELECT id FROM t WHERE snowflake_timestamp(id) < $day OR id < 100 ORDER BY id",
	"SELECT id FROM t WHERE tenant = 1 AND id > snowflake_min_id($day) ORDER BY id",
	"SELECT count(*) FILTER (WHERE snowflake_timestamp(id) < $day) FROM t",
	"SELECT n FROM t GROUP BY n HAVING min(snowflake_timestamp(id)) < $day ORDER BY n",
	"SELECT count(*) FROM t a JOIN t b USING (tenant) WHERE snowflake_timestamp(a.id) < snowflake_timestamp(b.id)",
	"SELECT count(*) FROM (SELECT id FROM t ORDER BY id LIMIT 9) s WHERE snowflake_timestamp(id) < $day",
	"SELECT count(*) FROM (SELECT * FROM v ORDER BY id LIMIT 9) s WHERE at < $day",
	"SELECT count(*) FROM (SELECT snowflake_timestamp(layout => 'js53', id => id) AS at FROM t ORDER BY id LIMIT 9) s WHERE at < $day",
	"SELECT d.* FROM t, halves(id) d ORDER BY id",
	"SELECT count(*) FROM (SELECT * FROM v ORDER BY id LIMIT 9) s WHERE at < $day AND id > 100",
	"SELECT count(*) FILTER (WHERE at < $day) FROM (SELECT * FROM v ORDER BY id LIMIT 9) s",
	"SELECT count(*) FROM (SELECT n, min(at) AS at FROM v GROUP BY n) s WHERE at < $day",
	"SELECT count(*) FROM (SELECT at FROM v UNION ALL SELECT at FROM v) s WHERE at < $day",
	"SELECT count(*) FROM (SELECT now() AS at UNION ALL (SELECT at FROM v ORDER BY id LIMIT 9)) s WHERE at < $day",
	"SELECT count(*) FROM (SELECT date_trunc('day', at) AS d FROM v GROUP BY 1) s WHERE d < $day",
	"SELECT count(*) FROM (SELECT date_trunc('day', at) AS d FROM v GROUP BY 1) s WHERE d < $day AND d > '2025-02-01'",
	"SELECT count(*) FROM (SELECT at::date AS d, count(*) FROM v GROUP BY 1) s WHERE d > $day OR count > 9",
	"SELECT count(*) FROM (SELECT DISTINCT ON (n) at::date AS d FROM v ORDER BY n, id DESC) s WHERE d < $day",
	"SELECT count(*) FROM (SELECT n, min(at)::date AS d FROM v GROUP BY n) s WHERE d < $day",
	"SELECT count(*) FROM (SELECT current_date AS d UNION SELECT at::date FROM v) s WHERE d < $day",
	"WITH s AS (SELECT DISTINCT at::date AS d FROM v) SELECT count(*) FROM (TABLE s) named WHERE d < $day",
	"SELECT count(*) FROM (SELECT * FROM v ORDER BY id LIMIT 9) s, LATERAL (SELECT WHERE at < $day) x",
	"PREPARE p AS SELECT count(*) FROM (SELECT snowflake_timestamp(id, \$1) AS at FROM t ORDER BY id LIMIT 9) s WHERE at < $day; EXECUTE p ('js53')",
	"WITH s AS MATERIALIZED (SELECT * FROM v) SELECT count(*) FROM s WHERE at < $day",
	"WITH s AS MATERIALIZED (SELECT * FROM v) SELECT count(*) FROM t JOIN s ON s.id = t.id AND at < $day",
	"WITH s AS MATERIALIZED (SELECT * FROM v) SELECT count(*) FROM t LEFT JOIN s USING (id) WHERE at > $day",
	"DELETE FROM t WHERE snowflake_timestamp(id) < $old",
	"DELETE FROM t WHERE snowflake_timestamp(id) < $old AND id > 100",
	"DELETE FROM t WHERE snowflake_timestamp(id) < $old AND tenant = 1",
	"DELETE FROM t WHERE made(id) < $old AND tenant = 1",
	"DELETE FROM t WHERE id < snowflake_min_id($old) AND tenant = 1",
	"DELETE FROM t WHERE id < cutoff() AND tenant = 1",
	"DELETE FROM t WHERE id IN (SELECT id FROM v WHERE at < $day ORDER BY id LIMIT 5)",
	"WITH gone AS (DELETE FROM t WHERE snowflake_timestamp(id) < $old RETURNING id) SELECT count(*) FROM gone",
	"UPDATE t SET n = snowflake_shard(id) + 50 WHERE tenant = 1 AND snowflake_timestamp(id) > $old",
	"INSERT INTO t SELECT tenant, id + 1000, 7 FROM t WHERE snowflake_timestamp(id) < $day",
	"INSERT INTO t SELECT tenant, id + 1000, 7 FROM here WHERE snowflake_timestamp(id) < $day",
	"DELETE FROM t USING here WHERE here.id = t.id AND snowflake_timestamp(here.id) < $day",
	"MERGE INTO t USING t s ON s.tenant = t.tenant AND s.id = t.id WHEN MATCHED AND snowflake_timestamp(s.id) < $day THEN DELETE",
	"INSERT INTO t VALUES (1, 1, 0) ON CONFLICT (tenant, id) DO UPDATE SET n = 9 WHERE snowflake_timestamp(t.id) < $day",
	"INSERT INTO t VALUES (1, snowflake_min_id($old), 7)",
	"INSERT INTO t VALUES (1, 1 << 30, 7) RETURNING snowflake_timestamp(id)",
	"PREPARE p (timestamptz) AS DELETE FROM t WHERE tenant = 1 AND snowflake_timestamp(id) < \$1;" . " EXECUTE p ($day);" x 8);

sub outcome
{
	my ($node, $schema, $sql) = @_;
	my (undef, $rows, $error) = $node->psql('postgres',
		"SET search_path = $schema, public; BEGIN; $sql; SELECT count(*), sum(id), sum(n) FROM t; ROLLBACK",
		extra_params => [ '-v', 'VERBOSITY=sqlstate' ]);
	return $error =~ /ERROR:  (\w{5})/ ? $1 : $rows;
}

$coordinator->sql(qq{CREATE FUNCTION made(id bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS 'SELECT public.snowflake_timestamp(id)';
	CREATE FUNCTION halves(id bigint, OUT at timestamptz, OUT shard int) LANGUAGE sql IMMUTABLE
		AS 'SELECT ROW(public.snowflake_timestamp(id), public.snowflake_shard(id))';
	CREATE FUNCTION cutoff() RETURNS bigint LANGUAGE sql STABLE AS \$\$SELECT public.snowflake_min_id($old)\$\$});

# Each case is a layout, and how many ids came from a counter.  The first ones run while the database has no other layout.
my %seen;
for my $case ([ standard => 0 ], [ standard => 4 ], [ js53 => 0 ], [ js53 => 4 ])
{
	my ($layout, $counters) = @$case;
	my ($local, $spread) = map { "${_}_${layout}_$counters" } qw(local spread);
	$coordinator->sql(qq{CREATE SCHEMA $_; SET search_path = $_, public;
		CREATE TABLE t (tenant int, id bigint DEFAULT snowflake_next_id('$layout'), n int, PRIMARY KEY (tenant, id));
		CREATE VIEW v AS SELECT *, snowflake_timestamp(id) AS at FROM t;
		SELECT create_distributed_table('t', 'tenant') WHERE '$_' = '$spread';
		INSERT INTO t SELECT g % 4, snowflake_compose($day + (g - 10) * interval '1 day', 3, g % 8, '$layout'), g % 3 FROM generate_series(1, 20) g;
		INSERT INTO t SELECT g % 4, g, 0 FROM generate_series(1, $counters) g;
		CREATE TABLE here (LIKE t INCLUDING DEFAULTS); INSERT INTO here TABLE t}) for $local, $spread;

	for my $sql (@statements)
	{
		my $expected = outcome($coordinator, $local, $sql);
		$seen{ $expected =~ /^\w{5}$/ ? $expected : 'rows' } = 1;
		is(outcome($_, $spread, $sql), $expected, "$spread, on " . $_->name . ": $sql")
		  for $coordinator, $sql =~ /\bhere\b/ ? () : $worker;
	}

	next unless $layout eq 'standard' && $counters;
	is(outcome($coordinator, $spread, "DELETE FROM t USING (SELECT * FROM v LIMIT 99) s WHERE s.id = t.id AND s.tenant = t.tenant AND at < $day"),
		'0A000', 'a change by the time that its subquery computed is refused');
	is(outcome($coordinator, $spread, "PREPARE p AS DELETE FROM t WHERE tenant = 1 AND id < snowflake_min_id($old);"
			  . ' EXECUTE p;' x 8 . q{ CREATE TABLE newcomer (id bigint DEFAULT snowflake_next_id('js53')); EXECUTE p}),
		'22023', 'a cached plan notices the first other layout');
}
is(join(' ', sort keys %seen), '22003 22023 rows', 'the statements met both refusals, and no other error');

$coordinator->sql('SET search_path = spread_js53_0, public; CREATE INDEX CONCURRENTLY ON t (snowflake_timestamp(id, \'js53\'))');
is(outcome($coordinator, 'spread_js53_0', $_->[1]), $_->[0], "refused: $_->[1]")
  for [ 22023, 'CREATE INDEX ON t (snowflake_timestamp(id))' ], [ 22023, 'ALTER TABLE t ADD CHECK (snowflake_shard(id) >= 0)' ],
  [ 55000, 'ALTER TABLE t ALTER id SET DEFAULT snowflake_next_id()' ];

is($coordinator->sql(q{CREATE TABLE parts (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53')) PARTITION BY RANGE (id);
		SELECT FROM create_distributed_table('parts', 'id');
		SELECT count(*) FROM snowflake_create_partitions('parts', '1 day', '2025-06-01', '2025-06-03 12:00');
		INSERT INTO parts SELECT snowflake_min_id(day, 'js53') FROM generate_series(timestamptz '2025-06-01', '2025-06-03', '1 day') day;
		SELECT count(*) FROM snowflake_drop_partitions('parts', '2025-06-03');
		SELECT snowflake_timestamp(id) FROM parts}) =~ s/^\n//r,
	"3\n2\n2025-06-03 00:00:00+00", 'the partitions of a distributed table are made and dropped');

$coordinator->configure(shared_preload_libraries => 'citus');
$coordinator->restart;
my $delete = "DELETE FROM t WHERE snowflake_timestamp(id) < $old AND tenant = 1";
is(outcome($coordinator, 'spread_js53_0', $delete), '55000', 'without preloading, a layout that Citus would lose is refused');
is(outcome($coordinator, 'spread_js53_0', "LOAD 'snowflake'; $delete"),
	outcome($coordinator, 'local_js53_0', $delete), 'and is found once the library is loaded');

done_testing();
