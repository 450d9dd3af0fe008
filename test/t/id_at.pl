# snowflake_id_at(): ids for past times, which no other row of the table gets.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0, conf => { 'snowflake.logical_shards' => 9, max_prepared_transactions => 1 });
my $then = q{timestamptz '2025-06-01 12:00Z'};
my $key = 'id bigint PRIMARY KEY DEFAULT snowflake_nextval';
$node->sql('CREATE ROLE plain');

# Each table takes three imports of one timestamp, and has no ON CONFLICT to hide a duplicate.
my %tables = (
	standard  => "($key())",
	js53      => "($key('js53'))",
	sonyflake => "($key('sonyflake'))",
	narrow    => "($key('time=41, shard=21, sequence=1, datacenter=0'))",
	logical   => "($key(shard => 9))",
	typed     => '(id snowflake_id PRIMARY KEY DEFAULT snowflake_next_id())',
	unindexed => '(id bigint DEFAULT snowflake_nextval())',
	backwards => '(id bigint DEFAULT snowflake_nextval()); CREATE INDEX ON backwards (id DESC)',
	hashed    => "($key()) PARTITION BY HASH (id);" . join '', map { "CREATE TABLE h$_ PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER $_);" } 0 .. 2);
for my $table (sort keys %tables)
{
	$node->sql("CREATE TABLE $table $tables{$table}");
	$node->sql("INSERT INTO $table SELECT snowflake_id_at($then, '$table') FROM generate_series(1, $_)") for 5000, 1, 5000;
	is($node->sql("SELECT count(DISTINCT id), min(snowflake_timestamp(id, layout)) = $then,
			max(snowflake_timestamp(id, layout)) = $then + 10000 / min(2 ^ sequence_bits)::int * min(tick),
			bool_and(snowflake_shard(id, layout) = coalesce(shard, 7))
		FROM $table, snowflake_columns, snowflake_layout_info(layout) WHERE tbl = '$table'::regclass"),
		'10001|t|t|t', "$table: each tick is filled, and then the next");
}

$node->sql("CREATE TABLE t ($key(), at timestamptz, n serial)");
my $import = "INSERT INTO t (id) SELECT snowflake_id_at($then, 't') RETURNING id";
is($node->sql("INSERT INTO t (id) SELECT snowflake_id_at($then, 't') FROM generate_series(1, 1000);
	SELECT array_agg(n ORDER BY id) = array_agg(n ORDER BY n) FROM t"), 't', 'rows of one time keep their order');
is($node->sql("SELECT snowflake_id_at($then, 'h0') NOT IN (TABLE hashed)"), 't', 'a partition stands for its whole table');
is($node->sql("BEGIN; SELECT snowflake_id_at($then, 't') AS a \\gset
	SAVEPOINT s; SELECT snowflake_id_at($then, 't', 'id') AS b \\gset
	ROLLBACK TO s; INSERT INTO t VALUES (:b + 1); SELECT count(DISTINCT id) FROM unnest(ARRAY[:a, :b, :b + 1, snowflake_id_at($then, 't')]) id"),
	4, 'a transaction remembers what it was given, and sees what it has stored');
is($node->sql("SELECT snowflake_id_at(NULL, 't') IS NULL"), 't', 'no time gives no id');

is($node->sql(q{TRUNCATE t; CREATE FUNCTION keep_time() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN NEW.id := coalesce(snowflake_id_at(NEW.at, TG_RELID), NEW.id); RETURN NEW; END';
	CREATE TRIGGER keep_time BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION keep_time();
	INSERT INTO t (at) SELECT CASE n % 4 WHEN 0 THEN now() WHEN 1 THEN clock_timestamp() WHEN 2 THEN now() - n * interval '1 h' END
		FROM generate_series(1, 4000) n;
	DROP TRIGGER keep_time ON t;
	SELECT count(*), bool_and(at - snowflake_timestamp(id, 'standard') < '1 ms') FROM t}), '4000|t', 'a trigger mixes past, present and new ids');

# Imports take turns, and the second sees the first one's rows whatever its snapshot.
my ($one, $two) = map { $node->session } 1 .. 2;
for my $end ('COMMIT', "PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'")
{
	my $first = $one->query_safe("BEGIN; SELECT snowflake_id_at($then, 't')");
	$two->query_until(qr/asked/, "\\echo asked\nBEGIN ISOLATION LEVEL REPEATABLE READ; $import \\gset\n");
	$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
	ok($node->sql('INSERT INTO t DEFAULT VALUES RETURNING id'), 'an import does not block other writers');
	$one->query_safe("INSERT INTO t VALUES ($first); $end");
	is($two->query_safe('COMMIT; SELECT :id'), $first + 1, "a second import waits for $end");
}

# Another transaction has drawn all but 8 of a tick's ids, or all of the lower half, and stores them later.
for my $last (120, 63)
{
	my $now = $node->freeze(time + 1000 - $last);
	$one->query_safe("BEGIN; CREATE TEMP TABLE drawn ON COMMIT DROP AS SELECT snowflake_nextval('js53') AS id;
		INSERT INTO drawn SELECT snowflake_nextvals($last - id % 128, 'js53') FROM drawn");
	$node->freeze($now + 1);
	$node->sql("INSERT INTO js53 SELECT snowflake_id_at(to_timestamp($now), 'js53') FROM generate_series(1, 300)");
	is($one->query('INSERT INTO js53 TABLE drawn; COMMIT; \echo :ERROR') . $one->{stderr}, 'false', "ids up to $last that are drawn and not yet stored are avoided");
}

# Ticks of a layout whose sequence is above its shard start in a lane too.
my $tick = $node->freeze(time + 1200);
$one->query_safe("BEGIN; CREATE TEMP TABLE drawn ON COMMIT DROP AS SELECT snowflake_nextvals(32, 'sonyflake') AS id");
$node->freeze($tick + 1);
$node->sql("INSERT INTO sonyflake SELECT snowflake_id_at(to_timestamp($tick), 'sonyflake') FROM generate_series(1, 300)");
is($one->query('INSERT INTO sonyflake TABLE drawn; COMMIT; \echo :ERROR') . $one->{stderr}, 'false', 'so are those of sonyflake');

is($node->sql("SELECT snowflake_timestamp(snowflake_id_at('2025-01-01 00:04:22.144Z', 't'), 'standard'),
	snowflake_timestamp(snowflake_id_at('2025-01-01 01:00Z', 'js53'), 'js53')"),
	'2025-01-01 00:04:22.144+00|2025-01-01 01:00:00+00', "the first times that do not read as a counter's are given");

# A transaction drew many ids in two ticks that are 10 s apart.
my $start = $node->freeze(time + 1500);
$one->query_safe("BEGIN; SELECT max(id) FROM snowflake_nextvals(100, 'js53') id");
$node->freeze($start + 10);
$one->query_safe("SELECT max(id) FROM snowflake_nextvals(100, 'js53') id");
like($node->error_of("SELECT snowflake_id_at(now() - interval '5 s', 'js53')"), qr/55000: .*process \d+.*HINT/s, 'a time between them is refused, not moved');
is($node->sql("SELECT now() - snowflake_timestamp(snowflake_id_at(now() - interval '5 s', 't'), 'standard')"), '00:00:05', 'which spares other layouts');
$one->query_safe('COMMIT');

# A row moves to another partition while a statement is importing.
$node->sql("CREATE TABLE moving (id bigint DEFAULT snowflake_nextval(), state int) PARTITION BY LIST (state); CREATE INDEX ON moving (id);
	CREATE TABLE m0 PARTITION OF moving FOR VALUES IN (0); CREATE TABLE m1 PARTITION OF moving DEFAULT;
	INSERT INTO moving VALUES (snowflake_id_at($then, 'moving'), 0)");
$one->query_safe('SELECT pg_advisory_lock(1)');
$two->query_until(qr/asked/, "\\echo asked\nINSERT INTO moving SELECT snowflake_id_at($then + n * interval '1 day', 'moving'), 0
	FROM generate_series(-1, 0) n WHERE pg_advisory_xact_lock(n + 1) IS NOT NULL;\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$one->query_safe('UPDATE moving SET state = 1; SELECT pg_advisory_unlock(1)');
is($two->query_safe('SELECT count(DISTINCT id) FROM moving'), 3, 'a row that is updated meanwhile is still seen');
$_->quit for $one, $two;

is($node->sql("BEGIN; CREATE TABLE caught (id bigint DEFAULT snowflake_nextval());
	DO \$\$ BEGIN FOR n IN 1..100 LOOP BEGIN PERFORM snowflake_id_at($then - n % 2 * interval '9 years', 'caught');
		EXCEPTION WHEN numeric_value_out_of_range THEN END; END LOOP; END \$\$;
	SELECT pg_stat_get_xact_numscans('caught'::regclass)"), 1, 'a block with an exception handler does not read the table for each row');
is($node->sql("BEGIN; SAVEPOINT s; TRUNCATE unindexed; SELECT FROM snowflake_id_at('2025-01-09', 'unindexed'); ROLLBACK TO s;
	SELECT snowflake_id_at($then, 'unindexed') NOT IN (TABLE unindexed)") =~ s/\s//gr, 't', 'but a rollback does');

my $now = $node->freeze(time + 2000);
$node->sql("INSERT INTO js53 SELECT snowflake_id_at(now() - interval '5 ms', 'js53') FROM generate_series(1, 1000)");
$node->set_clock($now - time - 0.9);
is($node->error_of("INSERT INTO js53 SELECT snowflake_nextvals(200000, 'js53')"), '', 'the generator avoids them, even when its clock goes back');

is($node->sql("CREATE TABLE quiet ($key()); INSERT INTO quiet SELECT snowflake_id_at($then + n * interval '1 s', 'quiet') FROM generate_series(1, 4000) n;
	SELECT bool_and(n BETWEEN 900 AND 1100) FROM (SELECT count(*) AS n FROM quiet GROUP BY id % 4) s"), 't', 'the low bits are even');

$node->sql("CREATE TABLE bare (id bigint); CREATE TABLE twice ($key(), b bigint DEFAULT snowflake_nextval());
	CREATE TABLE refers ($key(), t bigint REFERENCES t); CREATE VIEW v AS TABLE t; CREATE TABLE texts (id text DEFAULT snowflake_nextval());
	CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;
	CREATE TABLE far (id bigint DEFAULT snowflake_nextval()); CREATE FOREIGN TABLE away () INHERITS (far) SERVER s");
is($node->error_of("SELECT snowflake_id_at($then, 'refers'), snowflake_id_at($then, 'twice', 'b')"), '', 'the column is found, or named');
my @refusals = (
	[ q{'2019-05-01Z', 't'},       qr/22003: 2019-05-01.* is before the epoch.*'epoch=2019-01-01'/s ],
	[ q{'2025-01-01 00:01Z', 't'}, qr/22003: .* too close to the epoch.*'epoch=2024-01-01'/s ],
	[ q{'2025-01-01 00:04:22.143999Z', 't'},    qr/22003: .* too close to the epoch/ ],
	[ q{'2025-01-01 00:59:59.999999Z', 'js53'}, qr/22003: .* too close to the epoch/ ],
	[ q{'1960-01-01Z', 't'},       qr/22003: .*before 1970/s ],
	[ q{'-infinity', 't'},         qr/22003: -infinity/ ],
	[ q{now() + '1 min', 't'},     qr/22003: .*future/ ],
	[ q{'infinity', 't'},          qr/22003: .*future/ ],
	[ "$then, NULL",               qr/22004/ ],
	[ "$then, 't', 'ID'",          qr/42703: .*"ID"/ ],
	[ "$then, 't', 'ctid'",        qr/42703/ ],
	[ "$then, 't', 'n'",           qr/22023: .*"n"/ ],
	[ "$then, 'bare'",             qr/22023: no column/ ],
	[ "$then, 'twice'",            qr/22023: columns "id" and "b"/ ],
	[ "$then, 'texts'",            qr/42804/ ],
	[ "$then, 'v'",                qr/42809/ ],
	[ "$then, 1",                  qr/42809/ ],
	[ "$then, 'far'",              qr/42809: .*"away"/ ]);
like($node->error_of("SELECT snowflake_id_at($_->[0])"), qr/$_->[1].*HINT|(?=.*HINT)$_->[1]/s, "refused: $_->[0]") for @refusals;
like($node->error_of("ALTER TABLE standard ALTER id TYPE bigint USING snowflake_id_at($then, 'standard')"), qr/55006/, 'so is a table that is being rewritten');
like($node->error_of("SET ROLE plain; SELECT snowflake_id_at($then, 't')"), qr/42501/, 'it needs a right to the table');
is($node->error_of("GRANT INSERT (id) ON t TO plain; GRANT USAGE ON t_n_seq TO plain; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
	CREATE POLICY blind ON t FOR INSERT WITH CHECK (true); SET ROLE plain; INSERT INTO t (id) VALUES (snowflake_id_at($then, 't'))"),
	'', 'and avoids rows that the role cannot see');

done_testing();
