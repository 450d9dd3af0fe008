# The portable edition's shard stays with the database in which it was set, whatever
# dumps, templates, upgrades and sequence tools do.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Snowflake::Portable qw(portable_server portable_database as_owner restore begin_waiting);
use Test::More;

# PostgreSQL 18 turns checksums on by default, and the two sides of pg_upgrade must agree.
my %init = (extra => ['--data-checksums']);
my $new = Snowflake::Node->new('new');
$new->init(%init);
my $new_bindir = $new->config_data('--bindir');
my $old_bindir = $ENV{OLD_BINDIR} // $new_bindir;
my $path = $ENV{PATH};
local $ENV{PATH} = "$old_bindir:$path";

my $node = portable_server('main', init => \%init, clock => 0);
my $table = q{CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next_id(), small bigint UNIQUE DEFAULT snowflake_nextval('js53'));};
my $insert = q{INSERT INTO t DEFAULT VALUES RETURNING snowflake_shard(id, 'standard'), snowflake_shard(small, 'js53');};
my $is_copy = qr/55000: this database is a copy of the one in which snowflake shard 7 was set.*HINT: +Run SELECT public\.snowflake_set_shard/s;
as_owner($node, "SELECT snowflake_set_shard(7, 'js53'); $table $insert");

sub copy_of
{
	my ($source, $name, @options) = @_;
	$node->sql("CREATE DATABASE $name OWNER owner");
	restore([ $node, $source ], [ $node, $name ], '--no-privileges', @options);
	return $name;
}

$node->sql('CREATE DATABASE cloned TEMPLATE postgres');
for my $copy (copy_of('postgres', 'restored'), copy_of('postgres', 'loaded', '--schema-only'), 'cloned')
{
	like($node->error_of($insert, $copy), $is_copy, "$copy: a copy refuses");
	like($node->error_of("SET ROLE owner;\n\\i sql/portable.sql\nSELECT snowflake_id_at(now(), 't', 'id')", $copy), $is_copy,
		'to import as well, and after the script has run again');
	is(as_owner($node, "SELECT FROM snowflake_set_shard(8); $insert SELECT max(id) <= snowflake_max_id(clock_timestamp(), 'standard') FROM t", $copy),
		"8|8\nt", 'until it has a shard of its own');
}
is($node->sql($insert), '7|7', 'the source carries on');

# Two new clusters give the same OIDs to what they restore in the same order.
my @twins = map { Snowflake::Node->new("twin$_") } 1, 2;
for my $i (0, 1)
{
	my $twin = $twins[$i];
	$twin->init;
	$twin->start;
	$twin->sql('CREATE ROLE owner; GRANT CREATE ON SCHEMA public TO owner');
	restore([ $i ? $twins[0] : $node, 'postgres' ], [ $twin, 'postgres' ], '--no-privileges');
	like($twin->error_of($insert), $is_copy, 'a restore into a new cluster refuses');
	is(as_owner($twin, "SELECT FROM snowflake_set_shard(7); $insert"), '7|7', 'and may take over the shard');
}
my $oids = q{SELECT oid, 'snowflake_position'::regclass::oid FROM pg_database WHERE datname = current_database()};
is($twins[0]->sql($oids), $twins[1]->sql($oids), 'the second had the database OID and sequence OID of its source');
$_->stop for @twins;

$node->configure('neon.timeline_id' => 'a1');
as_owner($node, 'SELECT snowflake_set_shard(7)');
$node->configure('neon.timeline_id' => 'b2');
like($node->error_of($insert), $is_copy, 'another Neon timeline is a copy');
$node->configure('neon.timeline_id' => '');

my $open = $node->session;
as_owner($node, 'SELECT snowflake_set_shard(6)');
is($open->query_safe($insert), '6|6', 'a session draws');
as_owner($node, 'BEGIN; SELECT snowflake_set_shard(5); ROLLBACK');
is($open->query_safe($insert), '6|6', 'a change that is rolled back does not reach it');
as_owner($node, 'SELECT snowflake_set_shard(7)');
is($open->query_safe($insert), '7|7', 'and one that commits does');
for my $order ([qw(standard js53)], [qw(js53 standard)])
{
	my $changer = $node->session;
	$open->query_safe("BEGIN; SELECT snowflake_next_id('$order->[0]')");
	begin_waiting($node, $changer, 'SELECT snowflake_set_shard(' . ($order->[0] eq 'js53' ? 7 : 6) . ')');
	$open->query("SELECT snowflake_next_id('$order->[1]'); COMMIT");
	$changer->query('');
	is($open->{stderr} . $changer->{stderr}, '', "a change does not deadlock with a transaction that draws @$order");
	$changer->quit;
}
$open->quit;

# The second change restores the shard that it saw when it began, and names no layout.
portable_database($node, 'contested', '', 'SELECT snowflake_set_shard(7)');
my ($early, $late) = map { $node->session('contested') } 1, 2;
$early->query_safe(q{BEGIN; SELECT snowflake_set_shard(3, 'js53'); SELECT snowflake_next_id()});
begin_waiting($node, $late, 'SELECT snowflake_set_shard(7)');
$early->query_safe('COMMIT');
$late->query_safe('');
$_->quit for $early, $late;
is($node->sql(q{SELECT last_value >> 12 & 1023 FROM snowflake_tick}, 'contested'), 7, 'a change that waited for another starts from its shard');
is($node->error_of(q{SELECT snowflake_next_id('js53')}, 'contested'), '', 'and keeps its layout');
my $birthplace = 'SELECT snowflake_internal_birthplace();';
like($node->sql("$birthplace SELECT FROM snowflake_set_shard(7); $birthplace", 'contested'), qr/\A(.+)\n\1\z/,
	'a change keeps the birthplace, so that no session takes the database for a copy meanwhile');

portable_database($node, 'development', '', (examples('portable', 'The shard, and copies'))[1]);
$node->sql('CREATE DATABASE test1 TEMPLATE development');
is($node->sql('SELECT snowflake_shard(snowflake_next_id())', $_), 31, "$_: copies can be allowed")
  for 'test1', copy_of('development', 'test2', '--schema-only');

# The clock stands still, so whatever sets the sequences back would repeat ids.
my $t = $node->freeze(time + 40);
portable_database($node, 'staging', '', "SELECT snowflake_set_shard(9, 'js53'); $table");
my $ascends = q{INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t) AND small > (SELECT max(small) FROM t),
	snowflake_shard(id, 'standard'), snowflake_shard(small, 'js53')};
as_owner($node, 'INSERT INTO t SELECT FROM generate_series(1, 300)', 'staging');
restore([ $node, 'postgres' ], [ $node, 'staging' ], '--data-only');
my %late = map { $_ => $node->session('staging') } qw(standard js53);
my %column = (standard => 'id', js53 => 'small');
$late{$_}->query_until(qr/begun/, "\\echo begun\nSELECT new > (SELECT max($column{$_}) FROM t), snowflake_shard(new, '$_') FROM snowflake_next_id('$_') new;\n")
  for keys %late;
$node->await(q{SELECT count(*) = 2 FROM pg_stat_activity WHERE wait_event = 'PgSleep' OR (state = 'idle' AND query ~ 'SELECT new >')});
$node->freeze($t += 2);
is($late{$_}->query_safe(''), 't|9', "$_: a data-only restore neither changes the shard nor repeats an id") for sort keys %late;
$_->quit for values %late;

my $draw = q{SELECT snowflake_next_id() AS id, snowflake_next_id('js53') AS small};
my $is_later = q{SELECT id > :id AND small > :small, snowflake_shard(id, 'standard'), snowflake_shard(small, 'js53'),
	greatest(snowflake_timestamp(id, 'standard'), snowflake_timestamp(small, 'js53')) < now() + '10 ms' FROM (} . "$draw) s;";
$node->freeze($t += 2);
is(as_owner($node, "$draw \\gset\nSELECT FROM snowflake_set_shard(3); $is_later", 'staging'), 't|3|3|t', 'ids ascend when the shard is lowered within a tick');

my ($writer, $changer) = map { $node->session('staging') } 1, 2;
$changer->query_safe('BEGIN; SELECT snowflake_set_shard(4); ROLLBACK');
$node->set_clock(50);
is($writer->query_safe("$draw \\gset\n$is_later"), 't|3|3|t', 'a change that is rolled back leaves ids at the clock');
$changer->query_safe('BEGIN; SELECT snowflake_set_shard(2)');
$writer->query_until(qr/begun/, "\\echo begun\n/* late */ $is_later\n");
$node->await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE query ~ '^/[*] late' AND (state = 'idle' OR wait_event_type = 'Lock')});
$changer->query_safe('COMMIT');
like($writer->query_safe(''), qr/^t\|2\|2\|/, 'a call during a change waits, and has the new shard');
$_->quit for $writer, $changer;

my $bulk = 'INSERT INTO drawn SELECT snowflake_nextvals(2000);';
is(as_owner($node, qq{CREATE TEMP TABLE drawn (id bigint);
		SELECT setval('snowflake_tick', last_value + 1000), pg_sleep(0.002) FROM snowflake_tick \\gset
		SELECT snowflake_next_id() \\gset
		SELECT last_value FROM snowflake_position \\gset
		$bulk SELECT FROM setval('snowflake_position', :last_value + 1000); $bulk SELECT count(DISTINCT id) FROM drawn}, 'staging'),
	4000, 'after the tick is padded, padding from an old reading of the position repeats no id');

my $pad = sub { as_owner($node, "SELECT setval(format('%I', sequencename), coalesce(last_value, 1) + $_[0]) FROM pg_sequences") };
for my $padding (1000, 1_000_000, 1_000_000_000)
{
	$pad->($padding);
	is($node->sql("$ascends, snowflake_timestamp(small, 'js53') <= clock_timestamp() + '1 s'"), 't|7|7|t', "padding by $padding is harmless");
}
as_owner($node, q{SELECT format('ALTER SEQUENCE %I RESTART WITH %s', sequencename, last_value - 1000 * 4194304::bigint + 1000)
	FROM pg_sequences WHERE sequencename ~ 'position|tick' \gexec});
is($node->sql($ascends), 't|7|7', 'so is a restart from an older reading');
$pad->(1_000_000_000_000);
for my $layout (qw(standard js53))
{
	my ($remedy) = $node->error_of("SELECT snowflake_next_id('$layout')") =~ /55000: clock is \d+ ms behind.*pads sequences.*HINT: .* run (SELECT.*?)\.$/ms;
	is(as_owner($node, "$remedy \\gset\nSELECT snowflake_next_id('$layout') > max($column{$layout}) FROM t"),
		't', "$layout: the error after padding by a trillion has the statement that ends it");
}

$node->sql("DROP DATABASE $_") for qw(restored loaded development test1 test2 staging);
$node->sql('CREATE DATABASE unset TEMPLATE postgres');
$node->stop;
local $ENV{PATH} = $path;
chdir $new->basedir or die "chdir: $!";
command_ok([ 'pg_upgrade', '--no-sync', '-b', $old_bindir, '-B', $new_bindir, '-d', $node->data_dir, '-D', $new->data_dir,
		'-s', $new->host, '-p', $node->port, '-P', $new->port ], 'pg_upgrade from ' . $node->pg_version . ' to ' . $new->pg_version);
chdir $ENV{TESTDIR} or die "chdir: $!";
$new->set_clock(50);
$new->start;
is($new->sql($ascends), 't|7|7', 'keeps the shard and the order');
like($new->error_of($insert, 'unset'), $is_copy, 'and a copy is still a copy');

# A restored snapshot keeps its shard.  Here it draws in the same milliseconds as its source.
my $source = portable_server('source', init => { allows_streaming => 1 }, clock => 0);
as_owner($source, 'SELECT snowflake_set_shard(7)');
my $snapshot = $source->copy('snapshot', clock => 0);
my @sessions = map { $_->session } $source, $snapshot;
my $start = time - 1;
my %drawn;
for my $second (2 .. 21)
{
	$_->freeze($start + $second) for $source, $snapshot;
	$drawn{ $_->query_safe('SELECT snowflake_next_id()') }++ for @sessions;
}
cmp_ok(scalar(keys %drawn), '>=', 37, 'a snapshot beside its source seldom draws the same id');
$_->quit for @sessions;

done_testing();
