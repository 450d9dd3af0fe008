package Snowflake::Statements::Expressions;

# The grammar's values and conditions.  Queries.pm adds the queries, and Commands.pm the whole statements.
#
# An object stands for one place in a statement, and with() makes the object for a place inside it.
#
#   scene     the tables and their rows
#   whole     what the whole statement has gathered: its names, parameters and definitions
#   depth     how many more levels of queries may follow
#   rows      about how many rows a query may give here, which keeps nested joins small
#   local     the aliases of this query's FROM clause
#   outer     the aliases of enclosing queries that may be read here
#   ctes      the names of the WITH queries that may be read here
#   stored    whether this is part of a view, function or policy, which can have no parameters

use strict;
use warnings;

use Snowflake::Statements::Chance qw(chance pick weighted);

sub with
{
	my ($self, %changes) = @_;
	return bless { %$self, %changes }, ref $self;
}

sub name
{
	my ($self, $prefix) = @_;
	return $prefix . ++$self->{whole}{names};
}

# Havana repeats and skips midnight, Santiago the hour before it, and Apia has skipped a day.
sub zone { return pick(qw(UTC UTC America/New_York Asia/Kathmandu America/Havana America/Santiago Pacific/Apia XXX+100 XXX-100)) }

sub alias
{
	my ($self) = @_;
	return pick(@{ $self->{ @{ $self->{outer} } && chance(0.2) ? 'outer' : 'local' } });
}

sub column
{
	my ($self, @names) = @_;
	return $self->alias . '.' . pick(@names);
}

sub id
{
	my ($self) = @_;
	return weighted(
		30 => sub { $self->column('id') },
		6  => sub { $self->column('other') },
		1  => sub { 'coalesce(' . $self->column('id') . ', ' . $self->column('other') . ')' },
		1  => sub { '(' . $self->column('id') . ' + 0)' });
}

# Outside a table, the column "at" is usually the decoder's call in a subquery.
sub row_time
{
	my ($self) = @_;
	return chance(0.7) ? $self->{scene}->time_of($self->id) : $self->column('at');
}

# A value of the type, as a literal or as one of the things that the planner cannot fold.
sub constant
{
	my ($self, $value, $type) = @_;
	my $parameters = $self->{stored} ? undef : $self->{whole}{parameters};
	return '$' . push @$parameters, [ "($value)::$type", $type ] if $parameters && chance(0.5);
	return weighted(16 => "($value)::$type", 2 => "(SELECT ($value)::$type)::$type", 1 => "costly(($value)::$type)");
}

# The time of a row, or a hair from it.
sub near_time
{
	my ($self) = @_;
	my $time = "timestamptz '" . $self->{scene}->some_time . "'";
	return $time if chance(0.5);
	my $shift = pick('1 us', '-1 us', '999 us', '1 ms', '-1 ms', '5 ms', '-0.5 s');
	return chance(0.5) ? "$time + '$shift'" : "($time AT TIME ZONE 'UTC' + '$shift') AT TIME ZONE 'UTC'";
}

sub odd_bound
{
	my ($self) = @_;
	return pick('now()', '(SELECT now())', 'current_date', 'localtimestamp', "now() - interval '1 day'", 'clock_timestamp()') if chance(0.3);
	return $self->constant(@{ pick(
		(map { ([ 'NULL', $_ ], [ "'infinity'", $_ ], [ "'-infinity'", $_ ], [ "'1969-12-31'", $_ ]) } qw(timestamptz timestamp date)),
		(map { [ "'$_'", 'date' ] } '5000000-01-01', '4714-11-24 BC'),
		(map { [ "'$_'", 'timestamp' ] } '294276-12-31 23:59:59', '4714-11-24 00:00 BC', '2025-11-02 01:30', '2025-03-09 02:30'),
		([ "'$self->{scene}{epoch}'", 'timestamptz' ]) x 2) });
}

sub bound
{
	my ($self) = @_;
	return weighted(
		12 => sub { $self->constant($self->near_time, pick(qw(timestamptz timestamptz timestamptz timestamp date))) },
		3  => sub { $self->odd_bound },
		3  => sub { $self->row_time });
}

# A lower bound that leaves out the ids that hold no time.  postgres_fdw keeps a stable bound at home, and
# may send another call of the decoder ahead of it, so a foreign table's bound is a literal.
sub later_than
{
	my ($self, $id, $is_foreign) = @_;
	my $time = $self->{scene}->time_of($id);
	my $bound = "timestamptz '" . $self->{scene}->later_time . "'";
	$bound = $self->constant($bound . pick('', '', " - interval '1 day'"), pick(qw(timestamptz timestamptz timestamp date))) unless $is_foreign;
	return pick("$time > $bound", "$time >= $bound", "$bound < $time", "$time BETWEEN $bound AND '2090-01-01'");
}

# A format that truncates a time, or puts it in a time zone.
sub calendar
{
	my ($zone, $unit) = (zone(), pick(qw(second minute hour day day day week month quarter year)));
	return pick('(%s)::date', '(%s)::date', '(%s)::date', '(%s)::timestamp', "((%s) AT TIME ZONE '$zone')", "((%s) AT TIME ZONE '$zone')::date",
		"date_trunc('$unit', %s)", "date_trunc('$unit', %s, '$zone')", "date_trunc('$unit', (%s) AT TIME ZONE '$zone')",
		"date_trunc('$unit', %s)::date", "(date_trunc('$unit', (%s) AT TIME ZONE '$zone') AT TIME ZONE '$zone')");
}

sub operator { return pick(qw(< < <= <= > > >= >= = <>)) }

sub comparison
{
	my ($value, $bound) = @_;
	return join ' ' . operator() . ' ', chance(0.8) ? ($value, $bound) : ($bound, $value);
}

sub calendar_condition
{
	my ($self) = @_;
	my $form = calendar();
	my $day = "date '" . ($self->{scene}->some_time =~ s/ .*//r) . "'";
	return weighted(
		3 => sub { comparison(sprintf($form, $self->row_time), sprintf pick($form, calendar()), $self->near_time) },
		2 => sub { comparison(sprintf($form, $self->row_time), $self->bound) },
		2 => sub { sprintf "$form = $form", $self->row_time, $self->near_time },
		2 => sub { sprintf "$form %s %s", $self->row_time, pick('=', operator()), $self->constant($day, 'date') });
}

sub range_condition
{
	my ($self) = @_;
	my ($from, $to) = map { "'$_'" } sort map { $self->{scene}->some_time } 1, 2;
	my ($time, $ends) = ($self->row_time, pick('[]', '[)', '(]', '()'));
	my $range = $self->constant("tstzrange(" . pick("$from, $to", "$from, $to", "$from, NULL", "NULL, $to") . ", '$ends')", 'tstzrange');
	return pick("$time <@ $range", "$range @> $time", "${time}::date <@ daterange(NULL, (timestamptz $to)::date) AND $range IS NOT NULL");
}

# A cursor, as ORMs write one.
sub row_condition
{
	my ($self) = @_;
	my ($scene, $alias) = ($self->{scene}, $self->alias);
	my $row = int rand @{ $scene->{ids} };
	my @time = (pick($scene->time_of("$alias.id"), "$alias.at"), chance(0.8) ? $self->constant("'$scene->{times}[$row]'", 'timestamptz') : $self->bound);
	my @id = ("$alias.id", chance(0.9) ? $self->constant(pick($scene->{ids}[$row], $scene->some_id), 'bigint') : 'NULL');
	my @kind = ("$alias.k", pick(0 .. 3));
	my @fields = @{ pick(([ \@time, \@id ]) x 4, [ \@time, \@kind ], [ \@kind, \@time ], [ \@time, \@kind, \@id ]) };
	return comparison(map { my $side = $_; '(' . join(', ', map { $_->[$side] } @fields) . ')' } 0, 1);
}

sub time_condition
{
	my ($self) = @_;
	return weighted(
		12 => sub { comparison($self->row_time, $self->bound) },
		3 => sub { join ' ', $self->row_time, pick(('BETWEEN') x 3, 'NOT BETWEEN', 'BETWEEN SYMMETRIC'), $self->bound, 'AND', $self->bound },
		5 => sub { $self->calendar_condition },
		1 => sub { '(' . $self->range_condition . ')' },
		3 => sub { $self->row_condition },
		1 => sub { $self->row_time . pick(' IS NULL', ' IS NOT NULL', ' IS NOT NULL') },
		1 => sub { $self->row_time . ' IN (' . join(', ', map { "'" . $self->{scene}->some_time . "'" } 1 .. 12) . ')' });
}

sub list_condition
{
	my ($self) = @_;
	my $any = sub { my ($type, @values) = @_; ' = ANY (' . $self->constant("'{" . join(',', @values) . "}'", "${type}[]") . ')' };
	return weighted(
		3 => sub { $self->column('k') . $any->('int', map { pick(0 .. 3) } 1 .. 3) },
		2 => sub { $self->column(qw(id id other)) . $any->('bigint', map { $self->{scene}->some_id } 1 .. 15) },
		1 => sub { $self->column('v') . $any->('int', map { int rand 90 } 1 .. 25) });
}

# These never use <= or >= on an id, so that a plan with one of those shows a rewrite.
sub other_condition
{
	my ($self) = @_;
	return weighted(
		3 => sub { $self->column('k') . pick(' = ', ' = ', ' < ', ' <> ') . pick(1 .. 3) },
		6 => sub { $self->list_condition },
		1 => sub { $self->column(qw(id other)) . pick(' < ', ' > ', ' = ') . $self->{scene}->some_id },
		1 => sub { $self->column(qw(id other k)) . pick(' IS NULL', ' IS NOT NULL', ' IS NOT NULL') });
}

sub subquery_condition
{
	my ($self) = @_;
	my $inside = $self->with(depth => $self->{depth} - 1, rows => 12, outer => chance(0.7) ? $self->{local} : []);
	my ($query, $alias) = ($inside->query, $self->name('s'));
	my $from = "FROM ($query) $alias";
	my $time = pick("$alias.at", $self->{scene}->time_of("$alias.id"));
	return weighted(
		3 => sub { pick('', 'NOT ') . "EXISTS (SELECT $from WHERE " . $self->with(depth => 0)->join_condition($self->alias, $alias) . ')' },
		1 => sub { pick('', 'NOT ') . "EXISTS ($query)" },
		1 => sub { $self->id . pick(' IN', ' IN', ' NOT IN') . " (SELECT $alias.id $from)" },
		2 => sub { join ' ', $self->row_time, pick('IN', '< ANY', '>= ALL'), "(SELECT $time $from)" },
		2 => sub { comparison($self->row_time, '(SELECT ' . pick(qw(min max)) . "($time) $from)") });
}

# condition(LEVELS): with at most so many levels of connectives.
sub condition
{
	my ($self, $levels) = @_;
	$levels //= pick(0, 0, 0, 1, 1, 2, 3);
	my $nested = sub { my ($format) = @_; sprintf $format, map { $self->condition($levels - 1) } $format =~ /%s/g };
	return weighted(
		10 => sub { $self->time_condition },
		3  => sub { $self->other_condition },
		$self->{depth} > 0 ? (1 => sub { $self->subquery_condition }) : (),
		$levels > 0
		? ( 22 => sub { $nested->(pick('(%s AND %s)', '(%s OR %s)', '(%s OR %s)', '(%s OR %s OR %s)', 'NOT (%s)', 'NOT (%s AND %s)')) },
			3 => sub { $nested->(pick('((%s) IS NULL OR %s)', '(%s) IS NOT TRUE', 'coalesce(%s, true)', 'CASE WHEN %s THEN %s ELSE true END', '(%s) = (%s)')) },
			2 => sub { $nested->('snowflake_time_condition(%s)') })
		: ());
}

# An equality between two aliases, which a merge join or a hash join can use.
sub equality
{
	my ($self, @aliases) = @_;
	my $scene = $self->{scene};
	return weighted(
		3 => sub { join ' = ', map { "$_." . pick(qw(id id other)) } @aliases },
		4 => sub { join ' = ', map { chance(0.7) ? $scene->time_of("$_.id") : "$_.at" } @aliases },
		1 => sub { join ' = ', map { $scene->time_of("$_.id") . '::date' } @aliases },
		2 => sub { join ' = ', map { "$_.k" } @aliases });
}

# A condition that joins two aliases.
sub join_condition
{
	my ($self, @aliases) = @_;
	my ($left, $right) = map { $self->with(local => [$_], outer => [])->row_time } @aliases;
	return weighted(
		6 => sub { $self->equality(@aliases) },
		3 => sub { comparison($left, $right) },
		1 => "$left BETWEEN $right - interval '1 hour' AND $right + interval '1 s'",
		1 => sub { $self->with(local => \@aliases)->condition });
}

1;
