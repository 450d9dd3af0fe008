# Masking is what docs/public-ids.md specifies, and its recipe keeps the key secret.
use strict;
use warnings;

use Digest::SHA qw(hmac_sha256);
use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives examples);
use Test::More;

# Written from the page, and on Perl's own HMAC.
sub mask
{
	my ($value, $key) = @_;
	my @part = ($value >> 32, $value & 0xffffffff);
	for my $round (0 .. 9)
	{
		my $changed = $round % 2;
		$part[$changed] ^= unpack 'N', hmac_sha256(pack('CN', $round, $part[ 1 - $changed ]), $key);
		$part[0] &= 0x7fffffff;
	}
	return $part[0] << 32 | $part[1];
}

my ($node) = open_page('public-ids');
my %published = slurp_file('docs/public-ids.md') =~ /^\| (\d+) \| (\d+) \|$/mg;
is(scalar keys %published, 4, 'the page has vectors');
gives("SELECT snowflake_mask($_, '0123456789abcdef')", $published{$_}, "the mask of $_") for sort keys %published;

# Keys run past HMAC's block size, and ids over every width.
srand($ENV{SEED} // 1);
my @rows = map {
	my $id = (int(rand 2**31) << 32 | int rand 2**32) >> rand 63;
	my $key = pack 'C*', map { rand 256 } 1 .. 16 + rand 100;
	sprintf "(%s, '\\x%s'::bytea, %s)", $id, unpack('H*', $key), mask($id, $key);
} 1 .. 2000;
gives('SELECT count(*) FROM (VALUES ' . join(',', @rows) . ') v (id, key, masked)
	WHERE snowflake_mask(id, key) = masked AND snowflake_unmask(masked, key) = id', 2000, 'random ids and keys agree, both ways');
gives(q{SELECT avg(bit_count((snowflake_mask(n, key) # snowflake_mask(n + 1, key))::bit(64))) BETWEEN 31 AND 32
	FROM generate_series(1, 2000) n, CAST('0123456789abcdef' AS bytea) key}, 't', 'neighbours differ in half their bits');

my %refused = ("mask(1, 'fifteen secrets')" => '22023', "unmask(1, '')" => '22023',
	"mask(-1, 'sixteen secrets!')" => '22003', "unmask(-1, 'sixteen secrets!')" => '22003');
like($node->error_of("SELECT snowflake_$_"), qr/\A(?!.*secret).*ERROR: +$refused{$_}.*HINT/s, "refused: $_") for sort keys %refused;
ok(!$node->log_contains(qr/secret/), 'no key reaches the log with an error');

$node->configure(log_statement => 'all');
my ($prepare) = (examples('public-ids', 'Keeping the key secret'))[0] =~ /^(PREPARE.*)/m;
my ($text, $key) = split /\|/, $node->sql(q{SELECT public_id(id), encode(key, 'hex') FROM posts, masking.secret}, 'public-ids');
$node->sql('CREATE ROLE app; GRANT SELECT ON posts TO app; GRANT EXECUTE ON FUNCTION public_id, private_id TO app', 'public-ids');
my $seen = $node->sql("SET ROLE app; SET enable_seqscan = off; $prepare EXECUTE show_post ('$text');
	EXPLAIN (VERBOSE) EXECUTE show_post ('$text'); SELECT pg_get_functiondef('public_id'::regproc)", 'public-ids');
like($seen, qr/^$text\|hello\n.*Index Scan using posts_pkey/s, 'a row is found by its masked text, through the primary key');
is(index($seen . slurp_file($node->logfile), $key), -1, 'and the key is in no plan, definition or log');
like($node->error_of('SET ROLE app; TABLE masking.secret', 'public-ids'), qr/42501/, 'nor can the application read it');

my @junk = ('', ' ', 'favicon.ico', "it''s", "caf\xc3\xa9", 'AzL8n0Y58m8', 'zzzzzzzzzzz', '100000000000', "0$text", " $text", "$text\n", 'x' x 100_000);
gives("$prepare " . join('', map { "EXECUTE show_post ('$_'); SELECT private_id('$_') IS NULL;" } @junk), join("\n", ('t') x @junk), 'junk finds no row');
gives(q{SELECT count(*) FROM (SELECT snowflake_to_text(9223372036854775807 >> n) FROM generate_series(0, 63) n) t (masked)
	WHERE public_id(private_id(masked)) = masked}, 64, 'text of every length that public_id writes is read');

$node->sql('CREATE DATABASE generous; CREATE DATABASE empty; CREATE ROLE reader IN ROLE pg_read_all_data');
$node->sql('CREATE EXTENSION snowflake; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO app;'
	  . (examples('public-ids', 'Keeping the key secret'))[0] . 'ANALYZE masking.secret', 'generous');
is($node->sql("SET ROLE $_; TABLE masking.secret; SELECT attname FROM pg_stats WHERE tablename = 'secret'", 'generous'), '', "role $_ may read the table, and sees no key")
  for qw(app reader);

$node->sql((run_command([ 'pg_dump', '--schema-only', $node->connstr('public-ids') ]))[0], 'empty');
like($node->error_of("SELECT $_", 'empty'), qr/22023: masking key has 0 bytes/, "without a key, $_ fails") for 'public_id(1)', "private_id('1')";

done_testing();
