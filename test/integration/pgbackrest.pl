# pgBackRest: a restore beside production is noticed, and one in place just works.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(fill);
use Snowflake::Node;
use Test::More;

my $dir = PostgreSQL::Test::Utils::tempdir;
my $node = Snowflake::Node->create('production', init => { allows_streaming => 1 });
append_to_file("$dir/pgbackrest.conf", join "\n", '[global]', "repo1-path=$dir/repository", "lock-path=$dir", "spool-path=$dir", "log-path=$dir",
	qw(start-fast=y compress-type=none repo1-bundle=y repo1-retention-full=1 [main]),
	'pg1-path=' . $node->data_dir, 'pg1-port=' . $node->port, 'pg1-socket-path=' . $node->host . "\n");
my @pgbackrest = ('pgbackrest', "--config=$dir/pgbackrest.conf", '--stanza=main');
$node->configure(archive_mode => 'on', archive_command => "@pgbackrest archive-push %p");
$node->restart;
system_or_bail(@pgbackrest, 'stanza-create');
fill($node);
command_ok([ @pgbackrest, 'backup' ], 'a backup');
fill($node);
system_or_bail(@pgbackrest, 'check');

my $copy = Snowflake::Node->new('copy');
command_ok([ @pgbackrest, 'restore', '--pg1-path=' . $copy->data_dir, '--archive-mode=off' ], 'a restore beside production');
$copy->configure(port => $copy->port);
$copy->start;
$copy->await('SELECT NOT pg_is_in_recovery()');
$copy->refuses(qr/55000: this server is a copy of another that used snowflake shard 7/, 'the copy');
like($copy->sql('SELECT severity, problem FROM snowflake_check()'), qr/^error\|this server is a copy/, 'the check says so');
$copy->sql('SELECT snowflake_set_shard(8)');
my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING snowflake_shard(id), id > (SELECT max(id) FROM t), (SELECT count(*) FROM t)';
is($copy->sql($insert), '8|t|40000', 'with a shard of its own it carries on');
$copy->stop;

$node->stop('immediate');
command_ok([ @pgbackrest, 'restore', '--delta' ], 'a restore in place');
$node->start;
$node->await('SELECT NOT pg_is_in_recovery()');
is($node->sql("$insert; SELECT problem FROM snowflake_check()"), '7|t|40000', 'just works');
$node->stop;

system_or_bail('rm', '-r', $node->data_dir);
command_ok([ @pgbackrest, 'restore' ], 'a restore in place of a directory that is gone');
$node->configure(shared_preload_libraries => '');
$node->start;
$node->await('SELECT NOT pg_is_in_recovery()');
like($node->sql("$insert; SELECT problem FROM snowflake_check()"), qr/^7\|t\|\d+\z/, 'works too, here without preloading');
$node->stop;

done_testing();
