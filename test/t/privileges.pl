# GRANT ... ON ALL neither fails nor hands out power, after an install or an update.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw(@releases);
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error' });
$node->sql('CREATE ROLE owner; CREATE ROLE app; CREATE ROLE admin; CREATE ROLE watcher IN ROLE pg_monitor;
	CREATE ROLE trusted IN ROLE pg_monitor; GRANT ALTER SYSTEM ON PARAMETER snowflake.shard_id TO admin');
my @guarded = map { "SELECT snowflake_$_" } 'reset_mark()', 'accept_copy()', 'set_shard(7)';
my @claims = ('TABLE snowflake_claims', 'SELECT snowflake_claims()');
my $update = 'ALTER EXTENSION snowflake UPDATE';

sub states
{
	my ($role, $database, @statements) = @_;
	return join ' ', map { ($node->error_of("SET ROLE $role; $_", $database) =~ /ERROR: +(\w+)/)[0] // 'ok' } @statements;
}

for my $release (undef, @releases)
{
	my $database = $release ? "from$release" : 'fresh';
	$node->sql(qq{CREATE DATABASE "$database" OWNER owner});
	$node->sql('SET ROLE owner; CREATE EXTENSION snowflake' . ($release ? " VERSION '$release'; $update" : '') . ';
		CREATE TABLE t (n serial); CREATE FUNCTION f() RETURNS int RETURN 1; REVOKE ALL ON FUNCTION f FROM PUBLIC', $database);
	my @grants = map { "GRANT $_ IN SCHEMA public TO app" } 'SELECT ON ALL TABLES', 'ALL ON ALL TABLES', 'ALL ON ALL FUNCTIONS', 'ALL ON ALL SEQUENCES';
	is(states('owner', $database, @grants), 'ok ok ok ok', "$database: the owner grants on all");
	is(states('app', $database, 'INSERT INTO t DEFAULT VALUES RETURNING f()'), 'ok', "$database: and the role gets the owner's objects");

	$node->sql(join(';', @grants[ 0 .. 2 ]), $database);
	is(states('app', $database, @guarded, @claims), '42501 42501 42501 42501 42501', "$database: a superuser's grants hand out no power");
	is($node->sql('SELECT problem FROM snowflake_check()', $database), '', "$database: so the check is silent");
	is(states('owner', $database, @guarded), '42501 42501 42501', "$database: the owner has none either");
	is(states('admin', $database, @guarded), 'ok ok ok', "$database: ALTER SYSTEM on the shard gives it");
	is(states('watcher', $database, @claims), 'ok ok', "$database: pg_monitor reads the claims");
}

$node->sql('CREATE DATABASE narrowed; CREATE DATABASE restored');
$node->sql("CREATE EXTENSION snowflake VERSION '1.1';
	REVOKE ALL ON snowflake_claims FROM pg_monitor; GRANT SELECT ON snowflake_claims TO trusted;
	REVOKE ALL ON FUNCTION snowflake_claims FROM pg_monitor; GRANT ALL ON FUNCTION snowflake_claims TO trusted; $update", 'narrowed');
$node->sql((run_command([ 'pg_dump', $node->connstr('narrowed') ]))[0], 'restored');
is(states('watcher', $_, @claims) . ', ' . states('trusted', $_, @claims), '42501 42501, ok ok', "$_: claims that a user closed stay closed")
  for qw(narrowed restored);

done_testing();
