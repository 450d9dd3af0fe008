# Forced interleavings of the portable edition.  A copy of the script gives up its
# turn at every use of a sequence, to a session that a seeded schedule picks.  Its
# clock wanders, and a tick holds only four ids, so that collisions are near.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Utils;
use Snowflake::Portable qw(portable_server replaced);
use Test::More;

my $node = portable_server('main');
my $sessions = 3;
$node->sql(qq{
	CREATE SEQUENCE turn MINVALUE 0; CREATE SEQUENCE steps; CREATE SEQUENCE finished;
	CREATE TABLE draws (id bigint, began bigint, ended bigint);
	CREATE FUNCTION await_turn() RETURNS void LANGUAGE plpgsql AS \$\$ BEGIN
		WHILE pg_sequence_last_value('public.turn') <> current_setting('test.me')::int LOOP PERFORM pg_sleep(0.0001); END LOOP;
	END \$\$;
	-- A session keeps its turn for a few steps, so that another can finish a whole call meanwhile.
	CREATE FUNCTION yield(anyelement) RETURNS anyelement LANGUAGE plpgsql AS \$\$ BEGIN
		IF random() < 0.25 AND current_setting('test.me', true) IS NOT NULL THEN
			PERFORM setval('public.turn', floor(random() * $sessions)::int), public.await_turn();
		END IF;
		RETURN \$1;
	END \$\$;
	CREATE FUNCTION try_lock(int, int) RETURNS boolean RETURN yield(pg_try_advisory_xact_lock(\$1, \$2));
	CREATE FUNCTION clock() RETURNS timestamptz
		RETURN timestamptz '2026-01-01Z' + (pg_sequence_last_value('steps') / 6 + floor(random() * 4)) * interval '1 ms';
	CREATE FUNCTION yielding_nextval(regclass) RETURNS bigint RETURN yield(nextval(\$1));
	CREATE FUNCTION yielding_setval(regclass, bigint) RETURNS bigint RETURN yield(setval(\$1, \$2));
	CREATE FUNCTION yielding_pg_sequence_last_value(regclass) RETURNS bigint RETURN yield(pg_sequence_last_value(\$1));

	-- A tool reads some sequences, dawdles, and sets each to 1,000 more than it read.
	CREATE FUNCTION pad(sequences regclass[]) RETURNS void LANGUAGE plpgsql AS \$\$
	DECLARE readings bigint[];
	BEGIN
		-- The generator has recovered from the last padding of both, which takes a second.
		PERFORM setval('steps', nextval('steps') + 12000), yield(0) WHERE cardinality(sequences) = 2;
		readings := ARRAY(SELECT pg_sequence_last_value(unnest(sequences)));
		PERFORM yield(0) FROM generate_series(1, 30);
		PERFORM setval(s, r + 1000) FROM unnest(sequences, readings) u (s, r);
	END \$\$;
	CREATE FUNCTION play(padded regclass[]) RETURNS void LANGUAGE plpgsql AS \$\$ BEGIN
		PERFORM await_turn();
		FOR i IN 1..150 LOOP
			IF i % 10 = 0 AND current_setting('test.me') = '0' THEN
				PERFORM copy.snowflake_advance(max(id), 'js53'), pad(padded) FROM draws;
			END IF;
			INSERT INTO draws (began, id, ended) SELECT began, id, nextval('steps')
			FROM nextval('steps') began, LATERAL (SELECT copy.snowflake_nextval('js53') AS id, began AS after OFFSET 0) s;
		END LOOP;
		PERFORM nextval('finished');
		WHILE pg_sequence_last_value('finished') < $sessions LOOP PERFORM yield(0); END LOOP;
		PERFORM setval('turn', (current_setting('test.me')::int + 1) % $sessions);
	END \$\$});

my $script = slurp_file('sql/portable.sql');
$script = replaced($script, qr/(?:pg_catalog\.)?(nextval|setval|pg_sequence_last_value)(?=\(\@?(?:counter|ticks))/, sub { "public.yielding_$1" });
$script = replaced($script, qr/pg_try_advisory_xact_lock/, sub { 'public.try_lock' });
$script = replaced($script, qr/pg_sleep\((?:0.002|nap)\)/, sub { 'public.yield(0)' });
$script = replaced($script, qr/clock_timestamp\(\)/, sub { 'public.clock()' });
$script = replaced($script, qr/pg_sleep\(0.01\)/, sub { q{nextval('public.steps')} });
$script = replaced($script, qr/pg_sleep\(1.003\)/, sub { q{setval('public.steps', nextval('public.steps') + 6018), public.yield(0)} });

# Returns how many ids were drawn, repeated, and not above one that had been returned.
sub play
{
	my ($text, @padded) = @_;
	my $padded = join ',', map { "copy.snowflake_${_}_js53" } @padded;
	$node->sql("SET client_min_messages = warning; DROP SCHEMA IF EXISTS copy CASCADE; CREATE SCHEMA copy; SET search_path = copy;
		$text SELECT snowflake_set_shard(31, 'js53'); ALTER SEQUENCE snowflake_position_js53 INCREMENT 32; RESET search_path;
		TRUNCATE draws; ALTER SEQUENCE finished RESTART; SELECT setval('turn', 0), setval('steps', 1)");
	my $seed = ($ENV{SEED} // 1) % 100;
	my @players = map {
		IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'), '-o', '/dev/null',
				'-c', "SET test.me = $_; SELECT setseed(($seed + $_ / 10.0) / 101)", '-c', "SELECT play('{$padded}')" ])
	} 0 .. $sessions - 1;
	$_->finish or die 'a session failed' for @players;
	return $node->sql('SELECT count(*), count(*) - count(DISTINCT id),
		count(*) FILTER (WHERE EXISTS (SELECT FROM draws b WHERE b.ended < a.began AND b.id >= a.id)) FROM draws a');
}

is(play($script), '450|0|0', 'no id is repeated or out of order');

is(play($script, 'position'), '450|0|0', 'nor while a tool pads the position');
is(play($script, qw(position tick)), '450|0|0', 'nor while it pads both sequences');

# Each protection, as the changes that take it out, and the sequences to pad meanwhile.
my $first_lock = qr/CASE WHEN public\.try_lock\([^)]*\)/;
my $second_lock = qr/has_lock := public\.try_lock\([^)]*\)/;
my $tick_is_behind = qr/AND \(public\.yielding_pg_sequence_last_value\(ticks\) - now.*(?= END;)/;
for my $case (
	[ 'the lock for the clock\'s tick', [ $first_lock => 'CASE WHEN true' ] ],
	[ 'the lock for other ticks', [ $second_lock => 'has_lock := true' ] ],
	[ 'the readings under the lock', [ $tick_is_behind => '', qr/public\.yielding_pg_sequence_last_value\(counter\) < now/ => 'currval(counter) < now' ] ],
	[ 'the second record of the tick', [ $tick_is_behind => '', qr/\(newest >> 22\) \+ 1,/ => '' ], 'position' ],
	[ 'the stamp', [ qr/newest & 4194303 <> shard << 12/ => 'false' ], qw(position tick) ])
{
	my ($protection, $changes, @padded) = @$case;
	my $text = $script;
	while (my ($pattern, $replacement) = splice @$changes, 0, 2)
	{
		$text = replaced($text, $pattern, sub { $replacement });
	}
	isnt(play($text, @padded), '450|0|0', "without $protection, the promise is broken");
}

done_testing();
