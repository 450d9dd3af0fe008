# The portable edition gives the extension's results, and tables move between the two.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Snowflake::Portable qw(portable_server);
use Test::More;

my $full = Snowflake::Node->create('full', clock => 0);
my $portable = portable_server('portable', clock => 0);
$_->sql(q{CREATE FUNCTION try(call text) RETURNS text LANGUAGE plpgsql SET client_min_messages = error AS $$
	BEGIN EXECUTE format('SELECT (%s)::text', call) INTO call; RETURN call; EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$})
  for $full, $portable;

sub agree
{
	my ($name, @calls) = @_;
	my $sql = 'SELECT call, try(call) FROM unnest(ARRAY[' . join(',', map { "\$c\$snowflake_$_\$c\$" } @calls) . ']) call';
	my ($expected, $got) = map { [ split /\n/, $_->sql($sql) ] } $full, $portable;
	return is_deeply($got, @$expected >= @calls ? $expected : [], scalar(@calls) . " $name");
}

srand($ENV{SEED} // 1);
sub pick { my (@choices) = @_; return $choices[ rand @choices ] }

sub layout
{
	my $epoch = pick('', '', ', epoch=2020-02-29', ',EPOCH = 2018-01-01T12:30:00.250+05:30', ', epoch=0', ', epoch=1577836800000');
	return "'" . pick(qw(standard twitter discord instagram sonyflake sonyflake_v2 mastodon pgedge js53)) . "$epoch'";
}

sub id { return pick((int(rand 2**31) << 32 | int rand 2**32) >> pick(0, 0, rand 63), 0, -1, ~0 >> 1, 1 << 53, (1 << 53) - 1, 'NULL') }

sub moment
{
	return pick(qw(NULL 'infinity' '-infinity' '1969-12-31' '9999-01-01' '2094-09-07T15:47:35.551Z' '2094-09-07T15:47:35.552Z'),
		(sprintf("to_timestamp(%d) + '%d us'", rand 8e9, pick(0, -1, 999, 1000, rand 1e6))) x 6, "timestamptz '2025-01-01Z' - interval '1 us'");
}

agree('decodings', map { pick(qw(timestamp shard sequence decode)) . '(' . id() . ', ' . layout() . ')' } 1 .. 1500);
agree('bounds', map { pick(qw(min_id max_id)) . '(' . moment() . ', ' . layout() . ')' } 1 .. 1000);
agree('spellings of a layout', map { "decode(123456789012345678, '$_')" } (
	'', ' Twitter ,', 'SONYFLAKE-V2', 'twiter', 'twitter, discord', 'epoch=2020-01-01, twitter', 'colour=red', 'epoch=', 'epoch=today',
	'epoch=1577836800', 'epoch=2020-02-30', 'epoch=1969-12-31', 'epoch=2020-01-01, epoch=2021-01-01', 'epoch=2020-01-01 00:00 EST',
	'epoch=2020-1-1 3:04', 'epoch=2020-01-01T00:00:00.0001', 'sonyflake, epoch=1577836800001', 'time=42', 'time=x', 'tick=2ms', 'order=up',
	(map { "epoch=2020-01-01$_" } ' 24:00', ' 23:59:60', ' 00:00+530', ' 00:00 +05:30:15', '-05', ' 1:2', 't0:0-00:30', ' 12:00 +5:45', '12:00', ' +16'),
	'e-poch=0', 'epoch=0000-01-01', 'epoch=2020-13-01', 'epoch=2021-02-29', 'epoch=2020-01-00', 'epoch=' . '9' x 20, 'time=' . '9' x 20,
	'epoch=2020-01-01, shard=10', 'epoch=2020-01-01, tick=10ms, time=39, shard=16, sequence=8, datacenter=0, order=sequence_first'));
agree('calls without a layout', 'timestamp(123456789012345678)', 'decode(id => 5)', 'shard(5, NULL)', "max_id('2026-01-01')");

my $t = time + 10;
$_->freeze($t) for $full, $portable;
agree('draws at one instant', 'nextval()', 'next_id()', "nextval('twitter')", "next_id('epoch=2020-01-01')", "next_id('pgedge', 7)",
	'nextval(shard => 7)', ("nextval('js53')") x 300);
agree('refusals', 'nextval(NULL)', 'nextval(shard => 8)', 'nextval(shard => 1024)', "nextval('js53', 32)", "nextval('epoch=9000-01-01')",
	'advance(-1)', 'advance(9000000000000000000)', 'advance(NULL)');
agree('draws after an advance', "advance(snowflake_max_id(now() + '0.5 s'))", 'nextval()', "nextval('js53')");

my @vectors = ("discord\t175928847299117063\t1462015105796\t1\t32\t7", "sonyflake\t314948827708654619\t1597253729980\t10\t1051\t");
push @vectors, grep { /^(?!layout)(\w+|(\w+, )?epoch=[\w-]+)\t/ } split /\r?\n/, slurp_file("$ENV{VECTORS}/ids.tsv") if $ENV{VECTORS};
for my $vector (@vectors)
{
	my ($layout, $id, $ms, $precision, $shard, $sequence) = map { $_ eq '' ? 'NULL' : $_ } split /\t/, $vector, -1;
	is($portable->sql("SELECT (extract(epoch FROM created_at) * 1000 - $ms BETWEEN 0 AND $precision - 1
			AND shard = $shard AND sequence = $sequence) IS NOT FALSE FROM snowflake_decode($id, '$layout') WHERE shard >= 0"),
		't', "published: $layout $id");
}

$full->sql(q{CREATE ROLE owner; CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	small bigint DEFAULT snowflake_next_id('js53'), custom bigint DEFAULT snowflake_nextval('twitter, epoch=2020-01-01', 7),
	created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
	CREATE INDEX ON posts (snowflake_shard(small, 'js53'))});
for my $move ([ $full, $portable ], [ $portable, $full ])
{
	my ($from, $to) = @$move;
	$from->freeze($t += 10);
	$to->freeze($t);
	$from->sql('INSERT INTO posts SELECT FROM generate_series(1, 10000)');
	$to->sql((run_command([ 'pg_dump', '-t', 'posts', $from->connstr('postgres') ]))[0]);
	$to->sql(examples('portable', 'Moving between them'));
	$from->sql('DROP TABLE posts');
	is($to->sql('INSERT INTO posts DEFAULT VALUES RETURNING id > (SELECT max(id) FROM posts), custom > (SELECT max(custom) FROM posts)'),
		't|t', 'a table moves to the ' . $to->name . ' edition');
}

like($full->error_of('\i sql/portable.sql'), qr/42710: schema public has the snowflake extension/, 'the script leaves the extension alone');

done_testing();
