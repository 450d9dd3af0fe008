# A default cannot change a column's layout, and snowflake_check() reports what else in a definition misreads ids.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { client_min_messages => 'warning' });
$node->sql(q{
	CREATE TABLE std (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
	CREATE TABLE m (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'), n int);
	CREATE TABLE tw (id bigint PRIMARY KEY DEFAULT snowflake_nextval('twitter'));
	CREATE DOMAIN tweet AS bigint DEFAULT snowflake_nextval('twitter');
	CREATE TABLE tweets (id tweet);
	CREATE TABLE refers (id bigint REFERENCES m);
	CREATE TABLE parted (LIKE m INCLUDING DEFAULTS) PARTITION BY LIST (n)});

my @allowed = (
	q{ALTER TABLE tw ALTER id SET DEFAULT snowflake_next_id('twitter', 7)},
	q{ALTER TABLE tw ALTER id DROP DEFAULT; ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval('discord')},
	q{DO $$BEGIN ALTER TABLE tw ALTER id DROP DEFAULT; ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval('discord'); END$$},
	q{ALTER TABLE refers ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{ALTER TABLE tw ALTER id TYPE snowflake_id},
	q{ALTER TABLE std ADD other bigint DEFAULT snowflake_nextval('js53')},
	q{ALTER DOMAIN tweet DROP DEFAULT; ALTER DOMAIN tweet SET DEFAULT snowflake_nextval()},
	q{ALTER TABLE IF EXISTS nosuch ADD c int DEFAULT gone()});
my @refused = (
	q{ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval('standard')},
	q{ALTER TABLE refers ALTER id SET DEFAULT snowflake_nextval('twitter')},
	q{ALTER TABLE tweets ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{LOAD 'snowflake'; ALTER TABLE m ALTER id SET DEFAULT snowflake_next_id()},
	q{DO $$BEGIN ALTER TABLE parted ALTER id SET DEFAULT snowflake_nextval('twitter'); END$$},
	q{CREATE TABLE x (LIKE std INCLUDING ALL); ALTER TABLE x ALTER id SET DEFAULT snowflake_nextval('js53')},
	q{ALTER DOMAIN tweet SET DEFAULT snowflake_nextval('js53')});

for my $preload ('', 'snowflake')
{
	$node->configure(shared_preload_libraries => $preload);
	$node->restart;
	my $mode = $preload ? 'preloaded' : 'on demand';
	is($node->error_of("BEGIN; $_"), '', "$mode: allowed: $_") for @allowed;
	like($node->error_of("BEGIN; $_"), qr/55000: cannot give (column|domain) [\w.]+ a default of layout.*DROP DEFAULT/s, "$mode: $_") for @refused;
}

is($node->error_of('CREATE ROLE installer SUPERUSER; SET ROLE installer; CREATE DATABASE handed')
	  . $node->error_of('SET ROLE installer; CREATE EXTENSION snowflake; CREATE EXTENSION snowflake_layouts; RESET ROLE;
		CREATE ROLE heir; REASSIGN OWNED BY installer TO heir', 'handed'), '', 'REASSIGN OWNED takes the extensions along');

my $id = q{id bigint DEFAULT snowflake_nextval('js53')};
my $check = q{SELECT object, problem FROM snowflake_check() WHERE severity = 'warning'};
like($node->sql("BEGIN; $_; $check"), qr/\Apublic\.\w+\.id\|.* calls snowflake_\w+ without a layout, but the column has layout "js53"\z/, "reported: $_")
  for "CREATE TABLE x (at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED, $id)",
  "CREATE TABLE x ($id CHECK (snowflake_shard(id) = 7))",
  "CREATE TABLE x ($id) PARTITION BY LIST (snowflake_shard(id))",
  'CREATE INDEX ON refers (snowflake_timestamp(id))',
  q{CREATE INDEX ON m (n) WHERE id > snowflake_min_id('2026-01-01')},
  'CREATE TRIGGER x BEFORE UPDATE ON m FOR EACH ROW WHEN (snowflake_timestamp(NEW.id) < now()) EXECUTE FUNCTION suppress_redundant_updates_trigger()';
like($node->sql("BEGIN; $_; $check"), qr/\Apublic\.\w+\.id\|the column has layout "\w+", but in its parent/, "reported: $_")
  for 'ALTER TABLE m INHERIT std', 'CREATE TABLE x PARTITION OF parted (id DEFAULT snowflake_nextval()) DEFAULT';
is($node->sql("CREATE INDEX ON m (snowflake_timestamp(id, 'js53')); CREATE INDEX ON std (snowflake_shard(id)); $check"), '', 'right calls are not');

like($node->sql("BEGIN; CREATE EXTENSION snowflake_layouts; INSERT INTO tw DEFAULT VALUES; ALTER TABLE tw ALTER id DROP DEFAULT;
		ALTER TABLE tw ALTER id SET DEFAULT snowflake_nextval(); $check"),
	qr/^public\.tw\.id\|the column has an id whose time is 20[4-9]/, 'the check reports ids of an earlier default');

done_testing();
