# The examples of docs/leaving.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs qw(open_page gives examples);
use Test::More;

my ($node) = open_page('leaving');
my ($setup, $change, $read_time) = examples('leaving', 'Back to an identity');
my $files = q{SELECT pg_relation_filenode('posts'), pg_relation_filenode('likes')};
$node->sql($setup);
like($node->error_of('DROP EXTENSION snowflake'), qr/2BP01.*column id of table posts/s, 'a drop names what needs the extension');
is($node->sql(q{SET client_min_messages = warning; BEGIN; DROP EXTENSION snowflake CASCADE; TABLE posts; ROLLBACK}),
	'|before', 'CASCADE drops a snowflake_id column');
$node->sql('INSERT INTO posts (id) VALUES (1)');
is($node->sql($read_time), $node->sql('SELECT snowflake_timestamp_or_null(id) FROM posts'), 'times can be read without the extension');
$node->sql('DELETE FROM posts WHERE id = 1');
my $before = $node->sql($files);
$node->sql($change);
is($node->sql($files), $before, 'no table is rewritten');

# A database with every kind of column that generates.
$node->sql('CREATE DATABASE whole; CREATE ROLE clerk');
$node->sql(q{SET client_min_messages = error; CREATE EXTENSION snowflake; CREATE EXTENSION snowflake_layouts;
	CREATE TABLE "Users" (id serial PRIMARY KEY); CREATE TABLE orders (id serial PRIMARY KEY, user_id int REFERENCES "Users");
	CREATE VIEW bought AS SELECT o.* FROM orders o JOIN "Users" u ON u.id = user_id;
	INSERT INTO "Users" DEFAULT VALUES; SELECT FROM snowflake_convert_schema('public', 'standard');
	CREATE TABLE parted (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53')) PARTITION BY HASH (id);
	CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE nullable (id bigint DEFAULT snowflake_next_id());
	CREATE TABLE typed (id snowflake_id PRIMARY KEY DEFAULT snowflake_next_id()); CREATE VIEW over_typed AS TABLE typed;
	GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO clerk}, 'whole');
my @tables = qw("Users" orders parted part nullable typed);
my %deleted = map { $_ => $node->sql("INSERT INTO $_ DEFAULT VALUES; DELETE FROM $_ WHERE id > 1 RETURNING id", 'whole') } @tables;
like($node->error_of($change, 'whole'), qr/\A[^\n]*WARNING: .*column typed\.id is still a snowflake_id(?!.*ERROR)/s, 'the script runs under views');
is($node->sql(q{SELECT count(*) FROM snowflake_columns; SELECT count(*) FROM pg_attribute WHERE attidentity = 'd'}, 'whole'),
	"0\n2", 'no column generates, and the plain ones are identities');
is($node->sql("SET ROLE clerk; INSERT INTO $_ DEFAULT VALUES RETURNING id > $deleted{$_}", 'whole'), 't', "$_ continues above a deleted row")
  for @tables;
is($node->error_of('DROP VIEW over_typed; ALTER TABLE typed ALTER id TYPE bigint;' . (examples('leaving', 'Uninstalling'))[0], 'whole'),
	'', 'nothing else needs the extension');

$node->configure(shared_preload_libraries => '');
$node->stop;
unlink $node->mark_file, $node->data_dir . '/snowflake.origin';
$node->start;
gives(q{INSERT INTO posts (body) VALUES ('later') RETURNING id > (SELECT max(id) FROM posts)}, 't',
	'inserts work without the library');

done_testing();
