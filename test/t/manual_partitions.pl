# The examples of docs/partitions.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs    qw(open_page gives examples);
use Snowflake::Writers qw(beside_writers);
use Test::More;

my ($node, $printed) = open_page('partitions');
gives(q{SELECT tableoid::regclass FROM events WHERE kind = 'late'},
	'events_2025_06_02', 'a row moves out of the default partition');
like($printed->{Dropping}, qr/\npublic\.events_2025_03_01\npublic\.events_2025_03_02\n\z/, 'old partitions are dropped');

my ($setup, $recipe) = examples('partitions', 'Partitioning a live table');
$node->sql($setup);
my $written = beside_writers($node, $recipe, "INSERT INTO logs (line) VALUES ('new');\n");
is($node->sql('SELECT count(*) FROM logs'), 50_000 + $written, "no row is lost, of $written more");
like($node->sql(q{INSERT INTO logs VALUES (snowflake_min_id(now() + '3 days')) RETURNING tableoid::regclass}),
	qr/^logs_\d{4}_/, 'later ids go to the new partitions');

done_testing();
