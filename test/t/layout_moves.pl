# Each way that a schema moves.  A program that names its layouts means the same afterwards, or fails.
# One that leaves a layout out never misreads a table, whether or not the switch came along.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', init => { allows_streaming => 'logical' }, conf => { client_min_messages => 'warning' });
my $dir = $node->basedir;
my $switch = 'CREATE EXTENSION snowflake_layouts';

# The extension has a schema of its own.  The generated column is older than the switch.
my $install = 'CREATE SCHEMA ids; CREATE EXTENSION snowflake SCHEMA ids;';
my $rows = q{INSERT INTO app.small VALUES (ids.snowflake_min_id('2025-06-01', 'js53')), (ids.snowflake_min_id('2025-08-01', 'js53'));
	INSERT INTO app.large VALUES (ids.snowflake_min_id('2025-06-01', 'standard'))};
$node->sql(q{CREATE ROLE owner LOGIN; ALTER ROLE ALL SET search_path = app, ids; CREATE DATABASE source OWNER owner});
$node->sql(qq{SET ROLE owner; $install CREATE SCHEMA app;
	CREATE TABLE large (id bigint PRIMARY KEY DEFAULT snowflake_next_id(), at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON large (snowflake_shard(id));
	$switch;
	CREATE TABLE small (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53'));
	$rows}, 'source');

my @program = (
	q{SELECT min(snowflake_timestamp(id, 'js53'))::date FROM small},
	q{SELECT count(*) FROM small WHERE id < snowflake_min_id('2025-07-01', 'js53')},
	q{SELECT min(at)::date FROM large},
	q{SELECT count(*) FROM small WHERE id < snowflake_min_id('2025-07-01')},
	q{SELECT min(snowflake_timestamp(id))::date FROM large},
	q{INSERT INTO small DEFAULT VALUES RETURNING snowflake_shard(id, 'js53')},
	q{INSERT INTO large DEFAULT VALUES RETURNING at = snowflake_timestamp(id, 'standard')});
my $with    = '2025-06-01 1 2025-06-01 22023 22023 7 t';
my $without = '2025-06-01 1 2025-06-01 22023 2025-06-01 55000 t';

# Each statement's result or SQLSTATE.
sub outcomes
{
	my ($server, $database) = @_;
	my $script = join '', map { "BEGIN; $_;\n\\if :ERROR\n\\echo :SQLSTATE\n\\endif\nROLLBACK;\n" } @program;
	return (($server->psql($database, $script, on_error_stop => 0))[1]) =~ tr/\n/ /r;
}
is(outcomes($node, 'source'), $with, 'the source');

# Makes a database from a dump with these options, after running $first there.
sub dumped
{
	my ($database, $user, $first, @options) = @_;
	my $as = $user ? " user=$user" : '';
	$node->sql("CREATE DATABASE $database OWNER owner");
	$node->sql("SET ROLE owner; $first", $database);
	system_or_bail('pg_dump', '--no-sync', @options, '-f', "$dir/$database", $node->connstr('source') . $as);
	command_ok(
		[
			-d "$dir/$database" ? qw(pg_restore --exit-on-error --jobs=2) : qw(psql -Xq -v ON_ERROR_STOP=1 -o /dev/null -f),
			"$dir/$database", '-d', $node->connstr($database) . $as
		],
		"$database restores");
	return $database;
}

for my $user ('', 'owner')
{
	my $as = $user || 'superuser';
	is(outcomes($node, dumped("whole_as_$as", $user, '')), $with, "a whole dump, as $as");
	is(outcomes($node, dumped("jobs_as_$as", $user, '', qw(-Fd --jobs=2))), $with, "a parallel one, as $as");
	$node->sql($rows, dumped("empty_as_$as", $user, '', '--schema-only'));
	is(outcomes($node, "empty_as_$as"), $with, "one without data, as $as");

	for my $part ([ "schema_as_$as", $user, $install, '--schema=app' ], [ "tables_as_$as", $user, "$install CREATE SCHEMA app", '--table=app.*' ])
	{
		my $database = dumped(@$part);
		is(outcomes($node, $database), $without, "$part->[-1] loses the switch, as $as");
		$node->sql("SET ROLE owner; $switch", $database);
		is(outcomes($node, $database), $with, 'until it is created');
	}
}

$node->sql('CREATE DATABASE cloned TEMPLATE source');
is(outcomes($node, 'cloned'), $with, 'a template');

# The workers of a subscription compute the generated column and the index's entries.
$node->sql('CREATE PUBLICATION everything FOR TABLE small, large', 'source');
for my $case ([ subscriber => $with, '' ], [ bare_subscriber => $without, $install, '--schema=app' ])
{
	my ($database, $expected, @how) = @$case;
	dumped($database, '', @how, qw(--schema-only --no-publications));
	$node->sql("SELECT pg_create_logical_replication_slot('$database', 'pgoutput')", 'source');
	$node->sql("CREATE SUBSCRIPTION $database CONNECTION " . '$$' . $node->connstr('source') . '$$ PUBLICATION everything WITH (create_slot = false)', $database);
	$node->await(q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel}, $database);
	my $id = $node->sql('INSERT INTO large DEFAULT VALUES RETURNING id', 'source');
	$node->await("SELECT at = snowflake_timestamp(id, 'standard') FROM large WHERE id = $id", $database);
	is(outcomes($node, $database), $expected, "logical replication, to $database");
	$node->sql("DROP SUBSCRIPTION $database", $database);
}

my $standby = $node->copy('standby', init => { has_streaming => 1 });
is(outcomes($standby, 'source'), $with =~ s/7 t/25006 25006/r, 'a standby');
my $session = $standby->session('source');
my $state = sub { ($session->query("EXECUTE bound \\g /dev/null\n\\echo :SQLSTATE"))[0] };
$session->query_safe(q{PREPARE bound AS SELECT snowflake_min_id('2025-07-01')});
for my $change ([ 'DROP EXTENSION snowflake_layouts', '00000' ], [ $switch, '22023' ])
{
	$node->sql($change->[0], 'source');
	$node->wait_for_catchup($standby);
	is($state->(), $change->[1], "its open sessions notice $change->[0]");
}
$session->quit;
$standby->promote;
is(outcomes($standby, 'source'), $with, 'and it has the switch once promoted');

done_testing();
