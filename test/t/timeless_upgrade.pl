# What each release built over ids that hold no time survives the restart, the update and a dump.
# The test pg_upgrade has the fourth way.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release  qw(@releases example);
use Snowflake::Timeless qw(load_timeless timeless_rows_work timeless_is_mended);
use Test::More;

my $node = Snowflake::Node->create('main');
my $dir = $node->basedir;

# With this setting, a parallel worker fills the materialized views.
my $parallel = $node->sql(q{SELECT format('-c %s=on', name) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query')});
my @psql = qw(psql -Xq -v ON_ERROR_STOP=1 -o /dev/null -f);
my %dumps = (
	plain   => [ [],                 \@psql ],
	inserts => [ ['--inserts'],      \@psql ],
	batches => [ [qw(--rows-per-insert=2 --on-conflict-do-nothing --load-via-partition-root)], \@psql ],
	jobs    => [ [qw(-Fd --jobs=2)], [qw(pg_restore --exit-on-error --jobs=2)] ]);

for my $release (grep { $_ < 3 } @releases)
{
	my $old = 'old' . $release =~ tr/.//dr;
	load_timeless($node, $release, $old);
	timeless_rows_work($node, $old, "$release, after the restart");

	for my $way (sort keys %dumps)
	{
		my ($dump, $restore) = @{ $dumps{$way} };
		my $copy = "${old}_$way";
		local $ENV{PGOPTIONS} = $way eq 'jobs' ? $parallel : '';
		$node->sql("CREATE DATABASE $copy");
		system_or_bail('pg_dump', '--no-sync', @$dump, '-f', "$dir/$copy", $node->connstr($old));
		command_ok([ @$restore, "$dir/$copy", '-d', $node->connstr($copy) ], "$release: a dump restores, $way");
		timeless_rows_work($node, $copy, "$release, $way");
	}
	timeless_is_mended($node, "${old}_plain", "$release, restored");

	$node->sql('ALTER EXTENSION snowflake UPDATE', $old);
	timeless_rows_work($node, $old, "$release, updated");
	like($node->error_of($_, $old), qr/22003: /, "$release: until the step, this is refused: $_")
	  for q{UPDATE orders SET paid_at = now()}, 'REINDEX TABLE orders', 'REFRESH MATERIALIZED VIEW early_accounts';
	timeless_is_mended($node, $old, "$release, updated");
	is($node->sql(example('timeless_definitions'), $old), '', "$release: and the query lists nothing");
}

# The query also finds what raises only when it is read, and a call inside a function.
$node->sql(q{CREATE DOMAIN key AS bigint; CREATE TABLE "Odd one" ("the id" key); INSERT INTO "Odd one" VALUES (1);
	CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.snowflake_timestamp(id); END';
	CREATE FUNCTION decoded(id bigint) RETURNS timestamptz IMMUTABLE RETURN (snowflake_decode(id)).created_at;
	CREATE VIEW wrapped AS SELECT made("the id") FROM "Odd one";
	CREATE POLICY recent ON "Odd one" USING (decoded("the id") > now());
	CREATE VIEW harmless AS SELECT snowflake_timestamp_or_null("the id"), snowflake_shard("the id") FROM "Odd one";
	CREATE TABLE system (id bigint DEFAULT snowflake_nextval() CHECK (id < 0 OR snowflake_timestamp(id) > '2025-02-01')); INSERT INTO system VALUES (-1)});
is(join(', ', $node->sql(example('timeless_definitions')) =~ /^([^|\n]+)/mg),
	'constraint system_id_check on table system, policy recent on table "Odd one", view wrapped', 'views, policies and wrappers are found');
is($node->sql(q{SELECT object FROM snowflake_check() WHERE problem ~ 'no time'}), 'public.system.id', 'the check sees id -1, without an index too');

done_testing();
