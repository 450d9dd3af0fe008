# The changelog's step for layouts, from each release before the switch, in place and by a dump.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($current @releases example);
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'warning' });
my $dir = $node->basedir;
my ($update, $switch) = ('ALTER EXTENSION snowflake UPDATE', 'CREATE EXTENSION snowflake_layouts');
$node->sql('CREATE ROLE owner LOGIN');

# Each table has one row from June 2025.  Its view and its job leave out their layout, until the step names it.
my %tables = (
	standard => q{CREATE TABLE standard (id bigint PRIMARY KEY DEFAULT snowflake_nextval() CHECK (snowflake_shard(id) = 7),
			at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
		CREATE INDEX ON standard (snowflake_sequence(id));},
	js53 => q{CREATE TABLE js53 (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'));});

sub program
{
	my ($layout, $argument) = @_;
	return qq{CREATE OR REPLACE VIEW ${layout}_times AS SELECT snowflake_timestamp(id$argument) AS at FROM $layout;
		CREATE OR REPLACE FUNCTION ${layout}_purge() RETURNS void LANGUAGE plpgsql
			AS \$\$BEGIN DELETE FROM $layout WHERE id < snowflake_min_id('2025-05-01'$argument); END\$\$;};
}

sub works
{
	my ($database, $layouts, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $script = join '', map {
		"INSERT INTO $_ DEFAULT VALUES; SELECT FROM ${_}_purge() \\g /dev/null
		SELECT count(*), min(at), max(at) > now() - interval '1 minute' FROM ${_}_times;"
	} @$layouts;
	return is($node->sql("BEGIN; $script", $database), join("\n", ('2|2025-06-01 00:00:00+00|t') x @$layouts), $name);
}

sub restored
{
	my ($source, $suffix, $first) = @_;
	my $database = "${source}_$suffix";
	system_or_bail('pg_dump', '-f', "$dir/dump", $node->connstr($source));
	$node->sql("CREATE DATABASE $database OWNER owner");
	$node->sql("SET ROLE owner; $first;\n\\i $dir/dump", $database);
	return $database;
}

for my $release (grep { $_ < 3 } @releases)
{
	for my $layouts (['standard'], ['js53'], [qw(js53 standard)])
	{
		my $name = "$release with " . join ' and ', @$layouts;
		my $old = join '_', 'v' . $release =~ tr/.//dr, @$layouts;
		$node->sql("CREATE DATABASE $old OWNER owner");
		$node->sql("SET ROLE owner; CREATE EXTENSION snowflake VERSION '$release';" . join('', map {
			$tables{$_} . program($_, '') . "INSERT INTO $_ VALUES (snowflake_compose('2025-06-01', 7, 0, '$_'));"
		} @$layouts), $old);

		if ("@$layouts" eq 'standard')
		{
			works($old, $layouts, "$name: the program works after the restart");
			works(restored($old, 'dumped', ''), $layouts, "$name: after a dump");
			$node->sql("SET ROLE owner; $update", $old);
			works($old, $layouts, "$name: and after the update, with no step");
			next;
		}

		# What happens to those who skip the step.
		is($node->error_of('BEGIN; INSERT INTO js53 DEFAULT VALUES', $old), '', "$name: inserts work after the restart");
		like($node->error_of($update, $old), qr/55000: cannot update snowflake while column public.js53.id has layout "js53".*\Q$switch/s,
			"$name: the update is refused without the switch");
		my $skipped = restored($old, 'skipped', '');
		like($node->error_of('INSERT INTO js53 DEFAULT VALUES', $skipped), qr/55000: .*\Q$switch/s, "$name: a restored dump asks for the switch");
		like($node->error_of($_, $skipped), qr/22023: .* without a layout/, "$name: and refuses $_") for 'TABLE js53_times', 'SELECT js53_purge()';

		is($node->sql(example('left_out_layouts'), $old), join("\n", sort map { ("function ${_}_purge()", "view ${_}_times") } @$layouts),
			"$name: the query lists what to change");
		$node->sql(join('', 'SET ROLE owner;', map { program($_, ", '$_'") } @$layouts), $old);
		is($node->sql(example('left_out_layouts'), $old), '', "$name: and nothing afterwards");
		works($old, $layouts, "$name: the changed program works before the update");

		my $before = restored($old, 'before', "$switch CASCADE");
		my $after = restored($old, 'after', '');
		$node->sql("SET ROLE owner; $switch", $after);
		is($node->sql("SET ROLE owner; $switch; $update; SELECT extversion FROM pg_extension WHERE extname = 'snowflake'", $old),
			$current, "$name: the owner switches layouts on, and updates");
		for my $database ($old, $before, $after)
		{
			works($database, $layouts, "$name: it works in $database");
			is($node->sql(q{INSERT INTO standard DEFAULT VALUES RETURNING at = snowflake_timestamp(id, 'standard');
					SELECT * FROM snowflake_check()}, $database), 't', "$name: the generated column stays standard in $database")
			  if @$layouts > 1;
		}
	}
}

done_testing();
