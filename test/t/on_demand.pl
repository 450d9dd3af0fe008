# A server that does not preload the library.  The on_demand_* tests repeat others so.
use strict;
use warnings;

use IPC::Run   ();
use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->new('main');
$node->init;
$node->configure(restart_after_crash => 'on');
$node->start;
my ($install) = slurp_file('README.md') =~ /^```sql\n(.*?)^```/ms;
$node->sql($_) for $install =~ /^(.*;)/mg;
is($node->sql('SELECT snowflake_shard(snowflake_nextval()), (SELECT count(*) FROM snowflake_check())'),
	'7|0', "the README's statements are all that a running server needs");

is($node->sql("CREATE TABLE copied (id bigint UNIQUE DEFAULT snowflake_nextval(), n int)") . $node->sql("COPY copied (n) FROM STDIN;\n1\n2\n\\.\nSELECT count(id) FROM copied"),
	2, "a connection's first statement can be a COPY");

# Each round's connections wait for one lock, and then all make the first use.
for my $round (1 .. 5)
{
	$round % 2 ? $node->restart('immediate') : $node->crash;
	my $starter = $node->session;
	$starter->query_safe('SELECT pg_advisory_lock(1)');
	my @outputs = ('') x 24;
	my @racers = map {
		IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres'),
				'-c', "LOAD 'snowflake'; SELECT FROM pg_advisory_lock_shared(1)", '-c', 'SELECT snowflake_nextvals(2000)' ],
			'>', \$outputs[$_])
	} 0 .. $#outputs;
	$node->await("SELECT count(*) = 24 FROM pg_locks WHERE NOT granted");
	$starter->quit;
	$_->finish for @racers;
	is(scalar(uniq map { /(\d+)/g } @outputs) . '|' . $node->status('ids_issued'), '48000|48000',
		"round $round: 24 first users share one generator");
}

# What a client sets before the library is loaded.
$node->configure('snowflake.datacenter_id' => 2, 'snowflake.max_drift' => 0);
$node->sql('CREATE ROLE plain LOGIN');

sub outcome
{
	my ($user, $options, $sql) = @_;
	my (undef, $output, $errors) = $node->psql('postgres',
		($sql // '') . "SELECT snowflake_shard(snowflake_nextval()), current_setting('snowflake.max_drift')",
		connstr => $node->connstr('postgres') . " user=$user options='$options'", extra_params => [qw(-v VERBOSITY=sqlstate)]);
	return $output || ($errors =~ /ERROR: +(\w+)/)[0];
}
my $superuser = $node->sql('SELECT current_user');
is(outcome('plain', ''), '71|0', "the configuration's shard");
my %outcomes = ((map { $_ => '55000' } qw(datacenter_id=9 DataCenter_Id=-1 shard_id=9 shard_source=ip)),
	map { $_ => '71|0' } qw(max_drift=-1 Max_Drift=junk on_copy=allow logical_shards=1 lease_shards=1));
for my $setting (sort keys %outcomes)
{
	is(outcome('plain', "-c snowflake.$setting"), $outcomes{$setting}, "a connection option $setting gives $outcomes{$setting}");
	is(outcome('plain', '', "SET snowflake.$setting;"), '71|0', "a SET $setting is ignored");
}
$node->sql("ALTER DATABASE postgres SET snowflake.max_drift = '10s'; ALTER DATABASE postgres SET snowflake.max_wait = '1min'");
is(outcome('plain', ''), '71|0', "a database's clock policy stops nothing, and the file's value holds");
is($node->sql("LOAD 'snowflake'; ALTER SYSTEM SET snowflake.max_drift = 20") . outcome('plain', ''), '71|20ms', "or ALTER SYSTEM's");
is($node->sql("LOAD 'snowflake'; SHOW snowflake.max_wait"), '5s', 'or else the default');
$node->sql("LOAD 'snowflake'; ALTER SYSTEM RESET snowflake.max_drift; ALTER DATABASE postgres RESET ALL");
is(outcome('plain', '-c snowflake.enable_time_rewrite=off'), '71|0', "a user's own setting is no obstacle");
is(outcome($superuser, '-c snowflake.shard_id=9'), '73|0', 'a superuser may choose the shard');
$node->sql('ALTER ROLE plain SET snowflake.shard_id = 10');
is(outcome('plain', ''), '74|0', 'also for a role');
$node->sql('ALTER ROLE plain RESET ALL; ALTER DATABASE postgres SET snowflake.shard_id = 11');
is(outcome('plain', ''), '75|0', 'or a database');
$node->sql('ALTER DATABASE postgres RESET ALL; ALTER ROLE plain SET snowflake.datacenter_id = 3');
is(outcome('plain', ''), '55000', 'but not the datacenter');

my @broken = grep {
	($node->psql('postgres', "SET snowflake.max_drift = 5; SET statement_timeout = $_; SELECT snowflake_nextval();
		RESET statement_timeout; RESET statement_timeout; SELECT snowflake_shard(4096)", on_error_stop => 0))[2] =~ /redefine/
} (1, 2) x 15;
is(scalar @broken, 0, 'a cancel while the library loads does no harm');

# The library's first use in a session may be within a parallel query.
is($node->sql(q{CREATE TABLE wide AS SELECT generate_series(1::bigint, 10000) AS id;
		CREATE FUNCTION shard_of(bigint) RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_shard($1); END';
		SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
		SELECT max(shard_of(id)) FROM wide; SELECT snowflake_shard(snowflake_nextval())}),
	"2\n71", 'settings survive a load during a parallel query');

$node->configure('snowflake.coordinator' => 'etcd://app:hunter2@host');
like($node->sql('SELECT snowflake_nextval(), current_query()'), qr/\|SELECT snowflake_nextval/, "a malformed address leaves the statement's text alone");
$node->configure('snowflake.coordinator' => '');

$node->configure('snowflake.datacenter_id' => 'two');
$node->refuses(qr/55000: snowflake.datacenter_id was rejected/, 'a malformed datacenter');
$node->configure('snowflake.datacenter_id' => -1);

for my $source (qw(hostname ip lease))
{
	$node->configure('snowflake.shard_source' => $source);
	$node->refuses(qr/55000: snowflake must be loaded via shared_preload_libraries for shard source "$source"/, $source);
}

my $session = $node->session;
$node->configure('snowflake.shard_source' => 'setting');
$session->query_safe('SELECT snowflake_nextval()');
$node->configure('snowflake.shard_source' => 'lease');
is(($session->query("SELECT snowflake_nextval();\n\\echo :SQLSTATE"))[0], '55000', 'nor does an open session fall back');
$session->quit;

done_testing();
