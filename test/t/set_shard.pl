# snowflake_set_shard(), on a server that does not preload the library.  Copies are in "origin".
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(generates is_copy);
use Snowflake::Node;
use Snowflake::Util qw(replace_file spawn);
use Test::More;

my $node = Snowflake::Node->new('main');
$node->init(allows_streaming => 1);
$node->start;
$node->sql('CREATE EXTENSION snowflake; CREATE ROLE admin');
my $auto = $node->data_dir . '/postgresql.auto.conf';

sub fails
{
	my ($sql, $pattern, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $before = slurp_file($auto);
	return like($node->error_of($sql) . (slurp_file($auto) eq $before ? 'unchanged' : ''), qr/$pattern.*unchanged\z/s, $name);
}

$node->refuses(qr/55000: snowflake.shard_id is not set(?=.*SELECT snowflake_set_shard\(N\);)/s, 'the hint names the function');
fails('SELECT snowflake_set_shard(NULL)', qr/22004.*HINT/s, 'a null');
fails('SELECT snowflake_set_shard(-1)', qr/22003: shard -1.*HINT/s, 'a negative number');
fails('SET ROLE admin; SELECT snowflake_set_shard(7)', qr/42501.*HINT/s, 'an ordinary role');

# Before 17 the server has no allow_alter_system.
if ($node->pg_version >= 17)
{
	$node->configure(allow_alter_system => 'off');
	fails('SELECT snowflake_set_shard(7)', qr/0A000: ALTER SYSTEM is not allowed.*HINT: .*server's configuration/s, 'allow_alter_system is respected');
	$node->refuses(qr/55000: snowflake.shard_id is not set(?=.*in the server's configuration)(?!.*snowflake_set_shard)/s, 'and the hint then names the setting');
	$node->configure(allow_alter_system => 'on');
}

# Calls from two databases wait for one shared catalog, so that they set out together.
$node->sql('CREATE DATABASE other TEMPLATE postgres', 'template1');
my @rounds;
for my $round (1 .. 8)
{
	my $log = $node->basedir . "/race$round";
	my $barrier = $node->session;
	$barrier->query_safe('BEGIN; LOCK pg_shdescription');
	my %shards = (postgres => 100, other => 101);
	my @calls = map {
		spawn([ 'psql', '-XAt', '-v', 'VERBOSITY=sqlstate', '-c', "LOAD 'snowflake'", '-c',
				"SELECT 'set' FROM snowflake_set_shard($shards{$_} + (SELECT 0 * count(*)::int FROM pg_shdescription))", $node->connstr($_) ], $log)
	} keys %shards;
	$node->await('SELECT count(*) = 2 FROM pg_locks WHERE NOT granted');
	$barrier->quit;
	$_->finish for @calls;
	push @rounds, join ' ', sort(slurp_file($log) =~ /(set|55000)$/mg);
	$node->sql('ALTER SYSTEM RESET ALL');
	$node->configure;
}
is_deeply(\@rounds, [ ('55000 set') x 8 ], 'of two calls at the same time, one is refused');

$node->sql("LOAD 'snowflake'; ALTER SYSTEM SET snowflake.shard_id = 100");
fails('SELECT snowflake_set_shard(8)', qr/55000: this server already has snowflake shard 100/, 'a shard that awaits a reload is not replaced');
is(($node->psql('postgres', 'SELECT snowflake_set_shard(8); SHOW snowflake.shard_id', on_error_stop => 0))[1], -1, 'and the refusal changes nothing');
$node->sql('ALTER SYSTEM RESET ALL');
my $conf = $node->data_dir . '/postgresql.conf';
my $sound = slurp_file($conf);
append_to_file($conf, "not a setting\n");
fails('SELECT snowflake_set_shard(8)', qr/F0000: could not read.*HINT/s, 'a configuration that no session could reload');
replace_file($conf, $sound);

$node->sql('SELECT snowflake_set_shard(1024)');
$node->refuses(qr/22003: shard 1024 is out of range/, 'a shard for a wider layout');

my @open = map { $node->session } 1, 2;
$open[0]->query_safe("LOAD 'snowflake'");
$node->sql("LOAD 'snowflake'; GRANT ALTER SYSTEM ON PARAMETER snowflake.shard_id TO admin");
$open[0]->query_safe('SELECT pg_advisory_lock(1)');
my $rival = spawn([ 'psql', '-X', '-c', 'SELECT snowflake_set_shard(8) FROM pg_advisory_lock(1)', $node->connstr('postgres') ], $node->basedir . '/rival');
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
is($node->sql('SET ROLE admin; BEGIN; SELECT FROM snowflake_set_shard(7); SELECT shard_id, ready FROM snowflake_status; ROLLBACK; SHOW snowflake.shard_id'),
	"7|t\n7", 'is replaced while it does not work: at once, inside a transaction, and whatever becomes of that');
like(slurp_file($auto), qr/^snowflake.shard_id = '7'$/m, 'it is stored as by ALTER SYSTEM');
$open[0]->query_safe('SELECT pg_advisory_unlock(1)');
$rival->finish;
like(slurp_file($node->basedir . '/rival'), qr/already has snowflake shard 7/, 'a statement that began earlier does not replace it');
my $copy = $node->copy('copy');
is_copy($copy, 'a backup from before the first id is a copy');
$copy->stop;
is($_->query_safe('SELECT snowflake_shard(snowflake_nextval())'), 7, 'a session that was open has the shard') for @open;
$_->quit for @open;
$node->restart('immediate');
generates($node, 'it outlasts a crash');

is($node->error_of('SELECT snowflake_set_shard(7)'), '', 'the same shard may be set again');
fails('SELECT snowflake_set_shard(8)', qr/55000: this server already has snowflake shard 7.*HINT/s, 'a shard that works is not replaced');
fails('SET snowflake.shard_id = -1; SELECT snowflake_set_shard(8)', qr/55000: .*overrides.*"session"/s, 'nor by a session that hides it');
my ($statement) = $node->error_of('SELECT snowflake_set_shard(2000)') =~ /HINT: .*"(.*)"/;
$node->psql('postgres', "SELECT snowflake_set_shard(2000); $statement", on_error_stop => 0);
$node->restart;
is($node->sql("BEGIN; CREATE EXTENSION snowflake_layouts; SELECT snowflake_shard(snowflake_nextval('instagram'), 'instagram')"), 2000, "the hint's statement replaces it");
fails('SELECT snowflake_set_shard(8)', qr/55000: this server already has snowflake shard 2000/, 'a wide shard works once it has been used');

$node->sql('ALTER DATABASE postgres SET snowflake.shard_id = 9');
fails('SELECT snowflake_set_shard(8)', qr/55000: .*overrides.*"database"/s, 'a value that would hide the new one');
$node->sql('ALTER DATABASE postgres RESET ALL');
$node->configure(shared_preload_libraries => 'snowflake', 'snowflake.shard_source' => 'hostname');
$node->restart;
fails('SELECT snowflake_set_shard(8)', qr/55000: cannot set the shard while snowflake.shard_source is "hostname"/, 'another source');

done_testing();
