# Tools that copy sequences add a margin to each, and so to the database's mark.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', clock => 0, conf => { 'snowflake.max_drift' => '1min', 'snowflake.logical_shards' => 5 });
my $t = time;

sub pad
{
	my ($margin, $database) = @_;
	return $node->sql("SELECT setval(format('%I.%I', schemaname, sequencename), last_value + $margin) FROM pg_sequences", $database);
}

# How far past the clock the next id is, beyond the reserve by which any mark leads.
sub cost
{
	my ($database) = @_;
	return $node->sql(q{SELECT extract(epoch FROM snowflake_timestamp(snowflake_nextval()) - now()) - 1}, $database) + 0;
}

for my $margin (1000, 1_000_000, 1_000_000_000)
{
	$node->freeze($t += 10);
	$node->next_id;
	pad($margin);
	is(cost(), int($margin / 1e6) / 1000, "adding $margin costs that many ns");
}

# Test suites reset every sequence between their tests.
my $reset = q{SELECT count(setval(oid, 1, false)) FROM pg_class WHERE relkind = 'S'};
$node->freeze($t += 10);
my $before = $node->sql("SELECT snowflake_nextval() \\gset\nSELECT last_value FROM snowflake_mark");
for my $round (1 .. 3)
{
	$node->sql($reset);
	$node->status('ready') if $round == 2;
	is(cost(), -1, "after reset $round, the next id is on time");
}
$node->sql($reset);
$node->freeze($t - 5);
$node->sql('SELECT snowflake_nextval(shard => 5)');
is($node->sql('SELECT last_value FROM snowflake_mark'), $before, 'any id puts the mark back, even one with an earlier time');
$node->sql("SELECT setval('snowflake_mark', ${t}500000000)");
$node->freeze($t);
is(cost(), -0.5, "a lower mark that may be a restored dump's is still a floor");

# A mark that was stored in ms is put into ns by the update, before any id is drawn.
$node->sql('CREATE DATABASE old');
$node->freeze($t += 10);
is($node->sql("CREATE EXTENSION snowflake VERSION '1.0'; SELECT FROM setval('snowflake_mark', ${t}000);
		ALTER EXTENSION snowflake UPDATE; SELECT last_value FROM snowflake_mark", 'old'),
	"${t}000000000", 'the update stores the mark in ns');
is(cost('old'), -1, 'and does not move the ids');

$node->configure('snowflake.max_drift' => '1s');
$node->next_id;
pad('1e12::bigint');
$node->refuses(qr/55000: clock is \d+ ms behind the snowflake mark that this database inherited.*setval/s, 'far more than that');
$node->sql('SELECT snowflake_reset_mark()');
$node->freeze($t += 2);
is(cost(), -1, 'the hint puts it right');

# Asking about ids that would have to wait must not move the server's mark.
$node->configure('snowflake.max_wait' => '10min');
$node->sql("SELECT snowflake_advance(snowflake_min_id(now() + '9 min'))");
chmod 0400, $node->mark_file;
$node->freeze($t += 2);
like($node->error_of('SELECT snowflake_nextval()', 'old'), qr/could not write/, 'a write has failed');
chmod 0600, $node->mark_file;
my $mark = $node->status('high_water_mark');
is($node->status('ready, high_water_mark'), "t|$mark", 'the status tries it again, and moves nothing');
$node->restart;
is(cost('old'), -1, 'so another database is on time after a restart');

# From PostgreSQL 19 on, a subscription can copy every sequence.
if ($node->sql('SHOW server_version_num') >= 190_000)
{
	my $publisher = Snowflake::Node->create('publisher', clock => -3600, init => { allows_streaming => 'logical' });
	my $subscriber = Snowflake::Node->create('subscriber');
	$publisher->sql('SELECT snowflake_nextval(); CREATE SEQUENCE other; SELECT setval($$other$$, 42); CREATE PUBLICATION p FOR ALL SEQUENCES');
	my $id = $subscriber->sql('CREATE SEQUENCE other; SELECT snowflake_nextval()');
	$subscriber->restart;
	$subscriber->sql("CREATE SUBSCRIPTION s CONNECTION '" . $publisher->connstr . " dbname=postgres' PUBLICATION p");
	$subscriber->await("SELECT count(*) = 2 FROM pg_subscription_rel WHERE srsubstate = 'r'");
	is($subscriber->sql("SELECT o.last_value, to_timestamp(m.last_value / 1e9) > snowflake_timestamp($id) FROM other o, snowflake_mark m"),
		'42|t', "a subscription does not lower the mark below the subscriber's own ids");
}

done_testing();
