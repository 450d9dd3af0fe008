# The rewrite changes no result, on seeded random queries.  A fault in the planner can
# take all the machine's memory and ignore a cancel, so the backend gets hard limits.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { jit => 'off' });
system_or_bail('prlimit', "--pid=$node->{_pid}", '--as=' . 2**30, '--cpu=120');

$node->sql('CREATE TABLE p (id bigint PRIMARY KEY DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
	CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p DEFAULT VALUES');
is($node->sql(q{SELECT count(*) FROM p x, LATERAL (SELECT a.id, x.id xid FROM p a UNION ALL SELECT b.id, x.id FROM p b) y
		WHERE snowflake_timestamp(y.id) > '2026-01-01' OR snowflake_timestamp(y.xid) > '2026-01-01'}),
	2, 'a lateral reference to a partitioned table, under a union');

my $seed = $ENV{SEED} // 1;
for my $layout (qw(standard instagram sonyflake js53 mastodon), 'tick=1s, time=55, shard=0, sequence=8')
{
	my (undef, $result, $errors) = $node->psql('postgres',
		slurp_file('test/time_differential.sql') . "SELECT FROM setseed(1.0 / " . ++$seed . "); SELECT * FROM pg_temp.compare('$layout')");
	is($result . $errors, '0|t|t', "$layout: no query differs, most are rewritten, and many are selective");
}

done_testing();
