# Two schedulers that create the same partitions take turns.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $create = q{SELECT count(*) FROM snowflake_create_partitions('t', '1 day', '2026-01-01', '2026-01-04')};
$node->sql('CREATE TABLE t (id bigint) PARTITION BY RANGE (id)');

my ($winner, $waiter) = map { $node->session } 1, 2;
is($winner->query("BEGIN; $create"), 3, 'the first creates them');
$waiter->query_until(qr/sent/, "\\echo sent\n$create \\gset\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$winner->query('COMMIT');
is($waiter->query('SELECT :count'), 0, 'the second waits, and finds nothing to do');

$winner->query("BEGIN; $create");
is($node->sql(q{SET lock_timeout = '1min'; INSERT INTO t VALUES (snowflake_min_id('2026-01-02')) RETURNING 1}),
	1, 'a call with nothing to do blocks no writer');
$_->quit for $winner, $waiter;

done_testing();
