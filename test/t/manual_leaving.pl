# The examples of docs/leaving.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs qw(open_page gives examples);
use Test::More;

my ($node, $printed) = open_page('leaving');
like($printed->{'Back to an identity'}, qr/\Aposts\|id\n\d+\nt\nt\n\z/, 'the columns are listed, and times can be read');
gives('SELECT max(id) - min(id), count(post_id) FROM posts LEFT JOIN likes ON post_id = id', '1|1', 'new ids follow the old');

my ($setup, $change) = examples('leaving', 'Back to an identity');
my $files = q{SELECT pg_relation_filenode('posts'), pg_relation_filenode('likes')};
$node->sql($setup);
like($node->error_of('DROP EXTENSION snowflake'), qr/2BP01.*column id of table posts/s, 'a drop names what needs the extension');
is($node->sql(q{SET client_min_messages = warning; BEGIN; DROP EXTENSION snowflake CASCADE; TABLE posts; ROLLBACK}),
	'before', 'CASCADE drops a snowflake_id column');
my $before = $node->sql($files);
$node->sql($change);
is($node->sql($files), $before, 'no table is rewritten');

$node->configure(shared_preload_libraries => '');
$node->stop;
unlink $node->mark_file, $node->data_dir . '/snowflake.origin';
$node->start;
gives(q{INSERT INTO posts (body) VALUES ('later') RETURNING id = (SELECT max(id) + 1 FROM posts)}, 't',
	'inserts work without the library');

done_testing();
