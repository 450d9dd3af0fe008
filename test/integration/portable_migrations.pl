# The portable script installs, unchanged, through each migration tool of docs/portable.md.
use strict;
use warnings;

use File::Basename qw(dirname);
use File::Path     qw(make_path);
use PostgreSQL::Test::Utils;
use Snowflake::Docs     qw(examples);
use Snowflake::Portable qw(portable_server as_owner);
use Test::More;

my $node = portable_server('main');
my $script = slurp_file('sql/portable.sql');
my %example = map { /\A\S+ (\w+)/ => $_ } examples('portable', 'Installing from a migration');
my %client = map { $_ => slurp_file("test/integration/clients/$_") } qw(alembic_env.py migrate.rb);
local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
local $ENV{PATH} = "$ENV{CLIENTS}/bin:$ENV{PATH}";

sub definitions
{
	my ($database) = @_;
	return $node->sql(q{SELECT pg_get_functiondef(oid) FROM pg_proc
		WHERE proname ~ '^snowflake_' AND proname <> 'snowflake_internal_settings' ORDER BY 1}, $database);
}
my $by_psql = definitions('postgres');

# migrates(NAME, COMMAND, FILE => TEXT...): runs the command in a new directory, on a new database.
sub migrates
{
	my ($name, $command, %files) = @_;
	$node->sql("CREATE DATABASE $name OWNER owner");
	chdir PostgreSQL::Test::Utils::tempdir or die "chdir: $!";
	symlink "$ENV{CLIENTS}/node_modules", 'node_modules' or die "symlink: $!";
	for my $file (keys %files)
	{
		make_path(dirname($file));
		append_to_file($file, $files{$file});
	}
	command_ok([ 'env', 'PGUSER=owner', "PGDATABASE=$name", @$command ], "$name runs the migration");
	chdir $ENV{TESTDIR} or die "chdir: $!";
	is(definitions($name), $by_psql, 'and makes the same functions as psql');
	return is(as_owner($node, 'SELECT FROM snowflake_set_shard(7); SELECT snowflake_shard(snowflake_next_id())', $name), 7, 'which work');
}

migrates('knex', [qw(node node_modules/knex/bin/cli.js migrate:latest)],
	'package.json'              => '{"type": "module"}',
	'knexfile.js'               => q{export default { client: 'pg', connection: {} };},
	'migrations/1_snowflake.js' => $example{Knex},
	'migrations/portable.sql'   => $script);
migrates('alembic', [qw(python -m alembic upgrade head)],
	'alembic.ini'                   => "[alembic]\nscript_location = changes\n",
	'changes/env.py'                => $client{'alembic_env.py'},
	'changes/versions/snowflake.py' => $example{Alembic},
	'changes/versions/portable.sql' => $script);
migrates('django', [qw(python -m django migrate --settings=settings)],
	'settings.py' => qq{INSTALLED_APPS = ["shop"]\nDATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django"}}\n},
	(map { ("shop/${_}__init__.py" => '') } '', 'migrations/'),
	'shop/migrations/0001_snowflake.py' => $example{Django},
	'shop/migrations/portable.sql'      => $script);
migrates('rails', [qw(ruby migrate.rb)],
	'migrate.rb'                     => $client{'migrate.rb'},
	'migrate/1_install_snowflake.rb' => $example{Rails},
	'migrate/portable.sql'           => $script);

# Rails' own tasks dump the schema to structure.sql, and load it into the test database.
my $structure = $node->basedir . '/structure.sql';
$node->sql('CREATE DATABASE rails_test OWNER owner');
command_ok([ qw(env PGUSER=owner ruby test/integration/clients/structure.rb rails rails_test), $structure ], 'Rails dumps and loads its structure');
my ($next_step) = $node->error_of('SELECT snowflake_next_id()', 'rails_test') =~ /55000: this database is a copy.*HINT: +Run (SELECT \S+)\(N\)/s;
is(as_owner($node, "$next_step(8) \\gset\nSELECT snowflake_shard(snowflake_next_id())", 'rails_test'), 8, 'and the error there gives the next step');

done_testing();
