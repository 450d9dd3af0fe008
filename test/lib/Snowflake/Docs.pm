package Snowflake::Docs;

# Runs the examples of a Markdown page: its ```sql blocks, in order.  A block
# marked "```sql separately" needs more than a server, and has a test of its own.
#
# A long script is a file in docs/examples.  The page links to it, and has the
# line "\i docs/examples/NAME.sql" in a block, which stands for the file's text.

use strict;
use warnings;

use Carp     qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

our @EXPORT_OK = qw(docs_server run_page open_page examples gives uses_the_key quotes);

# The server, and the page that open_page() ran last.
my ($server, $opened);

sub docs_server
{
	return Snowflake::Node->create('docs');
}

sub _with_included_files
{
	my ($page) = @_;
	return slurp_file($page) =~ s{^\ *\\i\ (docs/examples/\S+)\n}{slurp_file("$ENV{TESTDIR}/$1")}mgerx;
}

# A test that the page runs, in one session of a new database that has the
# page's name.  Returns what the examples printed under each heading.
sub run_page
{
	my ($node, $page) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($database) = $page =~ m{([\w-]+)\.md$};
	my $text = _with_included_files($page);
	my $script = '';

	$text =~ /^ *```sql$/m or croak "$page has no SQL to run";

	while ($text =~ /^\#+\ ([^\n]+) | ^\ *```([\w\ ]*)\n(.*?)^\ *```$/msgx)
	{
		my ($heading, $language, $block) = ($1, $2, $3);
		$script .= "\\echo '## " . ($heading =~ s/'/''/gr) . "'\n" if defined $heading;
		$script .= $block if ($language // '') eq 'sql';
	}
	$script = "CREATE EXTENSION snowflake;\n$script"
	  unless $script =~ /^\s*CREATE EXTENSION (IF NOT EXISTS )?snowflake\b/mi;

	# The horizon needs its shard named on a server that has several.
	$node->configure('snowflake.logical_shards' => $script =~ /snowflake_horizon\(/ ? '' : '0-2000');
	$node->sql(qq{CREATE DATABASE "$database"});
	my ($status, $output, $errors) = $node->psql($database, $script, on_error_stop => 1);
	is($status, 0, "the examples of $page run") or diag($errors);
	return { "$output\n" =~ /^\#\#\ ([^\n]+)\n(.*?)(?=^\#\#\ |\z)/msgx };
}

# Runs docs/NAME.md, for the tests below.  Returns the server, and what
# run_page() does.
sub open_page
{
	($opened) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$server //= docs_server();
	return ($server, run_page($server, "docs/$opened.md"));
}

# The code blocks of docs/NAME.md that lie under a heading, up to the next one.
sub examples
{
	my ($name, $wanted) = @_;
	my $text = _with_included_files("$ENV{TESTDIR}/docs/$name.md");
	my ($heading, @blocks);
	while ($text =~ /^\#+\ ([^\n]+) | ^(\ *)```[\w\ ]*\n(.*?)^\ *```$/msgx)
	{
		my ($indent, $block) = ($2, $3);
		$heading = $1 // $heading;
		push @blocks, $block =~ s/^$indent//mgr if defined $block && $heading eq $wanted;
	}
	return @blocks ? @blocks : croak "docs/$name.md has no example under \"$wanted\"";
}

sub gives
{
	my ($sql, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($server->sql($sql, $opened), $expected, $name);
}

sub uses_the_key
{
	my ($from) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like($server->sql("SET enable_seqscan = off; EXPLAIN SELECT FROM $from > now()", $opened),
		qr/Index Cond: \(id >= /, "$from uses the primary key");
}

# The page quotes this output word for word.
sub quotes
{
	my ($output, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($output && index(slurp_file("docs/$opened.md"), $output) >= 0, $name);
}

1;
