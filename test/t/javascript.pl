# Ids survive real clients: JSON in Node.js, and binary COPY.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
local @ENV{qw(PGHOST PGPORT PGDATABASE PGUSER)} =
  ($node->host, $node->port, 'postgres', $node->sql('SELECT current_user'));

my ($js53, $other_columns) = examples('clients', 'JSON');
like($node->sql($js53), qr/^\d{15,16}\|2/, "the manual's example gives a small id and its time");
is($node->sql($other_columns), '', 'and has no column of another layout');

sub round_trip
{
	my ($table, $type, $layout) = @_;
	$node->sql(
		"CREATE TABLE $table (id $type PRIMARY KEY DEFAULT snowflake_nextval('$layout'), n int);
		 INSERT INTO $table (n) SELECT generate_series(1, 1000)");
	return join '', run_command([ 'node', 'test/javascript/round_trip.js', $table ]);
}

is(round_trip('strings', 'snowflake_id', 'standard'), '1000 of 1000', 'snowflake_id survives JSON');
is(round_trip('small', 'bigint', 'js53'), '1000 of 1000', 'js53 survives JSON');
like(round_trip('plain', 'bigint', 'standard'), qr/^\d{1,3} of 1000$/, 'a plain bigint does not');
is($node->sql("CREATE TABLE forgot (id bigint DEFAULT snowflake_nextval()); $other_columns") =~ tr/|//, 3, "the manual's query finds each table of standard ids");

my $file = $node->basedir . '/ids';
is( $node->sql(
		"CREATE TABLE numbers (LIKE plain); CREATE TABLE again (LIKE strings);
		 COPY strings TO '$file' (FORMAT binary); COPY numbers FROM '$file' (FORMAT binary);
		 COPY numbers TO '$file' (FORMAT binary); COPY again FROM '$file' (FORMAT binary);
		 SELECT count(*) FROM strings NATURAL JOIN numbers NATURAL JOIN again"),
	1000, "snowflake_id's binary form is bigint's");

done_testing();
