# What version 1.0 stored reads the same under this library, before and after
# the update, and ids ascend throughout though the clock goes back.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($has_library install_old install_new runs_old);
use Test::More;

my $node = Snowflake::Node->create('main', clock => 0, version => '1.0',
	init => { allows_streaming => 1 },
	conf => { 'snowflake.max_drift' => -1, 'snowflake.logical_shards' => 5 });
install_old($node);
$node->restart;
is(!!runs_old($node), $has_library, 'the server runs the released library');

$node->sql(q{
	CREATE TABLE t (
		id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
		small snowflake_id UNIQUE DEFAULT snowflake_nextval('js53'),
		custom bigint DEFAULT snowflake_nextval('sonyflake, epoch=2020-01-01', 5),
		created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
		layout snowflake_layout DEFAULT 'epoch=2020-01-01, time=41, sequence=12, shard=10');
	CREATE INDEX ON t (snowflake_shard(id));
	INSERT INTO t SELECT FROM generate_series(1, 3000);
	CREATE TABLE converted (id serial PRIMARY KEY);
	INSERT INTO converted DEFAULT VALUES;
	SELECT snowflake_convert('converted', 'id', 'twitter');
	CREATE TABLE parted (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
	SELECT snowflake_create_partitions('parted', '1 day', now() - interval '2 days', now() + '2 days');
	INSERT INTO parted DEFAULT VALUES;
	INSERT INTO converted DEFAULT VALUES;
	CREATE VIEW decoded AS
		SELECT t, snowflake_decode(id)::text, snowflake_timestamp(small, 'js53'), snowflake_to_text(id),
			snowflake_to_uuid(id), snowflake_layout_info(layout)::text
		FROM t WHERE snowflake_shard(id) = 7 AND snowflake_timestamp(id) > '2025-06-01'});
my $last = $node->sql('SELECT max(id) FROM t');
my $read = "SELECT count(*), md5(string_agg(d::text, '' ORDER BY (t).id)) FROM decoded d WHERE (t).id <= $last;
	SELECT id, snowflake_timestamp(id, 'twitter') FROM converted ORDER BY id;
	SELECT tableoid::regclass, id FROM parted";
my $data = $node->sql($read);
like($data, qr/^3000\|\w{32}\n1\|.*\n\d{19}\|.*\nparted_\w+\|\d+$/, 'the cluster is filled');
my $dump = $node->basedir . '/dump';
system_or_bail('pg_dump', '-f', $dump, $node->connstr('postgres'));
my $standby = $node->copy('standby', init => { has_streaming => 1 }, clock => -3600, stopped => 1);
install_old($standby);
$standby->start;

# Each stage ends later than the last, with an id that only the file covers.
my $offset = 0;

sub crash_and_restart
{
	my ($name, $swap) = @_;
	$node->set_clock($offset += 100);
	my $id = $node->sql('BEGIN READ ONLY; SELECT snowflake_nextval(); COMMIT');
	$node->stop('immediate');
	$swap->($node);
	$node->set_clock(-3600);
	$node->start;
	is($node->sql($read), $data, "$name: the data reads the same");
	return is($node->sql("INSERT INTO t DEFAULT VALUES RETURNING id > $id"), 't', "$name: ids ascend");
}

if ($has_library)
{
	install_new($node);
	like($node->error_of($_), qr/55000: .*library that is loaded is older.*HINT: +Restart/s, "before a restart: $_")
	  for 'ALTER EXTENSION snowflake UPDATE', 'BEGIN; DROP EXTENSION snowflake CASCADE; CREATE EXTENSION snowflake';
	install_old($node);
}

crash_and_restart('new library', \&install_new);
ok(!runs_old($node), 'the server runs the new library');

$node->wait_for_catchup($standby);
$standby->promote;
is($standby->sql("SELECT snowflake_nextval() > max(id), snowflake_timestamp(snowflake_nextval()) < now() + '2 h' FROM t"),
	't|t', 'a 1.0 standby can be promoted');
$standby->stop;

crash_and_restart('rolled back', \&install_old);
crash_and_restart('new library again', \&install_new);

my $id = $node->next_id;
is($node->sql('ALTER EXTENSION snowflake UPDATE; SELECT extversion FROM pg_extension ORDER BY oid DESC LIMIT 1'),
	'1.1', 'the update');
cmp_ok($node->next_id, '>', $id, 'ids ascend across it');
crash_and_restart('updated', sub { });

my $fresh = Snowflake::Node->create('fresh', clock => -3600, conf => { 'snowflake.max_drift' => -1 });
command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, $fresh->connstr('postgres') ],
	'a 1.0 dump restores');
is($fresh->sql($read), $data, 'and reads the same');
is($fresh->sql("SELECT snowflake_nextval() > $last, snowflake_timestamp(snowflake_nextval()) < now() + '2 h'"),
	't|t', 'and ids carry on from its mark');

done_testing();
