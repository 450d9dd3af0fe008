# Which keys a conversion takes, what becomes of their sequences, and how many locks it may need.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { max_connections => 10, max_locks_per_transaction => 32 });
$node->sql(q{
	CREATE TABLE users (id serial PRIMARY KEY, visits serial);
	CREATE TABLE countries (id serial PRIMARY KEY, added_by int REFERENCES users);
	CREATE TABLE lines (n serial, country int REFERENCES countries, PRIMARY KEY (country, n)) PARTITION BY HASH (country);
	CREATE TABLE lines0 PARTITION OF lines FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE SEQUENCE shared;
	CREATE TABLE a (id bigint PRIMARY KEY DEFAULT nextval('shared'));
	CREATE TABLE b (id bigint PRIMARY KEY DEFAULT nextval('shared'));
	CREATE SEQUENCE odd;
	CREATE TABLE doubled (id bigint PRIMARY KEY DEFAULT nextval('odd') * 2);
	CREATE TABLE exact (id numeric PRIMARY KEY DEFAULT nextval('odd'));
	CREATE SCHEMA other;
	CREATE TABLE other.countries ()});

my $convert = q{SELECT FROM snowflake_convert_schema('public', %s)};
like($node->error_of(sprintf $convert, $_), qr/22004: .*HINT/s, "$_ is refused") for 'exclude => NULL', q{exclude => '{NULL}'}, 'force => NULL';
like($node->error_of(sprintf $convert, "exclude => '{$_}'"), qr/22023: cannot exclude \S*$_,.*HINT/s, "$_ cannot be excluded")
  for qw(other.countries lines0 shared);

my ($passed_over) = $node->error_of(sprintf $convert, q{exclude => '{countries}'}) =~ /keep their sequence\nDETAIL:  (.*?)^HINT/ms;
is($passed_over, <<'TEXT', 'a notice names the serials that were passed over');
public.doubled.id has a default that is more than a call of nextval()
public.exact.id has type numeric
public.lines.n is part of a composite key
public.users.visits is not a primary key
TEXT
is($node->sql(q{SELECT string_agg(tbl::text, ' ' ORDER BY tbl::text) FROM snowflake_columns WHERE source = 'default'}),
	'a b users', 'an excluded table keeps its key');
is($node->sql(q{WITH u AS (INSERT INTO users DEFAULT VALUES RETURNING id) INSERT INTO countries (added_by) TABLE u RETURNING id, pg_typeof(id)}),
	'1|integer', 'but can refer to new ids');
is($node->sql(q{SELECT string_agg(sequencename, ' ' ORDER BY sequencename) FROM pg_sequences WHERE sequencename !~ 'snowflake'}),
	'countries_id_seq lines_n_seq odd users_visits_seq', 'the sequences that no column uses any more are gone');
is($node->sql(q{SELECT column_default FROM information_schema.columns WHERE (table_name, column_name) = ('users', 'id')}),
	'snowflake_next_id()', 'the default has no "nextval" in it');

# These defaults look their sequence up by name at each insert.
$node->sql(q{CREATE SCHEMA late; SET search_path = late; CREATE SEQUENCE users_seq; CREATE SEQUENCE other.users_seq;
	CREATE SEQUENCE "Posts"; CREATE SEQUENCE other.far_seq; CREATE SEQUENCE other.named; CREATE SEQUENCE named;
	CREATE TABLE users (id int PRIMARY KEY DEFAULT nextval('USERS_SEQ'::text));
	CREATE TABLE posts (id int PRIMARY KEY DEFAULT nextval('"Posts"'::varchar));
	CREATE TABLE far (id int PRIMARY KEY DEFAULT nextval('far_seq'::text));
	CREATE TABLE qualified (id int PRIMARY KEY DEFAULT nextval('other.named'::text));
	CREATE SEQUENCE public.twin; CREATE SEQUENCE other.twin; CREATE TABLE unsettled (id int PRIMARY KEY DEFAULT nextval('twin'::text));
	CREATE TABLE doubled (id int PRIMARY KEY DEFAULT 2 * nextval('gone'::text));
	CREATE TABLE parted (id bigint DEFAULT nextval('gone'::text)) PARTITION BY RANGE (id)});
my $said = $node->error_of(q{SELECT snowflake_convert_schema('late')});
like($said, qr/late\.doubled\.id has a default that is more.*late\.parted\.id is not a primary key/s, 'late-bound defaults are seen');
is($node->sql(q{SELECT string_agg(tbl::text, ' ' ORDER BY tbl::text) FROM snowflake_columns WHERE tbl::text LIKE 'late.%'}),
	'late.far late.posts late.qualified late.unsettled late.users', 'and the plain ones are converted');
is($node->sql(q{SELECT string_agg(schemaname || '.' || sequencename, ' ' ORDER BY schemaname, sequencename) FROM pg_sequences WHERE schemaname <> 'public'}),
	'late.named other.twin other.users_seq', 'their sequences are gone, and the namesakes stay');
like($node->error_of(q{SELECT snowflake_drop_partitions('late.parted', now())}), qr/55000: .*ids come from a sequence/, 'partitions know them too');
like($said, qr/cannot see everything.*$_/s, "a conversion ends by naming: $_") for 'without a foreign key', 'lastval', 'OID', 'hold no time', 'NOT EXISTS';
like($node->error_of("SELECT $_"), qr/NOTICE: +00000: nothing to convert\nDETAIL/, "$_ says that it did nothing")
  for q{snowflake_convert_schema('late')}, q{snowflake_convert('late.users', 'id')};

$node->sql('CREATE TABLE other.actors (id serial PRIMARY KEY); INSERT INTO other.actors VALUES (-99), (1)');
like($node->error_of(q{SELECT snowflake_convert_schema('other')}), qr/NOTICE: .*other\.actors\.id has id -99, which holds no time\nHINT: +The row keeps/,
	'a system row is named');

$node->sql('CREATE SCHEMA switched; CREATE TABLE switched.a (id serial PRIMARY KEY); CREATE TABLE switched.b (id serial PRIMARY KEY)');
like($node->error_of("SELECT $_"), qr/55000: cannot convert .*"js53" is not switched on.*HINT: .*CREATE EXTENSION snowflake_layouts/s, "$_ needs the switch")
  for map { ("snowflake_convert('switched.a', 'id', 'js53', $_)", "snowflake_convert_schema('switched', 'js53', $_)") } qw(true false);
is($node->sql(q{BEGIN; CREATE EXTENSION snowflake_layouts; SELECT FROM snowflake_convert('switched.a', 'id', 'js53'); SELECT FROM snowflake_convert('switched.b', 'id');
		SELECT layout FROM snowflake_columns WHERE tbl::text LIKE 'switched.%' ORDER BY tbl::text; ROLLBACK}),
	"js53\nstandard", 'with the switch, a layout that is left out is still standard');
$node->sql(q{CREATE TABLE switched.unclear (id bigint PRIMARY KEY DEFAULT snowflake_nextval(current_setting('app.layout')), up bigint REFERENCES switched.unclear)});
like($node->error_of("SELECT snowflake_convert('switched.unclear', '$_')"), qr/55000: .*layout (that )?cannot be told.*HINT/s, "a layout that cannot be read is not guessed for $_")
  for qw(id up);

# The lock table of this server is small.
$node->sql(q{CREATE SCHEMA many; SET search_path = many; CREATE TABLE t0 (id serial PRIMARY KEY);
	SELECT format('CREATE TABLE t%s (id serial PRIMARY KEY, up int REFERENCES t%s, body text); CREATE INDEX ON t%1$s (up);', n, n - 1)
		|| CASE n % 10 WHEN 0 THEN format('CREATE VIEW v%s AS TABLE t%1$s', n)
			WHEN 5 THEN format('CREATE MATERIALIZED VIEW v%s AS TABLE t%1$s', n) ELSE '' END
	FROM generate_series(1, 99) n \gexec});
$convert = q{SET client_min_messages = error; SET lock_timeout = '20s'; SELECT FROM snowflake_convert_schema('many', force => true, dry_run => %s)};
my $refusal = qr/53400: cannot convert the keys of 100 tables .* about (\d+) locks.*HINT: .*max_locks_per_transaction = (\d+)/s;
like($node->error_of(sprintf $convert, 'true'), $refusal, 'a dry run foresees that the locks will run out');

my $holder = $node->session;
$holder->query_safe('BEGIN; LOCK TABLE many.t0 IN SHARE MODE');
my ($foreseen, $setting) = $node->error_of(sprintf $convert, 'false') =~ $refusal;
ok($setting, 'the real run refuses before it waits for any table');
$holder->quit;

$node->configure(max_locks_per_transaction => $setting);
$node->restart;
my $taken = $node->sql('BEGIN;' . sprintf($convert, 'false') . q{;
	SELECT count(DISTINCT (relation, classid, objid)) FROM pg_locks WHERE pid = pg_backend_pid(); COMMIT});
ok($taken <= $foreseen && $foreseen < 1.2 * $taken, "with the setting in the hint it succeeds, and takes $taken of $foreseen locks");

done_testing();
