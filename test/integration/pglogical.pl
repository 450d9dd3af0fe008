# pglogical copies sequences with a growing margin, and so the database's mark.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my ($provider, $subscriber) = map {
	Snowflake::Node->create($_->[0], init => { allows_streaming => 'logical' },
		conf => { shared_preload_libraries => 'snowflake, pglogical', 'snowflake.shard_id' => $_->[1] })
} [ provider => 1 ], [ subscriber => 2 ];

# The minor releases from 15.19 on load only the output plugins that they are told of.
$provider->configure(output_plugin_libraries => 'pglogical_output')
  if $provider->sql(q{SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries'});
$provider->restart;

sub dsn { my ($node) = @_; return sprintf q{'host=%s port=%d dbname=postgres'}, $node->host, $node->port }

$_->sql('CREATE EXTENSION pglogical; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
	SELECT pglogical.create_node($$' . $_->name . '$$, ' . dsn($_) . ')') for $provider, $subscriber;
$provider->sql(q{INSERT INTO t DEFAULT VALUES; SELECT pglogical.replication_set_add_all_tables('default', '{public}');
	SELECT pglogical.replication_set_add_sequence('default', 'snowflake_mark')});
$subscriber->sql(q{SELECT pglogical.create_subscription('s', } . dsn($provider) . ')');
$subscriber->await(q{SELECT count(*) = 1 FROM t});

my $mark = 'SELECT last_value FROM snowflake_mark';
for my $round (1 .. 5)
{
	$provider->sql(q{SELECT pg_sleep(1.1); INSERT INTO t DEFAULT VALUES});
	my $value = $provider->sql(qq{SELECT FROM pglogical.synchronize_sequence('snowflake_mark'); $mark});
	$subscriber->await("SELECT ($mark) > $value AND ($mark) % 1000000 <> 0");
	is($subscriber->sql("INSERT INTO t DEFAULT VALUES RETURNING snowflake_timestamp(id) < to_timestamp($value / 1e9) + '1 s'
			OR snowflake_timestamp(id) <= clock_timestamp()"),
		't', "round $round: the subscriber inserts on time, just after its mark was padded");
}
is($subscriber->status('refusals'), 0, 'and was never refused');

done_testing();
