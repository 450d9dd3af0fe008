# Servers that are not set up to generate say so, and still decode.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0, conf => { 'snowflake.shard_id' => -1 });

is($node->sql(q{SELECT snowflake_shard(4096, 'standard'), count(*) FROM snowflake_backends}), '1|0', 'decoders and views answer');
$node->refuses(qr/55000: snowflake.shard_id is not set/, 'no shard id');
$node->configure('snowflake.shard_id' => 1024);
$node->refuses(qr/22003: shard 1024 is out of range/, 'a shard too wide');
$node->sql('ALTER DATABASE postgres SET snowflake.shard_id = 9');
is($node->sql(q{SELECT snowflake_shard(snowflake_nextval(), 'standard')}), 9, 'a shard for one database');

$node->set_clock('2024-12-31 23:59:59');
$node->refuses(qr/55000: clock is before the epoch/, 'before the epoch');
$node->set_clock('2094-09-07 15:47:36');
$node->refuses(qr/2200H: layout "standard" has run out of time/, 'past the end');

# The very last ids are issued, and then nothing wraps.
$node->configure('snowflake.max_leap' => -1);
$node->set_clock('2094-09-07 15:47:35');
is($node->sql("SET snowflake.shard_id = 31; SELECT max(id) FROM snowflake_nextvals(552 * 128 - 1 - snowflake_nextval('js53') % 128, 'js53') id"),
	'9007199254740991', 'the last id');
like($node->error_of("SET snowflake.shard_id = 31; SELECT snowflake_nextval('js53')"),
	qr/2200H/, 'and no more');

done_testing();
