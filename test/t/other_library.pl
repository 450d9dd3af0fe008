# Without preloading, a package that is installed on a running server gives new
# connections another library than the old ones have.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Release qw($current @releases);
use Test::More;

# Builds the library with one line of one file changed, and returns its directory.
sub variant
{
	my ($file, $change) = @_;
	my $dir = PostgreSQL::Test::Utils::tempdir;
	system_or_bail(qw(cp -a Makefile snowflake.control src), $dir);
	system_or_bail(qw(sed -i), $change, "$dir/$file");
	system_or_bail(qw(make -s -C), $dir, "PG_CONFIG=$ENV{PG_CONFIG}", 'COPT=-O0', 'snowflake.so');
	return $dir;
}
my $older = variant('src/common/version.h', qq{s/"$current"/"$releases[-1]"/});
my $reshaped = variant('src/state/shmem.c', 's/define MEMORY_LAYOUT .*/define MEMORY_LAYOUT 999/');

my $link = PostgreSQL::Test::Utils::tempdir . '/installed';
my $node = Snowflake::Node->create('main', clock => 0, version => $releases[-1],
	conf => { shared_preload_libraries => '' }, env => { SHIM_LIBRARIES => $link });
my $update = 'ALTER EXTENSION snowflake UPDATE';

symlink $older, $link or die "symlink: $!";
$node->restart;
my $id = $node->next_id;
like($node->error_of($update), qr/55000: snowflake library \Q$releases[-1]\E does not match.*restart/s, 'an older library refuses the update');
unlink $link;
cmp_ok($node->next_id, '>', $id, 'another version with the same shared memory generates beside it');

symlink $reshaped, $link or die "symlink: $!";
my $conflict = 'the server is still using another version of the snowflake library';
like($node->error_of($update), qr/55000: $conflict/, 'one with other shared memory refuses the update');
unlink $link;
$node->sql($update);
my $session = $node->session;
$id = $session->query_safe('SELECT snowflake_nextval()');

symlink $reshaped, $link or die "symlink: $!";
$node->refuses(qr/55000: $conflict/, 'and does not generate');
like($node->sql('SELECT severity, object, problem, hint FROM snowflake_check()'),
	qr/\Aerror\|server\|$conflict\|Restart[^\n]*\z/, 'the check has one row for it');
cmp_ok($session->query_safe('SELECT snowflake_nextval()'), '>', $id, 'an older connection carries on');
$session->quit;
$node->restart;
cmp_ok($node->next_id, '>', $id, 'a restart ends it');

done_testing();
