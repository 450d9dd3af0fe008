# snowflake_check() is silent on a healthy server, and finds each problem.  Those
# of copies, addresses and leases are in their own tests.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0, init => { allows_streaming => 1 },
	conf => { client_min_messages => 'error' });
$node->sql(q{
	CREATE ROLE watcher IN ROLE pg_monitor;
	CREATE ROLE app;
	CREATE SCHEMA private;
	CREATE TABLE private.posts (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
	CREATE TABLE small (id snowflake_id DEFAULT snowflake_nextval('js53'), post bigint REFERENCES private.posts);
	CREATE INDEX ON small (id DESC);
	CREATE UNLOGGED TABLE scratch (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
	CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53')) PARTITION BY RANGE (id);
	CREATE TABLE hourly (LIKE events INCLUDING ALL) PARTITION BY RANGE (id);
	SELECT snowflake_create_partitions('events', '1 day', now(), now() + '2 days');
	SELECT snowflake_create_partitions('hourly', '1 hour', now(), now() + '3 hours');
	INSERT INTO private.posts SELECT FROM generate_series(1, 10000);
	INSERT INTO small DEFAULT VALUES});

my $check = 'SET ROLE watcher; SELECT severity, object, problem FROM snowflake_check() WHERE hint > $$ $$';
is($node->sql($check), '', 'a healthy server has no rows');
my $standby = $node->copy('standby', init => { has_streaming => 1 });
is($standby->sql($check), '', 'nor has its standby');
$standby->stop;

# What the check finds after these statements, which are rolled back.
sub finds
{
	my ($sql, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($node->sql("BEGIN; $sql; $check; ROLLBACK"), qr/\A$expected\z/, $name);
}

finds('SET LOCAL snowflake.shard_id = 32',
	join('\n', map { "error\\|public\\.$_\\.id\\|shard 32 is out of range for layout \"js53\"" } qw(events hourly small)),
	'columns that cannot generate, each partitioned one once');
finds('ALTER TABLE scratch ALTER id SET DEFAULT snowflake_nextval(shard => 5)',
	'error\|public.scratch.id\|shard 5 is not held by this server', 'a shard that is not held');
finds('DROP SCHEMA private CASCADE; DROP TABLE small, scratch, events, hourly; SET LOCAL snowflake.shard_id = -1',
	'error\|server\|snowflake.shard_id is not set', 'no shard, before there is any column');
finds('CREATE TABLE likes (post int REFERENCES private.posts)',
	'error\|public.likes.post\|type integer is too narrow.*', 'a narrow referring column');

my $epoch = $node->sql(q{SELECT (now() - 2 ^ 40 * interval '1 ms' + '1 year')::date});
finds("ALTER TABLE scratch ALTER id DROP DEFAULT; ALTER TABLE scratch ALTER id SET DEFAULT snowflake_nextval('instagram, epoch=$epoch')",
	'warning\|public.scratch.id\|layout ".*" ends at .*', 'a layout near its end');

finds("INSERT INTO private.posts VALUES (snowflake_min_id('2090-01-01', 'standard')), (snowflake_min_id('2091-01-01', 'standard'));
	   INSERT INTO small VALUES (snowflake_min_id('2090-01-01', 'js53')), (snowflake_min_id('2092-01-01', 'js53'))",
	'warning\|private.posts.id\|.* time is 2091.*\nwarning\|public.small.id\|.* time is 2092.*', 'ids ahead of the clock');
is($node->sql("BEGIN; INSERT INTO private.posts VALUES (snowflake_min_id('2090-01-01', 'standard')); SET ROLE app; TABLE snowflake_columns LIMIT 0;
		SELECT count(*) FROM snowflake_check(); ROLLBACK"),
	0, 'which an ordinary role is not shown');
is($node->sql("BEGIN; SELECT FROM snowflake_check(); SELECT pg_stat_get_xact_tuples_returned('private.posts'::regclass)"),
	0, 'no table is scanned');

my $empty = 'CREATE TABLE p (LIKE events INCLUDING ALL) PARTITION BY RANGE (id)';
finds($empty, 'error\|public.p\|no partition takes new ids', 'no partition');
finds("$empty; CREATE TABLE rest PARTITION OF p DEFAULT", 'warning\|public.p\|new ids go to the default partition', 'only the default');
finds("$empty; SELECT FROM snowflake_create_partitions('p', '1 day', now(), now());
	   SELECT FROM snowflake_create_partitions('p', '1 day', now() + '2 days', now() + '9 days')",
	'warning\|public.p\|the partitions run out at .* 00:00:00\+00', 'the last partition before a gap');
my $part = q{CREATE TABLE l (year int, LIKE events INCLUDING DEFAULTS) PARTITION BY LIST (year);
	CREATE TABLE p PARTITION OF l DEFAULT PARTITION BY RANGE (id);
	SELECT FROM snowflake_create_partitions('p', '1 day', now() - interval '%1$s', now() - interval '%1$s')};
finds(sprintf($part, '2 days'), 'error\|public.p\|no partition takes new ids', 'a part of a list that has just run out');
finds(sprintf($part, '30 days'), '', 'but not one that was finished long ago');

finds('GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO app; GRANT USAGE, SELECT ON ALL SEQUENCES IN SCHEMA public TO PUBLIC',
	'warning\|public.snowflake_mark\|PUBLIC has USAGE on it', 'a right on the mark that came with GRANT ON ALL');
is($node->sql("BEGIN; GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO app; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app;
		SELECT hint FROM snowflake_check() \\gexec\n$check; ROLLBACK"),
	'', 'the hint removes it');

my $locker = $node->session;
$locker->query_safe('BEGIN; LOCK TABLE private.posts, events, small');
is($node->sql("SET lock_timeout = '20s'; $check"), '', 'it waits for no lock');
$locker->quit;

$node->configure('snowflake.coordinator' => 'etcd://127.0.0.1');
like($node->sql($check), qr/^warning\|server\|snowflake.coordinator is set but not used.*"setting"$/, 'a coordinator that is not used');
$node->configure('snowflake.coordinator' => '');

$node->freeze(time + 5);
$node->sql("SELECT count(*) FROM snowflake_nextvals(128 * 949 + 64, 'js53')");
like($node->sql($check), qr/^warning\|server\|ids are 949 ms ahead of the clock/, 'drift near its limit');

done_testing();
