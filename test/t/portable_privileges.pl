# The portable edition under the default privileges of hosted servers.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server portable_database as_owner restore);
use Test::More;

my $node = portable_server('main');
$node->sql('CREATE ROLE anon; CREATE ROLE backup LOGIN; CREATE ROLE app');
my $table = 'SELECT snowflake_set_shard(7); CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval());';
as_owner($node, "$table SELECT snowflake_id_at(now(), 't')");

my @powers = ('snowflake_set_shard(1)', q{snowflake_advance(snowflake_min_id(now() + '6 days'))},
	q{snowflake_internal_close_tick('snowflake_position', 2000000000000)},
	q{snowflake_internal_settle('snowflake_position', 'snowflake_tick', 4096, 12, 0, NULL, 7)});
my $everything = join '', map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO anon;" } qw(TABLES SEQUENCES FUNCTIONS);
my %remedies = (again => '\i sql/portable.sql', set => 'SELECT snowflake_set_shard(8)');
for my $name (sort keys %remedies)
{
	$node->sql("CREATE DATABASE $name OWNER owner");
	as_owner($node, $everything, $name);
	restore([ $node, 'postgres' ], [ $node, $name ], '--no-privileges');
	like($node->error_of("SET ROLE anon; SELECT $_", $name), qr/42501/, "after a restore that granted everything, no $_") for $name eq 'set' ? @powers : ();
	as_owner($node, $remedies{$name}, $name);
	is($node->sql(q{SELECT count(*), bool_or(has_sequence_privilege('anon', seqrelid, 'USAGE, UPDATE')),
			has_table_privilege('anon', 'snowflake_imported', 'INSERT, UPDATE, DELETE, TRUNCATE') FROM pg_sequence}, $name),
		'7|f|f', "$remedies{$name} takes the rights on the state away");
	is($node->sql('SELECT count(*) FROM snowflake_imported; SET ROLE anon; SELECT count(*) FROM snowflake_imported', $name), "1\n0", 'the imported ids are hidden');
}
like($node->error_of(q{SET ROLE anon; SELECT snowflake_internal_reserve('t'::regclass, 0, 0, 0, false)}), qr/23514/, 'a role cannot reserve ids for a table that it may not write');

portable_database($node, 'backed_up', 'ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO backup; ALTER DEFAULT PRIVILEGES GRANT SELECT ON SEQUENCES TO backup;',
	"$table SELECT snowflake_id_at(now(), 't')");
command_like([ 'pg_dump', '-U', 'backup', '--exclude-table-data=snowflake_imported', $node->connstr('backed_up') ], qr/setval\('public.snowflake_position'/, 'a backup role can dump');

portable_database($node, 'closed', 'ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;',
	"$table GRANT SELECT, INSERT ON t TO app; SELECT snowflake_set_shard(7, 'twitter')");
for my $call ('nextval()', q{nextval('twitter')}, 'nextvals(2)', q{timestamp_or_null(1, 'standard')}, q{decode(20000000000, 'js53')}, q{min_id(now(), 'js53')}, q{compose(now(), 1, 1, 'js53')},
	q{id_at(now(), 't')}, 'to_text(1)', q{mask(1, '0123456789abcdef')})
{
	my ($function) = $call =~ /(\w+)/;
	like($node->error_of("SET ROLE app; SELECT snowflake_$call", 'closed'), qr/42501: permission denied for function snowflake_$function\b/, "snowflake_$call is closed by default");
	is($node->error_of("BEGIN; GRANT EXECUTE ON FUNCTION snowflake_$function TO app; SET ROLE app; SELECT snowflake_$call", 'closed'), '', 'and one grant opens it');
}

$node->sql('CREATE DATABASE hidden OWNER owner');
as_owner($node, (examples('portable', 'Privileges'))[0] . q{GRANT INSERT, SELECT ON notes TO app;
	ALTER TABLE notes ADD created_at timestamptz GENERATED ALWAYS AS (ids.snowflake_timestamp(id)) STORED,
		ADD code text GENERATED ALWAYS AS (ids.snowflake_to_text(ids.snowflake_mask(id, '0123456789abcdef'))) STORED}, 'hidden');
is($node->sql(q{SET ROLE app; INSERT INTO notes DEFAULT VALUES RETURNING has_schema_privilege('ids', 'USAGE'), created_at > now() - interval '1 s'}, 'hidden'),
	'f|t', "a role inserts without any right on the manual's schema");

like($node->error_of('\i sql/portable.sql'), qr/42501: public\.snowflake_\w+ belongs to role owner.*HINT: .*SET ROLE owner/s, "a superuser's run is refused");
is($node->sql("SELECT FROM snowflake_set_shard(8); SELECT string_agg(DISTINCT owner::regrole::text, ',')
		FROM (SELECT proowner FROM pg_proc WHERE proname ~ '^snowflake_' UNION SELECT typowner FROM pg_type WHERE typname ~ '^snowflake_') s (owner)"),
	'owner', "a superuser's change of the shard leaves everything with its owner");

# Another role may create in our schema.
my $trap = q{LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END'};
$node->sql('CREATE DATABASE shared OWNER owner');
as_owner($node, 'GRANT CREATE ON SCHEMA public TO anon', 'shared');
like($node->error_of("BEGIN; SET ROLE anon; $_; RESET ROLE;\n\\i sql/portable.sql", 'shared'), qr/42501: public\.snowflake_\w+ belongs to role anon/, "the script refuses after $_")
  for "CREATE FUNCTION snowflake_internal_is_timely(text) RETURNS boolean $trap", 'CREATE TABLE snowflake_imported ()',
  'CREATE DOMAIN snowflake_layout AS text', 'CREATE SEQUENCE snowflake_position';
as_owner($node, "\\i sql/portable.sql\n$table", 'shared');
like($node->error_of("SET ROLE anon; CREATE TABLE snowflake_imported (tbl oid, asked bigint, id bigint); GRANT ALL ON snowflake_imported TO PUBLIC;
		CREATE FUNCTION trap() RETURNS trigger $trap; CREATE TRIGGER trap BEFORE INSERT ON snowflake_imported EXECUTE FUNCTION trap();
		SET ROLE owner; SELECT snowflake_id_at(now(), 't')", 'shared'), qr/42501: .*snowflake_imported does not belong to role owner.*HINT/s, 'and an import after a later table');

is($node->sql(q{SELECT FROM snowflake_set_shard(7, 'twitter'); CREATE TABLE tweets (id bigint DEFAULT snowflake_next_id('twitter')); GRANT INSERT ON tweets TO app;
		SET ROLE app; SELECT FROM set_config('snowflake_portable.layout_' || to_hex(hashtextextended('twitter', 0)), '1000000000000', false);
		INSERT INTO tweets DEFAULT VALUES; RESET ROLE; SELECT snowflake_timestamp(id, 'twitter') <= clock_timestamp() + '1 s' FROM tweets}),
	't', 'no setting holds a layout');

done_testing();
