# The portable edition keeps its promise, on a server without our library.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use POSIX               qw(strftime);
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server install_portable begin_waiting);
use Test::More;

my $node = portable_server('main', clock => 0, init => { allows_streaming => 1 }, conf => { restart_after_crash => 'on', wal_writer_delay => '10s' });
my $dir = $node->basedir;
my (undef, $example) = examples('portable', 'The portable edition');
like($node->sql("SET ROLE owner; $example"), qr/^\d{4}-.*\|hello$/, "the manual's example");
like($node->sql('SET enable_seqscan = off; EXPLAIN ' . ($example =~ /^(SELECT.*)/m)[0]), qr/Index Cond: \(id >= /, 'uses the primary key');
is($node->sql(q{SELECT snowflake_nextval() > 0, pg_read_file('/proc/self/maps', 0, 1000000) ~ 'snowflake\.so'}), 't|f', 'and no library');
is(slurp_file($node->config_data('--sharedir') . '/extension/snowflake_portable.sql'), slurp_file('sql/portable.sql'),
	'the script is installed with the extension');

my $script = slurp_file('sql/portable.sql');
is($script, join('', map { slurp_file($_) } glob 'sql/portable/[0-9]*.sql'), 'it is its parts, joined as its first comment says');
is(join(' ', $script =~ /([?%\\`]|"""|\$\{|#[{\$\@]|(?<![:\w]):\w+|[^\t\n -~])/g), '', 'and has no parameter marks, escapes or interpolations');

# One id in each of 1,000 ticks.
$node->sql(q{SET ROLE owner; SELECT snowflake_set_shard(7, 'js53')});
is($node->sql(qq{SELECT count(*), min(n) > 70 FROM (SELECT count(*) AS n FROM (SELECT snowflake_next_id('$_') AS id, pg_sleep(0.001)
		FROM generate_series(1, 1000)) s GROUP BY id % 8) s}), '8|t', "$_: the low bits are even on a quiet server") for qw(standard js53);

$node->sql(q{SET ROLE owner; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	small bigint UNIQUE DEFAULT snowflake_next_id('js53'))});
append_to_file("$dir/load.sql", "INSERT INTO t DEFAULT VALUES;\nINSERT INTO t SELECT FROM generate_series(1, 100);\n");
command_ok([ 'pgbench', '-n', '-c8', '-t60', '-f', "$dir/load.sql", $node->connstr('postgres') ], 'eight connections');
is($node->sql(q{SELECT count(*), bool_and(snowflake_shard(id, 'standard') = 7 AND snowflake_shard(small, 'js53') = 7) FROM t}),
	'48480|t', 'repeat no id');

is($node->sql("SET ROLE owner; SELECT $_ AS id \\gset\nSELECT lastval() = :id FROM generate_series(1, 2)"), "t\nt", "lastval() is the id of $_")
  for '(SELECT max(snowflake_next_id()) FROM generate_series(1, 5000))', map { "snowflake_nextval('$_')" } qw(standard js53 twitter);

# A reader polls through all the crashes and the failover below.
my (%seen, $position);

sub poll
{
	my ($server, $below) = @_;
	$below //= $server->sql(q{CALL snowflake_await_horizon(NULL, 'standard')});
	$position //= $below;
	$seen{$_}++ for split /\n/, $server->sql("SELECT id FROM t WHERE id >= $position AND id < $below");
	$position = $below if $below > $position;
	return $position;
}
my $first_bound = poll($node);
$node->sql('CREATE TABLE feed (below bigint)');

my $ascends = 'INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t) AND small > (SELECT max(small) FROM t)';
my $standby = $node->copy('standby', init => { has_streaming => 1 }, clock => 0);

# Each time, the clock then stands before the ids that were committed.
my $t = time + 100;
for my $restart (sub { $node->crash }, sub { $node->restart('immediate') }, sub { $node->restart }, sub { install_portable($node) })
{
	$node->freeze($t += 10);
	$node->sql('CHECKPOINT; INSERT INTO t SELECT FROM generate_series(1, 50)');

	# The newest position is one that no commit has flushed.
	$node->freeze(++$t);
	$node->sql('BEGIN; INSERT INTO t DEFAULT VALUES; ROLLBACK');
	poll($node);
	$node->freeze($t - 1);
	$restart->();
	is($node->sql($ascends), 't', 'ids ascend after a crash, a restart or another run of the script');
}

$node->freeze($t += 10);
is($node->sql(q{SELECT string_agg(n::text, ',') FROM (SELECT count(*) AS n FROM snowflake_nextvals(600, 'js53') id
		GROUP BY id >> 12 ORDER BY id >> 12 OFFSET 1 LIMIT 3) s}), '128,128,128', 'a burst fills its ticks');

# Another session, which never commits, has done all the writing that this id needs.
$node->freeze($t += 10);
my $open = $node->session;
my $lsn = $open->query_safe('BEGIN; SELECT FROM snowflake_nextvals(2); SELECT pg_current_wal_insert_lsn()');
is($node->sql("BEGIN; SELECT pg_current_xact_id_if_assigned() IS NOT NULL FROM snowflake_nextval(); COMMIT;
		SELECT pg_current_wal_flush_lsn() > '$lsn'"), "t\nt", 'a transaction that only draws an id flushes it');
is($open->query_safe(q{SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'}), 0, 'an open transaction holds no lock of ours');
$lsn = $open->query_safe('CREATE UNLOGGED TABLE scratch (); COMMIT; BEGIN; SELECT FROM snowflake_nextval(); SELECT pg_current_wal_insert_lsn()');
is($node->sql("BEGIN; INSERT INTO scratch DEFAULT VALUES; SELECT FROM snowflake_nextval(); COMMIT; SELECT pg_current_wal_flush_lsn() > '$lsn'"),
	't', 'one that has an xid, but has written no WAL, flushes it too');
$open->quit;

$node->sql(q{INSERT INTO t DEFAULT VALUES; CALL snowflake_await_horizon(NULL, 'standard') \gset
	INSERT INTO feed VALUES (:below); INSERT INTO t DEFAULT VALUES});
$node->wait_for_catchup($standby);
poll($standby, $standby->sql('TABLE feed'));
$standby->promote;
like($standby->error_of($ascends), qr/55000: clock is \d+ ms behind.*HINT/s, 'a promoted standby whose clock is far behind refuses');
$standby->freeze($t - 1);
is($standby->sql($ascends), 't', 'and one that is a second behind carries on');
poll($standby);
is(join(' ', map { "$_*$seen{$_}" } sort keys %seen), $standby->sql("SELECT string_agg(id || '*1', ' ' ORDER BY id) FROM t WHERE id >= $first_bound"),
	'the reader has seen each row once');

$node->set_clock(1000);
$node->sql($ascends);
$node->set_clock(997.5);
is($node->sql("$ascends AND snowflake_timestamp(id, 'standard') <= clock_timestamp() + '1 s'"), 't', 'a step of a few seconds is waited out');
$node->set_clock(0);
$node->sql('SET ROLE owner;' . (examples('portable', 'After a clock that ran ahead'))[0]);
is($node->sql(qq{SELECT snowflake_timestamp(snowflake_nextval('$_'), '$_') BETWEEN date_trunc('ms', now()) AND clock_timestamp() + '1 s'}),
	't', "$_: the manual's way back from a clock that ran ahead") for qw(standard js53);
$node->set_clock('2095-01-01 00:00:00');
like($node->error_of("SELECT snowflake_nextval($_)"), qr/2200H: .*run out of time/, "in 2095, snowflake_nextval($_) refuses") for '', q{'twitter'};
$node->set_clock(0);
is($node->error_of('SELECT snowflake_nextval()'), '', 'and leaves no trace');

# Another session is stalled while it opens a tick.
$t = $node->freeze(time + 3);
my ($opener, $drawer) = map { $node->session } 1, 2;
my $last = $drawer->query_safe(q{SET lock_timeout = '1ms'; SELECT snowflake_next_id()});
my $lock = q{BEGIN; SELECT pg_advisory_xact_lock('pg_class'::regclass::int, 'snowflake_position'::regclass::int)};
$opener->query_safe($lock);
$node->set_clock(strftime('%F %T.015625', gmtime $t));
is($drawer->query_safe('SELECT snowflake_next_id() >> 22'), $last >> 22, 'a session that misses the lock stays in a recent tick');
$opener->query_safe("COMMIT; SELECT snowflake_next_id(), setval('snowflake_position', $last); $lock");
begin_waiting($node, $drawer, "SELECT snowflake_next_id() >> 22 > $last >> 22");
$node->set_clock(5);
$opener->query_safe('SELECT pg_sleep(0.05); COMMIT');
is($drawer->query_safe(''), 't', 'but with one that a tool has set back it waits, whatever lock_timeout is');
$_->quit for $opener, $drawer;
$node->set_clock(10);

$node->sql(q{CREATE ROLE writer; GRANT INSERT ON t TO writer; CREATE SCHEMA hostile AUTHORIZATION writer});
is($node->error_of('SET ROLE writer; INSERT INTO t DEFAULT VALUES'), '', 'a role that may only INSERT');

# Look-alikes, which fail, of every built-in function and integer operator that the script names.
my $names = join ',', $script =~ /(\w+)\(/g;
is($node->sql(qq{SET ROLE writer;
		SELECT format('CREATE FUNCTION hostile.%I(%s) RETURNS %s LANGUAGE plpgsql AS ''BEGIN RAISE division_by_zero; END''',
			proname, oidvectortypes(proargtypes), prorettype::regtype)
		FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND prokind = 'f' AND oidvectortypes(proargtypes) !~ '"any"|internal'
			AND (proname = ANY ('{$names}') OR proname ~ '^(int[48]+|float8)(pl|mi|mul|eq|ge|le|lt|gt|shl|shr|and|or)\$') \\gexec
		SELECT format('CREATE OPERATOR hostile.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = hostile.%s)',
			oprname, oprleft::regtype, oprright::regtype, proname)
		FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE proname IN (SELECT proname FROM pg_proc WHERE pronamespace = 'hostile'::regnamespace)
			AND oprleft <> 0 AND oprnamespace = 'pg_catalog'::regnamespace AND to_regprocedure(format('hostile.%s(%s)', proname, oidvectortypes(proargtypes))) IS NOT NULL \\gexec
		\\c
		SET ROLE writer; CREATE TEMP SEQUENCE snowflake_position; CREATE TEMP TABLE regclass ();
		SET search_path = hostile, pg_temp, pg_catalog;
		SELECT public.snowflake_shard(public.snowflake_nextval('twitter', 7), 'twitter'), public.snowflake_min_id('2025-01-01Z', 'standard'),
			public.snowflake_shard(public.snowflake_next_id(), 'standard'), public.snowflake_shard(public.snowflake_next_id('js53'), 'js53'),
			public.snowflake_to_text(public.snowflake_mask(0, '0123456789abcdef')) IS NOT NULL}),
	'7|0|7|7|t', 'a hostile search_path changes nothing');

$node->sql(q{CREATE SCHEMA "Odd 'one' $$" AUTHORIZATION owner});
my $odd = q{SET ROLE owner; SET search_path = "Odd 'one' $$";};
like($node->error_of("$odd \\i sql/portable.sql\nSELECT snowflake_nextval()"),
	qr/WARNING: .*schema public has snowflake functions too.*55000: this database has no snowflake shard/s, 'a second copy needs a shard of its own');
is($node->sql("$odd SELECT FROM snowflake_set_shard(900); SELECT snowflake_shard(snowflake_nextval())"), 900, 'any schema will do');
is($node->sql("$odd CREATE TABLE t (id bigint DEFAULT snowflake_next_id()); SELECT snowflake_shard(snowflake_id_at(now(), 't'))"), 900, 'for imports too');
like($node->error_of("$odd SELECT snowflake_set_shard(900, 'twitter'); SELECT snowflake_nextval('js53')"), qr/22003: shard 900/, 'a shard too wide for js53');
is($node->sql("$odd SELECT snowflake_shard(snowflake_next_id('twitter'), 'twitter')"), 900, 'still serves the other layouts');
like($node->error_of("$odd SELECT snowflake_set_shard($_)"), qr/22003/, "snowflake_set_shard($_)") for 1024, -1, 'NULL', q{32, 'js53'};
like($node->error_of("$odd SELECT snowflake_set_shard(1, on_copy => $_)"), qr/22023: .*on_copy/, "on_copy => $_") for q{'warn'}, 'NULL';
is($node->sql(qq{ALTER SCHEMA "Odd 'one' \$\$" RENAME TO renamed; SET ROLE owner; SET search_path = renamed;\n\\i sql/portable.sql
		SELECT snowflake_shard(snowflake_next_id(), 'standard')}), 900, 'a renamed schema works once the script has run again');
like($node->error_of("SELECT snowflake_$_"), qr/0A000: .*snowflake extension/, "not supported: $_")
  for q{nextval('instagram')}, q{nextval('mastodon')}, q{nextvals(1, 'sonyflake')};
like($node->error_of('BEGIN READ ONLY; SELECT snowflake_nextval()'), qr/25006/, 'nor in a read-only transaction');
is($node->sql('SET standard_conforming_strings = off; SELECT snowflake_shard(snowflake_nextval(), $$standard$$)'), 7, 'backslashes as escapes do no harm')
  if $node->pg_version->major < 19;

$node->sql(q{CREATE TABLE big WITH (parallel_workers = 2) AS SELECT n::bigint << 40 AS id, 'twitter' AS layout FROM generate_series(1, 1000) n});
like($node->error_of(q{SET client_min_messages = debug1; CREATE INDEX ON big (snowflake_timestamp(id, 'epoch=2020-01-01'))}),
	qr/\A(?!.*ERROR).*request for 2 parallel workers/s, 'an index is built in parallel');
is($node->sql(q{SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SELECT max(snowflake_shard(id, layout)) FROM big}),
	0, 'and a query runs so, with a layout from a column');

done_testing();
