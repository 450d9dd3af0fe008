# The install and update scripts.
use strict;
use warnings;

use Digest::SHA qw(sha256_hex);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(spawn);
use Test::More;

is(sha256_hex(slurp_file('sql/snowflake--1.0.sql')),
	'cd7bc1ce500cad194af7b03e9908f748e51d70fab1a454722f4270b0e812770b', 'the released script is unchanged');

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'warning' });
my $dir = $node->basedir;
my $update = 'ALTER EXTENSION snowflake UPDATE';
$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE granted');

sub database
{
	my ($name, $sql) = @_;
	$node->sql("CREATE DATABASE $name OWNER owner");
	$node->sql($sql, $name);
	return $name;
}

sub catalog
{
	my ($database) = @_;
	return [ split /\n/, $node->sql(slurp_file('test/catalog.sql'), $database) ];
}

sub restored
{
	my ($source) = @_;
	system_or_bail('pg_dump', '-f', "$dir/dump", $node->connstr($source));
	return database("${source}_restored", "\\i $dir/dump");
}

my $old = "CREATE EXTENSION snowflake VERSION '1.0'";
my $fresh = catalog('postgres');
ok((grep { /^\tthe time in an id$/ } @$fresh) && (grep { /pg_database_owner=w/ } @$fresh),
	'the description has comments and privileges');
is_deeply(catalog(database('updated', "$old; $update")), $fresh, 'updated equals fresh');
is_deeply(catalog(restored('updated')), $fresh, 'restored equals fresh');
isnt("@{ catalog(database('outdated', $old)) }", "@$fresh", 'not updated differs');

my $grants = 'REVOKE ALL ON FUNCTION snowflake_timestamp, snowflake_convert, snowflake_nextval FROM PUBLIC;
	REVOKE ALL ON snowflake_status, snowflake_mark FROM PUBLIC;
	GRANT ALL ON FUNCTION snowflake_convert, snowflake_reset_mark TO granted';
my $guarded = catalog(database('guarded', "CREATE EXTENSION snowflake; $grants"));
is_deeply(catalog(database('kept', "$old; $grants; $update")), $guarded, 'the update keeps grants and revokes');
is_deeply(catalog(restored('kept')), $guarded, 'and so does a dump after it');

# Released functions have come to call helpers, which nobody knew to grant.
database('strict', "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC; $old;
	GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO owner; $update");
is($node->error_of(q{SET ROLE owner; SET client_min_messages = error;
		CREATE TABLE t (id bigserial PRIMARY KEY) PARTITION BY RANGE (id); SELECT snowflake_convert('t', 'id');
		SELECT snowflake_create_partitions('t', '1 day', now(), now() + '1 day');
		INSERT INTO t DEFAULT VALUES RETURNING snowflake_timestamp(id)}, 'strict'),
	'', 'a role keeps what it could do, where new functions are closed by default');

# A user's functions that have our names, with arguments of their own.
my $namesakes = $node->sql(q{
	SELECT DISTINCT format('CREATE FUNCTION %I(point) RETURNS int LANGUAGE sql RETURN 1;', proname)
	FROM pg_proc WHERE proname LIKE 'snowflake%'});
$namesakes .= 'CREATE FUNCTION snowflake_timestamp(text) RETURNS int LANGUAGE sql RETURN 1;';
is_deeply(catalog(database('beside', "$namesakes CREATE EXTENSION snowflake")), $fresh, 'an install beside namesakes');
is_deeply(catalog(database('later', "$old; $namesakes $update")), $fresh, 'and an update');

# The owner updates a database that is in use, and whose extension was moved.
database('busy', qq{SET ROLE owner; $old; CREATE SCHEMA "Odd one";} . q{
	CREATE TABLE t (id snowflake_id PRIMARY KEY DEFAULT snowflake_nextval(), layout snowflake_layout,
		created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON t (snowflake_timestamp(id));
	CREATE VIEW v AS SELECT snowflake_decode(id)::text, ready FROM t, snowflake_status;
	CREATE VIEW jobs AS SELECT snowflake_convert('t', 'id'), snowflake_create_partitions('t', '1 day', now(), now());
	RESET ROLE;
	ALTER EXTENSION snowflake SET SCHEMA "Odd one"});
append_to_file("$dir/insert.sql", 'INSERT INTO t DEFAULT VALUES');
my $load = spawn([ 'pgbench', '-n', '-M', 'prepared', '-c', 2, '-R', 500, '-T', 300, '-f', "$dir/insert.sql", $node->connstr('busy') ],
	"$dir/load.log");
my $open = $node->session('busy');
my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING id';
my $id = $open->query_safe("BEGIN; $insert");
$node->await('SELECT count(*) > 100 FROM t', 'busy');
is($node->error_of("SET ROLE owner; SET lock_timeout = '20s'; $update", 'busy'), '',
	'the owner updates, beside transactions that draw ids');
cmp_ok($open->query_safe("$insert; COMMIT"), '>', $id, 'an open transaction carries on');
$open->quit;
my $rows = $node->sql('SELECT count(*) FROM t', 'busy');
$node->await("SELECT count(*) > $rows + 100 FROM t", 'busy');
is(slurp_file("$dir/load.log") =~ s/^pgbench \(.*\n//r, '', 'and no insert failed');
$load->kill_kill;
is($node->sql('SELECT DISTINCT ready FROM v', 'busy'), 't', 'views on the old objects work');
$node->sql('ALTER EXTENSION snowflake SET SCHEMA public', 'busy');
is_deeply(catalog('busy'), $fresh, 'and the extension is whole');

# SQL that is newer than the library.
my $mismatch = qr/55000: snowflake library 1\.1 does not match the extension/;
for my $symbol (qw(status backends decode layout_info))
{
	my $function = $node->sql("SELECT pg_get_functiondef('snowflake_$symbol'::regproc)");
	$function =~ s/public\.snowflake_\w+(.*)\)\n/pg_temp.newer$1, OUT extra text)\n/ or die $function;
	my $argument = $symbol eq 'decode' ? 1 : '';
	like($node->error_of("SELECT snowflake_nextval(); $function; SELECT * FROM pg_temp.newer($argument)"),
		qr/$mismatch.*DETAIL: .*result columns/s, "snowflake_$symbol with one more column");
}
$node->sql("UPDATE pg_extension SET extversion = '1.2' WHERE extname = 'snowflake'");
$node->refuses(qr/$mismatch.*version 1\.2/s, 'a later version');

done_testing();
