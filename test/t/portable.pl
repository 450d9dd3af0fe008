# The portable edition keeps its promise, on a server without our library.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server install_portable);
use Test::More;

my $node = portable_server('main', clock => 0, init => { allows_streaming => 1 }, conf => { restart_after_crash => 'on', wal_writer_delay => '10s' });
my $dir = $node->basedir;
my (undef, $example) = examples('portable', 'The portable edition');
like($node->sql("SET ROLE owner; $example"), qr/^\d{4}-.*\|hello$/, "the manual's example");
like($node->sql('SET enable_seqscan = off; EXPLAIN ' . ($example =~ /^(SELECT.*)/m)[0]), qr/Index Cond: \(id >= /, 'uses the primary key');
is($node->sql(q{SELECT snowflake_nextval() > 0, pg_read_file('/proc/self/maps', 0, 1000000) ~ 'snowflake\.so'}), 't|f', 'and no library');
is(slurp_file($node->config_data('--sharedir') . '/extension/snowflake_portable.sql'), slurp_file('sql/portable.sql'),
	'the script is installed with the extension');

$node->sql(q{SET ROLE owner; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	small bigint UNIQUE DEFAULT snowflake_next_id('js53'))});
append_to_file("$dir/load.sql", "INSERT INTO t DEFAULT VALUES;\nINSERT INTO t SELECT FROM generate_series(1, 100);\n");
command_ok([ 'pgbench', '-n', '-c8', '-t60', '-f', "$dir/load.sql", $node->connstr('postgres') ], 'eight connections');
is($node->sql(q{SELECT count(*), bool_and(snowflake_shard(id) = 7 AND snowflake_shard(small, 'js53') = 7) FROM t}),
	'48480|t', 'repeat no id');

my $ascends = 'INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t) AND small > (SELECT max(small) FROM t)';
my $standby = $node->copy('standby', init => { has_streaming => 1 }, clock => 0);

# Each time, the clock then stands before the ids that were committed.
my $t = time + 100;
for my $restart (sub { $node->crash }, sub { $node->restart('immediate') }, sub { $node->restart }, sub { install_portable($node) })
{
	$node->freeze($t += 10);
	$node->sql('CHECKPOINT; INSERT INTO t SELECT FROM generate_series(1, 50)');
	$node->freeze($t - 1);
	$restart->();
	is($node->sql($ascends), 't', 'ids ascend after a crash, a restart or another run of the script');
}

# Another session, which never commits, has done all the writing that this id needs.
$node->freeze($t += 10);
my $open = $node->session;
my $lsn = $open->query_safe('BEGIN; SELECT FROM snowflake_nextval(); SELECT pg_current_wal_insert_lsn()');
is($node->sql("BEGIN; SELECT pg_current_xact_id_if_assigned() IS NOT NULL FROM snowflake_nextval(); COMMIT;
		SELECT pg_current_wal_flush_lsn() > '$lsn'"), "t\nt", 'a transaction that only draws an id flushes it');
is($open->query_safe(q{SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'}), 0, 'an open transaction holds no lock of ours');
$lsn = $open->query_safe('CREATE UNLOGGED TABLE scratch (); COMMIT; BEGIN; SELECT FROM snowflake_nextval(); SELECT pg_current_wal_insert_lsn()');
is($node->sql("BEGIN; INSERT INTO scratch DEFAULT VALUES; SELECT FROM snowflake_nextval(); COMMIT; SELECT pg_current_wal_flush_lsn() > '$lsn'"),
	't', 'one that has an xid, but has written no WAL, flushes it too');
$open->quit;

$node->sql('INSERT INTO t DEFAULT VALUES');
$node->wait_for_catchup($standby);
$standby->promote;
like($standby->error_of($ascends), qr/55000: clock is \d+ ms behind.*HINT/s, 'a promoted standby whose clock is far behind refuses');
$standby->freeze($t - 1);
is($standby->sql($ascends), 't', 'and one that is a second behind carries on');

$node->set_clock(1000);
$node->sql($ascends);
$node->set_clock(997.5);
is($node->sql("$ascends AND snowflake_timestamp(id) <= clock_timestamp() + '1 s'"), 't', 'a step of a few seconds is waited out');
$node->set_clock(0);
$node->sql('SET ROLE owner;' . (examples('portable', 'After a clock that ran ahead'))[0]);
is($node->sql(q{SELECT snowflake_timestamp(snowflake_nextval()) BETWEEN date_trunc('ms', now()) AND clock_timestamp()}),
	't', "the manual's way back from a clock that ran ahead");

$node->sql(q{CREATE ROLE writer; GRANT INSERT ON t TO writer; CREATE SCHEMA hostile AUTHORIZATION writer});
is($node->error_of('SET ROLE writer; INSERT INTO t DEFAULT VALUES'), '', 'a role that may only INSERT');
like($node->error_of("SET ROLE writer; SELECT $_"), qr/42501/, "may not call $_")
  for 'snowflake_set_shard(1)', 'snowflake_advance(1)', q{setval('snowflake_lift', 1)},
  q{snowflake_internal_raise('snowflake_counter', 'snowflake_lift', 1)};

# Look-alikes, which fail, of every built-in function and integer operator that the script names.
my $names = join ',', slurp_file('sql/portable.sql') =~ /(\w+)\(/g;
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
		SET ROLE writer; CREATE TEMP SEQUENCE snowflake_lift; CREATE TEMP TABLE regclass ();
		SET search_path = hostile, pg_temp, pg_catalog;
		SELECT public.snowflake_shard(public.snowflake_nextval('twitter', 7), 'twitter'), public.snowflake_min_id('2025-01-01Z')}),
	'7|0', 'a hostile search_path changes nothing');

$node->sql(q{CREATE SCHEMA "Odd 'one' $$" AUTHORIZATION owner});
my $odd = q{SET ROLE owner; SET search_path = "Odd 'one' $$";};
like($node->error_of("$odd ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO writer, PUBLIC; \\i sql/portable.sql\nSELECT snowflake_nextval()"),
	qr/WARNING: .*schema public has snowflake functions too.*55000: this database has no snowflake shard/s, 'a second copy needs a shard of its own');
is($node->sql(q{SELECT count(*) FROM pg_sequence WHERE has_sequence_privilege('writer', seqrelid, 'USAGE, UPDATE')}),
	0, 'default privileges do not open its sequences');
is($node->sql("$odd SELECT FROM snowflake_set_shard(900); SELECT snowflake_shard(snowflake_nextval())"), 900, 'any schema will do');
like($node->error_of("$odd SELECT snowflake_nextval('js53')"), qr/22003: shard 900/, 'a shard too wide for js53');
like($node->error_of("$odd SELECT snowflake_set_shard($_)"), qr/22003/, "snowflake_set_shard($_)") for 1024, -1, 'NULL';
like($node->error_of("SELECT snowflake_$_"), qr/0A000: .*snowflake extension/, "not supported: $_")
  for q{nextval('instagram')}, q{nextval('mastodon')}, q{shard(1, 'time=40, shard=11')}, q{min_id(now(), 'tick=1s')};
like($node->error_of('BEGIN READ ONLY; SELECT snowflake_nextval()'), qr/25006/, 'nor in a read-only transaction');
is($node->sql('SET standard_conforming_strings = off; SELECT snowflake_shard(snowflake_nextval())'), 7, 'backslashes as escapes do no harm')
  if $node->pg_version->major < 19;

$node->sql(q{CREATE TABLE big WITH (parallel_workers = 2) AS SELECT n::bigint << 22 AS id, 'twitter' AS layout FROM generate_series(1, 1000) n});
like($node->error_of('SET client_min_messages = debug1; CREATE INDEX ON big (snowflake_timestamp(id))'),
	qr/\A(?!.*ERROR).*request for 2 parallel workers/s, 'an index is built in parallel');
is($node->sql(q{SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SELECT max(snowflake_shard(id, layout)) FROM big}),
	0, 'and a query runs so, with a layout from a column');

done_testing();
