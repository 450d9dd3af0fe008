# pg_upgrade, from the server of OLD_PG_CONFIG or else from this same version.
use strict;
use warnings;

use Snowflake::Copies qw(fill ids_carry_on);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw(@releases stored load_release name_layouts readings);
use Snowflake::Timeless qw(load_timeless timeless_rows_work timeless_is_mended);
use Test::More;

# PostgreSQL 18 turns checksums on by default, and the two sides must agree.
my %init = (extra => ['--data-checksums']);
my $new = Snowflake::Node->new('new');
$new->init(%init);
my $new_bindir = $new->config_data('--bindir');
my $old_bindir = $ENV{OLD_BINDIR} // $new_bindir;

my $old;
{
	local $ENV{PATH} = "$old_bindir:$ENV{PATH}";
	$old = Snowflake::Node->create('old', init => \%init);
	fill($old);
	$old->sql("CREATE TABLE stored AS SELECT 'sonyflake, epoch=2020-01-01'::snowflake_layout AS layout,
		42::snowflake_id AS id");
	load_release($old, $_, 'release' . tr/.//dr) for @releases;
	load_timeless($old, $_, 'timeless' . tr/.//dr) for @releases;
	$old->sql('CREATE DATABASE switched');
	$old->sql('CREATE EXTENSION snowflake;
		CREATE TABLE t (id bigint DEFAULT snowflake_nextval(), shard int GENERATED ALWAYS AS (snowflake_shard(id)) STORED);
		CREATE INDEX ON t (snowflake_timestamp(id));
		CREATE EXTENSION snowflake_layouts', 'switched');
	$old->stop;
}

chdir $new->basedir or die "chdir: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $old_bindir, '-B', $new_bindir,
		'-d', $old->data_dir, '-D', $new->data_dir, '-s', $new->host,
		'-p', $old->port, '-P', $new->port
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version);
chdir $ENV{TESTDIR} or die "chdir: $!";

ok(!-e $new->mark_file, 'the file stayed behind');
$new->configure(shared_preload_libraries => 'snowflake', 'snowflake.shard_id' => 7);
$new->set_clock(-3600);
$new->start;
ids_carry_on($new, 'upgraded');
is($new->sql("SELECT layout = 'sonyflake, epoch=2020-01-01', to_json(id) FROM stored"),
	't|"42"', 'stored values of our types are intact');

# Every C symbol in these catalogs had to resolve.
$new->configure('snowflake.logical_shards' => 5, 'snowflake.max_leap' => -1);
for my $release (@releases)
{
	my $database = 'release' . $release =~ tr/.//dr;
	is($new->sql('INSERT INTO t DEFAULT VALUES RETURNING created_at', $database), '2030-01-01 00:00:01+00',
		"$release: its catalog generates, from its mark");
	name_layouts($new, $database);
	is(readings($new, $database), stored($release, 'readings.txt'), "$release: and reads the same after the update");

	$database = 'timeless' . $release =~ tr/.//dr;
	timeless_rows_work($new, $database, "$release, before the update");
	$new->sql('ALTER EXTENSION snowflake UPDATE', $database);
	timeless_is_mended($new, $database, "$release, after it");
}

is($new->sql(q{INSERT INTO t DEFAULT VALUES RETURNING shard, snowflake_shard(snowflake_nextval('js53'), 'js53')}, 'switched'),
	'7|7', 'the switch came along, and so did definitions that leave out their layout');
like($new->error_of('SELECT snowflake_shard(id) FROM t', 'switched'), qr/22023: /, 'and it still refuses a query that does');

done_testing();
