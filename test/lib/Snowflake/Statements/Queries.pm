package Snowflake::Statements::Queries;

# The grammar's queries.  Each gives the five columns of the scene's tables, so any can stand inside any other.
#
# Every query has one right answer.  Where rows may tie in a sort, and that order matters, the query shows
# only the columns that it sorts by.

use strict;
use warnings;
use parent 'Snowflake::Statements::Expressions';

use List::Util                    qw(min uniq);
use POSIX                         qw(ceil);
use Snowflake::Statements::Chance qw(chance pick several weighted);

my @columns = qw(id other at k v);
my %type_of = (id => 'bigint', other => 'bigint', at => 'timestamptz', k => 'int', v => 'int');

sub query
{
	my ($self) = @_;
	return weighted(
		8 => sub { $self->plain_query },
		4 => sub { $self->grouped_query },
		4 => sub { $self->sorted_query },
		2 => sub { $self->window_query },
		$self->{depth} > 0
		? (5 => sub { $self->set_operation }, 2 => sub { $self->with_query }, 0.5 => sub { $self->recursive_query })
		: ());
}

sub deeper
{
	my ($self, %changes) = @_;
	return $self->with(depth => $self->{depth} - 1, %changes);
}

# A place in a view, function or policy, which sees nothing of the statement.
sub definition
{
	my ($self, %changes) = @_;
	return $self->deeper(outer => [], ctes => [], stored => 1, %changes);
}

sub define
{
	my ($self, $command) = @_;
	push @{ $self->{whole}{definitions} }, $command;
	return;
}

# An item of FROM has its text, its aliases, and the conditions that it needs in the WHERE clause.
sub item
{
	my ($source, $alias, @needs) = @_;
	return { text => "$source $alias", aliases => [$alias], needs => \@needs };
}

# The condition that thins a table out to the rows that this place may give.
sub thinning
{
	my ($self, $alias) = @_;
	my $step = ceil($self->{scene}{rows} / $self->{rows});
	return $step > 1 ? "$alias.v % $step = " . int rand min($step, 2) : ();
}

# The lower bound that one use of a table has, if it has one.
sub lower_bound
{
	my ($self, $id, $is_foreign) = @_;
	return chance($self->{whole}{bounded}) ? $self->later_than($id, $is_foreign) : ();
}

# A policy runs before the statement's own conditions, so it needs a lower bound of its own.
sub create_policies
{
	my ($self) = @_;
	return if $self->{whole}{has_policies}++;
	my $place = $self->definition(depth => 0, local => ['secured']);
	my @kinds = ('PERMISSIVE', $self->{whole}{bounded} == 1 ? () : grep { chance(0.3) } qw(PERMISSIVE RESTRICTIVE));
	$self->define(sprintf 'CREATE POLICY %s ON secured AS %s USING (%s) WITH CHECK (true)',
		$self->name('p'), $_, join ' AND ', $place->condition, $place->lower_bound('secured.id'))
	  for @kinds;
	return;
}

sub table_item
{
	my ($self, $table) = @_;
	my $may_sample = !defined $table;
	$table //= pick($self->{scene}->tables);
	$self->create_policies if $table eq 'secured';
	my $is_foreign = $table =~ /remote|sharded/;
	$self->{whole}{is_foreign} ||= $is_foreign;
	my $alias = $self->name('t');
	my $item = item($table, $alias, $self->thinning($alias), $self->lower_bound("$alias.id", $is_foreign));
	$item->{text} .= ' TABLESAMPLE BERNOULLI (100)' if $may_sample && !$is_foreign && chance(0.02);
	return $item;
}

sub view_item
{
	my ($self) = @_;
	my ($name, $query) = ($self->name('view'), $self->definition->query);
	my $options = pick('', 'WITH (security_barrier)', 'WITH (security_barrier)', 'WITH (security_invoker)');
	$self->define("CREATE VIEW $name $options AS $query");
	return item($name, $self->name('s'));
}

# The planner inlines such a function.
sub function_item
{
	my ($self) = @_;
	my ($name, $query) = ($self->name('function'), $self->definition->query);
	my $condition = Snowflake::Statements::Expressions::comparison(pick('f.at', $self->{scene}->time_of('f.id')), '$1');
	$self->define("CREATE FUNCTION $name(timestamptz) RETURNS SETOF bare STABLE BEGIN ATOMIC SELECT * FROM ($query) f WHERE $condition; END");
	return item("$name(" . $self->constant($self->near_time, 'timestamptz') . ')', $self->name('s'));
}

sub values_item
{
	my ($self) = @_;
	my $scene = $self->{scene};
	my $rows = join ', ', map { sprintf "(%s::bigint, %s::bigint, timestamptz '%s', %d, $_)", $scene->some_id, $scene->some_id, $scene->some_time, pick(0 .. 3) }
	  0 .. pick(0, 3);
	my $item = item("(VALUES $rows)", $self->name('s'));
	$item->{text} .= ' (' . join(', ', @columns) . ')';
	return $item;
}

# In WHERE, an item's conditions would undo an outer join, so they move into a subquery.
sub enclosed
{
	my ($self, $item) = @_;
	return $item unless @{ $item->{needs} };
	my $outputs = select_list($self->with(local => $item->{aliases}, outer => [])->outputs);
	return item(($item->{text} =~ /LATERAL/ ? 'LATERAL ' : '') . "(SELECT $outputs FROM $item->{text} WHERE " . join(' AND ', @{ $item->{needs} }) . ')',
		$self->name('s'));
}

sub join_item
{
	my ($self) = @_;
	my $kind = pick(qw(INNER INNER INNER LEFT LEFT RIGHT FULL CROSS));
	my $left_rows = $self->{rows}**pick(0.4, 0.5, 0.6);
	my $left = $self->deeper(rows => $left_rows)->from_item;
	$left = $self->enclosed($left) if $kind =~ /RIGHT|FULL/;

	my $place = $self->deeper(rows => $self->{rows} / $left_rows);
	my $right =
	  $kind !~ /RIGHT|FULL/ && chance(0.3)
	  ? item('LATERAL (' . $place->with(outer => [ @{ $self->{outer} }, (@{ $left->{aliases} }) x 2 ])->query . ')', $self->name('s'))
	  : $place->from_item;
	$right = $self->enclosed($right) if $kind =~ /LEFT|FULL/;

	# The server can only run a full join that has an equality.
	my @aliases = map { @{ $_->{aliases} } } $left, $right;
	my @pair = map { pick(@{ $_->{aliases} }) } $left, $right;
	my $on = $kind eq 'CROSS' ? '' : ' ON ' . join ' AND ', $kind eq 'FULL' ? $self->equality(@pair) : $place->join_condition(@pair),
	  chance(0.3) ? $place->with(local => \@aliases)->condition : ();
	return { text => "($left->{text} $kind JOIN $right->{text}$on)", aliases => \@aliases, needs => [ map { @{ $_->{needs} } } $left, $right ] };
}

sub from_item
{
	my ($self) = @_;
	return weighted(
		6   => sub { $self->table_item },
		0.2 => sub { $self->values_item },
		@{ $self->{ctes} } ? (15 => sub { my $alias = $self->name('s'); item(pick(@{ $self->{ctes} }), $alias, $self->thinning($alias)) }) : (),
		$self->{depth} > 0
		? ( 8 => sub { item('(' . $self->deeper->query . ')', $self->name('s')) },
			$self->{rows} > 20 ? (8 => sub { $self->join_item }) : (),
			5   => sub { $self->view_item },
			0.7 => sub { $self->function_item })
		: ());
}

# The WHERE clause for this place, with the conditions that its items need at any position.
sub where
{
	my ($self, @needs) = @_;
	splice @needs, rand(@needs + 1), 0, $self->condition for 1 .. pick(0, 0, 1, 1, 1, 1, 2);
	return @needs ? ' WHERE ' . join(' AND ', @needs) : '';
}

# Returns the FROM and WHERE clauses, and the place in which their aliases are known.
sub from_where
{
	my ($self) = @_;
	my $item = $self->from_item;
	my $place = $self->with(local => $item->{aliases});
	return ("FROM $item->{text}" . $place->where(@{ $item->{needs} }), $place);
}

# As from_where(), for a query that sorts.  It often reads one table with lists of values, since a scan
# of an index for such a list may lose the index's order.
sub from_where_to_sort
{
	my ($self) = @_;
	return $self->from_where if chance(0.7);
	my $item = $self->table_item(pick(qw(indexed indexed indexed parted)));
	my $place = $self->with(local => $item->{aliases});
	return ("FROM $item->{text}" . $place->where(@{ $item->{needs} }, map { $place->list_condition } 1 .. pick(1, 1, 2)), $place);
}

# An expression for each column.
sub outputs
{
	my ($self) = @_;
	my $id = $self->id;
	return (
		id    => $id,
		other => chance(0.95) ? $self->column(qw(id other other)) : $self->{scene}->some_id . '::bigint',
		at    => weighted(5 => $self->{scene}->time_of($id), 2 => $self->column('at'), 1 => $self->row_time),
		k     => chance(0.95) ? $self->column('k') : '(' . $self->condition . ')::int',
		v     => $self->column('v'));
}

# A column without an expression is NULL.
sub select_list
{
	my (%outputs) = @_;
	return join ', ', map { ($outputs{$_} // "NULL::$type_of{$_}") . " AS $_" } @columns;
}

sub directed
{
	my (@keys) = @_;
	my $usual = pick('', ' DESC');
	return join ', ', map { $_ . (chance(0.8) ? $usual : pick('', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST')) } @keys;
}

# The names of the columns to sort or group by.  The time usually leads.
sub key_names
{
	return uniq chance(0.85) ? split ' ', pick('at', 'at', 'at id', 'at id', 'at v', 'at k', 'k at', 'k at id', 'at id v', 'at k id', 'id at') : several(3, @columns);
}

sub limit { return pick('LIMIT 1', 'LIMIT 7', 'LIMIT 7', 'LIMIT 25', 'LIMIT 500', 'OFFSET 2', 'LIMIT 10 OFFSET 3') }

# An ending for any query.  It cuts the rows short only after sorting by all of their columns.
sub ending
{
	return weighted(
		12 => '',
		1  => ' OFFSET 0',
		3  => sub { ' ORDER BY ' . directed(several(2, @columns)) },
		2  => sub { ' ORDER BY ' . directed(uniq key_names(), @columns) . ' ' . limit() });
}

sub plain_query
{
	my ($self) = @_;
	my ($clauses, $place) = $self->from_where;
	return 'SELECT ' . (chance(0.08) ? 'DISTINCT ' : '') . select_list($place->outputs) . " $clauses" . ending();
}

# The rows of this query have only one right order.
sub sorted_query
{
	my ($self) = @_;
	my ($clauses, $place) = $self->from_where_to_sort;
	my %outputs = $place->outputs;
	my @keys = key_names();
	my $order = 'ORDER BY ' . directed(@outputs{@keys});
	my %shown = %outputs{@keys};
	return weighted(
		8 => sub { 'SELECT ' . select_list(%shown) . " $clauses $order " . pick('', limit(), limit(), limit()) },
		2 => sub { 'SELECT ' . select_list(%shown{ pick(@keys) }) . " $clauses $order " . limit() },
		1 => sub { 'SELECT ' . select_list(%shown) . " $clauses $order FETCH FIRST " . pick(1, 7) . ' ROWS WITH TIES' },
		1 => sub { 'SELECT DISTINCT ' . select_list(%shown) . " $clauses ORDER BY " . directed(@keys) . ' ' . limit() },
		1 => sub { "SELECT DISTINCT ON ($keys[0]) " . select_list(%shown) . " $clauses ORDER BY " . directed(@keys) },
		1 => sub { 'SELECT ' . select_list(other => 'generate_series(1, 2) * 0 + NULL::bigint', %shown) . " $clauses $order " . limit() });
}

# An aggregate that reads only columns of an enclosing query would belong to that query.
sub aggregate
{
	my ($self, $column) = @_;
	my $place = $self->with(outer => []);
	my $extreme = pick(qw(min max));
	my $call = weighted(
		$column eq 'at'
		? (6 => sub { "$extreme(" . $place->row_time . ')' }, 1 => sub { my $time = $place->row_time; "(array_agg($time ORDER BY " . directed($time) . '))[2]' })
		: $column =~ /id|other/ ? (1 => sub { "$extreme(" . $place->id . ')' })
		:                         (4 => 'count(*)', 1 => sub { 'count(DISTINCT ' . $place->row_time . ')' }));
	$call .= ' FILTER (WHERE ' . $place->condition . ')' if $call !~ /array_agg/ && chance(0.3);
	return "($call)::$type_of{$column}";
}

sub grouped_query
{
	my ($self) = @_;
	my ($clauses, $place) = $self->from_where;
	my %values = $place->with(outer => [], depth => 0)->outputs;
	my @keys = weighted(4 => sub { () }, 2 => 'k', 4 => sub { key_names() });
	my %outputs = ((map { $_ => $place->aggregate($_) } grep { chance(@keys ? 0.7 : 0.4) } @columns), %values{@keys});
	%outputs = map { $_ => $place->aggregate($_) } pick(qw(at v)) if !%outputs || !@keys && chance(0.6);

	my $list = join ', ', @values{@keys};
	$clauses .= ' GROUP BY ' . pick(($list) x 6, "ROLLUP ($list)", "GROUPING SETS (($list), ())") if @keys;
	if (chance(0.3))
	{
		my $time = weighted(1 => sub { $place->aggregate('at') }, map { (2 => $_) } map { $_ eq 'at' ? $values{at} : $self->{scene}->time_of($values{id}) } grep { /at|id/ } @keys);
		$clauses .= ' HAVING ' . Snowflake::Statements::Expressions::comparison($time, $self->constant($self->near_time, 'timestamptz'));
	}
	return 'SELECT ' . select_list(%outputs) . " $clauses" . ending();
}

sub window_query
{
	my ($self) = @_;
	my ($clauses, $place) = $self->from_where_to_sort;
	my %outputs = $place->outputs;
	my @keys = key_names();
	my @parts = chance(0.4) ? pick('k', 'at') : ();
	my $window = join ' ', (map { "PARTITION BY $outputs{$_}" } @parts), 'ORDER BY ' . directed(@outputs{@keys});
	my %shown = map { $_ => $outputs{$_} } @keys, @parts;
	my $frame = "@keys" eq 'at' ? pick('', "RANGE '1 s' PRECEDING", 'GROUPS 1 PRECEDING') : '';

	# The first two do not depend on the order of rows that tie.
	%outputs = weighted(
		2 => sub { (%outputs, v => pick(qw(rank dense_rank)) . "() OVER ($window)::int") },
		2 => sub { (%outputs, v => 'count(*) FILTER (WHERE ' . $place->condition . ") OVER ($window $frame)::int") },
		1 => sub { (%shown,   v => "row_number() OVER ($window)::int") },
		3 => sub { (%shown,   map { $_ => pick(qw(lag lead first_value)) . "($shown{$_}) OVER ($window)" } pick(@keys)) });
	return 'SELECT ' . select_list(%outputs) . " $clauses" . ending();
}

sub set_operation
{
	my ($self) = @_;
	my $operator = pick(('UNION ALL') x 8, 'UNION', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL');
	my $place = $self->deeper(rows => $self->{rows} / 2);
	return join(" $operator ", map { '(' . (chance(0.5) ? $place->simple_query : $place->query) . ')' } 1 .. pick(2, 2, 3)) . ending();
}

# A branch without conditions or joins, which the planner merges into its parent.
sub simple_query
{
	my ($self) = @_;
	my $item = $self->table_item;
	return 'SELECT ' . select_list($self->with(local => $item->{aliases}, depth => 0)->outputs) . " FROM $item->{text}"
	  . (@{ $item->{needs} } ? ' WHERE ' . join ' AND ', @{ $item->{needs} } : '');
}

sub with_query
{
	my ($self) = @_;
	my $name = $self->name('cte');
	my $query = $self->deeper(rows => min($self->{rows}, $self->{scene}{rows}))->query;
	return "WITH $name AS " . pick('', 'MATERIALIZED', 'NOT MATERIALIZED') . " ($query) "
	  . $self->with(ctes => [ @{ $self->{ctes} }, $name ])->plain_query;
}

# Follows "other" from row to row, twice.
sub recursive_query
{
	my ($self) = @_;
	my ($name, $start) = ($self->name('cte'), $self->deeper(rows => $self->{rows} / 3)->query);
	my $step = $self->with(rows => $self->{scene}{rows})->table_item;
	my ($alias) = @{ $step->{aliases} };
	my $where = $self->with(local => [ $alias, $name ], depth => 0)->where(@{ $step->{needs} }, "$alias.id = $name.other", "$name.level < 2");
	my $list = join ', ', @columns;
	return "WITH RECURSIVE $name ($list, level) AS (SELECT " . join(', ', map { "${_}::$type_of{$_}" } @columns) . ", 0 FROM ($start) start UNION ALL SELECT "
	  . join(', ', map { "$alias.${_}::$type_of{$_}" } @columns) . ", $name.level + 1 FROM $name, $step->{text}$where) SELECT $list FROM $name";
}

1;
