package Snowflake::Release;

# What earlier releases stored.  test/releases/capture.pl wrote the files.

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw($current @releases stored load_release name_layouts readings example);

our ($current) = slurp_file('snowflake.control') =~ /^default_version = '(.*)'/m;
our @releases = grep { $_ ne $current } map { m{([\d.]+)/catalog} } glob 'test/releases/*/catalog.sql';

sub stored
{
	my ($release, $name) = @_;
	return slurp_file("$ENV{TESTDIR}/test/releases/$release/$name");
}

# Makes a database that has the release's own catalog, and its data.
sub load_release
{
	my ($node, $release, $database) = @_;
	$node->sql("CREATE DATABASE $database");
	return $node->sql("CREATE EXTENSION snowflake VERSION '$release';\n" . stored($release, 'dump.sql'), $database);
}

# The changelog's step for a database of load_release(), which has other layouts.  It ends with the update.
sub name_layouts
{
	my ($node, $database) = @_;
	return $node->sql('CREATE EXTENSION IF NOT EXISTS snowflake_layouts; ALTER EXTENSION snowflake UPDATE;'
		  . slurp_file("$ENV{TESTDIR}/test/releases/readings.sql"), $database);
}

# A script that the changelog names.
sub example
{
	my ($name) = @_;
	return slurp_file("$ENV{TESTDIR}/docs/examples/$name.sql");
}

# To compare with the release's readings.txt.
sub readings
{
	my ($node, $database) = @_;
	return $node->sql('SET TimeZone = UTC; SELECT * FROM readings ORDER BY reading COLLATE "C"', $database) . "\n";
}

1;
