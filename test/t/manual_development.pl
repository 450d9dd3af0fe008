# The settings and examples of docs/development.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs     qw(run_page examples);
use Snowflake::Node;
use Snowflake::Portable qw(portable_database as_owner);
use Test::More;

my %settings = (examples('development', 'Settings'))[0] =~ /^(\S+) = (\S+)/mg;
my $node = Snowflake::Node->create('laptop', clock => 0, init => { allows_streaming => 1 },
	conf => { shared_preload_libraries => '', %settings });

my $printed = run_page($node, 'docs/development.md');
like($printed->{Fixtures}, qr/\Afixture\|\nnew\|2.*\nnew\n\z/, 'a fixture has no time, and a lower bound leaves it out');
is($printed->{'Testing a reader that polls'}, "0\n1\n", "a test's own transaction holds back the horizon");

sub in_page { my ($sql) = @_; return $node->sql($sql, 'development') }

is(in_page(q{INSERT INTO posts VALUES (1073741822, 'the largest id that Rails computes') RETURNING snowflake_timestamp_or_null(id) IS NULL}),
	't', "Rails's fixtures have no time either");
my $retention = q{DELETE FROM posts WHERE snowflake_timestamp(id) < now() - interval '90 days' RETURNING body};
like($node->error_of($retention, 'development'), qr/22003/, 'a retention job stops at a fixture');
is(in_page("DELETE FROM posts WHERE snowflake_timestamp_or_null(id) IS NULL; $retention"), 'old', 'and takes a row that was given an old id');
is(in_page(q{SELECT snowflake_timestamp(id) FROM posts WHERE body = 'future'}), '2040-01-01 12:00:00+00', 'a row can be from the future');
is(in_page(q{BEGIN; SELECT FROM pg_sleep(0.01); INSERT INTO posts DEFAULT VALUES RETURNING snowflake_timestamp(id) <= now(); ROLLBACK}),
	'f', 'a new id is later than now()');

# As with a container image: a copy of the files, and a database from a template.
my $copy = $node->copy('image');
$copy->sql('CREATE DATABASE worker TEMPLATE development');
is($copy->sql('SELECT snowflake_shard(snowflake_nextval())', 'worker'), 0, 'a copy of the server generates');
$copy->stop;

my $last = $node->next_id;
for my $clock (-86_400, 30 * 86_400, '2040-01-01 00:00:00', '2040-01-01 00:00:00', '2030-01-01 00:00:00')
{
	$node->set_clock($clock);
	my $id = $node->next_id;
	cmp_ok($id, '>', $last, "ids increase with the clock at $clock");
	$last = $id;
}
my $day = 'SELECT snowflake_timestamp(snowflake_nextval())::date';
is($node->sql($day), '2040-01-01', 'they do not follow it backwards');
$node->sql((examples('development', 'Frozen time'))[1]);
is($node->sql($day), '2030-01-01', 'until the mark is reset');
$node->set_clock(0);

# A migration that installs the portable edition, as a tool replays it in each kind of database.
my ($set_shard) = examples('development', 'The portable edition in a shadow database');
my $table = q{CREATE TABLE plans (id bigint PRIMARY KEY DEFAULT snowflake_nextval('%s'));};
my $seed = 'INSERT INTO plans DEFAULT VALUES RETURNING id > 2 ^ 40';
$node->sql('CREATE ROLE owner');
portable_database($node, 'prisma_migrate_shadow_db_1', '', $set_shard =~ s/\(0\)/(0, 'js53')/r . sprintf $table, 'js53');
portable_database($node, $_, '', $set_shard . sprintf $table, 'standard') for qw(test_shop shop);
is(as_owner($node, $seed, $_), 't', "$_ generates") for qw(prisma_migrate_shadow_db_1 test_shop);
like($node->error_of($seed, 'shop'), qr/55000/, 'any other database still needs a shard of its own');

done_testing();
