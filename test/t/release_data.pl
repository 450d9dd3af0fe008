# What each release stored opens whole: its data directory after a crash, its dump
# and its claims.  The clock is behind all of them, and ids still ascend.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Copies qw($is_copy);
use Snowflake::Leases qw(leased ready);
use Snowflake::Node;
use Snowflake::Release qw($current @releases stored load_release name_layouts readings);
use Test::More;

cmp_ok(scalar @releases, '>=', 2, 'there are releases');
my %conf = ('snowflake.max_drift' => -1, 'snowflake.logical_shards' => 5, 'snowflake.on_copy' => 'refuse');
my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING created_at';
my $etcd = Snowflake::Coordinator->new('etcd');

for my $release (@releases)
{
	my $node = Snowflake::Node->create("crashed$release", clock => '2029-12-31 00:00:00', conf => \%conf);
	my $expected = stored($release, 'readings.txt');

	$node->sql('CREATE DATABASE restored');
	$node->sql(stored($release, 'dump.sql'), 'restored');
	name_layouts($node, 'restored');
	is(readings($node, 'restored'), $expected, "$release: a dump reads the same");
	is($node->sql($insert, 'restored'), '2030-01-01 00:00:01+00', "$release: and ids carry on from its mark");

	load_release($node, $release, 'old');
	$node->stop('immediate');
	unlink glob $node->data_dir . '/snowflake.*';
	append_to_file($node->mark_file, stored($release, 'snowflake.mark'));
	my $has_origin = -e "test/releases/$release/snowflake.origin";
	append_to_file($node->data_dir . '/snowflake.origin', stored($release, 'snowflake.origin')) if $has_origin;
	$node->start;
	if ($has_origin)
	{
		# The file names the server on which it was captured, and the shards that were used there.
		like($node->error_of("SELECT snowflake_nextval('standard', $_)", 'old'), qr/55000: $is_copy $_\n/, "$release: the origin file has shard $_")
		  for 5, 7;
		ok($node->log_contains(qr/copied from host "[^"]+", directory "[^"]+capture_main_data/), "$release: and its place");
		$node->sql('SELECT snowflake_accept_copy()', 'old');
	}
	is($node->sql($insert, 'old'), '2030-01-01 01:00:01+00', "$release: before the update, ids carry on from the mark file");
	name_layouts($node, 'old');
	is($node->sql("SELECT extversion FROM pg_extension WHERE extname = 'snowflake'", 'old'), $current, "$release: the update");
	is(readings($node, 'old'), $expected, "$release: the data reads the same");
	is($node->sql('WITH new AS (INSERT INTO t DEFAULT VALUES RETURNING id) SELECT (TABLE new) > max(id) FROM t', 'old'),
		't', "$release: and ids ascend");
	$node->stop;

	my %claims = split /\n/, stored($release, 'claims.txt') =~ s{^/release}{/$release}mgr;
	$etcd->etcdctl($etcd->ports, '', 'put', $_, $claims{$_}) for keys %claims;
	$node = leased($etcd->address($release), '2030-01-01 00:00:00', 'snowflake.max_drift' => -1);
	is(ready($node), 1, "$release: a claim is respected");
	$node->await('SELECT count(*) = 2 FROM snowflake_claims');
	is($node->sql('SELECT ends_at, holder IS NOT NULL FROM snowflake_claims WHERE shard = 0'),
		'2030-01-01 00:10:00+00|' . (exists $claims{"/$release/holder.0"} ? 't' : 'f'), "$release: and shown, with any holder");
	$node->stop;
	$node = leased($etcd->address($release), '2030-01-01 00:11:00', 'snowflake.max_drift' => -1);
	is(ready($node), 0, "$release: its shard is free once it has ended");
	$node->set_clock('2030-01-01 00:00:00');
	is($node->sql(q{SELECT snowflake_timestamp(snowflake_nextval(), 'standard')}), '2030-01-01 00:10:00+00', "$release: for later ids only");
	$node->stop;
}

done_testing();
