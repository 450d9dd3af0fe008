package Snowflake::Project;

# Small applications for the tests of ORMs, each with a directory and a database of its own.

use strict;
use warnings;

use Carp           qw(croak);
use Exporter       qw(import);
use File::Basename qw(dirname);
use File::Path     qw(make_path);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

our @EXPORT_OK = qw(project_server project program output_of report_of prints);

my $node;

# A directory cannot be removed while we are in it.
END { chdir $ENV{TESTDIR} if $node }

# Starts the server, and points the environment at it and at the installed clients.
sub project_server
{
	# The tables are tiny, so a plan would not otherwise show whether the key can serve.
	$node = Snowflake::Node->create('main', conf => { listen_addresses => '127.0.0.1', enable_seqscan => 'off' });
	## no critic (RequireLocalizedPunctuationVars)
	@ENV{qw(PGHOST PGPORT PGUSER)} = ($node->host, $node->port, $node->sql('SELECT current_user'));
	$ENV{PATH} = "$ENV{CLIENTS}/bin:$ENV{PATH}";
	return $node;
}

# project(NAME, SQL, FILE => TEXT...): a new database, and a directory that we move into.
sub project
{
	my ($name, $sql, %files) = @_;
	$node->sql("CREATE DATABASE $name");
	$node->sql($sql, $name);
	$ENV{PGDATABASE} = $name;    ## no critic (RequireLocalizedPunctuationVars)
	chdir PostgreSQL::Test::Utils::tempdir or croak "chdir: $!";
	symlink "$ENV{CLIENTS}/node_modules", 'node_modules' or croak "symlink: $!";
	$files{'package.json'} = '{"type": "module"}';
	for my $file (keys %files)
	{
		make_path(dirname($file));
		append_to_file($file, $files{$file});
	}
	return;
}

# The names and texts of these files of test/integration/clients.
sub program
{
	my (@names) = @_;
	return map { $_ => slurp_file("$ENV{TESTDIR}/test/integration/clients/$_") } @names;
}

sub output_of
{
	my (@command) = @_;
	my ($output, $errors);
	run_log(\@command, '<', '/dev/null', '>', \$output, '2>', \$errors) or diag("@command failed: $errors");
	return "$output$errors";
}

# A program reports each finding on a line of two words, a name and a value.
sub report_of
{
	my (@command) = @_;
	return { output_of(@command) =~ /^(\w+) (\S+)$/mg };
}

sub prints
{
	my ($command, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $report = report_of(@$command);
	return is_deeply($report, $expected, $name) || diag(explain($report));
}

1;
