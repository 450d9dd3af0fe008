package Snowflake::Statements::Commands;

# The grammar's whole statements, with the settings and definitions that they run under.

use strict;
use warnings;
use parent 'Snowflake::Statements::Queries';

use Snowflake::Statements::Chance qw(chance pick weighted);

# generate(SCENE) returns a statement with these fields:
#
#   script    the commands to run in one transaction
#   explain   the commands that show its plan instead
#   ordered   whether the order of its rows counts
#   by_time   whether it gives only ids, each selected by its own time
#   bounded   whether every use of a table has a lower bound that leaves out the ids without a time
sub generate
{
	my ($class, $scene) = @_;
	my $whole = {
		definitions => [],
		parameters  => chance(0.3)        ? []              : undef,
		bounded     => $scene->{timeless} ? pick(1, 1, 0.6, 0) : 0
	};
	my $self = bless { scene => $scene, whole => $whole, depth => pick(0, 1, 1, 2, 2, 2, 3, 4), rows => 1500, outer => [], ctes => [] }, $class;
	my $command = weighted(
		14 => sub { $self->query },
		4  => sub { $whole->{ordered} = 1; $self->sorted_query },
		1  => sub { $self->locking_query },
		2  => sub { $self->selection_by_time },
		2  => sub { $self->update_or_delete },
		1  => sub { $self->upsert },
		1  => sub { $self->merge });

	my @before = ($self->settings, @{ $whole->{definitions} });
	my @commands = ($command);
	if (my $parameters = $whole->{parameters})
	{
		my ($values, $types) = map { my $field = $_; @$parameters ? '(' . join(', ', map { $_->[$field] } @$parameters) . ')' : '' } 0, 1;
		push @before, 'SET LOCAL plan_cache_mode = ' . pick(qw(force_generic_plan force_generic_plan force_custom_plan)), "PREPARE statement $types AS $command";

		# A plan that is kept must still be right in another time zone.
		@commands = ("EXECUTE statement $values", chance(0.5) ? ($self->time_zone, "EXECUTE statement $values") : ());
	}
	elsif ($whole->{ordered} && $command !~ / FOR (UPDATE|SHARE)$/ && chance(0.2))
	{
		@commands = ("DECLARE pages SCROLL CURSOR FOR $command", map { "FETCH $_ FROM pages" } 5, 'BACKWARD 3', 'ALL', 'BACKWARD 7');
	}
	my @after = map { ('RESET ROLE', "SELECT count(*), sum(hashtext(t::text)) FROM $_ t") } $whole->{target} // ();
	return {
		script  => [ @before, @commands, @after ],
		explain => [ @before, "EXPLAIN (VERBOSE, COSTS OFF) $commands[0]" ],
		ordered => $whole->{ordered},
		by_time => $whole->{by_time},
		bounded => $whole->{bounded} == 1
	};
}

# postgres_fdw sends a time in the session's zone, and the other server reads an offset of +100 as one hour.
sub time_zone
{
	my ($self) = @_;
	my $zone = $self->zone;
	return "SET LOCAL TimeZone = '" . ($self->{whole}{is_foreign} ? $zone =~ s/100/15/r : $zone) . "'";
}

sub settings
{
	my ($self) = @_;
	my @settings = (
		chance(0.5) ? 'enable_seqscan = off' : (),
		(map { "enable_$_ = off" } grep { chance(0.3) } qw(sort hashjoin hashagg bitmapscan)),
		(map { "enable_$_ = off" } grep { chance(0.1) } qw(indexscan indexonlyscan incremental_sort nestloop mergejoin material memoize partition_pruning)),
		(grep { chance(0.2) } 'enable_partitionwise_join = on', 'enable_partitionwise_aggregate = on', 'constraint_exclusion = on'),
		(grep { chance(0.07) } 'join_collapse_limit = 1', 'from_collapse_limit = 1', 'geqo_threshold = 2', "work_mem = '64kB'", 'random_page_cost = 0.1'),
		chance(0.04) ? (map { "$_ = 0" } qw(parallel_setup_cost parallel_tuple_cost min_parallel_table_scan_size min_parallel_index_scan_size)) : (),
		$self->{whole}{bounded} < 1 && chance(0.03) ? 'snowflake.enable_time_rewrite = off' : ());
	return ($self->time_zone, map { "SET LOCAL $_" } 'ROLE member', @settings);
}

# The table that a statement changes, as an item of FROM.
sub target
{
	my ($self, @tables) = @_;
	$self->{whole}{target} = pick(@tables);
	return $self->table_item($self->{whole}{target});
}

sub locking_query
{
	my ($self) = @_;
	my $item = $self->table_item;
	my $place = $self->with(local => $item->{aliases});
	my ($alias) = @{ $item->{aliases} };
	$self->{whole}{ordered} = 1;
	return "SELECT $alias.v FROM $item->{text}" . $place->where(@{ $item->{needs} }) . ' ORDER BY '
	  . Snowflake::Statements::Queries::directed($place->row_time, "$alias.v") . ' LIMIT 10 FOR ' . pick(qw(UPDATE SHARE));
}

# A retention job, or a query for the rows that one would take.
sub selection_by_time
{
	my ($self) = @_;
	my $deletes = chance(0.4);
	$self->{whole}{bounded} = 0 if chance(0.7);
	my $item = $deletes ? $self->target($self->{scene}->tables) : $self->from_item;
	my $id = pick(@{ $item->{aliases} }) . '.id';
	my $place = $self->with(local => $item->{aliases});
	my @comparisons = map {
		my $form = chance(0.7) ? '%s' : Snowflake::Statements::Expressions::calendar();
		Snowflake::Statements::Expressions::comparison(sprintf($form, $self->{scene}->time_of($id)), $place->bound)
	} 1 .. pick(1, 1, 2);
	my $clauses = "FROM $item->{text}" . $place->where(@{ $item->{needs} }, '(' . join(pick(' AND ', ' OR '), @comparisons) . ')');
	$self->{whole}{by_time} = 1;
	return $deletes ? "DELETE $clauses RETURNING $id" : "SELECT $id $clauses";
}

# Several rows of a joined source may match, so the new values and the result come from the target alone.
# A foreign target has no source, since postgres_fdw would change its row once for each match.
sub update_or_delete
{
	my ($self) = @_;
	my $target = $self->target(grep { $_ ne 'checked' } $self->{scene}->tables);
	my ($alias) = @{ $target->{aliases} };
	my @sources = !$self->{whole}{is_foreign} && chance(0.4) ? $self->deeper(rows => 30)->from_item : ();
	my $place = $self->with(local => [ map { @{ $_->{aliases} } } $target, @sources ]);
	my $where = $place->where((map { @{ $_->{needs} } } $target, @sources), map { $place->join_condition($alias, pick(@{ $_->{aliases} })) } @sources);
	my $command =
	  chance(0.5)
	  ? "DELETE FROM $target->{text}" . join('', map { " USING $_->{text}" } @sources) . $where
	  : "UPDATE $target->{text} SET v = $alias.v + 1000" . join('', map { " FROM $_->{text}" } @sources) . $where;
	return $command if chance(0.5);

	$command .= ' RETURNING ' . Snowflake::Statements::Queries::select_list($self->with(local => [$alias], depth => 0)->outputs);
	return chance(0.7) ? $command : "WITH changed AS ($command) " . $self->with(ctes => ['changed'])->plain_query;
}

# No row may be changed twice, so this source has each id once.
sub distinct_source
{
	my ($self) = @_;
	return 'SELECT id::bigint, min(other) AS other, min(at) AS at, min(k) AS k, min(v) AS v FROM (' . $self->deeper(rows => 100)->query . ') source GROUP BY 1';
}

sub upsert
{
	my ($self) = @_;
	$self->{whole}{target} = pick(qw(plain parted typed));
	my $place = $self->with(local => [qw(target target excluded)]);
	return "INSERT INTO $self->{whole}{target} AS target " . $self->distinct_source
	  . ' ON CONFLICT (id) DO UPDATE SET v = target.v + 1000, at = ' . $place->row_time . $place->where;
}

# Nothing is inserted into "parted".  PostgreSQL 18.6 fails there by itself, if pruning at run time
# leaves the partition with another order of columns as the first.
sub merge
{
	my ($self) = @_;
	my $target = $self->target(qw(plain bare indexed timed parted by_time by_kind secured typed));
	my ($alias) = @{ $target->{aliases} };
	my $place = $self->with(local => [ $alias, 'source' ]);
	my $on = $place->where("$alias.id = source.id", @{ $target->{needs} }) =~ s/WHERE/ON/r;
	return "MERGE INTO $target->{text} USING (" . $self->distinct_source . ") source$on"
	  . ' WHEN MATCHED AND ' . $place->condition . " THEN UPDATE SET v = $alias.v + 1000"
	  . (chance(0.5) ? ' WHEN MATCHED AND ' . $place->condition . ' THEN DELETE' : '')
	  . (chance(0.5) && $self->{whole}{target} ne 'parted' ? ' WHEN NOT MATCHED AND ' . $self->with(local => ['source'])->condition . ' THEN INSERT (other, v) VALUES (source.id, source.v)' : '');
}

1;
