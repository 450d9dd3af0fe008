# The install and update scripts.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($current @releases);
use Snowflake::Util    qw(spawn);
use Test::More;

# CONTRIBUTING.md says when these sums are written.
command_ok([qw(sha256sum --check --quiet test/releases/frozen.sha256)], 'what is released is unchanged');
like(slurp_file($_), qr/\Q$current\E/, "$_ has the current version") for qw(META.json debian/changelog CHANGELOG.md src/common/version.h);

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'warning' });
my $dir = $node->basedir;
my $update = 'ALTER EXTENSION snowflake UPDATE';
$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE granted');

sub database
{
	my ($name, $sql) = @_;
	$node->sql("DROP DATABASE IF EXISTS $name WITH (FORCE); CREATE DATABASE $name OWNER owner");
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

my $fresh = catalog('postgres');
ok((grep { /^\tthe time in an id$/ } @$fresh) && (grep { /pg_database_owner=w/ } @$fresh),
	'the description has comments and privileges');

my $grants = 'REVOKE ALL ON FUNCTION snowflake_timestamp, snowflake_convert, snowflake_nextval FROM PUBLIC;
	REVOKE ALL ON snowflake_status, snowflake_mark FROM PUBLIC;
	GRANT ALL ON FUNCTION snowflake_convert, snowflake_reset_mark TO granted';
my $guarded = catalog(database('guarded', "CREATE EXTENSION snowflake; $grants"));

# A user's functions that have our names, with arguments of their own.
my $namesakes = $node->sql(q{
	SELECT DISTINCT format('CREATE FUNCTION %I(point) RETURNS int LANGUAGE sql RETURN 1;', proname)
	FROM pg_proc WHERE proname LIKE 'snowflake%'});
$namesakes .= 'CREATE FUNCTION snowflake_timestamp(text) RETURNS int LANGUAGE sql RETURN 1;';
is_deeply(catalog(database('beside', "$namesakes CREATE EXTENSION snowflake")), $fresh, 'an install beside namesakes');

for my $release (@releases)
{
	my $old = "CREATE EXTENSION snowflake VERSION '$release'";
	is_deeply(catalog(database('updated', "$old; $update")), $fresh, "$release: updated equals fresh");
	is_deeply(catalog(restored('updated')), $fresh, "$release: restored equals fresh");
	isnt("@{ catalog(database('outdated', $old)) }", "@$fresh", "$release: not updated differs");
	is_deeply(catalog(database('kept', "$old; $grants; $update")), $guarded, "$release: the update keeps grants and revokes");
	is_deeply(catalog(restored('kept')), $guarded, "$release: and so does a dump after it");
	is_deeply(catalog(database('later', "$old; $namesakes $update")), $fresh, "$release: an update beside namesakes");

	# Released functions have come to call helpers, which nobody knew to grant.
	database('strict', "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC; $old;
		GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO owner; $update");
	if ($release eq '1.0')
	{
		my ($grant) = $node->error_of(q{SET ROLE owner; BEGIN; CREATE TABLE t (id serial); SELECT snowflake_convert('t', 'id')}, 'strict')
		  =~ /0A000: .*may not run the new default\. Run (GRANT .*?;)/s;
		ok($grant, "$release: a conversion names the grant that its default needs");
		$node->sql($grant, 'strict');
	}
	is($node->error_of(q{SET ROLE owner; SET client_min_messages = error;
			CREATE TABLE t (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
			SELECT snowflake_create_partitions('t', '1 day', now(), now() + '1 day'); SELECT snowflake_convert('t', 'id');
			INSERT INTO t DEFAULT VALUES RETURNING snowflake_timestamp(id)}, 'strict'),
		'', "$release: a role keeps what it could do, where new functions are closed by default");

	update_while_busy($release);
	update_under_callers($release);
}

# The functions that convert have gained arguments since users stored calls of them, and granted them.
sub update_under_callers
{
	my ($release) = @_;
	my $whole = $release eq '1.0' ? q{snowflake_convert('s.t', 'id')} : q{snowflake_convert_schema('s')};
	my $name = $whole =~ s/\(.*//r;
	my $rights = "REVOKE ALL ON FUNCTION $name FROM PUBLIC; GRANT EXECUTE ON FUNCTION $name TO granted WITH GRANT OPTION";
	my $expected = catalog(database('rights', "CREATE EXTENSION snowflake; $rights"));
	database('callers', qq{CREATE EXTENSION snowflake VERSION '$release'; $rights;
		CREATE SCHEMA s; CREATE TABLE s.t (id bigserial PRIMARY KEY);
		CREATE VIEW plan AS SELECT * FROM snowflake_convert('s.t', 'id', dry_run => true);
		CREATE FUNCTION migrate() RETURNS bigint BEGIN ATOMIC SELECT count(*) FROM $whole; END; $update});
	for my $database (restored('callers'), 'callers')
	{
		is_deeply(catalog($database), $expected, "$release: $database has the grants on $name");
		is($node->sql('SELECT count(*) FROM plan; SELECT migrate(); SELECT count(*) FROM plan', $database),
			"2\n2\n0", "$release: and its stored calls work");
	}
	return;
}

# The owner updates a database that is in use, and whose extension was moved where its release allowed that.
sub update_while_busy
{
	my ($release) = @_;
	my $schema = $release lt '2.0' ? 'public' : '"Odd one"';
	database('busy', qq{SET ROLE owner; CREATE SCHEMA "Odd one"; CREATE EXTENSION snowflake VERSION '$release' SCHEMA $schema;} . q{
		SET search_path = public, "Odd one";
		CREATE TABLE t (id snowflake_id PRIMARY KEY DEFAULT snowflake_nextval(), layout snowflake_layout,
			created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
		CREATE INDEX ON t (snowflake_timestamp(id));
		CREATE VIEW v AS SELECT snowflake_decode(id)::text, ready FROM t, snowflake_status;
		CREATE VIEW jobs AS SELECT snowflake_create_partitions('t', '1 day', now(), now());
		RESET ROLE;
		ALTER EXTENSION snowflake SET SCHEMA "Odd one"});
	append_to_file("$dir/$release.sql", 'INSERT INTO t DEFAULT VALUES');
	my $load = spawn([ 'pgbench', '-n', '-M', 'prepared', '-c', 2, '-R', 500, '-T', 300, '-f', "$dir/$release.sql", $node->connstr('busy') ],
		"$dir/$release.log");
	my $open = $node->session('busy');
	my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING id';
	my $id = $open->query_safe("BEGIN; $insert");
	$node->await('SELECT count(*) > 100 FROM t', 'busy');
	is($node->error_of("SET ROLE owner; SET lock_timeout = '20s'; $update", 'busy'), '',
		"$release: the owner updates, beside transactions that draw ids");
	cmp_ok($open->query_safe("$insert; COMMIT"), '>', $id, "$release: an open transaction carries on");
	$open->quit;
	my $rows = $node->sql('SELECT count(*) FROM t', 'busy');
	$node->await("SELECT count(*) > $rows + 100 FROM t", 'busy');
	is(slurp_file("$dir/$release.log") =~ s/^pgbench \(.*\n//r, '', "$release: and no insert failed");
	$load->kill_kill;
	is($node->sql('SELECT DISTINCT ready FROM v; SELECT * FROM "Odd one".snowflake_check()', 'busy'), 't', "$release: old views and new functions work");
	return is_deeply(catalog('busy'), catalog(database('odd', 'CREATE SCHEMA "Odd one"; CREATE EXTENSION snowflake SCHEMA "Odd one"')),
		"$release: and the extension is whole");
}

# SQL that is newer than the library.
my $mismatch = qr/55000: snowflake library \Q$current\E does not match the extension/;
for my $symbol (qw(status backends decode layout_info))
{
	my $function = $node->sql("SELECT pg_get_functiondef('snowflake_$symbol'::regproc)");
	$function =~ s/public\.snowflake_\w+(.*)\)\n/pg_temp.newer$1, OUT extra text)\n/ or die $function;
	my $argument = $symbol eq 'decode' ? 'snowflake_nextval()' : '';
	like($node->error_of("SELECT snowflake_nextval(); $function; SELECT * FROM pg_temp.newer($argument)"),
		qr/$mismatch.*DETAIL: .*result columns/s, "snowflake_$symbol with one more column");
}
$node->sql("UPDATE pg_extension SET extversion = '10.0' WHERE extname = 'snowflake'");
$node->refuses(qr/$mismatch.*version 10\.0/s, 'a later version');

done_testing();
