# The examples of docs/clients.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page);
use Test::More;

my ($node, $printed) = open_page('clients');
like($printed->{JSON}, qr/^\[\{"id": "(\d+)", "body": "hello"\}\]\n"\1"$/, 'JSON has strings');
like($printed->{UUIDs}, qr/\|t$/, 'a UUID reads back');
like($printed->{ORMs}, qr/^(\d+)\n\1$/, 'RETURNING and snowflake_currval() agree');
like($node->error_of('INSERT INTO orders DEFAULT VALUES; SELECT lastval()', 'clients'),
	qr/55000: lastval is not yet defined/, 'lastval() does not see the id');
is($printed->{'Do not bucket by `id % n`'}, "1|16\n", 'a remainder is skewed, and a hash is not');

done_testing();
