# The examples of docs/partitions.md, run from its own text, do what it says.
use strict;
use warnings;

use Snowflake::Docs qw(open_page gives);
use Test::More;

open_page('partitions');
gives(q{SELECT tableoid::regclass FROM events WHERE kind = 'late'},
	'events_2025_06_02', 'a row moves out of the default partition');

done_testing();
