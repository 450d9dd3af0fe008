package Snowflake::Counts;

# The parts of the benchmark that count the instructions of whole statements.  Each is parsed every time.

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(pairs);
use Snowflake::Callgrind;
use Snowflake::Report qw(table);

our @EXPORT_OK = qw(planning pagination first_query ddl);

my @with_and_without = ('', 'with the extension', 'without it', 'ratio');

sub ratio_row
{
	my ($label, $ours, $theirs) = @_;
	return [ $label, $ours, $theirs, sprintf '%.3f', $ours / $theirs ];
}

# Each case is [LABEL, OUR STATEMENT, THEIRS].
sub ratio_rows
{
	my ($cluster, $options, @cases) = @_;
	my @counts = pairs $cluster->count($options, map { @$_[ 1, 2 ] } @cases);
	return map { ratio_row($cases[$_][0], @{ $counts[$_] }) } 0 .. $#cases;
}

# Rows for statements that do not use the extension, beside it and on a server that has no trace of it.
sub with_and_without
{
	my (@statements) = @_;
	my $tables = 'CREATE TABLE t (id bigint PRIMARY KEY, n int)';
	my $cluster = Snowflake::Callgrind->new;
	$cluster->sql('CREATE DATABASE with_it; CREATE DATABASE without_it');
	$cluster->sql("CREATE EXTENSION snowflake; $tables; CREATE TABLE ours (id bigint PRIMARY KEY DEFAULT snowflake_nextval())", 'with_it');
	$cluster->sql("$tables; CREATE TABLE ours (id bigserial PRIMARY KEY)", 'without_it');

	# The session has used the extension before.
	my (undef, @with) = $cluster->count({ database => 'with_it', times => 20 }, 'SELECT FROM ours WHERE snowflake_timestamp(id) > now()', @statements);
	my (undef, @without) = $cluster->count({ database => 'without_it', times => 20, preload => '' }, 'SELECT FROM ours WHERE id > 0', @statements);
	return map { ratio_row("`$statements[$_]`", $with[$_], $without[$_]) } 0 .. $#statements;
}

sub planning
{
	my @rows = with_and_without('SELECT * FROM t', 'SELECT * FROM t WHERE id = 1', 'SELECT * FROM t a JOIN t b ON a.n = b.id WHERE a.id < 9');
	$_->[-1] <= 1.01 or die "The extension adds more than 1% to $_->[0]: the ratio is $_->[-1].\n" for @rows;
	return table('Instructions for queries that do not use the extension', \@with_and_without, @rows);
}

sub ddl
{
	my @rows = with_and_without(
		'CREATE TABLE u (id bigserial PRIMARY KEY, n int DEFAULT 0, t bigint REFERENCES t); DROP TABLE u',
		'CREATE TEMP TABLE u (n int); DROP TABLE u',
		'ALTER TABLE t ADD c int DEFAULT 1; ALTER TABLE t DROP c',
		'ALTER TABLE t ALTER n SET DEFAULT 2',
		'CREATE INDEX i ON t (n); DROP INDEX i',
		'CREATE VIEW v AS TABLE t; DROP VIEW v');
	return table('Instructions for DDL that does not use the extension', \@with_and_without, @rows);
}

# Makes a view of the id's time, and a table with the same rows whose time is stored and indexed.
sub twins
{
	my ($name, $rows, $step, $days) = @_;
	my $day = sub { "timestamptz '2026-01-01Z' + interval '" . 24 * shift() . " hours'" };
	my @partitions = map {
		my ($from, $to) = ($day->($_), $day->($_ + 1));
		"CREATE TABLE ${name}_ids_$_ PARTITION OF ${name}_ids FOR VALUES FROM (snowflake_min_id($from)) TO (snowflake_min_id($to));
		 CREATE TABLE ${name}_stored_$_ PARTITION OF ${name}_stored FOR VALUES FROM ($from) TO ($to);"
	} 0 .. $days - 1;
	my ($by_id, $by_time) = map { $days ? "PARTITION BY RANGE ($_)" : '' } qw(id created_at);
	return "CREATE TABLE ${name}_ids (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), v int) $by_id;
		CREATE TABLE ${name}_stored (id bigint NOT NULL, v int, created_at timestamptz NOT NULL) $by_time; @partitions
		CREATE INDEX ON ${name}_stored (created_at, id);
		CREATE VIEW $name AS SELECT *, snowflake_timestamp(id) AS created_at FROM ${name}_ids;
		CREATE VIEW ${name}_twin AS TABLE ${name}_stored;
		INSERT INTO ${name}_ids SELECT snowflake_compose(${\ $day->(0)} + n / 2 * interval '$step', 7, n % 2), hashint4(n) FROM generate_series(0, $rows - 1) n;
		INSERT INTO ${name}_stored TABLE $name;
		VACUUM ANALYZE ${name}_ids, ${name}_stored;";
}

sub pagination
{
	my $cluster = Snowflake::Callgrind->new;
	$cluster->sql(twins('posts', 20_000, '1 min', 0) . twins('days', 20_000, '144 min', 1000)
		  . 'CREATE TABLE keys AS SELECT id, id::snowflake_id AS typed FROM posts LIMIT 1000; VACUUM ANALYZE keys');
	my $cursor = $cluster->sql("SELECT format('(%L, %s)', created_at, id) FROM posts ORDER BY id OFFSET 2000 LIMIT 1") =~ s/\n//r;
	my @cases = map { my ($label, $query) = @$_; [ "`$label`", map { sprintf $query, $_ } qw(posts posts_twin) ] } pairs(
		'ORDER BY created_at DESC LIMIT 10'    => 'SELECT * FROM %s ORDER BY created_at DESC LIMIT 10',
		'ORDER BY created_at DESC, v LIMIT 10' => 'SELECT * FROM %s ORDER BY created_at DESC, v LIMIT 10',
		'lag() OVER (ORDER BY created_at)'     => 'SELECT *, lag(v) OVER (ORDER BY created_at) FROM %s LIMIT 10',
		'(created_at, id) < (a, b)'            => "SELECT * FROM %s WHERE (created_at, id) < $cursor ORDER BY created_at DESC, id DESC LIMIT 10",
		'BETWEEN'                              => "SELECT * FROM %s WHERE created_at BETWEEN '2026-01-03 00:00Z' AND '2026-01-03 00:04Z'",
		'max(created_at)'                      => 'SELECT max(created_at) FROM %s');
	push @cases,
	  [ '`created_at::date = constant` on 1,000 partitions, against a range of the stored column',
		"SELECT * FROM days WHERE created_at::date = '2027-01-01'",
		"SELECT * FROM days_twin WHERE created_at >= '2027-01-01' AND created_at < '2027-01-02'" ],
	  [ '`json_agg` of 1,000 `snowflake_id`, against `bigint`', map { "SELECT json_agg($_) FROM keys" } qw(typed id) ];
	return table('Instructions for a page of 20,000 rows', [ '', "by the id's time", 'by a stored and indexed column', 'ratio' ],
		ratio_rows($cluster, { times => 5 }, @cases));
}

# The other tables spell their layout, so that a search of the catalogs for layouts would meet each of them.
sub first_query
{
	my $cluster = Snowflake::Callgrind->new;
	my @sizes = (10, 5000);
	for my $size (@sizes)
	{
		$cluster->sql("CREATE DATABASE beside_$size");
		$cluster->sql(join('', 'CREATE EXTENSION snowflake;', twins('posts', 1000, '1 min', 0),
			map { "CREATE TABLE t$_ (id bigint PRIMARY KEY DEFAULT snowflake_nextval('standard'), n int DEFAULT 0);" } 1 .. $size), "beside_$size");
	}

	my $time = "'2026-01-01 08:15Z'";
	my @conditions = ("snowflake_timestamp(id) > $time", "id > snowflake_max_id($time)");
	my @rows;
	for my $size (@sizes)
	{
		# The first connection to a database writes a cache for the later ones.
		my (undef, $stored, @ours) = map { $cluster->count({ database => "beside_$size" }, $_) }
		  ("SELECT * FROM posts_stored WHERE created_at > $time") x 2,
		  map { "SELECT * FROM posts_ids WHERE $_" } @conditions;
		push @rows, map { ratio_row("`$conditions[$_]`, beside $size tables", $ours[$_], $stored) } 0 .. $#ours;
	}
	return table("Instructions for a connection's first time query", [ '', "by the id's time", 'by a stored and indexed column', 'ratio' ], @rows);
}

1;
