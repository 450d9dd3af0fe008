# A disk so slow that the clock passes each mark before it is synced.  The test
# holds each sync, and lets them through one at a time.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(wait_until);
use Test::More;

my $dir = PostgreSQL::Test::Utils::tempdir;
my $node = Snowflake::Node->create('main', clock => 0, conf => { fsync => 'on' },
	env => { SLOW_SYNC_CONTROL => $dir, SLOW_SYNC_PATH => 'snowflake.mark' });
$node->next_id;
append_to_file("$dir/$_", '') for qw(begun allowed);
my $offset = 0;

# Starts a call five seconds after the last, and returns its session once it waits.
sub caller_waiting
{
	my ($sql) = @_;
	$sql //= "SELECT snowflake_timestamp(snowflake_nextval()) >= date_trunc('milliseconds', statement_timestamp())";
	$node->set_clock($offset += 5);
	my $session = $node->session;
	$session->{pid} = $session->query_safe('SELECT pg_backend_pid()');
	$session->query_until(qr/sent/, "\\echo sent\n$sql;\n");
	$node->await("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $session->{pid}");
	return $session;
}

sub answer
{
	my ($session) = @_;
	my ($output) = $session->query('\if :ERROR \echo :SQLSTATE \endif');
	$session->quit;
	return $output;
}

my $syncing = caller_waiting();
my @waiting = map { caller_waiting() } 1 .. 4;
is(-s "$dir/begun", 1, 'one call is inside a sync, and the others wait');
is($node->status('ready'), 't', 'the status does not');

for my $sql (undef, 'SELECT snowflake_reset_mark()')
{
	my $session = caller_waiting($sql);
	is($node->status('ready'), 't', 'nor behind a reset') if $sql;
	$node->sql("SELECT pg_cancel_backend($session->{pid})");
	is(answer($session), '57014', 'a waiting ' . ($sql ? 'reset' : 'call') . ' can be cancelled');
}
like($node->error_of('SET statement_timeout = 100; SELECT snowflake_nextval()'), qr/57014/, 'and obeys statement_timeout');

$node->set_clock($offset += 5);
append_to_file("$dir/allowed", '.');
is(answer($syncing), 't', 'the first call needs one sync');
wait_until('the second sync', sub { -s "$dir/begun" == 2 });
$node->set_clock($offset += 5);
append_to_file("$dir/allowed", '.');
is(join('', map { answer($_) } @waiting), 'tttt', 'all the others need two, and get honest ids');
is(-s "$dir/begun", 2, 'and there was no third');

unlink "$dir/allowed";
done_testing();
