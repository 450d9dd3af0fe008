# The examples of docs/time-queries.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page quotes);
use Test::More;

my (undef, $printed) = open_page('time-queries');
quotes(($printed->{'Time queries'} =~ /(Index Cond.*)/)[0], 'the plan is as shown');

done_testing();
