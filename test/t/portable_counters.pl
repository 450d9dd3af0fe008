# In the portable edition, an id from a counter holds no time.
use strict;
use warnings;

use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server portable_database as_owner);
use Test::More;

my $node = portable_server('main', clock => 0);
my $no_time = qr/22003: id \d+ holds no time.*HINT: .*snowflake_timestamp_or_null.*lower bound.*id < snowflake_min_id.*however recent/s;
as_owner($node, (examples('portable', 'The portable edition'))[1] . 'INSERT INTO posts VALUES (1), (2)');
like($node->error_of($_), $no_time, "refused: $_")
  for q{DELETE FROM posts WHERE snowflake_timestamp(id) < now() - interval '1 year'}, 'SELECT (snowflake_decode(id)).shard FROM posts',
  'SET check_function_bodies = off; SELECT snowflake_timestamp(1)';
like($node->sql((examples('portable', 'Ids that hold no time'))[0] . 'SELECT count(*) FROM posts'), qr/\A\d+\|\d{4}-.*\n2\|\n1\|\n3\z/,
	"the manual's queries show such rows, and leave them out");
is($node->error_of('SELECT snowflake_shard(1), snowflake_sequence(1), snowflake_advance(1)'), '', 'the functions that give no time take such an id');

like($node->error_of("SELECT snowflake_$_(-99)"), qr/22003: id -99 is negative\nHINT: (?!.*layout).*or_null/, "snowflake_$_ of a negative id") for qw(timestamp decode);
is($node->sql('SELECT num_nulls(snowflake_timestamp_or_null(-99), snowflake_timestamp_or_null(0), snowflake_timestamp_or_null(NULL))'), 3, 'NULL for both kinds');
like($node->error_of(q{SELECT snowflake_timestamp_or_null(1::bigint << 53, 'js53')}), qr/22003: .*out of range for the layout/, 'but not for an id of another layout');

my $t = $node->freeze(time + 10);
as_owner($node, q{SELECT snowflake_set_shard(0, 'js53')});
for my $case ([ 'standard', 1 << 40, 262_144 ], [ 'js53', 3_600_000 << 12, 3_600_000 ])
{
	my ($layout, $first, $ms) = @$case;
	like($node->error_of("SELECT snowflake_timestamp($first - 1, '$layout')"), $no_time, "$layout: the last id of a counter");
	is($node->sql("SELECT extract(epoch FROM snowflake_timestamp($first, '$layout') - '2025-01-01Z') * 1000 = $ms"), 't', 'and the first with a time');
	my ($early, $late) = map { "'$layout, epoch=" . ($t * 1000 - $ms + $_) . q{'} } 1, 0;
	like($node->error_of("SELECT snowflake_next_id($early)"), qr/55000: clock is before or too close to the epoch.*HINT/s, "the generator issues no counter's id");
	is($node->sql("SELECT snowflake_timestamp(snowflake_next_id($late), $late) = now()"), 't', 'and begins right after them');
}

$node->set_clock('2025-01-01 00:00:00');
portable_database($node, 'early', '', q{SELECT snowflake_set_shard(0, 'js53')});
like($node->error_of("SELECT snowflake_next_id($_)", 'early'), qr/55000: clock is before or too close/, "nor does snowflake_next_id($_) with a clock at the epoch") for '', q{'js53'};

done_testing();
