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

# A query for any valid layout, as the extension prints it.
sub canonical
{
	my ($shard, $sequence) = (int rand 32, 1 + int rand 20);
	my $time = pick(63 - $shard - $sequence, 1 + int rand(63 - $shard - $sequence));
	return sprintf(q{SELECT quote_literal('epoch=%s, tick=%s, time=%d, shard=%d, sequence=%d, datacenter=%d, order=%s_first'::snowflake_layout);},
		pick(0, '2020-02-29', '2018-01-01T12:30:01', '2200-01-01'), pick(qw(1ms 10ms 100ms 1s)), $time, $shard, $sequence, rand $shard + 1, pick(qw(shard sequence)));
}
my @canonical = split /\n/, $full->sql(join '', map { canonical() } 1 .. 40);

sub layout
{
	return pick(@canonical) if rand() < 0.3;
	my $epoch = pick('', '', ', epoch=2020-02-29', ',EPOCH = 2018-01-01T12:30:00.250+05:30', ', epoch=0', ', epoch=1577836800000');
	return "'" . pick(qw(standard twitter discord instagram sonyflake sonyflake_v2 mastodon pgedge js53)) . "$epoch'";
}

sub id { return pick((int(rand 2**31) << 32 | int rand 2**32) >> pick(0, 0, rand 63), 0, -1, ~0 >> 1, 1 << 53, (1 << 53) - 1, 1 << 40, (1 << 40) - 1, 'NULL') }

sub moment
{
	return pick(qw(NULL 'infinity' '-infinity' '1969-12-31' '9999-01-01' '2094-09-07T15:47:35.551Z' '2094-09-07T15:47:35.552Z'),
		(sprintf("to_timestamp(%d) + '%d us'", rand 8e9, pick(0, -1, 999, 1000, rand 1e6))) x 6, "timestamptz '2025-01-01Z' - interval '1 us'");
}

agree('decodings', map { pick(qw(timestamp timestamp_or_null shard sequence decode)) . '(' . id() . ', ' . layout() . ')' } 1 .. 1500);
agree('compositions', map { 'compose(' . join(', ', moment(), (map { pick(0, 1, 31, 32, int rand 5000, -1, 'NULL') } 1, 2), layout()) . ')' } 1 .. 1000);
agree('bounds', map { pick(qw(min_id max_id)) . '(' . moment() . ', ' . layout() . ')' } 1 .. 1000);
agree('spellings of a layout', map { "decode(123456789012345678, '$_')" } (
	'', ' Twitter ', 'twiter', 'twitter, discord', 'epoch=2020-01-01, twitter', 'colour=red', 'epoch=', 'epoch=today', 'twitterepoch=0',
	'epoch=1577836800', 'epoch=2020-02-30', 'epoch=1969-12-31', 'epoch=2020-01-01, epoch=2021-01-01', 'epoch=2020-01-01 00:00 EST',
	'epoch=2020-01-01T00:00:00.0001', 'sonyflake, epoch=1577836800001', 'time=42', 'time=x', 'tick=2ms', 'order=up', 'twiter, epoch=0',
	(map { "epoch=2020-01-01$_" } ' 24:00', ' 23:59:60', ' 00:00+530', ' 00:00 +05:30:15', '-05', 'Z', 't00:00-00:30', ' 12:00 UTC', '12:00', ' +16'),
	'e-poch=0', 'epoch=0000-01-01', 'epoch=2020-13-01', 'epoch=2021-02-29', 'epoch=2020-01-00', 'epoch=' . '9' x 20, 'standard' . ' ' x 1000,
	map { "epoch=2020-01-01, tick=1ms, $_, order=shard_first" } 'time=42, shard=10, sequence=12, datacenter=0', 'time=0, shard=10, sequence=12, datacenter=0',
	'time=41, shard=10, sequence=12, datacenter=11', 'time=20, shard=32, sequence=1, datacenter=0', 'time=20, shard=0, sequence=21, datacenter=0'));
like($portable->error_of("SELECT snowflake_decode(1, '$_')"), qr/22P02: .*HINT: .*every key/s, "doubtful, or left to the extension: $_")
  for 'shard=7', 'sequence=12, shard=10', 'epoch=157783680000', 'epoch=2020-01-01, shard=10';

my @encodings = (qw('base62' 'base32' 'shortcode')) x 5;
push @encodings, q{' Base32 '}, q{'hex'}, 'NULL';
my @characters = (0 .. 9, 'A' .. 'Z', 'a' .. 'z', '-', '_');
agree('encodings', map { 'to_text(' . id() . ', ' . pick(@encodings) . ')' } 1 .. 300);
agree('texts', (map { "from_text('" . pick('', '', '', ' ', '000', '+') . join('', map { pick(@characters) } 1 .. rand 15) . "', " . pick(@encodings) . ')' } 1 .. 1000),
	q{from_text('AzL8n0Y58m7')}, q{from_text('AzL8n0Y58m8')}, q{from_text('-', 'base32')}, q{from_text(chr(9) || '1' || chr(10))},
	q{from_text(repeat('0', 1000000) || '1')}, q{from_text(repeat('1', 1000000))}, 'to_text(61)');
agree('maskings', map { pick(qw(mask unmask)) . '(' . id() . q{, '\x} . join('', map { sprintf '%02x', rand 256 } 1 .. pick(0, 15, 16, 32, 32, 63, 64, 65, 200)) . q{')} } 1 .. 300);
agree('calls without a layout', 'timestamp(123456789012345678)', 'decode(id => 5)', 'shard(5, NULL)', "max_id('2026-01-01')",
	"compose('2026-01-01', 1, 2)");

my $t = time + 10;
$_->freeze($t) for $full, $portable;
$portable->sql(q{SELECT snowflake_set_shard(7, 'js53')});
$full->sql('CREATE EXTENSION snowflake_layouts');

# The editions may start a tick at different sequence numbers.
agree('draws at one instant', map({ "$_ >> 12" } 'nextval()', 'next_id()', "nextval('twitter')", "next_id('epoch=2020-01-01')", "next_id('pgedge', 7)",
	'nextval(shard => 7)'), map { "$_ >> 7" } "nextval('js53')", "next_id('js53', 7)", "next_id('js53, epoch=2020-01-01')");
agree('sets of ids', 'nextvals(0)', 'nextvals(1) >> 12', "nextvals(1, 'js53', 7) >> 7", 'nextvals(-1)', 'nextvals(NULL)', 'nextvals(0, NULL)', 'nextvals(1, shard => 8)');
is($portable->sql(q{SELECT count(*), bool_and(id > before) FROM (SELECT id, lag(id) OVER () AS before FROM snowflake_nextvals(10000, 'twitter') id) s}),
	'10000|t', 'a set of ids increases');
agree('refusals', 'nextval(NULL)', 'nextval(shard => 8)', 'nextval(shard => 1024)', "nextval('js53', 32)", "nextval('epoch=9000-01-01')",
	(map { "nextval('$_, epoch=" . ($t - 60) . "000')" } qw(standard js53)),
	map { "advance($_, 'standard')" } -1, 9000000000000000000, 'NULL');
agree('draws after an advance', "advance(snowflake_max_id(now() + '0.5 s', 'standard'), 'standard')", 'nextval() >> 12', "nextval('js53') >> 7");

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
	created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'standard')) STORED);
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

# The manual's recipe for public ids holds in both editions.
is($portable->error_of("CREATE SCHEMA recipe; SET search_path = recipe, public;\n" . (examples('public-ids', 'Keeping the key secret'))[0]),
	'', 'the recipe for public ids runs');

like($full->error_of('\i sql/portable.sql'), qr/42710: schema public has the snowflake extension/, 'the script leaves the extension alone');

done_testing();
