# The Ruby, Python and Java declarations of docs/orms.md, each with its real library; and what
# each client makes of a snowflake_id, as docs/clients.md has it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs    qw(examples);
use Snowflake::Project qw(project_server project program output_of prints);
use Snowflake::Util    qw(replace_file);
use Test::More;

my $node = project_server();

sub has_our_ids
{
	my ($table) = @_;
	return is($node->sql("SELECT snowflake_shard(max(id)), snowflake_timestamp(max(id)) > now() - interval '1 hour' FROM $table",
			$ENV{PGDATABASE}), '7|t', "$ENV{PGDATABASE}: the ids are ours");
}

my ($migration, $record) = examples('orms', 'Rails');
project('rails', '', program(qw(rails.rb migrate.rb schema_file.rb)), 'migrate/1_create_orders.rb' => $migration, 'application_record.rb' => $record);
like(output_of(qw(ruby migrate.rb)), qr/CreateOrders: migrated/, 'Rails migrates');
is(output_of(qw(ruby migrate.rb)), '', 'and then finds nothing to change');
prints([qw(ruby rails.rb)],
	{ schema_reloads => 'true', fixtures => 1, fixture_time => 'nil', single => 1, created_at => 'true', recent => 1, uses_key => 'true',
		bulk => 100, nextval_fixtures => 'refused', typed_dumped => 'false' }, 'Rails');
has_our_ids('items');

# A program that names its layouts means the same in a database that was made from schema.rb.
project('rails_layouts', '', program(qw(migrate.rb schema_file.rb)),
	'migrate/1_create_orders.rb' => $migration, 'migrate/2_create_events.rb' => examples('orms', 'Another layout in Rails'));
output_of(qw(ruby -r./migrate -r./schema_file -e dump_schema));
like(slurp_file('schema.rb'), qr/enable_extension "snowflake".*enable_extension "snowflake_layouts"/s, 'schema.rb has the switch');
append_to_file('without_switch.rb', slurp_file('schema.rb') =~ s/.*"snowflake_layouts".*//r);
for my $file (qw(schema without_switch))
{
	$node->sql("CREATE DATABASE from_$file");
	output_of('env', "PGDATABASE=from_$file", qw(ruby -r./schema_file), "$file.rb");
}

my $rows = q{INSERT INTO orders DEFAULT VALUES;
	INSERT INTO orders VALUES (snowflake_min_id(now() - interval '100 days', 'standard'));
	INSERT INTO events VALUES (snowflake_min_id(now() - interval '100 days', 'js53')), (snowflake_min_id(now() - interval '1 day', 'js53'));};
my $retention = q{DELETE FROM orders WHERE snowflake_timestamp(id, 'standard') < now() - interval '90 days';
	DELETE FROM events WHERE snowflake_timestamp(id, 'js53') < now() - interval '90 days';
	SELECT current_date - snowflake_timestamp(id, 'standard')::date < 90 FROM orders;
	SELECT current_date - snowflake_timestamp(id, 'js53')::date < 90 FROM events};
my $draw = 'INSERT INTO events DEFAULT VALUES RETURNING id < 2 ^ 53';
for my $database (qw(rails_layouts from_schema from_without_switch))
{
	is($node->sql($rows . $retention, $database), "t\nt", "$database: a retention job keeps the recent row of each layout");
	like($node->error_of('DELETE FROM events WHERE snowflake_timestamp(id) < now()', $database), qr/22023/, 'and may not leave the layout out');
}
is($node->sql($draw, $_), 't', "$_ draws js53") for qw(rails_layouts from_schema);
like($node->error_of($draw, 'from_without_switch'), qr/55000.*HINT.*CREATE EXTENSION snowflake_layouts/s, 'without the switch, the error names it');

my ($db_default) = examples('orms', 'Django');
my ($field, $operations) = examples('orms', 'A field for every model');
my ($timed) = examples('orms', 'The time in Django');
my $page = slurp_file("$ENV{TESTDIR}/docs/orms.md");
my ($setting) = $page =~ /`(DEFAULT_AUTO_FIELD = .*?)`/;
my ($create_extension) = $page =~ /`(migrations\.RunSQL.*?)`/;
my $manage = sub { output_of(qw(python -B -m django), @_, '--settings=settings') };

# The models inherit from these classes.
sub django_models
{
	my ($bases) = @_;
	return "$db_default\n$timed\nclass Order($bases): related = models.ManyToManyField('self')\n"
	  . "class Item($bases): order = models.ForeignKey(Order, models.CASCADE, null=True)\n";
}

sub django_project
{
	my ($name, $auto_field, $bases) = @_;
	return project($name, '', (map { ("shop/${_}__init__.py" => '') } '', 'migrations/'),
		'settings.py' => qq{$auto_field\nSECRET_KEY = "test"\nINSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "shop"]\n}
		  . qq{DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "$name"}}\n},
		'shop/fields.py' => $field,
		'shop/tests.py'  => (program('django_tests.py'))[1],
		'shop/models.py' => django_models($bases),
		'shop/fixtures/orders.json' => '[{"model": "shop.order", "pk": 132271570948194304, "fields": {}},
			{"model": "shop.order", "pk": 1, "fields": {}}, {"model": "shop.item", "pk": 1, "fields": {"order": 132271570948194304}}]');
}

# Puts the manual's operations around those that makemigrations writes, and applies them.
sub django_migrates
{
	my ($name, $around) = @_;
	my ($file) = $manage->('makemigrations') =~ m{(shop/migrations/\S+)};
	append_to_file($file, $around =~ s/[.]{3}/*operations/r =~ s/^/    /mgr);
	like($manage->('migrate'), qr/Applying shop\.\w+\.\.\. OK/, "Django migrates $name");
	return like($manage->('makemigrations'), qr/No changes detected/, 'and then finds nothing to change');
}

sub django_works
{
	my ($kind_of_key) = @_;
	like($manage->('test', 'shop.tests.Keys', "shop.tests.$kind_of_key"), qr/Ran 8 tests.*^OK$/ms, 'its tests pass, in a database of their own');
	$manage->(qw(shell -c), 'from shop.models import *; order = Order.objects.create(); order.related.add(order); order.item_set.create()');
	return has_our_ids('shop_item');
}

django_project('django_plain', '', 'Base, Timed');
django_migrates('a plain db_default', "operations = [$create_extension, ...]\n");
django_works('PlainDefault');

django_project('django', $setting, 'Timed');
django_migrates('new models', $operations);
django_works('Field');

django_project('django_existing', 'DEFAULT_AUTO_FIELD = "django.db.models.AutoField"', 'models.Model');
$manage->($_) for qw(makemigrations migrate);
$node->sql('INSERT INTO shop_order DEFAULT VALUES; INSERT INTO shop_item (order_id) VALUES (1)', 'django_existing');
append_to_file('settings.py', "$setting\n");
django_migrates('existing models', $operations);
replace_file('shop/models.py', django_models('Timed'));
django_migrates('their created_at', '');
django_works('Field');
is($node->sql('SELECT id, order_id, created_at FROM shop_item ORDER BY 1 LIMIT 1', 'django_existing'), '1|1|', 'the old rows keep their ids, and have no time');

project('sqlalchemy', 'CREATE EXTENSION snowflake', program(qw(alchemy.py drivers.py)),
	'models.py'             => (examples('orms', 'SQLAlchemy'))[0],
	'shop.py'               => (program('alchemy_shop.py'))[1],
	'alembic.ini'           => "[alembic]\nscript_location = changes\n",
	'changes/env.py'        => (program('alembic_compare.py'))[1],
	'changes/versions/keep' => '');
my $alembic = sub { output_of(qw(python -B -m alembic), @_) };
$alembic->(qw(-c scratch.ini init scratch));
rename 'scratch/script.py.mako', 'changes/script.py.mako' or die "rename: $!";
$alembic->(qw(revision --autogenerate));
$alembic->(qw(upgrade head));
is($alembic->('check'), "No new upgrade operations detected.\n", 'Alembic migrates, and then finds nothing to change or to warn of');
prints([qw(python alchemy.py)],
	{ fixtures => 'fixture', fixture_time => 'None', single => 1, created_at => 'True', recent => 1, uses_key => 'True',
		inserts => 10, matched => 10_000, bulk => 10_001 }, 'SQLAlchemy');
has_our_ids('items');
prints([qw(python drivers.py)],
	{ psycopg => 'str', psycopg_binary => 'bytes', psycopg_cast => 5, asyncpg => 'str', asyncpg_int => 'refused', asyncpg_codec => 6 },
	'psycopg and asyncpg');

# Debian has only Hibernate 3.6, which cannot run the first declaration.
my (undef, $key, $time) = examples('orms', 'Hibernate and JDBC');
my $column = 'bigint DEFAULT snowflake_nextval()';
project('hibernate', "CREATE EXTENSION snowflake; CREATE TABLE orders (id $column PRIMARY KEY);
		CREATE TABLE items (id $column PRIMARY KEY, parent_id bigint REFERENCES orders); INSERT INTO orders VALUES (1)",
	'Keys.java' => (program('Keys.java'))[1] =~ s{// KEY}{$key}gr =~ s{// TIME}{$time}r);
local $ENV{CLASSPATH} = join ':', '.', map { "/usr/share/java/$_.jar" }
  qw(postgresql hibernate-core hibernate-commons-annotations geronimo-jpa_2.0_spec geronimo-jta-1.2-spec
  dom4j slf4j-api slf4j-nop antlr commons-collections3 javassist);
is(output_of(qw(javac -Xlint:all -Xlint:-path -Werror Keys.java)), '', 'the Java compiles');
prints([ qw(java --add-opens=java.base/java.lang=ALL-UNNAMED Keys), "jdbc:postgresql://127.0.0.1:$ENV{PGPORT}/hibernate?user=$ENV{PGUSER}" ],
	{ fixtures => 1, fixture_time => 'null', created_at => 'true', recent => 1,
		single => 'true', bulk => 100, batch => 2, typed_long => 5, typed_object => 'refused' }, 'Hibernate and JDBC');
has_our_ids('items');

done_testing();
