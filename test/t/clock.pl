# A running server whose clock stands still or goes back.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0);
my $behind = qr/55000: clock is \d+ ms behind/;

# Frozen: a burst borrows from later ticks, as far as the drift and no further.
my $t = $node->freeze;
is( $node->sql(
		"SELECT count(DISTINCT id), snowflake_timestamp(min(id), 'standard') = now(),
			snowflake_timestamp(max(id), 'standard') - now() FROM snowflake_nextvals(10000) id"),
	'10000|t|00:00:00.002',
	'a frozen clock, and more ids than a tick holds');

$node->configure('snowflake.max_wait' => '200ms');
is($node->sql("SELECT snowflake_timestamp(max(id), 'js53') - now()
		FROM snowflake_nextvals(128 * 1001 - 1 - snowflake_nextval('js53') % 128, 'js53') id"),
	'00:00:01', 'the whole drift can be used');
like($node->error_of("SELECT snowflake_nextval('js53')"), $behind,
	'the wait for a clock that never moves is bounded');
is($node->sql(q{SELECT snowflake_timestamp(snowflake_nextval(), 'standard') - now()}),
	'00:00:00.002', 'a slow layout does not hold back a fast one');
$node->configure('snowflake.max_wait' => '5s');

# A refusal changes nothing: the same millisecond just carries on.
$t = $node->freeze($t + 5);
my $id = $node->next_id;
my $state = $node->status('high_water_mark, mark_writes, ids_issued');
$node->freeze($t - 3600);
$node->refuses($behind, 'an hour back');
is($node->status('high_water_mark, mark_writes, ids_issued'), $state, 'the refusal changed nothing');
$node->freeze($t);
is($node->next_id, $id + 1, 'the same millisecond again');

# From here the clock runs, ahead of all that was issued above.
my $offset = 60;

# In one open transaction, so that the step falls on the hot path.
sub step_back
{
	my ($seconds) = @_;
	my $session = $node->session;
	$node->set_clock($offset += 10);
	my $first = $session->query_safe('BEGIN; SELECT snowflake_nextval()');
	$node->set_clock($offset - $seconds);
	return ($session, $first);
}

sub check_carries_on
{
	my ($seconds, $expected, $name) = @_;
	my ($session, $first) = step_back($seconds);
	is( $session->query_safe(
			"SELECT id > $first, snowflake_timestamp(id, 'standard') <= clock_timestamp() + '1 s'
			 FROM snowflake_nextval() id;
			 SELECT waits FROM snowflake_backends WHERE pid = pg_backend_pid()"),
		$expected, $name);
	return $session->quit;
}

check_carries_on(0.5, "t|t\n0", 'half a second back: carries on');
check_carries_on(3,   "t|t\n1", 'three seconds back: waits');

my ($session, $first) = step_back(3600);
my $waits = $node->status('waits');
like($node->error_of('SELECT snowflake_nextval()'), $behind, 'an hour back: fails');
is($node->status('waits'), $waits, 'and does so at once');
$session->quit;

$node->configure('snowflake.max_drift' => -1);
check_carries_on(3600, "t|f\n0", 'an hour back, on logical time: carries on');

# Waits can be seen and ended.
$node->configure('snowflake.max_drift' => '1s', 'snowflake.max_wait' => '2h');
like($node->error_of("SET statement_timeout = 100; SELECT snowflake_nextval()"),
	qr/57014: .*statement timeout/, 'a wait obeys statement_timeout');

my $event = $node->pg_version->major >= 17 ? 'SnowflakeClock' : 'Extension';
my $waiting = "FROM pg_stat_activity WHERE wait_event = '$event'";
$session = $node->session;
$session->query_until(qr/go/, "\\echo go\nSELECT snowflake_nextval();\n");
ok($node->await("SELECT count(*) = 1 $waiting"), 'a wait shows its event');
$node->sql("SELECT pg_cancel_backend(pid) $waiting");
is(($session->query('\echo :LAST_ERROR_SQLSTATE'))[0], '57014', 'a wait obeys cancel');

$session->query_until(qr/go/, "\\echo go\nSELECT snowflake_nextval() > $first;\n");
$node->await("SELECT count(*) = 1 $waiting");
$node->set_clock($offset);
is(($session->query(''))[0], 't', 'a wait ends when the clock is corrected');
$session->quit;

my @logged = slurp_file($node->logfile) =~ /LOG: +snowflake: clock is behind/g;
ok(@logged >= 1 && @logged <= 1 + (time - $^T) / 60, 'logged, at most once a minute');

# Twitter's policy refuses any step, but still waits for the next tick.
$node->configure('snowflake.max_drift' => 0, 'snowflake.max_wait' => 0);
$node->set_clock($offset += 10);
is($node->sql("SELECT count(*), bool_and(snowflake_timestamp(id, 'sonyflake') <= clock_timestamp())
		FROM (SELECT snowflake_nextvals(5000, 'sonyflake') id) s"),
	'5000|t', 'no drift and no wait: a used-up tick is waited out');
$t = $node->freeze(time + $offset + 10);
$node->next_id;
$node->freeze($t - 1);
$node->refuses($behind, 'no drift and no wait: a step is refused');

# The first ids after an epoch would be taken for a counter's.
$t = $node->freeze($t + 10);
my $young = 'epoch=' . ($t - 60) . '000';
like($node->error_of("SELECT snowflake_nextval(), snowflake_nextval('$young')"), qr/55000: clock is too near the epoch.*DETAIL: .*:\d\d\.144.*HINT/s,
	'an epoch of a minute ago is refused');
$node->freeze($t + 203);
is($node->sql("SELECT snowflake_timestamp(snowflake_nextval('$young'), '$young') = now()"), 't', 'until its ids pass 2^40');

# A step that refuses nothing is logged too.
my $quiet = Snowflake::Node->create('quiet', layouts => 1, clock => 0);
$quiet->sql("SELECT count(*) FROM snowflake_nextvals(100000, 'js53')");
ok(!$quiet->log_contains(qr/clock is behind/), 'a burst is not logged');
$quiet->set_clock(-0.5);
$quiet->next_id;
ok($quiet->log_contains(qr/clock is behind by \d+ ms/), 'a small step is logged');

done_testing();
