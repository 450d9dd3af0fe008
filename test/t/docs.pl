# Every SQL example in the README and the manual runs.
use strict;
use warnings;

use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(docs_server run_page);
use Test::More;

my $node = docs_server();
for my $page (glob '*.md docs/*.md')
{
	my $text = slurp_file($page);
	run_page($node, $page) if $text =~ /^ *```sql$/m;

	# SQL in a block of another kind would not be run.
	my @blocks = $text =~ /^ *```([\w ]*\n.*?)^ *```$/msg;
	my @missed = grep { /\A(?!sql\n)(text|pgsql|postgres\w*|SQL)?\n *(SELECT|CREATE|INSERT)\b/ } @blocks;
	is("@missed", '', "$page marks its SQL as such") if @blocks;
}

# Every link within the manual leads to a page and a heading.
my @broken;
for my $page (glob '*.md docs/*.md')
{
	my $text = slurp_file($page) =~ s/^ *```.*?^ *```$//msgr;
	while ($text =~ /\]\(([^#)]*)#?([^)]*)\)/g)
	{
		my ($file, $anchor) = ($1, $2);
		$file = $file ? dirname($page) . "/$file" : $page;
		my @anchors = map { lc($_) =~ s/[^\w -]//gr =~ tr/ /-/r } -e $file ? slurp_file($file) =~ /^#+ (.*)/mg : ();
		push @broken, "$page: $file#$anchor" if !-e $file || ($anchor && !grep { $_ eq $anchor } @anchors);
	}
}
is("@broken", '', 'no link is broken');

done_testing();
