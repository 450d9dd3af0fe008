# snowflake_id_at in the portable edition.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server as_owner begin_waiting);
use Test::More;

my $node = portable_server('main', clock => 0, conf => { max_prepared_transactions => 1 });
as_owner($node, q{SELECT snowflake_set_shard(7, 'js53');
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int);
	CREATE TABLE small (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53'), n int)});
is($node->sql(q{SELECT to_regclass('snowflake_imported')}), '', 'a database without imports has no table of ours');

# The second session also has to wait for the first to create that table.
my ($first, $second) = map { $node->session } 1, 2;
my $call = q{SELECT snowflake_id_at('2025-02-01Z', 't');};
my $id = $first->query_safe("BEGIN; $call");
$second->query_until(qr/begun/, "\\echo begun\n$call\n");
$node->await('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
$first->query_safe('COMMIT');
is($second->query_safe(''), $id + 1, 'a concurrent import gets another id, though the first stored none');
$first->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$second->query_safe($call);
$first->query($call);
like($first->{stderr}, qr/could not serialize/, 'one with an old snapshot is refused');
$_->quit for $first, $second;

($first, $second) = map { $node->session } 1, 2;
my $other = q{SELECT snowflake_id_at('2025-02-01Z', 'small');};
$node->sql('DROP TABLE snowflake_imported');
$first->query_safe("BEGIN; $call");
$second->query_until(qr/begun/, "\\echo begun\n$other\n");
$node->await('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
$first->query("$other COMMIT");
$second->query('');
is($first->{stderr} . $second->{stderr}, '', 'the first imports into two tables do not deadlock');
$_->quit for $first, $second;

is(as_owner($node, (examples('portable', 'Imports'))[0] . q{SELECT snowflake_timestamp(id, 'standard'), snowflake_shard(id, 'standard'), note FROM orders ORDER BY id}),
	"2025-03-01 12:00:00+00|7|first\n2025-03-01 12:00:00+00|7|second", "the manual's example");
is($node->sql(q{SELECT count(DISTINCT snowflake_id_at('2025-04-01Z', 'small')) FROM generate_series(1, 300)}), 300, 'calls in one statement differ');

my $import = q{INSERT INTO small SELECT snowflake_id_at('2025-05-01Z', 'small'), n FROM generate_series(%d, %d) n;};
is($node->sql(sprintf("$import DROP TABLE snowflake_imported; $import", 1, 300, 301, 600) . q{
		SELECT count(*), min(snowflake_timestamp(id, 'js53')), max(snowflake_timestamp(id, 'js53')) - min(snowflake_timestamp(id, 'js53')),
			bool_and(snowflake_shard(id, 'js53') = 7), array_agg(n ORDER BY id) = array_agg(n ORDER BY n) FROM small}),
	'600|2025-05-01 00:00:00+00|00:00:00.004|t|t', 'a full tick spills into the next, in order, and a later import avoids what the table holds');
is($node->sql(q{SELECT snowflake_timestamp(snowflake_id_at('2025-05-01 00:00:00.001Z', 'small'), 'js53')}), '2025-05-01 00:00:00.004+00', 'so does one for a tick that was spilled into');
is($node->sql(q{SELECT count(*), min(n) > 30 FROM (SELECT count(*) AS n FROM generate_series(timestamptz '2025-06-01', '2025-06-21', '1 hour') ts
		GROUP BY snowflake_id_at(ts, 't') % 8) s}), '8|t', 'the low bits are even');

append_to_file($node->basedir . '/load.sql', "INSERT INTO t DEFAULT VALUES;\nINSERT INTO t VALUES (snowflake_id_at(clock_timestamp(), 't'));\n"
	  . "INSERT INTO t VALUES (snowflake_id_at('2025-07-01Z', 't'));\n");
command_ok([ 'pgbench', '-n', '-c4', '-t100', '-f', $node->basedir . '/load.sql', $node->connstr('postgres') ], 'imports run beside the generator');

# A transaction fills some ticks, and has not committed when an import asks for one of them.
as_owner($node, q{CREATE TABLE loose (id bigint DEFAULT snowflake_next_id('js53')); CREATE INDEX ON loose (id)});
$node->sql('CREATE ROLE stranger; GRANT ALL ON loose TO stranger');
my $open = $node->session;
my $full = $open->query_safe(q{BEGIN; INSERT INTO loose SELECT FROM generate_series(1, 5000);
	SELECT snowflake_timestamp(id, 'js53') FROM loose GROUP BY 1 ORDER BY count(*) DESC LIMIT 1});
$node->await("SELECT now() > '$full'");
my $crowded = "SELECT snowflake_id_at('$full', 'loose')";
my $unseen = qr/55000: .*cannot see.*HINT: .*READ COMMITTED/s;
is($node->error_of(q{SELECT snowflake_id_at(now() - interval '1 hour', 'loose')}), '', 'an import for a time before the transaction began goes ahead');
is($node->error_of("SELECT snowflake_id_at('$full', 't')"), '', 'so does one in another layout');
$open->query_safe(q{PREPARE TRANSACTION 'drawn'});
like($node->error_of("SET ROLE stranger; $crowded"), $unseen, 'one for the time of its rows gives up after a while, though the transaction is prepared');
$node->sql(q{COMMIT PREPARED 'drawn'});
like($node->error_of("BEGIN ISOLATION LEVEL REPEATABLE READ; $crowded"), $unseen, 'an old snapshot could miss those rows too');
is($node->sql("SELECT count(*) FROM loose WHERE id = ($crowded)"), 0, 'after the commit, the import avoids those ids');

# A prepared transaction outlives a restart, after which its ids are no longer recent by the clock.
my $old = $open->query_safe(q{BEGIN; INSERT INTO small SELECT FROM generate_series(1, 5000); INSERT INTO t DEFAULT VALUES;
	SELECT snowflake_timestamp(id, 'js53') FROM small GROUP BY 1 ORDER BY count(*) DESC LIMIT 1; PREPARE TRANSACTION 'old'});
$open->quit;
$node->set_clock(2 * 86400);
$node->restart;
is($node->sql("SELECT snowflake_id_at('$old', 't') & 2048"), 2048, 'an import keeps to its half of a tick beside a transaction prepared days ago');
like($node->error_of("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT snowflake_id_at('$old', 'small')"), $unseen, 'and in js53 does not overlook it');
$node->sql(q{ROLLBACK PREPARED 'old'});
$node->set_clock(0);
$node->restart;
$open = $node->session;

my $importer = $node->session;
for my $action ('NOTHING', 'UPDATE SET n = 0')
{
	$node->sql('TRUNCATE small');
	$full = $open->query_safe(q{BEGIN; INSERT INTO small (n) SELECT 1 FROM generate_series(1, 5000);
		SELECT snowflake_timestamp(id, 'js53') FROM small GROUP BY 1 ORDER BY count(*) DESC LIMIT 1});
	$node->await("SELECT now() > '$full'");
	begin_waiting($node, $importer, "INSERT INTO small VALUES (snowflake_id_at('$full', 'small'), 2) ON CONFLICT (id) DO $action");
	$open->query_safe('COMMIT');
	is($importer->query_safe('SELECT count(*), sum(n) FROM small'), '5001|5002', "an import waits for the transaction, so DO $action loses no row");
}
$_->quit for $open, $importer;

my $undone = q{SAVEPOINT s; SELECT snowflake_id_at(timestamptz '2025-08-01Z' + n % 2 * interval '1 s', 't') FROM generate_series(1, 3) n; ROLLBACK TO s;};
my %ids = map { $_ => 1 } split /\n/, $node->sql("BEGIN; $undone $undone " . ($undone =~ s/ROLLBACK TO/RELEASE/r) . "$undone COMMIT");
is(scalar(keys %ids), 12, 'no id is given again after ROLLBACK TO');
my $failing = q{DO $$ BEGIN FOR i IN 1..%d LOOP BEGIN PERFORM 1 / (snowflake_id_at('2025-09-01Z', 'small') & 0);
	EXCEPTION WHEN division_by_zero THEN NULL; END; END LOOP; END $$;};
is($node->sql(sprintf("BEGIN; $failing SELECT snowflake_timestamp(snowflake_id_at('2025-09-02Z', 'small'), 'js53')", 50)), '2025-09-02 00:00:00+00',
	'an import that skips bad rows keeps its times');
like($node->error_of(sprintf $failing, 200), qr/55000: too many imported ids were rolled back.*HINT/s, 'until a tick has no room for that');

$node->freeze(time + 5);
$open = $node->session;
my $drawn = $open->query_safe('BEGIN; INSERT INTO t SELECT FROM generate_series(1, 5000); SELECT max(id & 4095) FROM t WHERE snowflake_timestamp(id, $$standard$$) > now()');
is("$drawn " . $node->sql(q{SELECT snowflake_id_at(now(), 't') & 2048}), '2047 2048', 'in the standard layout, the generator and imports each have half of a tick');
$open->quit;

$node->freeze(time + 10);
is($node->sql(q{INSERT INTO small SELECT snowflake_id_at(now(), 'small') FROM generate_series(1, 200);
		INSERT INTO small DEFAULT VALUES RETURNING id > (SELECT max(id) FROM small)}), 't', 'the generator carries on above an import for the present');

as_owner($node, q{CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE RETURN 'epoch=2010-01-01';
	CREATE TABLE "Two (columns)" ("An id" bigint UNIQUE DEFAULT snowflake_nextval(app_layout()), b bigint DEFAULT snowflake_nextval(shard => 7, layout => 'twitter'), n int);
	CREATE FUNCTION sly() RETURNS snowflake_layout IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
	CREATE FUNCTION quoted() RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'twitter'::text; $$;
	CREATE TABLE called (id bigint DEFAULT snowflake_next_id(sly()), b bigint DEFAULT snowflake_next_id(quoted(), 7));
	CREATE TABLE child (parent bigint REFERENCES "Two (columns)" ("An id"));
	CREATE TABLE parted (id bigint DEFAULT snowflake_next_id('discord')) PARTITION BY RANGE (id);
	CREATE TABLE part (id bigint); ALTER TABLE parted ATTACH PARTITION part DEFAULT;
	CREATE TABLE computed (id bigint DEFAULT snowflake_next_id() + 1); CREATE VIEW v AS TABLE t;
	CREATE TABLE foreign_ids (id bigint DEFAULT snowflake_next_id('instagram'))});
for my $case ([ q{'"Two (columns)"', 'An id'}, 'epoch=2010-01-01' ], [ q{'"Two (columns)"', 'b'}, 'twitter' ], [ q{'child', 'parent'}, 'epoch=2010-01-01' ],
	[ q{'called', 'b'}, 'twitter' ], [ q{'parted'}, 'discord' ], [ q{'part', 'id'}, 'discord' ])
{
	is($node->sql("SELECT snowflake_timestamp(snowflake_id_at('2019-05-01Z', $case->[0]), '$case->[1]')"), '2019-05-01 00:00:00+00', "the layout of $case->[0]");
}
is($node->sql(q{SELECT snowflake_id_at('2020-01-01Z', 'parted') <> snowflake_id_at('2020-01-01Z', 'part', 'id')}), 't', 'a partition and its parent are one table');
is($node->sql(q{SELECT snowflake_id_at(NULL, 't') IS NULL}), 't', 'a null time gives NULL');
like($node->error_of(q{SELECT snowflake_id_at('2019-05-01Z', 't')}), qr/22003: .*HINT: .*epoch=2010/s, 'a time before the epoch');
for my $case ([ 't', '00:04:22.143', '00:04:22.144' ], [ 'small', '00:59:59.999', '01:00' ])
{
	my ($table, $refused, $served) = @$case;
	like($node->error_of("SELECT snowflake_id_at('2025-01-01 ${refused}Z', '$table')"), qr/22003: .*too close to the epoch.*HINT/s, "$table: an id that would read as a counter's");
	is($node->error_of("SELECT snowflake_id_at('2025-01-01 ${served}Z', '$table')"), '', "$table: the first time that is served");
}

my %errors = (
	q{now() + '1 ms', 't'}      => '22003', q{'infinity', 't'}   => '22003', q{now(), NULL}          => '22004',
	q{now(), 't', 'missing'}    => '42703', q{now(), 'v'}        => '42809', q{now(), 't', 'n'}      => '22023',
	q{now(), '"Two (columns)"'} => '22023', q{now(), 'computed'} => '22023', q{now(), 'foreign_ids'} => '0A000',
	q{now(), 'called', 'id'}    => '22023');
like($node->error_of("SELECT snowflake_id_at($_)"), qr/$errors{$_}: .*HINT/s, "$errors{$_} for $_") for sort keys %errors;

$node->sql('CREATE ROLE importer');
my %rights = (SELECT => qr/42501/, INSERT => qr/42501/, 'SELECT (id), INSERT' => qr/\A\z/, 'SELECT, UPDATE' => qr/\A\z/);
like($node->error_of("BEGIN; GRANT $_ ON t TO importer; SET ROLE importer; $call"), $rights{$_}, "a role with $_") for sort keys %rights;
like($node->error_of("BEGIN; GRANT ALL ON t TO importer; ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE importer; $call"),
	qr/42501: .*row-level security/, 'a role that may not see every row');

# The clock steps back inside a transaction, which then draws ids with times from before its own start.
$node->set_clock(100);
($open, $importer) = map { $node->session } 1, 2;
$open->query_safe('TRUNCATE small; BEGIN');
$node->set_clock(95);
$full = $open->query_safe(q{INSERT INTO small (n) SELECT 1 FROM generate_series(1, 5000);
	SELECT snowflake_timestamp(id, 'js53') FROM small GROUP BY 1 ORDER BY count(*) DESC LIMIT 1});
$node->await("SELECT now() > '$full'");
begin_waiting($node, $importer, "INSERT INTO small VALUES (snowflake_id_at('$full', 'small'), 2) ON CONFLICT DO NOTHING");
$open->query_safe('COMMIT');
is($importer->query_safe('SELECT count(*) FROM small'), 5001, 'an import loses no row after a step of the clock');
$_->quit for $open, $importer;

done_testing();
