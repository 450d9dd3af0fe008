# Builds other than the usual one.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($current @releases);
use Test::More;

my $dir = PostgreSQL::Test::Utils::tempdir;
mkdir "$dir/$_" or die "mkdir: $!" for qw(source build);
system_or_bail(qw(cp -r Makefile snowflake.control snowflake_layouts.control docs src sql expected test), "$dir/source");
my @make = ('make', '-s', "PG_CONFIG=$ENV{PG_CONFIG}");
system_or_bail(@make, '-C', "$dir/source", 'clean');

sub files
{
	my ($root) = @_;
	return join ' ', sort split /\n/, (run_command([ 'find', $root, '-type', 'f', '-printf', '%f\n' ]))[0];
}

my $sources = files("$dir/source");
push @make, '-C', "$dir/build", '-f', "$dir/source/Makefile", 'COPT=-O0';
command_ok([ @make, 'install', "DESTDIR=$dir/root" ], 'an out-of-tree build');
my $scripts = join ' ', (map { "snowflake--$_--$current.sql" } @releases), "snowflake--$current.sql";
like(files("$dir/root"),
	qr/\A\Q$scripts\E snowflake\.control .*snowflake\.so snowflake_etcd\.so snowflake_layouts--3\.0\.sql snowflake_layouts\.control snowflake_portable\.sql snowflake_zookeeper\.so/,
	'installs one install script, an update from each release, and the modules');

my $node = Snowflake::Node->create('main');
local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
command_ok([ @make, 'installcheck', 'REGRESS=decode' ], 'runs the regression tests');
is(files("$dir/source"), $sources, 'and leaves the source alone');

done_testing();
