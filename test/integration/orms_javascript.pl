# Each JavaScript declaration of docs/orms.md, with its real library.  Nested reads give the right
# ids, and a second migration finds nothing to change.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs    qw(examples);
use Snowflake::Project qw(project_server project program output_of report_of prints);
use Test::More;

my $node = project_server();
my ($setup) = examples('orms', 'JavaScript');
my ($keep_digits) = examples('orms', 'Tables that already have larger ids');

# What checks.js reports when all is well.
my %right = (fixtures => 'null,null,null', created_at => 'true', bulk => 100, nested => 100, even_left => 50, odd_left => 0, recent => 1);

sub url { return "postgresql://$ENV{PGUSER}\@127.0.0.1:$ENV{PGPORT}/$ENV{PGDATABASE}" }

# The same application with standard ids, which JavaScript cannot hold as numbers.
sub with_large_ids
{
	my ($text) = @_;
	return $text =~ s/'js53'/'standard'/gr =~ s/mode: "number"/mode: "bigint"/gr =~ s/\b12n\b/22n/gr;
}

# Without the page's parser, the nested reads must go wrong.  Otherwise they would prove nothing for js53.
sub large_ids_need_the_parser
{
	my ($name, $program, $expected) = @_;
	cmp_ok(report_of('node', $program)->{nested} // 100, '<', 50, "$name rounds most nested standard ids");
	$node->sql('TRUNCATE orders, items', $ENV{PGDATABASE});
	append_to_file('keep_digits.js', $keep_digits);
	return prints([ qw(node --import ./keep_digits.js), $program ], $expected, 'but none with the parser for JSON');
}

my $drizzle = (examples('orms', 'Drizzle'))[0] . <<'JS';
import { relations } from "drizzle-orm";
import { integer } from "drizzle-orm/pg-core";
export const items = pgTable("items",
  { ...common(), n: integer("n"), orderId: bigint("order_id", { mode: "number" }).references(() => orders.id) });
export const ofOrders = relations(orders, ({ many }) => ({ items: many(items) }));
export const ofItems = relations(items, ({ one }) => ({ order: one(orders, { fields: [items.orderId], references: [orders.id] }) }));
JS

sub drizzle_pushes
{
	my ($name, $sql, $schema) = @_;
	project($name, $sql, program(qw(drizzle.js checks.js)), 'schema.js' => $schema);
	my @push = (qw(node node_modules/drizzle-kit/bin.cjs push --dialect=postgresql --schema=schema.js), '--url=' . url());
	like(output_of(@push), qr/Changes applied/, "$name: Drizzle pushes");
	return like(output_of(@push), qr/No changes detected/, 'and then finds nothing to change');
}

drizzle_pushes('drizzle', $setup, $drizzle);
prints([qw(node drizzle.js)], { %right, uses_key => 'true' }, 'Drizzle');
drizzle_pushes('drizzle_large', $setup, with_large_ids($drizzle));
large_ids_need_the_parser('Drizzle', 'drizzle.js', { %right, uses_key => 'true' });

# The portable edition, with the cast and the condition that the page gives for it.
my $portable = "CREATE SCHEMA ids; SET search_path = ids;\n\\i $ENV{TESTDIR}/sql/portable.sql\nSELECT ids.snowflake_set_shard(7, 'js53')";
my ($portable_cast) = slurp_file("$ENV{TESTDIR}/docs/orms.md") =~ /write the argument as `(.*?)`/;

sub with_portable_cast
{
	my ($text) = @_;
	return $text =~ s/'js53'::ids\.snowflake_layout/$portable_cast/gr;
}

drizzle_pushes('drizzle_portable', $portable,
	with_portable_cast($drizzle) =~ s/ids\.snowflake_timestamp\((\S+), 'js53'\) >= (\$\{time\})/$1 >= ids.snowflake_min_id($2, 'js53')/r);
prints([qw(node drizzle.js)], { %right, uses_key => 'true' }, 'Drizzle on the portable edition');

my ($create_table, $kysely) = examples('orms', 'Kysely');
my $migration = $create_table . <<'JS';
export async function up(db) {
  await createTable(db, "orders").execute();
  await createTable(db, "items").addColumn("n", "integer")
    .addColumn("order_id", "bigint", (column) => column.references("orders.id")).execute();
}
JS

sub kysely_migrates
{
	my ($name, %files) = @_;
	project($name, $setup, program(qw(kysely.js kysely_migrate.js checks.js)), %files);
	prints([qw(node kysely_migrate.js)], { applied => 1 }, "$name: Kysely migrates");
	return prints([qw(node kysely_migrate.js)], { applied => 0 }, 'and then finds nothing to change');
}

kysely_migrates('kysely', 'migration.js' => $migration, 'ids.js' => $kysely);
prints([qw(node kysely.js)], { %right, uses_key => 'true', same_type => 'true', large => 'RangeError' }, 'Kysely');
kysely_migrates('kysely_large', 'migration.js' => with_large_ids($migration), 'ids.js' => with_large_ids($kysely =~ s/^pg\.types.*?^\}\);//msr));
large_ids_need_the_parser('Kysely', 'kysely.js', { %right, uses_key => 'true', same_type => 'true', large => 'string' });

my ($keys, $times) = examples('orms', 'Prisma');
my %key = reverse($keys =~ m{^(.*) // Prisma (\d)$}mg);
my $models = <<'PRISMA';
model Order {
  KEY
  items Item[]
  @@map("orders")
}
model Item {
  KEY
  n Int
  orderId BigInt @map("order_id")
  order Order @relation(fields: [orderId], references: [id])
  @@map("items")
}
PRISMA

# With relationJoins, Prisma 7 too has the database write nested rows as JSON.
my $prisma7 = <<'PRISMA' . $models =~ s/KEY/$key{7}/gr;
datasource db {
  provider = "postgresql"
}
generator client {
  provider = "prisma-client-js"
  output = "generated"
  previewFeatures = ["relationJoins"]
}
PRISMA
my $prisma8 = "// use prisma-8\ncapabilities {\n+postgres15\n+postgresDriver\n}\n" . $models =~ s/KEY/$key{8}/gr;

for my $case ([ js53 => sub { $_[0] } ], [ standard => \&with_large_ids ])
{
	my ($layout, $adapt) = @$case;
	project("prisma7_$layout", $setup, program(qw(prisma.js prisma_push.js checks.js)),
		'schema.prisma' => $adapt->($prisma7), 'ids.js' => $adapt->($times));
	prints([qw(node prisma_push.js)], { changed => 'true' }, "$layout: Prisma 7 pushes");
	prints([qw(node prisma_push.js)], { changed => 'false' }, 'and then finds nothing to change');
	{
		# Or it would download its schema engine, which generating does not use, and report home.
		local @ENV{qw(PRISMA_SCHEMA_ENGINE_BINARY PRISMA_QUERY_ENGINE_LIBRARY CHECKPOINT_DISABLE)} = ('/bin/true', '/bin/true', 1);
		like(output_of(qw(node node_modules/prisma/build/index.js generate)), qr/Generated Prisma Client/, 'it generates its client');
	}
	prints([qw(node prisma.js)], \%right, "$layout: Prisma 7");

	project("prisma8_$layout", $setup, program(qw(prisma8.js checks.js)), 'schema.prisma' => $adapt->($prisma8), 'ids.js' => $adapt->($times));
	prints([ qw(node prisma8.js), url() ], { %right, created => 'true', pending => 0, differences => 0 }, "$layout: Prisma 8");
}

project('prisma_converted', $setup . q{SET client_min_messages = error; CREATE TABLE orders (id serial PRIMARY KEY);
		CREATE TABLE items (id serial PRIMARY KEY, n int NOT NULL, order_id int NOT NULL REFERENCES orders ON UPDATE CASCADE ON DELETE RESTRICT);
		SELECT ids.snowflake_convert_schema('public', 'js53')},
	program('prisma_push.js'), 'schema.prisma' => $prisma7 =~ s/snowflake_nextval/snowflake_next_id/gr);
prints([qw(node prisma_push.js)], { changed => 'false' }, 'after a conversion, Prisma finds nothing to change under the second name');

project('prisma_portable', $portable, program('prisma_push.js'), 'schema.prisma' => with_portable_cast($prisma7));
prints([qw(node prisma_push.js)], { changed => 'true' }, 'Prisma 7 pushes on the portable edition');
prints([qw(node prisma_push.js)], { changed => 'false' }, 'and then finds nothing to change');

done_testing();
