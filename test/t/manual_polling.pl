# The relay and the rollup of docs/polling.md, run from its own text against writers that commit out of order.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page examples gives);
use Snowflake::Util qw(spawn);
use Test::More;

my ($node, $printed) = open_page('polling');
like($printed->{'Polling for new rows'}, qr/\A\d+\|one\n\d+\|two\n\z/, 'committed rows are there at once');

my $script = $node->basedir . '/writer.sql';
append_to_file($script, <<'SQL');
\set pause greatest(random(-100, 20), 0)
BEGIN;
INSERT INTO events DEFAULT VALUES;
\sleep :pause ms
COMMIT;
SQL
my $writers = spawn([ qw(pgbench -n -c 8 -t 400 --random-seed 1 -f), $script, $node->connstr('polling') ], "$ENV{TESTLOGDIR}/polling_writers.log");

my (undef, $relay) = examples('polling', 'An outbox relay');
my (undef, $rollup) = examples('polling', 'An incremental rollup');
my $reader = $node->session('polling');
my @sent = $printed->{'An outbox relay'} =~ /^(\d+)\|/mg;
my @naive;
until ($reader->query_safe('SELECT count(*) = 3202 AND max(id) = (SELECT last_id FROM relays) FROM events') eq 't')
{
	push @sent, $reader->query_safe("$rollup$relay") =~ /^(\d+)\|/mg;
	push @naive, split ' ', $reader->query_safe('SELECT id FROM events WHERE id > ' . ($naive[-1] // 0) . ' ORDER BY id');
}
$reader->query_safe($rollup);
$reader->quit;
ok($writers->finish, 'the writers finish');

gives(q{SELECT string_agg(id::text, ' ' ORDER BY id) FROM events}, "@sent", 'the relay sends every row once, in order');
gives('SELECT sum(events) FROM events_by_hour', 3202, 'the rollup counts every row once');
cmp_ok(scalar @naive, '<', 3202, 'a reader without the horizon skips ' . (3202 - @naive));

done_testing();
