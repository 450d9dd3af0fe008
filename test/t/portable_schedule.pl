# Forced interleavings of the portable edition.  A copy of the script gives up its
# turn at every use of a sequence, to a session that a seeded schedule picks.  Its
# clock wanders, and a tick holds only four ids, so that collisions are near.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Utils;
use Snowflake::Portable qw(portable_server);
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
		IF random() < 0.25 THEN
			PERFORM setval('public.turn', floor(random() * $sessions)::int), public.await_turn();
		END IF;
		RETURN \$1;
	END \$\$;
	CREATE FUNCTION take_lock(int, int) RETURNS void LANGUAGE plpgsql AS \$\$ BEGIN
		WHILE NOT pg_try_advisory_xact_lock(\$1, \$2) LOOP PERFORM public.yield(0); END LOOP;
	END \$\$;
	CREATE FUNCTION play() RETURNS void LANGUAGE plpgsql AS \$\$ BEGIN
		PERFORM await_turn();
		FOR i IN 1..150 LOOP
			INSERT INTO draws (began, id, ended) SELECT began, id, nextval('steps')
			FROM nextval('steps') began, LATERAL (SELECT copy.snowflake_nextval('js53') AS id, began AS after OFFSET 0) s;
		END LOOP;
		PERFORM nextval('finished');
		WHILE pg_sequence_last_value('finished') < $sessions LOOP PERFORM yield(0); END LOOP;
		PERFORM setval('turn', (current_setting('test.me')::int + 1) % $sessions);
	END \$\$});

sub replaced
{
	my ($script, $pattern, $replacement) = @_;
	$script =~ s/$pattern/$replacement->()/ge or die "the script has no $pattern";
	return $script;
}

my $script = slurp_file('sql/portable.sql');
$script = replaced($script, qr/(?:pg_catalog\.)?(?:nextval|pg_sequence_last_value)\((?:counter|lift)\)/, sub { "public.yield($&)" });
$script = replaced($script, qr/pg_advisory_xact_lock/, sub { 'public.take_lock' });
$script = replaced($script, qr/THEN 7 ELSE/, sub { 'THEN 2 ELSE' });
$script = replaced($script, qr/floor\(date_part.*::bigint/,
	sub { q{1767225600000 + pg_sequence_last_value('public.steps') / 6 + floor(random() * 4)::int} });

# Returns how many ids were drawn, repeated, and not above one that had been returned.
sub play
{
	my ($text) = @_;
	$node->sql("SET client_min_messages = warning; DROP SCHEMA IF EXISTS copy CASCADE; CREATE SCHEMA copy; SET search_path = copy;
		$text SELECT snowflake_set_shard(0); RESET search_path;
		TRUNCATE draws; ALTER SEQUENCE finished RESTART; SELECT setval('turn', 0), setval('steps', 1)");
	my $seed = ($ENV{SEED} // 1) % 100;
	my @players = map {
		IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'), '-o', '/dev/null',
				'-c', "SET test.me = $_; SELECT setseed(($seed + $_ / 10.0) / 101)", '-c', 'SELECT play()' ])
	} 0 .. $sessions - 1;
	$_->finish or die 'a session failed' for @players;
	return $node->sql('SELECT count(*), count(*) - count(DISTINCT id),
		count(*) FILTER (WHERE EXISTS (SELECT FROM draws b WHERE b.ended < a.began AND b.id >= a.id)) FROM draws a');
}

is(play($script), '450|0|0', 'no id is repeated or out of order');

my %protections = (
	'the second reading of the lift' => [ qr/pg_catalog\.int8eq\(lifted, .*/, sub { 'lifted IS NOT NULL' } ],
	'the lock'                       => [ qr/PERFORM public\.take_lock.*/, sub { '' } ]);
like(play(replaced($script, @{ $protections{$_} })), qr/^450\|[1-9]/, "without $_, some are repeated") for sort keys %protections;

done_testing();
