# Many sessions at once, on the real clock.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { max_connections => 1000, work_mem => '256MB' });
$node->sql('CREATE DATABASE other TEMPLATE postgres');
my $dir = PostgreSQL::Test::Utils::tempdir;

my @writers = map {
	IPC::Run::start(
		[
			'psql', '-Xq', '-d', $node->connstr($_ % 2 ? 'other' : 'postgres'), '-c',
			"COPY (SELECT snowflake_nextvals(1250000)) TO '$dir/$_' (FORMAT binary)"
		])
} 1 .. 8;
is(scalar(grep { $_->finish } @writers), 8, 'eight sessions in two databases');

$node->sql(join ';', 'CREATE UNLOGGED TABLE ids (id bigint)',
	map { "COPY ids FROM '$dir/$_' (FORMAT binary)" } 1 .. 8);
is($node->sql('SELECT count(*), count(DISTINCT id) FROM ids'),
	'10000000|10000000', 'ten million ids and no duplicate');
is($node->status('ids_issued'), 10_000_000, 'the total outlives the sessions');
is($node->sql('SELECT count(*) FROM snowflake_backends'), 0, 'their rows do not');

# Inside transactions, so that both are on the hot path.
my @sessions = ($node->session, $node->session('other'));
$_->query_safe('BEGIN') for @sessions;
my @ids = map { $sessions[ $_ % 2 ]->query_safe('SELECT snowflake_nextval()') } 1 .. 500;
is(scalar(grep { $ids[$_] > $ids[ $_ - 1 ] } 1 .. $#ids), $#ids, 'alternating sessions ascend');
is($node->sql('SELECT ids_issued FROM snowflake_backends'), "250\n250",
	'a reused slot counts from zero');
$_->quit for @sessions;

is($node->sql("SELECT sum(allocated_size) BETWEEN 1e6 AND 2e6 FROM pg_shmem_allocations WHERE name LIKE 'snowflake%'"),
	't', 'shared memory at 1000 connections') if $Snowflake::Node::preload;

# A million ids fill 245 ticks, well within one mark.
$node->configure('snowflake.reserve' => '1min');
my $session = $node->session;
$session->query_safe('SELECT pg_sleep(2), snowflake_nextval()');
my $memory = 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts';
$session->query_safe("CREATE FUNCTION pg_temp.memory(bigint) RETURNS numeric LANGUAGE sql AS '$memory'");

# Memory that a call leaks is freed when its statement or transaction ends, so measure before either does.
my $during = "SELECT count(*), pg_temp.memory(count(id)) FROM (SELECT snowflake_nextval() AS id FROM (SELECT generate_series(1, %d)) n OFFSET 0) s";
$session->query_safe('BEGIN');
$session->query_safe(sprintf $during, 10) for 1, 2;
my (undef, $before) = split /\|/, $session->query_safe(sprintf $during, 10);
my ($count, $after) = split /\|/, $session->query_safe(sprintf $during, 1_000_000);
is($count, 1_000_000, 'a million more');
cmp_ok($after - $before, '<', 65_536, 'a million ids take no memory');
$session->quit;

done_testing();
