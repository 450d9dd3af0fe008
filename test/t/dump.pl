# Dumps, templates, and the extension dropped and made again.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(fill ids_carry_on);
use Snowflake::Node;
use Test::More;

my $source = Snowflake::Node->create('source', clock => 0);
my $target = Snowflake::Node->create('target', clock => -3600);
my $dir = PostgreSQL::Test::Utils::tempdir;
$_->sql('CREATE ROLE owner LOGIN') for $source, $target;
$source->sql('CREATE DATABASE app OWNER owner');
$source->sql('SET ROLE owner; CREATE EXTENSION snowflake;
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())', 'app');

# Each round is later than the last, so no round leans on the one before.
my $offset = 0;

sub copy_by_dump
{
	my ($database, $format, $user) = @_;
	$source->set_clock($offset += 1000);
	fill($source, 'app');
	my $as = $user ? " user=$user" : '';
	my @into = ('-d', $target->connstr($database) . $as);
	system_or_bail('pg_dump', "--format=$format", '-f', "$dir/dump", $source->connstr('app') . $as);
	return command_ok(
		$format eq 'plain'
		? [ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', @into, '-f', "$dir/dump" ]
		: [ 'pg_restore', '--exit-on-error', '--jobs=3', @into, "$dir/dump" ],
		"$database restores");
}

for my $user ('', 'owner')
{
	for my $format (qw(plain custom))
	{
		my $database = $format . '_as_' . ($user || 'superuser');
		$target->sql("CREATE DATABASE $database OWNER owner");
		copy_by_dump($database, $format, $user);
		ids_carry_on($target, $database, $database);
	}
}

# Someone other than the database's owner has to leave out the mark.
$target->sql('CREATE ROLE guest LOGIN; CREATE DATABASE borrowed');
$target->sql('CREATE EXTENSION snowflake; GRANT CREATE ON SCHEMA public TO guest', 'borrowed');
my @dump = ('pg_dump', '--no-owner', '--no-comments', $source->connstr('app'));
like($target->error_of('SET ROLE guest;' . (run_command(\@dump))[0], 'borrowed'),
	qr/42501: permission denied for sequence snowflake_mark/, 'a guest cannot restore the mark');
$target->sql('DROP TABLE t', 'borrowed');
is($target->error_of('SET ROLE guest; SET client_min_messages = warning;' . (run_command([ @dump, '--exclude-table-data=snowflake_mark' ]))[0], 'borrowed'),
	'', 'but can restore the rest');

# The first session overwrites the inherited value.  The floor must outlive it,
# for cursors that the first session never touched.
$target->sql('CREATE DATABASE inherited');
copy_by_dump('inherited', 'plain');
$target->sql('CREATE DATABASE cloned TEMPLATE inherited');
my $latest = $target->sql('SELECT snowflake_timestamp(max(id)) FROM t', 'inherited');
my $inherited = $target->sql('SELECT last_value FROM snowflake_mark', 'inherited');
$target->next_id('inherited');
cmp_ok($target->sql('SELECT last_value FROM snowflake_mark', 'inherited'),
	'>', $inherited, 'the first session overwrote the sequence');

sub is_later
{
	my ($database, $shard, $layout) = @_;
	return $target->sql(
		"SET snowflake.shard_id = $shard;
		 SELECT snowflake_timestamp(snowflake_nextval('$layout'), '$layout') > '$latest'", $database);
}
is(is_later('inherited', 7, 'standard'),  't', 'the floor holds for a second session');
is(is_later('inherited', 8, 'standard'),  't', 'for another shard');
$target->sql('CREATE EXTENSION snowflake_layouts', 'inherited');
is(is_later('inherited', 7, 'sonyflake'), 't', 'for another layout');
$target->sql('DROP EXTENSION snowflake_layouts', 'inherited');
is(is_later('postgres',  9, 'standard'),  'f', 'but not for another database');
is(is_later('cloned',    9, 'standard'),  't', 'unless made from it as a template');

# Dropped and made again, under a session that has already drawn.
my $session = $target->session('inherited');
my $id = $session->query_safe('SET snowflake.shard_id = 10; SELECT snowflake_nextval()');
$target->sql('SET client_min_messages = warning; DROP EXTENSION snowflake CASCADE;
	CREATE SCHEMA moved; CREATE EXTENSION snowflake SCHEMA moved', 'inherited');
is($session->query_safe("SET snowflake.shard_id = 11; SET search_path = moved;
		SELECT snowflake_timestamp(snowflake_nextval()) > '$latest'"),
	't', 'the floor outlives DROP EXTENSION');
my $covers = "SELECT to_timestamp(last_value / 1e9) > snowflake_timestamp($id) FROM snowflake_mark";
is($session->query_safe($covers), 't', 'and the new sequence takes up the mark');

$id = $session->query_safe('BEGIN; SELECT snowflake_nextval();
	DROP EXTENSION snowflake; CREATE EXTENSION snowflake; COMMIT');
is($session->query_safe($covers), 't', 'even within the transaction that drew');
$session->query_safe('BEGIN; SELECT snowflake_nextval(); DROP EXTENSION snowflake; COMMIT');
is($session->query_safe("SELECT to_regclass('snowflake_mark') IS NULL"), 't', 'a drop can commit');
$session->quit;

# A session that was open throughout a restore.
$target->sql('CREATE DATABASE watched');
$target->sql('CREATE EXTENSION snowflake', 'watched');
$session = $target->session('watched');
$session->query_safe('SELECT snowflake_nextval()');
copy_by_dump('watched', 'custom');
is($session->query_safe('SELECT snowflake_nextval() > max(id) FROM t'), 't', 'an open session sees a restore');

# An older dump lowers the mark under a transaction, whose commit puts it right.
$id = $session->query_safe('BEGIN; SELECT snowflake_nextval()');
$target->sql("SELECT setval('snowflake_mark', 5)", 'watched');
is($session->query_safe("COMMIT; SELECT to_timestamp(last_value / 1e9) > snowflake_timestamp($id) FROM snowflake_mark"),
	't', 'a commit notices a lowered mark');

# An advance reaches even an open transaction, and lasts.
$source->set_clock($offset += 1000);
$id = $source->next_id;
$session->query_safe('BEGIN; SELECT snowflake_nextval()');
$target->sql('ALTER DATABASE watched OWNER TO owner');
$target->sql("SET ROLE owner; SELECT snowflake_advance($id)", 'watched');
is($session->query_safe("SELECT snowflake_nextval() > $id"), 't', 'an open transaction sees an advance');
$session->quit;

$source->set_clock($offset += 1000);
$id = $source->next_id;
$target->configure('snowflake.max_drift' => '1s');
like($target->error_of("SELECT snowflake_advance($id)", 'watched'),
	qr/WARNING: .*refused until the clock nears/, 'an advance past the drift warns');
$target->restart('immediate');
$target->configure('snowflake.max_drift' => -1);
cmp_ok($target->next_id('watched'), '>', $id, 'an advance survives a crash');

done_testing();
