package Snowflake::LargeQueries;

# Queries of ten times the usual size, each written on the time and on ids.  The tables are empty,
# so running a query costs little beyond planning it.

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(large_tables large_queries);

sub large_tables
{
	return join '', "CREATE TABLE large (id bigint PRIMARY KEY, k int);
		CREATE TABLE large_parted (id bigint PRIMARY KEY, k int) PARTITION BY RANGE (id);\n", map {
		sprintf "CREATE TABLE large_$_ PARTITION OF large_parted FOR VALUES FROM (snowflake_min_id(%s)) TO (snowflake_min_id(%s));\n",
		  constant($_), constant($_ + 1)
		} 0 .. 999;
}

sub constant
{
	my ($hours) = @_;
	my ($hour, $day, $month, $year) = (gmtime 1_767_225_600 + 3600 * $hours)[ 2 .. 5 ];
	return sprintf "timestamptz '%d-%02d-%02d %02d:00Z'", 1900 + $year, $month + 1, $day, $hour;
}

sub relative
{
	my ($hours) = @_;
	return "now() - interval '$hours hours'";
}

# In each shape, $compare makes a condition from an operator, a bound and perhaps an alias.
sub nested
{
	my ($compare, $bound) = @_;
	my $condition = 'k = 0';
	$condition = sprintf '(%s %s %s)', $compare->($_ % 4 < 2 ? '<' : '>=', $bound->($_)), $_ % 2 ? 'OR' : 'AND', $condition for 1 .. 400;
	return $condition;
}

sub ranges
{
	my ($compare, $bound, $count) = @_;
	return join ' OR ', map { $compare->('>=', $bound->(2 * $_)) . ' AND ' . $compare->('<', $bound->(2 * $_ + 1)) } 1 .. $count;
}

sub shapes
{
	my ($compare, $bound, $order) = @_;
	return (
		'400 levels of AND and OR'  => 'SELECT * FROM large WHERE ' . nested($compare, $bound),
		'8,000 ranges'              => 'SELECT * FROM large WHERE ' . ranges($compare, $bound, 8000),
		'8,000 upper bounds'        => 'SELECT * FROM large WHERE ' . join(' OR ', map { $compare->('<', $bound->($_)) . " AND k = $_" } 1 .. 8000),
		'a join of 100 tables'      => 'SELECT t0.id FROM large t0 ' . join(' ', map { "LEFT JOIN large t$_ ON t$_.k = t0.k AND " . $compare->('<', $bound->($_), "t$_.") } 1 .. 100),
		'a union of 500 tables'     => 'SELECT * FROM (' . join(' UNION ALL ', ('TABLE large') x 500) . ') u WHERE ' . $compare->('<', $bound->(0)),
		'1,000 partitions, sorted'  => 'SELECT * FROM large_parted WHERE ' . $compare->('>=', $bound->(0)) . " ORDER BY $order DESC, k LIMIT 10",
		'5 ranges of 1,000 partitions' => 'SELECT * FROM large_parted WHERE ' . ranges($compare, $bound, 5) . ' OR k = 0');
}

# A list of [NAME, QUERY ON THE TIME, QUERY ON IDS].
sub large_queries
{
	my $on_time = sub { my ($operator, $bound, $alias) = @_; $alias //= ''; "snowflake_timestamp(${alias}id) $operator $bound" };
	my $on_ids = sub { my ($operator, $bound, $alias) = @_; $alias //= ''; "${alias}id $operator snowflake_min_id($bound)" };
	my @queries;
	for my $kind ([ 'constant bounds', \&constant ], [ 'bounds from now()', \&relative ])
	{
		my @times = shapes($on_time, $kind->[1], 'snowflake_timestamp(id)');
		my %ids = shapes($on_ids, $kind->[1], 'id');
		while (my ($name, $query) = splice @times, 0, 2)
		{
			push @queries, [ "$name, $kind->[0]", $query, $ids{$name} ];
		}
	}
	return @queries;
}

1;
