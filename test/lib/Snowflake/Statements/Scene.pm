package Snowflake::Statements::Scene;

# A database with random rows of one layout, in tables of every kind.
#
# Each table exists twice.  In the schema "actual", snowflake_timestamp() is the extension's.  The schema
# "opaque" has a function of that name in PL/pgSQL, of which the planner knows nothing.  So the search
# path alone decides which of the two decoders a statement gets.
#
# Every table has the columns id, other (another row's id), at (another row's time), k (a few kinds)
# and v (a row number that does not follow the id).

use strict;
use warnings;

use List::Util                    qw(shuffle uniq);
use Snowflake::Statements::Chance qw(chance pick several);

my $columns = 'id, other, at, k, v';
my $definitions = 'id bigint, other bigint, at timestamptz, k int, v int';

# Midnights, and the moments at which the clocks change in the time zones of Expressions.pm.
my @moments = map { "$_:00Z" } '2025-03-09 05', '2025-03-09 07', '2025-04-06 03', '2025-09-07 04', '2025-11-02 05',
  '2025-11-02 06', '2026-01-01 00', '2026-01-01 05', '2011-12-30 10';
my @shifts = (qw(0 0 0 1ms -1ms 10ms -10ms 1s -1s), map { $_ * 30 . 'min' } -49 .. -47, -3 .. 3, 46 .. 49);

# new(NODE, LAYOUT, TIMELESS): with TIMELESS, the tables also have ids that hold no time.
sub new
{
	my ($class, $node, $layout, $timeless) = @_;
	my $self = bless { node => $node, layout => $layout, timeless => $timeless, database => 'scene' }, $class;

	$node->sql('SET client_min_messages = error; DROP DATABASE IF EXISTS scene (FORCE); DROP ROLE IF EXISTS member;
		CREATE ROLE member; CREATE DATABASE scene OWNER member');
	$self->_run('CREATE EXTENSION snowflake; CREATE EXTENSION postgres_fdw; CREATE DOMAIN identifier AS bigint;
		CREATE FUNCTION costly(anyelement) RETURNS anyelement LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$BEGIN RETURN $1; END$$');
	$self->_choose_rows;
	$self->_create_decoder;
	$self->_create_server;

	# Only a restore may build an index or a partition on the time over ids that hold none.
	my $tables = join ";\n", $self->_indexed_tables, $self->_partitioned_tables, $self->_checked_tables, $self->_other_tables;
	$self->_run("SET ROLE member; SET check_function_bodies = off; SET client_min_messages = warning;
		SET search_path = $_, public;" . $tables =~ s/\@SCHEMA\@/$_/gr)
	  for qw(actual opaque);

	# Some tables have no statistics.
	my @analyzed = grep { !/remote/ && chance(0.8) } uniq $self->tables;
	$self->_run('SET client_min_messages = error; VACUUM ANALYZE source' . join '', map { ", actual.$_, opaque.$_" } @analyzed);
	return $self;
}

sub tables { return qw(plain plain bare indexed indexed timed parted parted by_time by_kind family checked secured typed remote sharded) }

# The decoder's call on an id.  The standard layout is often left out, and its ids can be read in a second one.
sub time_of
{
	my ($self, $id) = @_;
	return "snowflake_timestamp($id, 'epoch=2024-12-31')" if $self->{layout} eq 'standard' && !$self->{timeless} && chance(0.05);
	return $self->{layout} eq 'standard' && chance(0.5) ? "snowflake_timestamp($id)" : "snowflake_timestamp($id, '$self->{layout}')";
}

sub some_id   { my ($self) = @_; return pick(@{ $self->{ids} }) }
sub some_time { my ($self) = @_; return pick(@{ $self->{times} }) }

# A time in the first half of the rows' times, but so late that no time zone takes it back to the epoch.
sub later_time
{
	my ($self) = @_;
	my @times = grep { /^2025-(0[3-9]|1)/ } @{ $self->{times} };
	return $times[ rand() * rand() * @times ];
}

sub _run
{
	my ($self, $sql) = @_;
	return $self->{node}->sql($sql, $self->{database});
}

# Several ids share each tick, and the layout's first and last ids are there too.
sub _choose_rows
{
	my ($self) = @_;
	my $layout = "'$self->{layout}'";
	my $times = join ', ', map { sprintf "(timestamptz '%s' + interval '%s')", pick(@moments), pick(@shifts) } 1 .. 32;
	my @rows = map { [ split /\|/ ] } split /\n/, $self->_run("
		SELECT id, snowflake_timestamp(id, $layout) FROM (
			SELECT unnest(ARRAY[snowflake_min_id(at, $layout), snowflake_min_id(at, $layout) + 5, snowflake_max_id(at, $layout)])
			FROM (VALUES $times) times (at) WHERE at > (snowflake_layout_info($layout)).epoch
			UNION SELECT unnest(ARRAY[1::bigint << 40, (1::bigint << 40) + 1, last - 1, last]) FROM snowflake_max_id('infinity', $layout) last
		) ids (id) ORDER BY id");
	$self->{ids} = [ map { $_->[0] } @rows ];
	$self->{times} = [ map { $_->[1] } @rows ];
	$self->{epoch} = $self->_run("SELECT epoch FROM snowflake_layout_info($layout)");

	my $number = 0;
	my @values = map { sprintf "(%s, %s, %s, %s, %d)", $_, chance(0.05) ? 'NULL' : $self->some_id,
		  chance(0.05) ? 'NULL' : "'" . $self->some_time . "'", pick(0 .. 3, 0 .. 3, 'NULL'), $number++ }
	  shuffle @{ $self->{ids} }, ('NULL') x 3, $self->{timeless} ? (1, 2, 3, -99) : ();
	$self->{rows} = @values;
	$self->_run("SET ROLE member; CREATE SCHEMA actual; CREATE SCHEMA opaque;
		CREATE TABLE source ($definitions); INSERT INTO source VALUES " . join ', ', @values);
	return;
}

# An id that holds no time reads as the epoch, which is before the time of every other row.
sub _create_decoder
{
	my ($self) = @_;
	my $opaque = 'LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 11';
	$self->_run("
		CREATE FUNCTION opaque.snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'standard') RETURNS timestamptz $opaque
			AS \$\$BEGIN RETURN CASE WHEN id <= 3 THEN '$self->{epoch}' ELSE public.snowflake_timestamp(id, layout) END; END\$\$;
		CREATE FUNCTION opaque.snowflake_time_condition(boolean) RETURNS boolean $opaque AS 'BEGIN RETURN \$1; END'");
	return;
}

sub _create_server
{
	my ($self) = @_;
	my $options = join ', ', "host '${\ $self->{node}->host}'", "port '${\ $self->{node}->port}'", "dbname '$self->{database}'",
	  grep { chance(0.5) } "extensions 'snowflake'", "use_remote_estimate 'on'", "async_capable 'on'";
	$self->_run("CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS ($options);
		GRANT USAGE ON FOREIGN SERVER loopback TO member;
		CREATE USER MAPPING FOR PUBLIC SERVER loopback OPTIONS (user '${\ $self->_run('SELECT current_user')}', password_required 'false')");
	return;
}

# Inserts the rows as a dump would, with their values written out and with no search path.
sub _fill
{
	my ($table, $condition) = @_;
	$condition = ($condition // 'true') =~ s/(?=snowflake_timestamp)/opaque./gr;
	return "SELECT \$\$SELECT set_config('search_path', '', false)\$\$,
			'INSERT INTO \@SCHEMA\@.$table ($columns) VALUES ' || string_agg(format('(%L, %L, %L, %L, %L)', $columns), ', '),
			'SET search_path = \@SCHEMA\@, public'
		FROM source WHERE $condition \\gexec\n";
}

# No release has decoded a negative id, so a table whose definition holds the time cannot have one.
my $not_negative = '(id < 0) IS NOT TRUE';

sub _index
{
	my ($table, @keys) = @_;
	return "CREATE INDEX ON $table (" . join(', ', map { $_ . pick('', '', '', ' DESC', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST') } @keys) . ')';
}

sub _indexed_tables
{
	my ($self) = @_;
	return (
		(map { "CREATE TABLE $_ ($definitions)" } qw(plain bare indexed timed)),
		(map { _fill($_) } qw(plain bare indexed)), _fill('timed', $not_negative),
		'CREATE UNIQUE INDEX ON plain (id)',
		(map { _index('indexed', split) } 'k id', 'id k', several(3, 'id', 'other', 'other id', 'id other', 'k v id', 'k id v', 'at id')),
		'CREATE INDEX ON indexed ' . pick('USING brin (id)', 'USING hash (id)', '(id) WHERE k = 1', '(id) INCLUDE (other, at, k, v)'),
		(map { _index('timed', @$_) } [ $self->time_of('id') ], several(2, ['id'], [ 'k', $self->time_of('id') ], [ $self->time_of('id'), 'id' ])),
		sprintf("CREATE INDEX ON timed (k) WHERE %s > '%s'", $self->time_of('id'), $self->some_time));
}

# The bounds of "parted" fall inside ticks, and one of its partitions has its columns in another order.
sub _partitioned_tables
{
	my ($self) = @_;
	my ($low, $middle, $high) = map { $self->{ids}[ (@{ $self->{ids} } - 4) * ($_ + rand 0.2) ] } 0.2, 0.45, 0.7;
	my $time = $self->later_time;
	return (
		"CREATE TABLE parted ($definitions, UNIQUE (id)) PARTITION BY RANGE (id)",
		"CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ($low)",
		'CREATE TABLE parted_middle (v int, k int, at timestamptz, other bigint, id bigint)',
		"ALTER TABLE parted ATTACH PARTITION parted_middle FOR VALUES FROM ($low) TO ($middle)",
		"CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM ($middle) TO (MAXVALUE) PARTITION BY RANGE (id)",
		"CREATE TABLE parted_early PARTITION OF parted_high FOR VALUES FROM (MINVALUE) TO ($high)",
		'CREATE TABLE parted_late PARTITION OF parted_high DEFAULT',
		'CREATE TABLE parted_nulls PARTITION OF parted DEFAULT',
		_index('parted_high', $self->time_of('id')), _index('parted', qw(k id)), _fill('parted'),

		"CREATE TABLE by_time ($definitions) PARTITION BY RANGE (${\ $self->time_of('id')})",
		"CREATE TABLE by_time_early PARTITION OF by_time FOR VALUES FROM (MINVALUE) TO ('$time')",
		"CREATE TABLE by_time_late PARTITION OF by_time FOR VALUES FROM ('$time') TO ('2026-01-01 05:00Z')",
		'CREATE TABLE by_time_rest PARTITION OF by_time DEFAULT',
		_index('by_time', pick('id', $self->time_of('id'))), _fill('by_time', $not_negative),

		"CREATE TABLE by_kind ($definitions) PARTITION BY LIST (k)",
		'CREATE TABLE by_kind_low PARTITION OF by_kind FOR VALUES IN (0, 1)',
		'CREATE TABLE by_kind_rest PARTITION OF by_kind DEFAULT PARTITION BY HASH (id)',
		(map { "CREATE TABLE by_kind_$_ PARTITION OF by_kind_rest FOR VALUES WITH (MODULUS 2, REMAINDER $_)" } 0, 1),
		_index(pick(qw(by_kind by_kind by_kind_rest)), 'id'), _fill('by_kind'),

		"CREATE TABLE sharded ($definitions) PARTITION BY RANGE (id)",
		"CREATE TABLE sharded_here PARTITION OF sharded FOR VALUES FROM ($low) TO (MAXVALUE)",
		_index('sharded_here', 'id'), _fill('sharded', "id >= $low"),
		"CREATE FOREIGN TABLE sharded_there PARTITION OF sharded FOR VALUES FROM (MINVALUE) TO ($low)
			SERVER loopback OPTIONS (schema_name '\@SCHEMA\@', table_name 'parted_low')");
}

# A user may write the planner's marker in a constraint.  The planner reads a constraint in the middle of
# another query, where the table has another number and other columns, so the columns vary.
sub _checked_table
{
	my ($self, $table, $share) = @_;
	my ($time, $bound) = ($self->time_of('id'), $self->later_time);
	my $condition = pick("$time >= '$bound'", "$time < '$bound'", "at > '$bound'", "$time > '$bound' OR k = 1", 'k IN (0, 1, 2)', 'v IS NOT NULL');
	my $padding = join '', map { "unused$_ int, " } 1 .. pick(0, 1, 3, 20);
	return (
		"CREATE TABLE $table (gone int, $padding $definitions, CHECK (" . (chance(0.8) ? 'snowflake_time_condition' : '') . "($condition)))",
		"ALTER TABLE $table DROP gone", _index($table, 'id'),
		_fill($table, "$share AND $not_negative AND ($condition)"));
}

sub _checked_tables
{
	my ($self) = @_;
	return (
		$self->_checked_table('checked', 'true'),
		"CREATE TABLE family ($definitions)", _fill('family', 'v % 3 = 0'), _index('family', 'id'),
		map { ($self->_checked_table("child$_", "v % 3 = $_"), "ALTER TABLE child$_ INHERIT family") } 1, 2);
}

# Each statement that reads "secured" makes its own policies for it.
sub _other_tables
{
	return (
		"CREATE TABLE secured ($definitions, UNIQUE (id))", _fill('secured'),
		'ALTER TABLE secured ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY',
		'CREATE TABLE typed (id snowflake_id UNIQUE, other identifier, at timestamptz, k int, v int)', _fill('typed'),
		"CREATE TABLE far ($definitions, UNIQUE (id))", _fill('far'),
		"CREATE FOREIGN TABLE remote ($definitions) SERVER loopback OPTIONS (schema_name '\@SCHEMA\@', table_name 'far')");
}

1;
