# Logical shards and datacenters, the settings that name them, and fleets.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $east = Snowflake::Node->create('east', layouts => 1, clock => 0, init => { allows_streaming => 'logical' });
my $west = Snowflake::Node->create('west', layouts => 1, clock => 0, init => { allows_streaming => 'logical' },
	conf => { 'snowflake.shard_id' => 8 });

for my $typed ('0-511,900', ' 0 - 511 , 900 ', '900, 0-511', '0-300,200-511,900,')
{
	$east->configure('snowflake.logical_shards' => '');
	$east->configure('snowflake.logical_shards' => $typed);
	is($east->sql("SELECT current_setting('snowflake.logical_shards'), array_agg(s) FROM
			unnest('{0,511,512,899,900,901}'::int[]) s WHERE (snowflake_status('standard', s)).ready"),
		'0-511,900|{0,511,900}', "'$typed'");
}

for my $case (
	[ logical_shards => '5-3',                  qr/range 5-3 runs backwards/ ],
	[ logical_shards => '1 2',                  qr/Expected a comma/ ],
	[ logical_shards => '1,,2',                 qr/Expected a shard .* in item 2/ ],
	[ logical_shards => '-1',                   qr/Expected a shard/ ],
	[ logical_shards => '2147483648',           qr/Expected a shard/ ],
	[ logical_shards => '1,' x 4097,            qr/at most 4096 items/ ],
	[ lease_shards   => ' ',                    qr/list is empty/ ],
	[ datacenter_id  => -2,                     qr/outside the valid range/ ],
	[ coordinator    => 'http://localhost',     qr/must start with etcd/ ],
	[ coordinator    => 'etcd://localhost:0/a', qr/port of host 1/ ])
{
	my ($name, $value, $cause) = @$case;
	like($east->error_of("ALTER SYSTEM SET snowflake.$name = '$value'"),
		qr/22023: .*$cause/s, "$name = '" . substr($value, 0, 20) . "'");
}
$east->configure('snowflake.logical_shards' => 'none');
is($east->sql('SHOW snowflake.logical_shards'), '0-511,900', 'a bad reload leaves the old value');
$east->configure('snowflake.logical_shards' => '0-1999');

$east->freeze;
is($east->sql("SELECT count(DISTINCT id), count(DISTINCT snowflake_shard(id, 'instagram')),
			max(snowflake_timestamp(id, 'instagram')) = now()
		FROM generate_series(1300, 1399) s, snowflake_nextvals(768, 'instagram', s) id"),
	'76800|100|t', 'a hundred shards have a hundred times the room in a tick');
$east->set_clock(0);

$east->configure('snowflake.datacenter_id' => 3);
is($east->sql(q{SELECT shard, datacenter, worker FROM snowflake_decode(snowflake_nextval(), 'standard')}),
	'103|3|7', 'datacenter and worker');
is($east->sql(q{SELECT snowflake_shard(snowflake_nextval(shard => 100), 'standard')}), 100, 'a logical shard in it');
is($east->sql(q{SELECT snowflake_shard(snowflake_nextval(shard => 103), 'standard')}), 103, 'its own shard, named');
like($east->error_of('SELECT snowflake_nextval(shard => 5)'), qr/55000: shard 5 belongs to datacenter 0/, 'and one outside');
like($east->error_of("SELECT snowflake_nextval('instagram')"), qr/55000: .*no datacenter bits/, 'a layout without a split');
like($east->error_of('SET snowflake.shard_id = 32; SELECT snowflake_nextval()'), qr/22003: worker 32/, 'a worker too wide');
$east->configure('snowflake.datacenter_id' => 32);
$east->refuses(qr/22003: datacenter 32/, 'a datacenter too wide');
$east->configure('snowflake.datacenter_id' => -1);

# Routing by shard through postgres_fdw.
$_->sql('CREATE TABLE local_posts (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), body text)') for $east, $west;
my $id = $west->sql("INSERT INTO local_posts (body) VALUES ('west') RETURNING id");
my ($host, $port) = ($west->host, $west->port);
$east->sql(qq{
	CREATE EXTENSION postgres_fdw;
	CREATE SERVER west FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port', dbname 'postgres');
	CREATE USER MAPPING FOR CURRENT_USER SERVER west;
	CREATE TABLE posts (id bigint NOT NULL DEFAULT snowflake_nextval(), body text) PARTITION BY LIST (snowflake_shard(id, 'standard'));
	ALTER TABLE posts ATTACH PARTITION local_posts FOR VALUES IN (7);
	CREATE FOREIGN TABLE west_posts PARTITION OF posts FOR VALUES IN (8) SERVER west OPTIONS (table_name 'local_posts');
	INSERT INTO posts VALUES (DEFAULT, 'east'), (snowflake_compose(now() - interval '1 day', 8, 0, 'standard'), 'routed')});
is($west->sql('SELECT body FROM local_posts ORDER BY id'), "routed\nwest", 'a row is routed by its shard');
my $lookup = "SELECT body FROM posts WHERE id = $id AND snowflake_shard(id, 'standard') = snowflake_shard($id, 'standard')";
is($east->sql($lookup), 'west', 'and found');
like($east->sql("EXPLAIN (COSTS OFF) $lookup"), qr/\AForeign Scan on west_posts/, 'on that cluster alone');

# The manual's two nodes that replicate to each other, with rows from before a conversion.
my $heading = 'Two nodes that replicate to each other';
my (undef, $recipe) = examples('recipes', $heading);
my %own = slurp_file('docs/recipes.md') =~ /^\| shard (\d) \| `(.*)` \|$/mg;
my %shards = (7 => [ $east, $west ], 8 => [ $west, $east ]);
for my $shard (sort keys %shards)
{
	my ($first, $filter) = @own{ 7, $shard };
	$shards{$shard}[0]->sql(q{SET client_min_messages = error;
		CREATE TABLE events (id serial PRIMARY KEY, body text); CREATE TABLE remarks (event_id int REFERENCES events);
		CREATE VIEW changed AS SELECT id FROM events WHERE body = 'changed';
		INSERT INTO events SELECT generate_series(1, 100000, 10); SELECT snowflake_convert('events', 'id');} . "\n"
		  . $recipe =~ s/(\\set own ')\Q$first\E/$1$filter/r);
}

sub subscribe
{
	my ($publication, $options) = @_;
	for my $pair (values %shards)
	{
		my $connection = $pair->[0]->connstr('postgres') =~ s/'//gr;
		$pair->[1]->sql("CREATE SUBSCRIPTION other CONNECTION '$connection' PUBLICATION $publication WITH ($options)");
	}
	return;
}

# They draw in the very same millisecond.
subscribe('own_rows', 'copy_data = false');
for my $node ($east, $west)
{
	$node->configure('snowflake.max_drift' => -1);
	$node->sql("SELECT snowflake_advance(snowflake_min_id(to_timestamp($^T + 3600), 'standard'), 'standard')");
	$node->sql('INSERT INTO events SELECT FROM generate_series(1, 1000)');
}
for my $node ($east, $west)
{
	$node->await('SELECT count(*) = 12000 FROM events');
	is($node->sql(q{SELECT count(DISTINCT snowflake_timestamp(id, 'standard')) FROM events WHERE id > 100000}), 1, $node->name . ' has both sets of rows');
}
$east->sql(q{UPDATE events SET body = 'changed' WHERE id <= 100000});
$west->await('SELECT count(*) > 0 FROM changed');
is($west->sql('SELECT count(*) FROM changed'), 10_000, 'every update of an old row arrives');
like($west->error_of($_), qr/would not reach the other node/, "the other node refuses: $_")
  for 'UPDATE events SET body = NULL WHERE id = 32771', 'DELETE FROM events WHERE id = 1', 'INSERT INTO events VALUES (2)', 'TRUNCATE events CASCADE';

if ($east->sql('SHOW server_version_num') >= 160_000)
{
	$_->sql('SET client_min_messages = error; DROP SUBSCRIPTION other; DROP FUNCTION own_rows_only CASCADE; CREATE PUBLICATION all_rows FOR TABLE events')
	  for $east, $west;
	subscribe('all_rows', 'copy_data = false, origin = none');
	$west->sql('UPDATE events SET body = NULL');
	$east->await('SELECT count(*) = 0 FROM changed');
	$east->sql(q{INSERT INTO events (body) VALUES ('changed')});
	ok($west->await('SELECT count(*) = 1 FROM changed'), 'with origin = none, either node may change any row');
}

# Moving a logical shard to a cluster whose clock is behind.
my $insert = 'INSERT INTO shard1341.photos DEFAULT VALUES RETURNING id';
for my $node ($east, $west)
{
	$node->sql('CREATE DATABASE photos');
	$node->sql('CREATE EXTENSION snowflake_layouts CASCADE', 'photos');
}
$east->set_clock(7200);
$east->sql("CREATE SCHEMA shard1341;
	CREATE TABLE shard1341.photos (id bigint PRIMARY KEY DEFAULT snowflake_nextval('instagram', shard => 1341));
	$insert", 'photos');
my $session = $east->session('photos');
$id = $session->query_safe("BEGIN; $insert");

$east->configure('snowflake.logical_shards' => '0-1340, 1342-1999');
like($east->error_of($insert, 'photos'), qr/55000: shard 1341 is not held/, 'a reload fences the shard');
like($east->error_of('BEGIN; LOCK TABLE shard1341.photos IN SHARE MODE NOWAIT', 'photos'),
	qr/55P03/, 'a lock waits out a writer from before the fence');
$session->query_safe('COMMIT');
$session->quit;

my ($dump) = run_command([ 'pg_dump', '-n', 'shard1341', $east->connstr('photos') ]);
$west->sql($dump, 'photos');
like($west->error_of($insert, 'photos'), qr/55000: shard 1341 is not held/, 'the copy starts out fenced');
$west->sql("SELECT snowflake_advance(max(id), 'instagram') FROM shard1341.photos", 'photos');
$west->configure('snowflake.logical_shards' => 1341);
cmp_ok($west->sql($insert, 'photos'), '>', $id, 'advanced and enabled, it carries on upward');

done_testing();
