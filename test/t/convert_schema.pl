# A schema in service is converted whole: its dump then differs only in types,
# defaults and sequences.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'error', allow_in_place_tablespaces => 'on' });
$node->sql(q{CREATE TABLESPACE elsewhere LOCATION ''});
$node->sql(slurp_file('test/shop.sql'));
$node->sql(q{
	CREATE TABLE public.rewritten (name text);
	CREATE FUNCTION public.note() RETURNS event_trigger LANGUAGE plpgsql AS
		$$ BEGIN INSERT INTO rewritten VALUES (pg_event_trigger_table_rewrite_oid()::regclass); END $$;
	CREATE EVENT TRIGGER note ON table_rewrite EXECUTE FUNCTION note();
	CREATE FUNCTION public.look() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM rewritten; END $$;
	CREATE EVENT TRIGGER look ON ddl_command_end EXECUTE FUNCTION look();
	GRANT ALL ON rewritten TO PUBLIC});

sub dump_of
{
	my ($dump, $errors) = run_command([ 'pg_dump', '--schema-only', $node->connstr('postgres') ]);
	return $errors ? BAIL_OUT($errors) : $dump =~ s/^(\\(un)?restrict |--).*\n//mgr;
}

# Its statements in a fixed order, without what a conversion may change.
sub essence
{
	my ($dump) = @_;
	$dump =~ s/\b(smallint|integer)\b/bigint/g;
	$dump =~ s/ DEFAULT (nextval\(.*?\)|public\.snowflake_next_id\(\))//g;
	return [ sort grep { /\S/ && !/SEQUENCE|ALTER TABLE (\S+_seq |shop.product_numbers |ONLY \S+ ALTER COLUMN \w+ SET;)/ } map { s/\A\s+|\s+\z//gr } split /\n\n/, $dump ];
}

my $before = dump_of();
my $contents = 'TABLE shop.spending ORDER BY 1; TABLE "Odd reports".best; TABLE "Odd reports".totals ORDER BY 1';
my $rows = $node->sql($contents);
my $convert = q{SET ROLE manager; SELECT snowflake_convert_schema('shop', dry_run => %s, force => true)};
my $listed = $node->sql(sprintf $convert, 'true');
like($listed, qr/\A-- risk: column shop\.orders\.id loses GENERATED ALWAYS.*\n[A-Z]/, 'the schema has one risk');
is(dump_of(), $before, 'a dry run changes nothing');
is($node->sql('BEGIN READ ONLY;' . sprintf $convert, 'true'), $listed, 'and needs to write nothing');

is($node->sql(sprintf $convert, 'false'), $listed, 'the real run does what it listed, beside event triggers');
is_deeply(essence(dump_of()), essence($before), 'nothing else differs in the dump');
isnt(dump_of(), $before, 'though the dump itself does');
is($node->sql($contents), $rows, 'the views give the same rows');
is($node->sql(q{SELECT relname FROM pg_class WHERE relkind = 'm' AND NOT relispopulated}), 'unfilled',
	'a materialized view that was empty still is');
is($node->sql(q{SELECT string_agg(name, ' ' ORDER BY name) FROM rewritten}),
	'"Odd reports".notes shop.customers shop.lines shop.orders shop.payments_rest shop.products',
	'each table was rewritten once');
is($node->sql(q{SELECT string_agg(tbl::text, ' ' ORDER BY tbl::text) FROM snowflake_columns WHERE source = 'default'}),
	'shop.big shop.customers shop.orders shop.products', 'every serial or identity that is a whole key was converted');
is($node->sql(q{SELECT count(*) FROM pg_stats WHERE (tablename, attname) IN (('orders', 'id'), ('payments_rest', 'order_id'))}),
	2, 'widened columns have statistics');
is($node->sql(q{INSERT INTO shop.people (name) VALUES ('new') RETURNING snowflake_shard(id)}), 7, 'an insert through a view');
is($node->sql(sprintf $convert, 'false'), '', 'a second run does nothing');

$node->sql(q{CREATE TABLE p (id bigint) PARTITION BY RANGE (id)});
is($node->sql(q{SELECT snowflake_create_partitions('p', '1 day', '2026-01-01', '2026-01-02');
		SELECT snowflake_drop_partitions('p', '2026-01-02')}),
	"p_2026_01_01\npublic.p_2026_01_01", 'partitions come and go beside event triggers too');

# One obstacle stops it all.
$node->sql(q{SET ROLE manager; CREATE SCHEMA second; CREATE TABLE second.a (id serial PRIMARY KEY);
	CREATE TABLE second.b (id serial PRIMARY KEY); CREATE VIEW second.v AS TABLE second.b;
	GRANT USAGE ON SCHEMA second TO clerk; GRANT SELECT ON second.v TO clerk WITH GRANT OPTION;
	SET ROLE clerk; GRANT SELECT ON second.v TO analyst});
$before = dump_of();
like($node->error_of(q{SELECT snowflake_convert_schema('second')}),
	qr/0A000: cannot convert the keys of 2 tables.*privilege that role clerk passed on/s, 'what cannot be carried over is refused');
is(dump_of(), $before, 'and nothing has changed');
$node->sql(q{CREATE TABLE u (id serial PRIMARY KEY); CREATE TABLE r (k int, u int REFERENCES u, PRIMARY KEY (k, u)) PARTITION BY LIST (k);
	CREATE TABLE r1 PARTITION OF r DEFAULT; ALTER TABLE r1 REPLICA IDENTITY USING INDEX r1_pkey});
like($node->error_of(q{SELECT snowflake_convert('u', 'id')}), qr/0A000: .*public\.r1\.u is in a partition's replica identity/s,
	'so is a replica identity that the server would lose');
like($node->error_of("SELECT snowflake_convert_schema($_)"), qr/22004/, "snowflake_convert_schema($_)")
  for 'NULL', q{'second', NULL};

done_testing();
