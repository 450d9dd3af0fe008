# pglogical copies every sequence with a margin, and so those of the portable edition.
use strict;
use warnings;

use Snowflake::Portable qw(portable_server as_owner);
use Test::More;

my ($provider, $subscriber) = map {
	portable_server($_, init => { allows_streaming => 'logical' }, conf => { shared_preload_libraries => 'pglogical' })
} qw(provider subscriber);

# The minor releases from 15.19 on load only the output plugins that they are told of.
$provider->configure(output_plugin_libraries => 'pglogical_output')
  if $provider->sql(q{SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries'});
$provider->restart;

sub dsn { my ($node) = @_; return sprintf q{'host=%s port=%d dbname=postgres'}, $node->host, $node->port }

as_owner($provider, q{SELECT snowflake_set_shard(30, 'js53')});
as_owner($subscriber, q{SELECT snowflake_set_shard(2, 'js53')});
$_->sql(q{CREATE EXTENSION pglogical; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53'));
	SELECT pglogical.create_node($$} . $_->name . '$$, ' . dsn($_) . ')') for $provider, $subscriber;
$provider->sql(q{INSERT INTO t DEFAULT VALUES; SELECT pglogical.replication_set_add_all_tables('default', '{public}');
	SELECT pglogical.replication_set_add_all_sequences('default', '{public}')});
$subscriber->sql(q{SELECT pglogical.create_subscription('s', } . dsn($provider) . ')');
$subscriber->await('SELECT count(*) = 1 FROM t');

for my $round (1 .. 3)
{
	my $id = $provider->sql('SELECT FROM pglogical.replication_set_seq, pglogical.synchronize_sequence(set_seqoid); INSERT INTO t DEFAULT VALUES RETURNING id') =~ s/\s//gr;
	$subscriber->await("SELECT count(*) = 1 FROM t WHERE id = $id");
	is($subscriber->sql(q{SELECT last_value & 4194303 <> 2 << 12 FROM snowflake_tick_js53}), 't', "round $round: the sequences were copied");
	is($subscriber->sql(q{INSERT INTO t DEFAULT VALUES RETURNING snowflake_shard(id, 'js53'), id > (SELECT max(id) FROM t)}),
		'2|t', 'the subscriber keeps its shard, and its ids ascend');
}

done_testing();
