package Snowflake::Timeless;

# What earlier releases built over ids that hold no time, and the changelog's way to find and replace it.

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Snowflake::Release qw(example);
use Test::More;

our @EXPORT_OK = qw(load_timeless timeless_rows_work timeless_is_mended);

my @definitions = (
	'constraint paid_later on table orders',
	'default value for column created_at of table orders',
	'index orders_by_time',
	'materialized view daily_orders',
	'materialized view early_accounts',
	'the partition key of table events');

# Makes a database that has the release's own catalog, and test/timeless.sql.
sub load_timeless
{
	my ($node, $release, $database) = @_;
	$node->sql("CREATE DATABASE $database");
	return $node->sql("SET TimeZone = UTC; CREATE EXTENSION snowflake VERSION '$release';\n" . slurp_file("$ENV{TESTDIR}/test/timeless.sql"), $database);
}

sub _found
{
	my ($node, $database) = @_;
	return [ $node->sql(example('timeless_definitions'), $database) =~ /^([^|\n]+)\|\w+\|id$/mg ];
}

sub _warned
{
	my ($node, $database) = @_;
	my $problems = $node->sql(q{SELECT problem FROM snowflake_check() WHERE severity = 'warning'}, $database);
	return [ sort map { s/public\.//r } $problems =~ /^(.*) calls snowflake_timestamp, but .* hold no time$/mg ];
}

# Tests that nothing was lost, that inserts work, and that the old rows are refused rather than misread.
sub timeless_rows_work
{
	my ($node, $database, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is($node->sql(q{SET TimeZone = UTC; SELECT count(*), min(created_at) FROM orders; SELECT count(*) FROM events_2025;
			SELECT * FROM daily_orders ORDER BY 1; SELECT count(*), min(id) > 0 FROM early_accounts; SELECT min(id) FROM accounts}, $database),
		"4|2025-01-01 00:00:00+00\n3\n2025-01-01|3\n2025-06-01|1\n1|t\n-99", "$name: what was built over ids without a time is whole");
	is($node->sql(q{BEGIN; INSERT INTO orders (paid_at) VALUES ('infinity'); INSERT INTO events DEFAULT VALUES; INSERT INTO accounts DEFAULT VALUES; ANALYZE orders;
			SELECT count(*) FROM orders WHERE snowflake_timestamp(id) > '2025-02-01'; SELECT count(*) FROM events_later}, $database),
		"2\n2", "$name: inserts work, and so do ANALYZE and a query with a lower bound");
	like($node->error_of("SET enable_seqscan = off; DELETE FROM $_ WHERE snowflake_timestamp(id) < '2025-03-01'", $database),
		qr/22003: id -?\d+ holds no time/, "$name: a retention job on $_ is refused")
	  for qw(orders events accounts);
	return is_deeply(_found($node, $database), \@definitions, "$name: the changelog's query finds each definition");
}

# Tests the warnings and the changelog's step, in a database that has been updated.
sub timeless_is_mended
{
	my ($node, $database, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is_deeply(_warned($node, $database), \@definitions, "$name: the check warns of each definition");
	$node->sql('SET TimeZone = UTC;' . example('mend_timeless'), $database);
	is_deeply(_warned($node, $database), [], "$name: and of none after the changelog's step");
	return is($node->sql(q{UPDATE orders SET paid_at = 'infinity'; UPDATE events SET id = id; ANALYZE orders, events; VACUUM FULL orders;
			REFRESH MATERIALIZED VIEW daily_orders; REFRESH MATERIALIZED VIEW early_accounts;
			INSERT INTO orders DEFAULT VALUES; INSERT INTO events DEFAULT VALUES;
			SELECT count(*), count(created_at) FROM orders; SELECT count FROM daily_orders WHERE day IS NULL; SELECT count(*) FROM events}, $database),
		"5|2\n3\n5", "$name: the old rows can then be updated, and have no time");
}

1;
