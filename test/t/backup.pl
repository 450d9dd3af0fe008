# Base backups and point-in-time recovery.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(fill ids_carry_on is_copy);
use Snowflake::Docs   qw(examples);
use Snowflake::Node;
use Test::More;

# A short reserve, so that the file is being rewritten while it is copied.
my $node = Snowflake::Node->create('main', clock => 0,
	init => { allows_streaming => 1, has_archiving => 1, extra => ['--data-checksums'] },
	conf => { 'snowflake.reserve' => '2ms' });
fill($node);

my $script = $node->basedir . '/insert.sql';
append_to_file($script, 'INSERT INTO t DEFAULT VALUES');
my $load = IPC::Run::start(
	[ 'pgbench', '-n', '-R', 500, '-T', 120, '-f', $script, $node->connstr('postgres') ]);
$node->await('SELECT count(*) > 20000 FROM t');
$node->backup('loaded');
$load->kill_kill;

my $backup = $node->backup_dir . '/loaded';
ok(-f "$backup/snowflake.mark", 'the backup has the file');
command_ok([ 'pg_verifybackup', $backup ], 'a backup taken under load verifies');

my $restored = $node->copy('restored', backup => 'loaded', clock => -3600);
is_copy($restored, 'a restored backup is a copy');
$restored->sql('SELECT snowflake_accept_copy()');
ids_carry_on($restored, 'a restored backup');
$restored->stop;

$node->set_clock(100);
fill($node);
my $rows = $node->sql('SELECT count(*) FROM t');
$node->sql("SELECT pg_create_restore_point('here')");
$node->set_clock(200);
fill($node);
$node->stop;
command_ok([ 'pg_checksums', '--check', $node->data_dir ], 'pg_checksums passes');

my $recovered = $node->copy('recovered', backup => 'loaded', clock => -3600,
	init => { has_restoring => 1, standby => 0 },
	conf => { recovery_target_name => 'here', recovery_target_action => 'promote', archive_mode => 'off' });
$recovered->await('SELECT NOT pg_is_in_recovery()');
is($recovered->sql('SELECT count(*) FROM t'), $rows, 'recovery stopped at its target');
is_copy($recovered, 'so is a recovery on a new timeline');
$recovered->sql((examples('operations', 'Recovering on another machine'))[0]);
ids_carry_on($recovered, 'point-in-time recovery');

done_testing();
