# A reader that polls with snowflake_await_horizon misses no row.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server as_owner begin_waiting replaced);
use Snowflake::Util     qw(spawn);
use Test::More;

my $node = portable_server('main', init => { allows_streaming => 1 }, conf => { max_prepared_transactions => 1, restart_after_crash => 'on' });
my ($poll) = examples('portable', 'Polling for new rows');
my ($setup, $store, $read) = examples('portable', 'Polling a standby');
my $call = 'CALL snowflake_await_horizon(NULL)';
as_owner($node, "CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT snowflake_next_id(), body text); $setup");
$node->sql('CREATE ROLE reader; GRANT SELECT ON posts TO reader');
is($node->sql($call), 0, 'before the first id');
like($node->sql("INSERT INTO posts (body) VALUES ('one'); SET ROLE reader; BEGIN READ ONLY;\n\\set last_seen 0\n$poll"), qr/^\d+\|one$/,
	'any role sees a row as soon as it is committed');

my $wrote = 'SELECT pg_current_xact_id_if_assigned() IS NOT NULL; COMMIT;';
is($node->sql("BEGIN; $call \\gset\n$wrote BEGIN; CALL snowflake_await_horizon(:below) \\gset\n$wrote"), "t\nf",
	'a new bound is flushed by the commit, and an unchanged one writes nothing');

my ($writer, $reader) = map { $node->session } 1, 2;
my $waits = q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'};
my $id = $writer->query_safe('BEGIN; SAVEPOINT s; SELECT snowflake_next_id(); ROLLBACK TO s');
begin_waiting($node, $reader, $call);
$writer->query_safe(q{PREPARE TRANSACTION 'drawn'; BEGIN; SELECT snowflake_next_id(), pg_sleep(0.2)});
ok($node->await($waits), 'it waits for a draw, through ROLLBACK TO and PREPARE TRANSACTION');
$node->sql(q{COMMIT PREPARED 'drawn'});
is($reader->query_safe(''), $id + 1, 'but not for a later one');

$reader->query_safe('BEGIN; SELECT pg_advisory_xact_lock(1)');
begin_waiting($node, $writer, 'SELECT pg_advisory_xact_lock(1); COMMIT');
$reader->query("$call; ROLLBACK");
like($reader->{stderr}, qr/is waiting for this one.*HINT/s, 'a deadlock is reported');
$_->quit for $writer, $reader;

my $standby = $node->copy('standby', init => { has_streaming => 1 });
command_like([ 'pg_dump', $standby->connstr('postgres') ], qr/dump complete/, 'a standby can be dumped, though two sequences are unlogged');
like($standby->error_of($call), qr/55000: .*standby.*HINT: +Store the horizon/s, 'a standby refuses');
like($node->error_of("BEGIN ISOLATION LEVEL $_; $call"), qr/55000: .*READ COMMITTED.*HINT/s, "so does $_") for 'REPEATABLE READ', 'SERIALIZABLE';
like($node->error_of("BEGIN; SELECT snowflake_next_id(); $call"), qr/55000: .*has drawn.*HINT/s, 'and a transaction that has drawn');
like($node->error_of("BEGIN; CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE); $call"), qr/55000: .*subscriber/, 'and a subscriber');

# Each reader runs the manual's statements, and remembers the rows that it got.
my (%last, %seen);

sub poll
{
	my ($name, $server, $sql) = @_;
	my @ids = $server->sql('\set last_seen ' . ($last{$name} // 0) . "\n$sql") =~ /^(\d+)/mg;
	$last{$name} = $ids[-1] if @ids;
	$seen{$name} += @ids;
	return scalar @ids;
}

# Writers commit out of order while both readers poll, and then the server crashes.
my $dir = $node->basedir;
append_to_file("$dir/load.sql", "BEGIN;\nINSERT INTO posts DEFAULT VALUES;\nSELECT pg_sleep(random() * 0.1);\nCOMMIT;\n");

sub rows_missed
{
	my $load = spawn([ 'pgbench', '-n', '-c4', '-T60', '-f', "$dir/load.sql", $node->connstr('postgres') ], "$dir/load.log");
	my $slow = $node->session;
	begin_waiting($node, $slow, 'BEGIN; INSERT INTO posts DEFAULT VALUES; SELECT pg_sleep(2); COMMIT');
	for (1 .. 10)
	{
		poll('primary', $node, $poll);
		$node->sql($store);
		$node->wait_for_catchup($standby);
		poll('standby', $standby, $read);
	}
	$slow->query_safe('');
	$slow->quit;
	$node->crash;
	$load->finish;
	$node->sql("INSERT INTO posts DEFAULT VALUES; $store");
	$node->wait_for_catchup($standby);
	1 while poll('primary', $node, $poll) + poll('standby', $standby, $read);
	my $rows = $node->sql('SELECT count(*) FROM posts');
	return join ' ', map { $rows - $seen{$_} } qw(primary standby);
}
is(rows_missed(), '0 0', 'neither a reader on the primary nor one on a standby misses a row');

as_owner($node, replaced(slurp_file('sql/portable.sql'), qr/PERFORM \@home\.snowflake_internal_await\([^;]*;/, sub { '' }));
like(rows_missed(), qr/^[1-9]\d* [1-9]/, 'with the wait taken out, both do');

as_owner($node, q{SELECT snowflake_set_shard(7, 'js53')});
like($node->error_of($call), qr/22023: .*without a layout/, 'once a layout is declared, the call must name one');
is($node->sql(qq{SELECT max(id) AS id FROM snowflake_nextvals(500, '$_') id \\gset
		SELECT FROM snowflake_advance(:id, '$_'); CALL snowflake_await_horizon(NULL, '$_') \\gset
		SELECT :id < :below, :below <= snowflake_next_id('$_')}), 't|t', "$_: the bound lies between the last id and the next") for qw(js53 twitter standard);
$node->sql(q{SELECT snowflake_advance(snowflake_min_id(now() + '0.9 s', 'standard'), 'standard')});
is($node->sql(qq{CALL snowflake_await_horizon(NULL, 'standard') \\gset\nSELECT FROM snowflake_set_shard(6); SELECT :below <= snowflake_next_id()}),
	't', 'it holds through a change of the shard');

# The lock on pg_extension stalls a call that has begun, while the shard rises and a tick is opened ahead of the clock.
($writer, $reader) = map { $node->session } 1, 2;
for my $case ([ 'standard', 8 ], [ 'js53', 9 ])
{
	my ($layout, $shard) = @$case;
	$writer->query_safe('BEGIN; LOCK pg_extension');
	begin_waiting($node, $reader, "CALL snowflake_await_horizon(NULL, '$layout')");
	$writer->query_safe(qq{SELECT snowflake_set_shard($shard);
		SELECT snowflake_advance(snowflake_min_id(clock_timestamp() + '0.9 s', '$layout'), '$layout'); SELECT snowflake_next_id('$layout'); COMMIT});
	cmp_ok($reader->query_safe(''), '<=', $writer->query_safe("SELECT snowflake_next_id('$layout')"), "$layout: and through one during the call");
}
$_->quit for $writer, $reader;

done_testing();
