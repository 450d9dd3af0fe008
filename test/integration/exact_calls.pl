# Every call between our functions has arguments of the exact types, in branches that no other test takes too.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error' });
$node->sql(q{CREATE EXTENSION plpgsql_check; CREATE SCHEMA copies;
	CREATE TABLE ours AS SELECT p.oid::regprocedure AS function, lanname FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE proname LIKE 'snowflake%'});
$node->sql($node->sql(slurp_file('test/look_alikes.sql')));
my $is_look_alike = q{IN (SELECT oid FROM pg_proc WHERE prosrc LIKE '%a look-alike was called%')};

# test/citus/convert.pl calls those that name Citus's catalogs.
my $functions = q{SELECT function FROM ours WHERE lanname = '%s' AND function::text !~ 'citus'};
for my $function (split /\n/, $node->sql(sprintf $functions, 'plpgsql'))
{
	is($node->sql(qq{SELECT message FROM plpgsql_check_function_tb('$function', fatal_errors => false) WHERE level = 'error';
		SELECT name || params FROM plpgsql_show_dependency_tb('$function') WHERE oid $is_look_alike}), '', $function);
}

# The server records what a body calls only if the body is not a string, so make such a copy.
for my $function (split /\n/, $node->sql(sprintf $functions, 'sql'))
{
	is($node->error_of(qq{SELECT format('CREATE FUNCTION copies.%I(%s) RETURNS %s BEGIN ATOMIC %s; END',
		proname, pg_get_function_arguments(oid), pg_get_function_result(oid), prosrc)
		FROM pg_proc WHERE oid = '$function'::regprocedure AND prosqlbody IS NULL \\gexec}), '', "$function is not ambiguous");
}
is($node->sql("SELECT pg_describe_object(classid, objid, 0) FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid $is_look_alike"),
	'', 'and none of those calls a look-alike');

done_testing();
