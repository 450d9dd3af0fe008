# Every way to commit raises the database's mark, and it costs little.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(fill ids_carry_on);
use Snowflake::Node;
use Snowflake::Util qw(build_module spawn wait_until);
use Test::More;

my $late = build_module('late_callback');
my $node = Snowflake::Node->create('main', clock => 0,
	init => { allows_streaming => 1 },
	conf => { max_prepared_transactions => 2, autovacuum => 'off', shared_preload_libraries => "$late, snowflake" });
my $standby = $node->copy('standby', init => { has_streaming => 1 }, clock => -3600);
fill($node);
$node->sql(q{
	CREATE ROLE writer LOGIN;
	GRANT INSERT ON t TO writer;
	REVOKE ALL ON SEQUENCE snowflake_mark FROM PUBLIC;
	CREATE PROCEDURE commits() LANGUAGE plpgsql AS
		$$ BEGIN INSERT INTO t DEFAULT VALUES; COMMIT; ROLLBACK; END $$;
	CREATE TABLE deferred ();
	CREATE FUNCTION insert_one() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN INSERT INTO t DEFAULT VALUES; RETURN NULL; END $$;
	CREATE CONSTRAINT TRIGGER late AFTER INSERT ON deferred INITIALLY DEFERRED
		FOR EACH ROW EXECUTE FUNCTION insert_one()});

# Each case runs well past the mark, and is judged by what a standby has got.
my $offset = 0;

sub is_covered
{
	my ($name) = @_;
	$node->wait_for_catchup($standby);
	return is(
		$standby->sql(
			"SELECT ms > extract(epoch FROM now()) + 3600 + $offset - 50, last_value > ms * 1e9
			 FROM snowflake_mark, (SELECT extract(epoch FROM snowflake_timestamp(max(id))) ms FROM t) s"),
		't|t', $name);
}

my $insert = 'INSERT INTO t DEFAULT VALUES';
my $parallel = 'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0';
my $gathered = 'SELECT max(snowflake_nextval()) FROM t WHERE id % 1000 = 0';
like($node->sql("$parallel; EXPLAIN ANALYZE $gathered"), qr/Gather.*Workers Launched: [1-9]/s,
	'a query that draws ids can have a Gather');
my %cases = (
	'a savepoint that is released' => "BEGIN; SAVEPOINT s; $insert; RELEASE s; COMMIT",
	'an id from a savepoint that was rolled back' =>
	  "BEGIN; SAVEPOINT s; SELECT snowflake_nextval(); ROLLBACK TO s;
	   INSERT INTO t VALUES (snowflake_currval()); COMMIT",
	'an id from a read-only savepoint' =>
	  "BEGIN; SAVEPOINT s; SET TRANSACTION READ ONLY; SELECT snowflake_nextval(); ROLLBACK TO s;
	   INSERT INTO t VALUES (snowflake_currval()); COMMIT",
	"another extension's later callback" => 'SET application_name = late',
	'a procedure that commits'  => 'CALL commits()',
	'a deferred trigger'        => 'INSERT INTO deferred DEFAULT VALUES',
	'a write, then READ ONLY'   => "BEGIN; $insert; SET TRANSACTION READ ONLY; COMMIT",
	'an INSERT-only role'       => "SET SESSION AUTHORIZATION writer; $insert",
	'an id drawn by itself'     => "SELECT snowflake_nextval(); INSERT INTO t VALUES (snowflake_currval())",
	'an id drawn above a Gather' => "$parallel; $gathered; INSERT INTO t VALUES (snowflake_currval())");
for my $name (sort keys %cases)
{
	$node->set_clock($offset += 100);
	$node->sql($cases{$name});
	is_covered($name);
}

$node->set_clock($offset += 100);
$node->sql("BEGIN; $insert; PREPARE TRANSACTION 'early'");
$node->restart('immediate');
$node->sql("COMMIT PREPARED 'early'");
is_covered('a prepared transaction');

$node->set_clock($offset += 100);
$node->sql("BEGIN; $insert; PREPARE TRANSACTION 'held'");
$node->set_clock($offset += 100);
$node->sql("SET lock_timeout = '10s'; $insert");
is_covered('a prepared transaction holds nobody up');
$node->sql("COMMIT PREPARED 'held'");

# The sequence is locked against us between the id and the commit.
my ($drawer, $blocker) = map { $node->session } 1, 2;
$node->set_clock($offset += 100);
$drawer->query_safe("SET lock_timeout = 100; BEGIN; SAVEPOINT s; SELECT snowflake_nextval(); ROLLBACK TO s;
	INSERT INTO t VALUES (snowflake_currval())");
$node->sql('GRANT SELECT ON snowflake_mark TO writer');
$blocker->query_safe("SET lock_timeout = '20s'; BEGIN; ALTER SEQUENCE snowflake_mark OWNED BY NONE");
is($drawer->query_safe("SELECT count(*) > 0 FROM deferred; COMMIT"), 't', 'a commit does not wait for the sequence');
$_->quit for $drawer, $blocker;
is_covered('and is covered all the same');

$node->configure(synchronous_standby_names => 'absent');
$node->set_clock($offset += 100);
my $before = $node->lsn('insert');
is($node->sql("BEGIN; SELECT snowflake_nextval() > 0, pg_current_xact_id_if_assigned(); SELECT pg_current_wal_insert_lsn() AS lsn \\gset
		COMMIT; SELECT :'lsn' > '$before'::pg_lsn, pg_current_wal_flush_lsn() >= :'lsn'"),
	"t|\nt|t", 'an id by itself takes no xid and waits for no standby, yet its mark is flushed');
$node->configure(synchronous_standby_names => '');

# PgBouncer in transaction mode: eight clients over two backends.
my $dir = $node->basedir;
my $port = PostgreSQL::Test::Cluster::get_free_port();
append_to_file("$dir/pgbouncer.ini", join "\n",
	'[databases]', 'postgres = user=writer host=' . $node->host . ' port=' . $node->port,
	'[pgbouncer]', "listen_port = $port", 'unix_socket_dir = ' . $node->host,
	'auth_type = any', 'pool_mode = transaction', "default_pool_size = 2\n");
append_to_file("$dir/insert.sql", $insert);
spawn([ 'pgbouncer', "$dir/pgbouncer.ini" ], "$ENV{TESTLOGDIR}/pgbouncer.log");
my $pooled = 'dbname=postgres host=' . $node->host . " port=$port";
$node->set_clock($offset += 100);
my $rows = $node->sql('SELECT count(*) FROM t');
wait_until('PgBouncer', sub { -S $node->host . "/.s.PGSQL.$port" });
command_ok([ 'pgbench', '-n', '-c', 8, '-t', 100, '-f', "$dir/insert.sql", $pooled ], 'PgBouncer');
is($node->sql('SELECT count(*) FROM t'), $rows + 800, 'PgBouncer: every insert succeeded');
is_covered('PgBouncer: covered');

$standby->promote;
ids_carry_on($standby, 'after all of these');

# The cost.  With the clock frozen, one reserve lasts for any number of commits.
sub sequence_records
{
	my ($sql) = @_;
	my $start = $node->lsn('insert');
	$node->sql($sql);
	$node->sql('CREATE TABLE flush (); DROP TABLE flush');
	my ($wal) = run_command(
		[ 'pg_waldump', '-p', $node->data_dir, '-s', $start, '-e', $node->lsn('flush') ]);
	$wal =~ /COMMIT/ or die 'pg_waldump found nothing';
	return scalar(() = $wal =~ /rmgr: Sequence/g);
}
$node->freeze(time + ($offset += 100));
is(sequence_records('INSERT INTO t VALUES (1)'), 0, 'no WAL for a transaction that draws no id');
is(sequence_records('BEGIN READ ONLY; SELECT snowflake_nextval(); COMMIT'), 0, 'nor for a read-only one');
is(sequence_records("$insert;" x 500), 1, 'one record for 500 commits');

# Within a reserve, a transaction does not even pin the mark's page.
my $fetched = "SELECT pg_stat_force_next_flush(); SELECT pg_stat_get_blocks_fetched('snowflake_mark'::regclass);";
my ($first, $last) = $node->sql("$insert; $fetched" . "$insert;" x 100 . $fetched) =~ /(\d+)/g;
ok($first > 0 && $last == $first, "100 transactions fetch the mark's page @{[ $last - $first ]} times");

# Our own mark is no floor, or each connection would push ids further ahead.
$node->set_clock($offset += 100);
my @on_time = grep { $_ eq 't' } map {
	$node->sql("INSERT INTO t DEFAULT VALUES RETURNING
		snowflake_timestamp(id) BETWEEN now() - interval '1 ms' AND clock_timestamp()")
} 1 .. 200;
is(scalar @on_time, 200, '200 new connections get ids on the clock');

done_testing();
