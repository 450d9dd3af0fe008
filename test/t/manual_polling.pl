# The recipes of docs/polling.md, run from its own text against writers that commit out of order.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page examples gives);
use Snowflake::Util qw(spawn wait_until);
use Test::More;

my ($node, $printed) = open_page('polling');
like($printed->{'Polling for new rows'}, qr/\A\d+\|one\n\d+\|two\n\z/, 'committed rows are there at once');
like($printed->{'With several shards'}, qr/\A\n*\z/, 'the clean-up has then deleted them');
$node->sql("INSERT INTO relays VALUES ('audit'); CREATE ROLE app SUPERUSER LOGIN", 'polling');

# Readers and writers share four backends.
my $port = PostgreSQL::Test::Cluster::get_free_port();
append_to_file($node->basedir . '/pgbouncer.ini', join "\n",
	'[databases]', 'polling = user=app host=' . $node->host . ' port=' . $node->port,
	'[pgbouncer]', "listen_port = $port", 'unix_socket_dir = ' . $node->host,
	'auth_type = any', 'pool_mode = transaction', "default_pool_size = 4\n");
spawn([ 'pgbouncer', $node->basedir . '/pgbouncer.ini' ], "$ENV{TESTLOGDIR}/polling_pgbouncer.log");
wait_until('PgBouncer', sub { -S $node->host . "/.s.PGSQL.$port" });
my $pooled = 'dbname=polling host=' . $node->host . " port=$port";

my $script = $node->basedir . '/writer.sql';
append_to_file($script, <<'SQL');
\set pause greatest(random(-100, 20), 0)
BEGIN;
INSERT INTO events DEFAULT VALUES;
\sleep :pause ms
COMMIT;
SQL
my $writers = spawn([ qw(pgbench -n -c 8 -t 400 --random-seed 1 -f), $script, $pooled ], "$ENV{TESTLOGDIR}/polling_writers.log");

my (undef, $relay) = examples('polling', 'An outbox relay');
my (undef, $rollup) = examples('polling', 'An incremental rollup');
my ($clean_up) = examples('polling', 'Cleaning up');
my $reader = $node->session('polling');
$reader->query_safe("\\connect -reuse-previous=off '$pooled'");
is($reader->query_safe('\echo :PORT'), $port, 'the reader goes through PgBouncer');
my (@sent, @naive);
until ($reader->query_safe("SELECT count(*) = 3200 AND max(id) = (SELECT last_id FROM relays WHERE name = 'search') FROM events") eq 't')
{
	push @sent, $reader->query_safe("$rollup$relay$clean_up") =~ /^(\d+)\|/mg;
	push @naive, split ' ', $reader->query_safe('SELECT id FROM events WHERE id > ' . ($naive[-1] // 0) . ' ORDER BY id');
}
$reader->query_safe($rollup);
$reader->quit;
ok($writers->finish, 'the writers finish');

gives(q{SELECT string_agg(id::text, ' ' ORDER BY id) FROM events}, "@sent", 'the relay sends every row once, in order');
gives('SELECT sum(events) FROM events_by_hour', 3202, 'the rollup counts every row once');
cmp_ok(scalar @naive, '<', 3200, 'a reader without the horizon skips ' . (3200 - @naive));

my $audit = $relay =~ s/'search'/'audit'/gr;
$node->sql("$audit$clean_up", 'polling');
gives('SELECT count(*) FROM events', 3100, 'the clean-up deletes only what the slower relay has read');
$node->sql("INSERT INTO events DEFAULT VALUES; $relay" . $audit x 32 . $clean_up, 'polling');
gives('SELECT count(*) FROM events', 1, 'and keeps a row that the rollup has not counted');

# The table is rewritten between the rollup's first statement and its last.
my ($begin, $rest) = $rollup =~ /\A(.*FOR UPDATE;)(.*)/s;
$reader = $node->session('polling');
$reader->query_safe("SET default_transaction_isolation = 'repeatable read'; $begin");
$node->sql('ALTER TABLE events ALTER body TYPE varchar(100)', 'polling');
$reader->query_safe($rest);
gives('SELECT sum(events) FROM events_by_hour', 3203, 'the rollup survives a rewrite, whatever the default isolation level');

my (undef, $is_waiting) = examples('polling', 'Waking a reader with NOTIFY');
my $older = $node->session('polling');
is($reader->query_safe("LISTEN events; $is_waiting"), 'f', 'a relay that has read every row may sleep');
$older->query_safe('BEGIN; SELECT snowflake_nextval()');
$node->sql(q{INSERT INTO events (body) VALUES ('late')}, 'polling');
my $woken = $reader->query_safe($relay);
like($woken, qr/notification "events"/, 'an insert wakes it');
unlike($woken, qr/late/, 'before an older transaction lets it read the row');
is($reader->query_safe($is_waiting), 't', 'so it is told to poll again');
$older->query_safe('ROLLBACK');
like($reader->query_safe($relay), qr/\A\s*\d+\|late\z/, 'and gets the row with no further notification');
is($reader->query_safe($is_waiting), 'f', 'after which it may sleep');
$_->quit for $older, $reader;

done_testing();
