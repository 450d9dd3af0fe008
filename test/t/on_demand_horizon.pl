# horizon.pl, on servers that do not preload the library.
use strict;
use warnings;

use Snowflake::Node;

Snowflake::Node->rerun_on_demand('horizon');
