# The stored horizon of docs/polling.md, on a standby and a subscriber that lag, and through a failover.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Snowflake::Util qw(spawn);
use Test::More;

my ($create, $store, $poll) = examples('polling', 'On a standby or a subscriber');
my ($events) = (examples('polling', 'Polling for new rows'))[0] =~ /(CREATE TABLE .*)/;
my ($prepare) = $poll =~ /(PREPARE .*)/;

my $primary = Snowflake::Node->create('primary', init => { allows_streaming => 'logical' });
$primary->sql("$events $create CREATE PUBLICATION p FOR TABLE events, feed");
my $standby = $primary->copy('standby', init => { has_streaming => 1 }, conf => { recovery_min_apply_delay => '100ms' });
my $subscriber = Snowflake::Node->create('subscriber', conf => { 'snowflake.shard_id' => 8 });
$subscriber->sql("$events $create TRUNCATE feed; CREATE SUBSCRIPTION s CONNECTION '" . $primary->connstr . " dbname=postgres' PUBLICATION p");
$subscriber->await("SELECT count(*) = 2 FROM pg_subscription_rel WHERE srsubstate = 'r'");

for my $node ($standby, $subscriber)
{
	my ($recipe) = $node->error_of('SELECT snowflake_horizon()') =~ /55000: .*HINT: .*?"(UPDATE .*?)"/s;
	is("$recipe;\n", $store, $node->name . ": the horizon is refused, and the hint has the manual's statement");
}

my %sessions = map { $_->name => $_->session } $primary, $standby, $subscriber;
my %read = (standby => [], subscriber => [], fetched => []);
$sessions{$_}->query_safe($prepare) for qw(standby subscriber);

sub poll
{
	my ($name) = @_;
	return push @{ $read{$name} }, $sessions{$name}->query_safe('EXECUTE poll_replica (' . ($read{$name}[-1] // 0) . ')') =~ /^(\d+)\|/mg;
}

sub start_writers
{
	my ($node) = @_;
	my $script = $node->basedir . '/writer.sql';
	append_to_file($script, "\\set pause greatest(random(-60, 30), 0)\nBEGIN;\nINSERT INTO events DEFAULT VALUES;\n\\sleep :pause ms\nCOMMIT;\n");
	return spawn([ qw(pgbench -n -c 6 -t 200 --random-seed 1 -f), $script, $node->connstr('postgres') ], "$ENV{TESTLOGDIR}/replica_writers.log");
}

my $all = q{SELECT string_agg(id::text, ' ' ORDER BY id) FROM events};
my $done = 'SELECT count(*) = %d AND max(id) = %d FROM events';
my $writers = start_writers($primary);
until (2 == grep { $sessions{$_}->query_safe(sprintf $done, 1200, $read{$_}[-1] // 0) eq 't' } qw(standby subscriber))
{
	my $fetched = $sessions{primary}->query_safe("$store SELECT snowflake_horizon()");
	poll($_) for qw(standby subscriber);
	push @{ $read{fetched} }, split ' ',
	  $sessions{standby}->query_safe("SELECT id FROM events WHERE id < $fetched AND id > " . ($read{fetched}[-1] // 0) . ' ORDER BY id');
}
ok($writers->finish, 'the writers finish');
is("@{ $read{$_} }", $primary->sql($all), "$_: the reader gets every row once, in order") for qw(standby subscriber);
cmp_ok(scalar @{ $read{fetched} }, '<', 1200, 'a horizon that is fetched from the primary skips rows');

# The primary dies among its writers.
$writers = start_writers($primary);
$sessions{primary}->query_safe($store) while poll('standby') < 1400;
$sessions{$_}->quit for qw(primary subscriber);
$primary->stop('immediate');
$writers->finish;
$standby->promote;
my $rows = $standby->sql('SELECT count(*) FROM events') + 1200;
$writers = start_writers($standby);
until ($sessions{standby}->query_safe(sprintf "$store $done", $rows, $read{standby}[-1]) eq 't')
{
	poll('standby');
}
ok($writers->finish, 'the writers finish on the new primary');
is("@{ $read{standby} }", $standby->sql($all), 'the reader keeps its position through the failover');
$sessions{standby}->quit;

done_testing();
