# Creating and dropping partitions beside other sessions.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $create = q{SELECT count(*) FROM snowflake_create_partitions('t', '1 day', '2026-01-01', '2026-01-04')};
$node->sql('CREATE TABLE t (id bigint) PARTITION BY RANGE (id)');

my ($winner, $waiter) = map { $node->session } 1, 2;
is($winner->query("BEGIN; $create"), 3, 'the first creates them');
$waiter->query_until(qr/sent/, "\\echo sent\n$create \\gset\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$winner->query('COMMIT');
is($waiter->query('SELECT :count'), 0, 'the second waits, and finds nothing to do');

$winner->query("BEGIN; $create");
is($node->sql(q{SET lock_timeout = '1min'; INSERT INTO t VALUES (snowflake_min_id('2026-01-02')) RETURNING 1}),
	1, 'a call with nothing to do blocks no writer');
$winner->query('COMMIT');

$waiter->query_safe('BEGIN; TABLE t');
is($winner->query(q{BEGIN; SET LOCAL lock_timeout = '20s';
		SELECT count(*) FROM snowflake_create_partitions('t', '1 day', '2026-01-01', '2026-01-06')}),
	2, 'partitions are created behind an open reader');
is($node->sql(q{SET lock_timeout = '20s'; INSERT INTO t VALUES (snowflake_min_id('2026-01-02')) RETURNING 1}),
	1, 'and block no writer');
$_->query_safe('COMMIT') for $winner, $waiter;

$node->sql('CREATE TABLE rest PARTITION OF t DEFAULT');
$winner->query_safe(q{BEGIN; SELECT snowflake_create_partitions('t', '1 day', '2026-02-01', '2026-02-02')});
$waiter->query_until(qr/sent/, "\\echo sent\nINSERT INTO t VALUES (snowflake_min_id('2026-02-01'));\n");
$node->await('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
$winner->query_safe('COMMIT');
is($waiter->query('SELECT count(*) FROM t_2026_02_01'), 1, 'a row that was bound for the default partition finds the new one');
$_->quit for $winner, $waiter;

# Each statement on a partitioned table reads the bounds of all its partitions, with the table locked.
$node->sql(q{CREATE TABLE commands (tag text);
	CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO commands VALUES (tg_tag); END';
	CREATE EVENT TRIGGER note ON ddl_command_start EXECUTE FUNCTION note()});
is($node->sql(q{SELECT count(*) FROM snowflake_drop_partitions('t', '2026-03-01'); TABLE commands}),
	"6\nDROP TABLE", 'partitions that no foreign key refers to are dropped by one statement');

# The result is what CREATE TABLE ... PARTITION OF gives.
$node->sql(q{SET allow_in_place_tablespaces = on; CREATE TABLESPACE elsewhere LOCATION ''});
my @dumps = map {
	my $database = "made_$_->[0]";
	$node->sql("CREATE DATABASE $database");
	$node->sql(q{CREATE EXTENSION snowflake;
		CREATE TABLE kinds (name text PRIMARY KEY);
		CREATE TABLE e (gone int, id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int GENERATED ALWAYS AS IDENTITY,
			kind text COMPRESSION pglz COLLATE "C" NOT NULL REFERENCES kinds CHECK (kind <> ''),
			twice int GENERATED ALWAYS AS (n * 2) STORED) PARTITION BY RANGE (id) TABLESPACE elsewhere;
		ALTER TABLE e DROP gone, ALTER kind SET STORAGE EXTERNAL, ADD CHECK (n > 0) NOT VALID;
		CREATE INDEX ON e (lower(kind)) WHERE n > 1;
		COMMENT ON COLUMN e.kind IS 'of the parent';
		CREATE TRIGGER same BEFORE UPDATE ON e FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();} . $_->[1], $database);
	(run_command([ 'pg_dump', '-s', $node->connstr($database) ]))[0] =~ s/^\\(un)?restrict .*//mgr;
} [ ours => q{SELECT snowflake_create_partitions('e', '1 year', '2026-01-01', '2027-01-01')} ],
  [ plain => q{CREATE TABLE e_2026 PARTITION OF e FOR VALUES FROM (snowflake_min_id('2026-01-01')) TO (snowflake_min_id('2027-01-01'))} ];
like($dumps[0], qr/CREATE TABLE public\.e_2026/, 'the dump has the partition');
is($dumps[0], $dumps[1], 'which is the same as one that is created in place');

done_testing();
