# Every SQL example in the README and the manual runs.
use strict;
use warnings;

use Snowflake::Docs qw(docs_server run_page);
use Test::More;

my $node = docs_server();
run_page($node, $_) for glob '*README.md docs/*.md';

done_testing();
