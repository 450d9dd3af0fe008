package Snowflake::Copies;

# What the tests of copied data share: a table of ids, and promise 3 as a test.

use strict;
use warnings;

use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(fill ids_carry_on);

sub fill
{
	my ($node, $database) = @_;
	return $node->sql(
		'SET client_min_messages = warning;
		 CREATE TABLE IF NOT EXISTS t (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
		 INSERT INTO t SELECT FROM generate_series(1, 20000)', $database);
}

# For a server whose clock is far behind its data.  It must refuse, and once
# allowed to run on logical time, issue ids above all those in the table.
sub ids_carry_on
{
	my ($node, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$node->configure('snowflake.max_drift' => '1s');
	$node->refuses(qr/55000: clock is \d+ ms behind/, "$name: refused", $database);
	$node->configure('snowflake.max_drift' => -1);
	return is($node->sql('SELECT snowflake_nextval() > max(id) FROM t', $database),
		't', "$name: new ids exceed the old");
}

1;
