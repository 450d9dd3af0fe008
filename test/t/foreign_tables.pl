# A retention job on a foreign table of postgres_fdw, with and without its option "extensions".
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $address = sprintf q{host '%s', port '%d', dbname 'postgres'}, $node->host, $node->port;
$node->sql(qq{CREATE EXTENSION postgres_fdw;
	CREATE SERVER plain FOREIGN DATA WRAPPER postgres_fdw OPTIONS ($address);
	CREATE SERVER knowing FOREIGN DATA WRAPPER postgres_fdw OPTIONS ($address, extensions 'snowflake');
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
	INSERT INTO t VALUES (snowflake_min_id('2025-03-01')), (DEFAULT)});
$node->sql("CREATE USER MAPPING FOR CURRENT_USER SERVER $_; CREATE FOREIGN TABLE $_ (id bigint) SERVER $_ OPTIONS (table_name 't')") for qw(plain knowing);

my $old = q{snowflake_timestamp(id) < '2025-06-01'};
my $recent = q{snowflake_timestamp(id) > '2025-02-01'};
my $is_one_statement = qr/Foreign Delete on .*\n *Remote SQL: DELETE FROM public.t WHERE .*\(id <= \d+/;
like($node->sql("EXPLAIN VERBOSE DELETE FROM knowing WHERE $old"), $is_one_statement, 'with the option, a DELETE by time is sent as one statement');
like($node->sql("EXPLAIN VERBOSE DELETE FROM plain WHERE $old AND $recent"), $is_one_statement, 'without it, one that has a lower bound is');
is($node->sql("BEGIN; DELETE FROM $_ WHERE $old; SELECT count(*) FROM $_"), 1, "$_: the job takes the old row") for qw(plain knowing);

$node->sql('INSERT INTO t VALUES (1), (2), (3)');
for my $table (qw(plain knowing))
{
	like($node->error_of("DELETE FROM $table WHERE $_"), qr/22003: id \d holds no time/, "$table: ids from a counter stop: $_")
	  for $old, q{snowflake_timestamp(id) < now() - interval '90 days'}, q{snowflake_timestamp(id)::date < '2025-06-01'};
	is($node->sql("BEGIN; DELETE FROM $table WHERE $old AND $recent; SELECT count(*) FROM $table"), 4, "$table: a lower bound leaves them");
}

# The layout is written out in what is sent, so the switch on the other side does not refuse it.
$node->sql('CREATE DATABASE switched');
$node->sql('CREATE EXTENSION snowflake_layouts CASCADE; CREATE TABLE t AS SELECT snowflake_nextval() AS id', 'switched');
is($node->sql(q{ALTER SERVER knowing OPTIONS (SET dbname 'switched'); SELECT count(*) FROM knowing WHERE snowflake_shard(id) = 7}),
	1, 'a call that leaves out its layout is sent with the standard one');

done_testing();
