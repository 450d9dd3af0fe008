# Each declaration of docs/orms.md, with its real library; and what each client
# makes of a snowflake_id, as docs/clients.md has it.
use strict;
use warnings;

use File::Basename qw(dirname);
use File::Path     qw(make_path);
use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { listen_addresses => '127.0.0.1' });
my $programs = "$ENV{TESTDIR}/test/integration/clients";
my $user = $node->sql('SELECT current_user');
local @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE)} = ($node->host, $node->port, $user);
local $ENV{PATH} = "$ENV{CLIENTS}/bin:$ENV{PATH}";

# project(NAME, SQL, FILE => TEXT...): a new database, and a directory that we move into.
sub project
{
	my ($name, $sql, %files) = @_;
	$node->sql("CREATE DATABASE $name");
	$node->sql($sql, $name);
	$ENV{PGDATABASE} = $name;    ## no critic (RequireLocalizedPunctuationVars)
	chdir PostgreSQL::Test::Utils::tempdir or die "chdir: $!";
	symlink "$ENV{CLIENTS}/node_modules", 'node_modules' or die "symlink: $!";
	$files{'package.json'} = '{"type": "module"}';
	for my $file (keys %files)
	{
		make_path(dirname($file));
		append_to_file($file, $files{$file});
	}
	return;
}

sub program { my ($name) = @_; return ($name => slurp_file("$programs/$name")) }

sub output_of
{
	my (@command) = @_;
	run_log(\@command, '<', '/dev/null', '>', \my $output, '2>', \my $errors) or diag("@command failed");
	note($errors);
	return "$output$errors";
}

sub prints
{
	my ($command, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $output = output_of(@$command);
	return is_deeply({ $output =~ /^(\w+) (\S+)$/mg }, $expected, $name) || diag($output);
}

sub has_our_ids
{
	my ($table, $schema) = @_;
	$schema //= 'public';
	return is($node->sql("SELECT $schema.snowflake_shard(max(id)), $schema.snowflake_timestamp(max(id)) > now() - interval '1 hour' FROM $table",
			$ENV{PGDATABASE}), '7|t', "$ENV{PGDATABASE}: the ids are ours");
}

project('rails', '', program('rails.rb'), program('migrate.rb'), 'migrate/1_create_orders.rb' => examples('orms', 'Rails'));
prints([qw(ruby rails.rb)],
	{ schema_reloads => 'true', fixtures => 1, single => 1, bulk => 100, typed_dumped => 'false' }, 'Rails');
has_our_ids('items');

my ($field, $operations) = examples('orms', 'Django');
my ($setting) = slurp_file("$ENV{TESTDIR}/docs/orms.md") =~ /`(DEFAULT_AUTO_FIELD = .*?)`/;
my $manage = sub { output_of(qw(python -B -m django), @_, '--settings=settings') };

sub django_project
{
	my ($name, $auto_field) = @_;
	return project($name, '', (map { ("shop/${_}__init__.py" => '') } '', 'migrations/'),
		'settings.py' => qq{$auto_field\nSECRET_KEY = "test"\nINSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "shop"]\n}
		  . qq{DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "$name"}}\n},
		'shop/fields.py' => $field,
		'shop/tests.py'  => slurp_file("$programs/django_tests.py"),
		'shop/models.py' => "from django.db import models\nclass Order(models.Model): related = models.ManyToManyField('self')\n"
		  . "class Item(models.Model): order = models.ForeignKey(Order, models.CASCADE)\n",
		'shop/fixtures/orders.json' => '[{"model": "shop.order", "pk": 132271570948194304, "fields": {}},
			{"model": "shop.item", "pk": 1, "fields": {"order": 132271570948194304}}]');
}

# Puts the manual's operations around those that makemigrations writes, and tries the result.
sub django_migrates
{
	my ($name) = @_;
	my ($file) = $manage->('makemigrations') =~ m{(shop/migrations/\S+)};
	my $around = $operations =~ s/[.]{3}/*operations/r =~ s/^/    /mgr;
	append_to_file($file, $around);
	like($manage->('migrate'), qr/Applying shop\.\w+\.\.\. OK/, "Django migrates $name");
	like($manage->('makemigrations'), qr/No changes detected/, 'and then finds nothing to change');
	like($manage->('test'), qr/Ran 5 tests.*^OK$/ms, 'its tests pass, in a database of their own');
	$manage->(qw(shell -c), 'from shop.models import *; order = Order.objects.create(); order.related.add(order); order.item_set.create()');
	return has_our_ids('shop_item');
}

django_project('django', $setting);
django_migrates('new models');

django_project('django_existing', 'DEFAULT_AUTO_FIELD = "django.db.models.AutoField"');
$manage->($_) for qw(makemigrations migrate);
$node->sql('INSERT INTO shop_order DEFAULT VALUES; INSERT INTO shop_item (order_id) VALUES (1)', 'django_existing');
append_to_file('settings.py', "$setting\n");
django_migrates('existing models');
is($node->sql('SELECT id, order_id FROM shop_item ORDER BY 1 LIMIT 1', 'django_existing'), '1|1', 'the old rows keep their ids');

project('sqlalchemy', 'CREATE EXTENSION snowflake', program('alchemy.py'), program('drivers.py'), 'models.py' => examples('orms', 'SQLAlchemy'));
prints([qw(python alchemy.py)], { fixtures => 'fixture', single => 1, inserts => 10, matched => 10_000, bulk => 10_001, pending => 0 },
	'SQLAlchemy');
has_our_ids('items');
prints([qw(python drivers.py)],
	{ psycopg => 'str', psycopg_binary => 'bytes', psycopg_cast => 5, asyncpg => 'str', asyncpg_int => 'refused', asyncpg_codec => 6 },
	'psycopg and asyncpg');

my ($schema, $declaration) = examples('orms', 'Drizzle');
project('drizzle', $schema, program('drizzle.js'), 'schema.js' => $declaration
	  . 'export const items = pgTable("items", { id: id(), orderId: bigint("order_id", { mode: "bigint" }).references(() => orders.id) });');
my @push = (qw(node node_modules/drizzle-kit/bin.cjs push --dialect=postgresql --schema=schema.js), "--url=postgresql://$user\@127.0.0.1:$ENV{PGPORT}/drizzle");
like(output_of(@push), qr/Changes applied/, 'Drizzle pushes');
like(output_of(@push), qr/No changes detected/, 'and then finds nothing to change');
prints([qw(node drizzle.js)], { fixtures => 1, single => 1, bulk => 100, typed => 'string' }, 'Drizzle');
has_our_ids('items', 'ids');

my %prisma_key = reverse((examples('orms', 'Prisma'))[0] =~ m{^(.*) // Prisma (\d)$}mg);
my $prisma_models = "model Order {\n%1\$s\nitems Item[]\n}\n"
  . "model Item {\n%1\$s\norderId BigInt\norder Order \@relation(fields: [orderId], references: [id])\n}\n";
project('prisma', q{SET client_min_messages = error; CREATE EXTENSION snowflake; CREATE TABLE "Order" (id serial PRIMARY KEY);
		CREATE TABLE "Item" (id serial PRIMARY KEY, "orderId" int NOT NULL REFERENCES "Order"); SELECT snowflake_convert_schema('public')},
	program('prisma.js'),
	'schema.prisma' => qq{datasource db {\nprovider = "postgresql"\n}\n}
	  . qq{generator client {\nprovider = "prisma-client-js"\noutput = "generated"\n}\n} . sprintf $prisma_models, $prisma_key{7});
{
	# Or it would download its schema engine, which generating does not use, and report home.
	local @ENV{qw(PRISMA_SCHEMA_ENGINE_BINARY PRISMA_QUERY_ENGINE_LIBRARY CHECKPOINT_DISABLE)} = ('/bin/true', '/bin/true', 1);
	like(output_of(qw(node node_modules/prisma/build/index.js generate)), qr/Generated Prisma Client/, 'Prisma generates its client');
}
prints([qw(node prisma.js)], { fixtures => 1, single => 1, bulk => 100 }, 'Prisma');
has_our_ids('"Item"');
is($node->sql('SELECT DISTINCT pg_get_expr(adbin, adrelid) FROM pg_attrdef', 'prisma'),
	(slurp_file('schema.prisma') =~ /dbgenerated\("(.*?)"/)[0], "a conversion writes the declaration's own text");

project('prisma8', 'CREATE EXTENSION snowflake', program('prisma8.js'),
	'schema.prisma' => "// use prisma-8\ncapabilities {\n+postgres15\n+postgresDriver\n}\n" . sprintf $prisma_models, $prisma_key{8});
prints([ qw(node prisma8.js), "postgresql://$user\@127.0.0.1:$ENV{PGPORT}/prisma8" ],
	{ created => 'true', pending => 0, fixtures => 1, single => 1, bulk => 100 }, 'Prisma 8');
has_our_ids('"Item"');

# Debian has only Hibernate 3.6, which cannot run the first declaration.
my (undef, $key) = examples('orms', 'Hibernate and JDBC');
my $column = 'bigint DEFAULT snowflake_next_id()';
project('hibernate', "CREATE EXTENSION snowflake; CREATE TABLE orders (id $column PRIMARY KEY);
		CREATE TABLE items (id $column PRIMARY KEY, parent_id bigint REFERENCES orders); INSERT INTO orders VALUES (1)",
	'Keys.java' => slurp_file("$programs/Keys.java") =~ s{// KEY}{$key}gr);
local $ENV{CLASSPATH} = join ':', '.', map { "/usr/share/java/$_.jar" }
  qw(postgresql hibernate-core hibernate-commons-annotations geronimo-jpa_2.0_spec geronimo-jta-1.2-spec
  dom4j slf4j-api slf4j-nop antlr commons-collections3 javassist);
is(output_of(qw(javac -Xlint:all -Xlint:-path -Werror Keys.java)), '', 'the Java compiles');
prints([ qw(java --add-opens=java.base/java.lang=ALL-UNNAMED Keys), "jdbc:postgresql://127.0.0.1:$ENV{PGPORT}/hibernate?user=$user" ],
	{ fixtures => 1, single => 'true', bulk => 100, batch => 2, typed_long => 5, typed_object => 'refused' }, 'Hibernate and JDBC');
has_our_ids('items');

chdir $ENV{TESTDIR} or die "chdir: $!";
done_testing();
