# The examples of docs/converting.md, run from its own text, do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page quotes);
use Test::More;

my (undef, $printed) = open_page('converting');
quotes(($printed->{'Converting a schema'} =~ /\A((?:.*\n){4})/)[0], 'the dry run is as shown');

done_testing();
