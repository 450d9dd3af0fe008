# plpgsql_check finds nothing in the PL/pgSQL of either edition.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql("CREATE EXTENSION plpgsql_check; CREATE SCHEMA portable; SET search_path = portable;\n\\i sql/portable.sql");

# The generator's plans need a shard and a declared layout, and the first import creates a table.
$node->sql(q{SELECT portable.snowflake_set_shard(7, 'js53');
	CREATE TABLE t (id bigint DEFAULT portable.snowflake_next_id()); SELECT portable.snowflake_id_at(now(), 't')});

my @functions = split /\n/, $node->sql(q{
	SELECT p.oid::regprocedure FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE lanname = 'plpgsql' AND proname LIKE 'snowflake%'});
ok(@functions >= 2, 'there are functions to check');

# Two rules are left out: of an OUT parameter that is a row, and of those that RETURN QUERY EXECUTE fills.
is($node->sql("SELECT message FROM plpgsql_check_function_tb('$_', extra_warnings => true) WHERE message !~ 'composite OUT|maybe unmodified'"), '', $_)
  for @functions;

done_testing();
