# A view that a conversion creates again means what it meant, whatever the
# session's settings, and whatever other sessions do meanwhile.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error' });
$node->sql('CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext; CREATE ROLE reader');
my $convert = q{SELECT FROM snowflake_convert('t', 'id')};

# A new table t, with a view v.
sub fresh
{
	my ($sql) = @_;
	return $node->sql(qq{DROP TABLE IF EXISTS t, other CASCADE;
		CREATE TABLE t (id serial PRIMARY KEY, email ext.citext); INSERT INTO t (email) VALUES ('Ada');
		CREATE TABLE other AS SELECT 'ada'::ext.citext AS email; $sql});
}

# The text of these views does not say whose = they use.
for my $query ('FROM t JOIN other USING (email)', q{FROM t WHERE email IS NOT DISTINCT FROM 'ada'})
{
	fresh("SET search_path = public, ext; CREATE VIEW v AS SELECT id $query");
	is($node->sql("$convert; SELECT count(*) FROM v"), 1, "an operator outside the path is kept: $query");
}
fresh('CREATE VIEW v AS SELECT id FROM t JOIN other USING (email)');
like($node->error_of("SET search_path = public, ext; $convert"), qr/0A000: .*other operators.*public\.v.*ext\.=.*HINT/s,
	'and one that the path would add is refused');
is($node->sql("$convert; SELECT count(*) FROM v"), 0, 'though not under the path that made the view');

fresh(q{CREATE VIEW v AS SELECT id, timestamptz '2024-01-01Z', '1.2345678'::real, interval '-1 day +2 hours' FROM t});
my $row = $node->sql('TABLE v');
$node->sql("SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Kolkata'; SET IntervalStyle = sql_standard; SET extra_float_digits = 0; $convert");
is($node->sql('TABLE v'), $row, 'constants keep their values');

fresh(q{CREATE FUNCTION shout(t) RETURNS text LANGUAGE sql AS 'SELECT upper($1.email)'; CREATE VIEW v AS SELECT id, shout(t) FROM t});
is($node->sql("$convert; TABLE v"), '1|ADA', 'a view may pass a whole row to a function');

fresh('CREATE VIEW v AS TABLE t; GRANT SELECT ON v TO reader');
like($node->error_of(q{SET client_min_messages = notice; BEGIN READ ONLY; SELECT snowflake_convert('t', 'id', dry_run => true)}),
	qr/NOTICE: .*views were not tried.*read-only transaction/, 'a dry run says so when it cannot try the views');
like($node->error_of("BEGIN ISOLATION LEVEL REPEATABLE READ; $convert"), qr/25000: .*repeatable read.*HINT/s,
	'views are not read from an old snapshot');
my ($reader, $converter) = map { $node->session } 1, 2;
$reader->query_safe('BEGIN; TABLE v');
$converter->query_until(qr/sent/, "\\echo sent\n$convert;\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');

# From 18 on REVOKE takes a lock, so a third session would queue behind the conversion.
$reader->query_safe('REVOKE SELECT ON v FROM reader; COMMIT');
$reader->quit;
is($converter->query(q{SELECT pg_typeof(id), has_table_privilege('reader', 'v', 'SELECT') FROM v}), 'bigint|f',
	'a privilege that is revoked while the conversion waits stays revoked');
$converter->quit;

done_testing();
