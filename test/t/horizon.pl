# snowflake_horizon(), in interleavings that are forced.  The torture test has those that chance gives.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', init => { allows_streaming => 1 }, clock => 0,
	conf => { max_prepared_transactions => 3, max_connections => 20, autovacuum => 'off' });
$node->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval()); CREATE ROLE plain LOGIN; CREATE DATABASE other');
$node->sql('CREATE EXTENSION snowflake; CREATE TABLE t (id bigint DEFAULT snowflake_nextval())', 'other');

# Each insert has a tick of its own.
my $insert = 'INSERT INTO t SELECT snowflake_nextval() FROM pg_sleep(0.002) RETURNING id';
my $horizon = 'SELECT snowflake_horizon()';
my ($writer, $reader) = map { $node->session } 1 .. 2;

sub stands_between
{
	my ($answer, $seen, $unseen, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($seen < $answer && $answer <= $unseen, $name) || diag("$seen, $answer, $unseen");
}

is($node->sql($horizon), 0, 'before the first id, nothing is below it');
my $before = $node->sql($insert);
is($node->sql($horizon), $before + 1, 'with nothing open, it is the next id');
is($node->sql("BEGIN READ ONLY; SET ROLE plain; $horizon; SELECT ids_issued FROM snowflake_status; SELECT pg_current_xact_id_if_assigned()"),
	($before + 1) . "\n1\n", 'any role may ask, and that draws and writes nothing');

for my $case (
	[ 'an open transaction', "BEGIN; $insert" ],
	[ 'an id that is only drawn', 'BEGIN; SELECT snowflake_nextval() FROM pg_sleep(0.002)' ],
	[ 'an id from a savepoint that was rolled back', "BEGIN; SAVEPOINT s; $insert; ROLLBACK TO s" ],
	[ 'a serializable transaction', "BEGIN ISOLATION LEVEL SERIALIZABLE; $insert" ])
{
	for my $end (qw(COMMIT ROLLBACK))
	{
		my $open = $writer->query_safe($case->[1]);
		my $later = $node->sql($insert);
		stands_between($node->sql($horizon), $before, $open, "$case->[0] holds it back");
		$writer->query_safe($end);
		is($node->sql($horizon), $later + 1, "until $end");
		$before = $later;
	}
}

my $open = $writer->query_safe("BEGIN; $insert");
my $pid = $writer->query_safe('SELECT pg_backend_pid()');
my $holders = 'SELECT pid, gid, holds_horizon_since FROM snowflake_backends WHERE holds_horizon_since IS NOT NULL';
is($node->sql($holders), $node->sql("SELECT $pid, NULL, snowflake_timestamp($open)"), 'the view shows who, and since when');
is($node->sql("SET ROLE plain; $holders"), '', 'but not to another role');
stands_between($writer->query_safe($horizon), $before, $open, "a transaction's own ids hold it back too");
my $elsewhere = $node->sql($insert, 'other');
is($node->sql("$horizon; $holders", 'other'), $elsewhere + 1, 'another database is not held back');
$writer->query_safe('COMMIT');

# The snapshot is taken, transactions commit, and only then comes the call.
for my $commits (1, 2, 17, 1000, 70_000)
{
	$before = $writer->query_safe($insert);
	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	my $first = $writer->query_safe($insert);
	$writer->query_safe("DO \$\$ BEGIN FOR i IN 2..$commits LOOP INSERT INTO t DEFAULT VALUES; COMMIT; END LOOP; END \$\$");
	stands_between($reader->query_safe("$horizon; COMMIT"), $commits == 1 ? 0 : -1, $first, "$commits commits after the snapshot hold it back");
}

$before = $node->sql($insert);
$writer->query_safe('SELECT pg_advisory_lock(1)');
$reader->query_until(qr/asked/, "\\echo asked\nSELECT snowflake_horizon(shard => (SELECT NULL::int FROM pg_advisory_xact_lock(1))) AS h \\gset\n");
$node->await("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted");
my $unseen = $node->sql($insert);
$node->sql($insert, 'other') for 1 .. 25;    # these take over the slot of that backend
$writer->query_safe('SELECT pg_advisory_unlock(1)');
cmp_ok($reader->query_safe('SELECT :h'), '<=', $unseen, 'so does a commit within a statement, by a backend that has gone');

$open = $writer->query_safe("BEGIN; $insert");
$reader->query_safe("BEGIN; DECLARE scan CURSOR FOR $horizon FROM generate_series(1, 2)");
my $first = $reader->query_safe('FETCH scan');
$writer->query_safe('ROLLBACK');
$reader->query_safe($horizon);
is($reader->query_safe('FETCH scan; COMMIT'), $first, 'a statement gets one answer throughout');

# A VOLATILE function takes a snapshot of its own, which has a commit that its caller lacks.
$node->sql(q{CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE plpgsql AS
	'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN snowflake_horizon(); END'; CREATE TABLE answers (h bigint)});
my $wrapped = 'SELECT wrapped() AS h FROM (TABLE t LIMIT 1) one';
$node->sql(qq{CREATE FUNCTION selected() RETURNS bigint LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(1); SELECT snowflake_horizon()';
	CREATE FUNCTION outer_volatile() RETURNS SETOF bigint LANGUAGE plpgsql AS 'BEGIN RETURN QUERY $wrapped; END';
	CREATE FUNCTION outer_stable() RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS 'BEGIN RETURN QUERY $wrapped; END'});
my $stored = 'SELECT max(h) AS h FROM answers';
my %callers = (
	'a query'                      => $wrapped,
	'a prepared query'             => "PREPARE asks AS $wrapped; EXECUTE asks",
	'a query that also writes'     => "WITH stored AS (INSERT INTO answers $wrapped RETURNING h) TABLE stored",
	'INSERT ... SELECT'            => "INSERT INTO answers $wrapped; $stored",
	'INSERT ... SELECT, in SQL'    => "INSERT INTO answers SELECT selected() FROM (TABLE t LIMIT 1) one; $stored",
	'CREATE TABLE AS'              => "CREATE TABLE answer AS $wrapped; TABLE answer",
	'a query in a DO block'        => "DO 'BEGIN INSERT INTO answers $wrapped; END'; $stored",
	'a query in a function'        => 'SELECT outer_volatile() AS h',
	'a query in a STABLE function' => 'SELECT outer_stable() AS h');
for my $caller (sort keys %callers)
{
	$before = $node->sql($insert);
	$open = $writer->query_safe("BEGIN; SELECT FROM pg_advisory_xact_lock(1); $insert") =~ s/\s//gr;
	$reader->query_until(qr/asked/, "\\echo asked\n$callers{$caller} \\gset\n");
	$node->await("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted");
	$writer->query_safe('COMMIT');
	stands_between($reader->query_safe('SELECT :h'), 0, $open, "a VOLATILE wrapper answers for $caller");
}

# Each call of this wrapper has another snapshot, and the open transaction ends between two calls.
$node->sql(q{CREATE FUNCTION in_turn(turn int) RETURNS bigint LANGUAGE plpgsql AS
	'BEGIN PERFORM pg_advisory_xact_lock(turn); RETURN snowflake_horizon(); END'; TRUNCATE answers});
$writer->query_safe("BEGIN; SELECT FROM pg_advisory_xact_lock(2); $insert");
$node->sql($insert);
$reader->query_until(qr/asked/, "\\echo asked\nINSERT INTO answers SELECT in_turn(n) FROM generate_series(1, 2) n;\n");
$node->await("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted");
$writer->query_safe('ROLLBACK');
is($reader->query_safe('SELECT count(*), count(DISTINCT h) FROM answers'), '2|1', 'and gives that statement one answer');

my $loop = 'BEGIN WHILE snowflake_horizon() <= id LOOP PERFORM pg_sleep(0.01); END LOOP; reached := true; END';
$node->sql("CREATE FUNCTION await_row(id bigint, OUT reached bool) LANGUAGE plpgsql AS '$loop';
	CREATE PROCEDURE wait_for_row(id bigint, OUT reached bool) LANGUAGE plpgsql AS '$loop'");
for my $call ('SELECT * FROM await_row(%d)', 'PREPARE waits AS SELECT * FROM await_row(%d); EXECUTE waits', 'CALL wait_for_row(%d, NULL)')
{
	$open = $writer->query_safe("BEGIN; $insert");
	$reader->query_until(qr/asked/, sprintf "\\echo asked\n$call \\gset\n", $open);
	$node->await("SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
	$writer->query_safe('COMMIT');
	is($reader->query_safe('\echo :reached'), 't', 'a loop that polls still gets ahead in ' . $call =~ s/ .*//r);
}

# The second id of this transaction is the earlier one, since its tick is a second long.
my $slow = 'tick=1s, time=31';
$node->sql("CREATE EXTENSION snowflake_layouts; SELECT count(*) FROM snowflake_nextvals(1, '$slow')");
$open = $writer->query_safe("BEGIN; SELECT FROM snowflake_nextval(); SELECT snowflake_nextval('$slow')") =~ s/\s//gr;
cmp_ok($node->sql("SELECT snowflake_horizon('$slow')"), '<=', $open, 'two layouts in one transaction');
$writer->query_safe('COMMIT');
is($node->sql("SELECT snowflake_horizon('$slow') > $open"), 't', 'and a row is below it before its tick is over');
$node->sql('DROP EXTENSION snowflake_layouts');

like($node->sql('SET plan_cache_mode = force_generic_plan; ANALYZE t;
	PREPARE poll AS SELECT * FROM t WHERE id > $1 AND id < snowflake_horizon() ORDER BY id LIMIT 100; EXPLAIN EXECUTE poll(1)'),
	qr/Index Cond: \(\(id > \$1\) AND \(id < snowflake_horizon\(/, 'it is an index condition in a generic plan');

# A snapshot lists a transaction twice while it is being prepared, and so can be as long as an earlier one.
$node->configure(synchronous_standby_names => 'absent', synchronous_commit => 'local');
my $preparer = $node->session;
$preparer->query_safe('SET client_min_messages = error; BEGIN; SET LOCAL synchronous_commit = on; CREATE TABLE written ()');
$open = $writer->query_safe("BEGIN; $insert");
$node->sql($insert);
$reader->query_safe("BEGIN; DECLARE scan CURSOR FOR $horizon");
$writer->query_safe('COMMIT');
$preparer->query_until(qr/asked/, "\\echo asked\nPREPARE TRANSACTION 'waits';\n");
$node->await("SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
$reader->query_safe($horizon);
cmp_ok($reader->query_safe('FETCH scan; COMMIT'), '<=', $open, "a cursor does not get a later snapshot's answer");
$node->configure(synchronous_standby_names => '');
$preparer->query_safe("ROLLBACK PREPARED 'waits'");
$preparer->quit;

# Prepared transactions
$before = $node->sql($insert);
my $prepared = $node->sql("BEGIN; $insert; PREPARE TRANSACTION 'slow'");
my $later = $node->sql($insert);
stands_between($node->sql($horizon), $before, $prepared, 'a prepared transaction holds it back');
$node->sql("BEGIN; INSERT INTO t DEFAULT VALUES; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';" x 400);
stands_between($node->sql($horizon), $before, $prepared, 'while many others come and go');
$_->quit for $writer, $reader;
for my $mode (qw(fast immediate))
{
	$node->restart($mode);
	stands_between($node->sql($horizon), $before, $prepared, "and after a restart in $mode mode");
}
is($node->sql($holders), $node->sql("SELECT NULL, 'slow', snowflake_timestamp($prepared)"), 'the view names it');

my $standby = $node->copy('standby', init => { has_streaming => 1 }, clock => -3600);
like($standby->error_of($horizon), qr/55000: .*standby.*HINT: .*UPDATE feed/s, 'a standby refuses, and names the recipe');
$reader = $standby->session;
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$standby->promote;
is($reader->query("$horizon; \\echo :SQLSTATE"), '55000', 'and so does a snapshot from before its promotion');
$reader->quit;
is($standby->sql("SELECT snowflake_horizon() <= snowflake_max_id(clock_timestamp() + '1 s')"), 't', 'its clock is behind, and holds it back');
$standby->configure('snowflake.max_drift' => -1);
stands_between($standby->sql($horizon), $before, $prepared, 'on logical time, a promoted standby knows the prepared transaction');
$standby->sql("COMMIT PREPARED 'slow'");
is($standby->sql('SELECT snowflake_horizon() > max(id) FROM t'), 't', 'and then shows every row');
$standby->stop;

$node->restart;
$reader = $node->session;
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$node->sql("COMMIT PREPARED 'slow'");
cmp_ok($reader->query_safe("$horizon; COMMIT"), '<=', $prepared, "one that ends between the snapshot and the run's first call");
is($node->sql('SELECT snowflake_horizon() > max(id) FROM t'), 't', 'after a restart, every row is below it');

for my $others (0, 400)
{
	$prepared = $node->sql("BEGIN; $insert; PREPARE TRANSACTION 'slow'");
	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$node->sql("COMMIT PREPARED 'slow'");
	$node->sql("BEGIN; INSERT INTO t DEFAULT VALUES; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';" x $others);
	cmp_ok($reader->query_safe("$horizon; COMMIT"), '<=', $prepared, "one that ends after the snapshot, before $others others");
}
$reader->quit;

# A copy of this database would carry on from its mark, which the shared cursor has left behind.
$node->set_clock(60);
$node->sql($insert, 'other');
is($node->sql("SELECT snowflake_timestamp(snowflake_horizon()) <= to_timestamp(last_value / 1e9) + '1 ms' FROM snowflake_mark"),
	't', "it never passes the database's mark");

# A padded mark may yet be reset, and ids then go back.
$node->sql("SELECT setval('snowflake_mark', last_value + 600 * 1e9::bigint) FROM snowflake_mark");
my $padded = $node->sql($horizon);
$node->sql('SELECT snowflake_reset_mark()');
cmp_ok($padded, '<=', $node->sql($insert), 'it does not follow a padded mark');

my $check = 'SELECT severity, object, problem FROM snowflake_check()';
$writer = $node->session;
$pid = $writer->query_safe("BEGIN; $insert \\gset\nSELECT pg_backend_pid()");
$node->sql("BEGIN; $insert; PREPARE TRANSACTION 'forgotten'");
$node->set_clock(300);
is($node->sql($check), '', 'the check lets a transaction hold it back for four minutes');
$node->set_clock(420);
my $held = qr/its transaction has held back the horizon since [^\n]+/;
like($node->sql($check), qr/\Awarning\|prepared transaction 'forgotten'\|$held\nwarning\|process $pid\|$held\z/, 'and warns after six');
$writer->quit;
$node->sql("ROLLBACK PREPARED 'forgotten'");

like($node->error_of("SET snowflake.shard_id = -1; $horizon"), qr/55000: snowflake.shard_id is not set/, 'it needs a shard');

sub needs_a_shard
{
	my ($cause, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($node->error_of($horizon), qr/55000: snowflake horizon needs a shard.*$cause.*HINT: .*shard => N/s, $name);
}

sub answers_for
{
	my ($shard, $id, $name, $login) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($node->sql(($login // '') . "SELECT snowflake_horizon(shard => $shard)"), $id + 1, $name);
}

my $not_held = qr/55000: shard 9 is not held by this server.*HINT/s;
like($node->error_of('SELECT snowflake_horizon(shard => 9)'), $not_held, "it does not answer for another server's shard");
like($node->error_of('SELECT snowflake_horizon(shard => 1024)'), qr/22003: shard 1024/, 'nor for one that the layout cannot hold');
$node->configure('snowflake.logical_shards' => 9);
needs_a_shard('logical_shards', 'beside a logical shard, the shard must be named');
answers_for(9, $node->sql('SELECT snowflake_nextval(shard => 9)'), 'a logical shard has a horizon of its own');
answers_for(7, $node->sql($insert), "and so has the server's");
$node->configure('snowflake.logical_shards' => '');
like($node->error_of('SELECT snowflake_horizon(shard => 9)'), $not_held, 'a logical shard that was given up has none');

my $as_plain = "\\connect - plain\n";
$node->sql("LOAD 'snowflake'; ALTER ROLE plain IN DATABASE other SET snowflake.shard_id = 8; ALTER ROLE plain SET work_mem = '1MB';
	ALTER DATABASE postgres SET snowflake.shard_id = 7");
is($node->error_of($horizon), '', "a database's shard, or a role's in another database, is no obstacle");
$node->sql('ALTER ROLE plain IN DATABASE other RESET ALL');
for my $role ('plain IN DATABASE postgres', 'plain')
{
	$node->sql("LOAD 'snowflake'; ALTER ROLE $role SET snowflake.shard_id = 8");
	needs_a_shard('A role has', "beside the shard of $role, the shard must be named");
	answers_for(8, $node->sql("${as_plain}SELECT snowflake_nextval()"), "another role may ask for the role's shard");
	answers_for(7, $node->sql($insert), "and the role for the server's", $as_plain);
	like($node->error_of('SELECT snowflake_horizon(shard => 10)'), qr/55000: shard 10 is not held/, 'but not for a shard that nobody has');
	$node->sql("ALTER ROLE $role RESET ALL");
}

$node->sql("SET client_min_messages = error; CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false)");
needs_a_shard('a subscription', 'on a subscriber, the shard must be named');
answers_for(7, $node->sql($insert), 'and its own rows can then be polled');
is($node->error_of($horizon, 'other'), '', 'another database of that server need not');

$node->sql('CREATE EXTENSION snowflake_layouts');
like($node->error_of($horizon), qr/22023: .*snowflake_horizon\('standard'\)/s, 'with the switch, the layout must be named');

done_testing();
