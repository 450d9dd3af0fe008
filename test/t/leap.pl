# A clock that runs far ahead, and the way back.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $year = 365 * 86_400;
my $leapt = qr/55000: clock has leapt forward by \d+ s/;
my $mark_ahead = qr/55000: clock is behind this database's snowflake mark/;
my $on_time = "SELECT snowflake_timestamp(snowflake_nextval(), 'standard') - clock_timestamp() BETWEEN '-30 s' AND '3 s'";
my $node = Snowflake::Node->create('main', layouts => 1, clock => 0, conf => { restart_after_crash => 'on' });
$node->sql("CREATE DATABASE $_ TEMPLATE postgres") for qw(other late);

$node->set_clock($year);
$node->refuses($leapt, 'a leap before the first id');
$node->crash;
$node->refuses($leapt, 'and after a crash restart');
$node->set_clock(0);
my $session = $node->session;
my $honest = $session->query_safe('BEGIN; SELECT snowflake_nextval()');
$node->set_clock($year);
$node->refuses($leapt, 'a leap after it');
is(($session->query("SELECT snowflake_nextval();\n\\echo :SQLSTATE"))[0], '55000', 'a leap within a transaction');
$session->quit;
$node->set_clock(0);
is($node->sql($on_time), 't', 'service resumes with the clock');

# Started a year ahead, it cannot know.  Ids are committed in two databases,
# and transactions are left open here and in a third.
$node->stop;
$node->set_clock($year);
$node->start;
$node->next_id($_) for qw(postgres other);
$session = $node->session;
$node->set_clock($year + 100);
my $late = $node->session('late');
$_->query_safe('BEGIN; SELECT snowflake_nextval()') for $session, $late;
$node->set_clock(0);
$node->refuses(qr/55000: clock is \d+ ms behind/, 'the clock is corrected');

is($node->sql("SELECT snowflake_reset_mark() - now() > '364 days'"), 't', 'the reset returns the old mark');
ok($node->log_contains(qr/LOG: +snowflake mark was reset, giving up the span from \d{4}-.* to \d{4}-/),
	'and logs the span');
is($node->sql($on_time), 't', 'ids are back on time');
cmp_ok($node->next_id, '>', $honest, 'and above those from the correct clock');

$session->query_safe('COMMIT');
is($session->query_safe($on_time), 't', 'so are those of an open session');
$session->quit;
$node->refuses($mark_ahead, 'another database needs its own reset', 'other');
$late->query_safe('COMMIT');
$late->quit;
$node->refuses($mark_ahead, 'even one that commits afterwards', 'late');

$node->restart('immediate');
is($node->sql($on_time), 't', 'the reset lasts, and a late commit did not undo it');
$node->configure('snowflake.max_drift' => -1);
$node->refuses($mark_ahead, 'its mark is refused on logical time too', 'other');
$node->sql('SELECT snowflake_reset_mark()', 'other');
is($node->sql($on_time, 'other'), 't', 'until it has one');

# Going back far and then returning is no leap.
$node->set_clock(-30 * 86_400);
$node->restart;
$node->set_clock(0);
is($node->sql($on_time), 't', 'a clock that was behind at the start is corrected');

$node->configure('snowflake.max_drift' => '1s');
$node->set_clock(6 * 86_400);
is($node->status('ready'), 't', 'six days are believed');
$node->set_clock($year);
$node->sql('SELECT snowflake_reset_mark()');
is($node->sql($on_time), 't', 'a reset accepts a true leap');

# Resets beside a busy server, whose ids run to the very edge of the drift.
my $busy = Snowflake::Node->create('busy', layouts => 1);
$busy->sql('CREATE UNLOGGED TABLE t (id bigint)');
my @writers = map { $busy->session } 1, 2;
$_->query_until(qr/go/, "\\echo go\nINSERT INTO t SELECT snowflake_nextvals(200000, 'js53');\n") for @writers;
my $resets = 0;
while ($busy->sql('SELECT count(*) FROM t') < 400_000 && $resets < 10_000)
{
	$busy->sql('SELECT snowflake_reset_mark();' x 20);
	$resets += 20;
}
$_->quit for @writers;
ok($resets > 0, "$resets resets ran");
is($busy->sql('SELECT count(*), count(DISTINCT id) FROM t'), '400000|400000', 'and caused no duplicate');

# Idle time moves the steady clock too.
my $idle = Snowflake::Node->new('idle');
$idle->init;
$idle->configure(shared_preload_libraries => 'snowflake', 'snowflake.shard_id' => 7);
$idle->set_clock(0);
$idle->{env} = { DONT_FAKE_MONOTONIC => 0 };
$idle->start;
$idle->sql('CREATE EXTENSION snowflake; SELECT snowflake_nextval()');
$idle->set_clock(8 * 86_400);
is($idle->sql($on_time), 't', 'eight idle days are no leap');

done_testing();
