# Converting the key of a hypertable.  ".ci/run sid" provides the server.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => {
	shared_preload_libraries      => 'timescaledb, snowflake',
	'timescaledb.telemetry_level' => 'off',
	client_min_messages           => 'error' });
$node->sql(q{CREATE EXTENSION timescaledb;
	CREATE TABLE k (id serial PRIMARY KEY); SELECT create_hypertable('k', by_range('id', 1000));
	INSERT INTO k SELECT FROM generate_series(1, 2500);
	CREATE TABLE devices (id serial PRIMARY KEY); CREATE TABLE readings (at timestamptz NOT NULL, device int REFERENCES devices);
	SELECT create_hypertable('readings', by_range('at')); INSERT INTO devices DEFAULT VALUES; INSERT INTO readings VALUES (now(), 1)});

my $convert = q{SELECT FROM snowflake_convert('k', 'id'%s);};
my $chunks = q{SELECT 'INSERT INTO k SELECT FROM pg_sleep(0.002)' FROM generate_series(1, 20) \gexec
	SELECT count(*) - 3 FROM show_chunks('k');};
my $refusal = $node->error_of(sprintf $convert, '');
like($refusal, qr/0A000: .* 1 risk\nDETAIL:  hypertable public\.k has chunks of 1000 ids/, 'a hypertable on the key is a risk');
is($node->sql('BEGIN;' . sprintf($convert, ', force => true') . "$chunks ROLLBACK"), 20, 'forced, each row gets a chunk');

my ($remedy) = $refusal =~ /run (SELECT set_chunk_time_interval.*?;)/;
$node->sql("ALTER TABLE k ALTER id TYPE bigint; $remedy");
like($node->error_of(q{BEGIN; CREATE FUNCTION newest() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT max(id) FROM k';
		SELECT set_integer_now_func('k', 'newest');} . sprintf $convert, ''),
	qr/0A000: .*policies that may go by newest\(\)/s, 'so is a function that policies take the time from');

# Midnight may fall between two rows.
cmp_ok($node->sql(sprintf($convert, '') . $chunks), '<=', 2, 'after the remedy it converts, and the rows share a chunk');
is($node->sql('SELECT count(*) FROM k'), 2520, 'no row is lost');

is($node->sql(q{SELECT FROM snowflake_convert_schema('public');
		WITH d AS (INSERT INTO devices DEFAULT VALUES RETURNING id) INSERT INTO readings SELECT now(), id FROM d RETURNING device > 2 ^ 40}),
	't', 'a hypertable on a time that refers to a key is widened without force');

done_testing();
