package Snowflake::Bench;

# The benchmark's measuring.  Contenders take turns, round after round, and each
# ratio is taken within a round.

use strict;
use warnings;

use Exporter          qw(import);
use File::Temp        qw(tempdir);
use Snowflake::Report qw(spread table);

our @EXPORT_OK = qw($rounds $dir write_file output_of psql timed times_of pgbench contest ratios compare);

our $rounds = $ENV{ROUNDS} // 15;
our $dir = tempdir(CLEANUP => 1);

sub write_file
{
	my ($path, $text) = @_;
	open my $file, '>', $path or die "$path: $!\n";
	print {$file} $text;
	return close $file;
}

sub output_of
{
	my (@command) = @_;
	open my $pipe, '-|', @command or die "$command[0]: $!\n";
	my $output = join '', <$pipe>;
	close $pipe or die "@command failed\n";
	return $output;
}

sub psql
{
	my ($script) = @_;
	write_file("$dir/script", $script);
	return output_of(qw(psql -XAtq -v ON_ERROR_STOP=1 -f), "$dir/script");
}

sub timed { my ($sql) = @_; return "\n\\timing on\n$sql;\n\\timing off\n" }
sub times_of { my ($script) = @_; return psql($script) =~ /^Time: ([\d.]+) ms/mg }

# Transactions a second.
sub pgbench
{
	my ($script, @options) = @_;
	write_file("$dir/script", $script);
	return (output_of('pgbench', '-n', '-f', "$dir/script", @options) =~ /^tps = ([\d.]+)/m)[0];
}

# contest(MEASURE, NAME => ARGUMENT...): the names, and a list of results for each.
sub contest
{
	my ($measure, @contenders) = @_;
	my @names = @contenders[ grep { $_ % 2 == 0 } 0 .. $#contenders ];
	my (%argument, %results) = @contenders;
	for (1 .. $rounds)
	{
		for my $name (@names)
		{
			psql('SELECT rest()');
			push @{ $results{$name} }, $measure->($argument{$name});
		}
	}
	return (\@names, \%results);
}

sub ratios
{
	my ($results, $name, $base) = @_;
	return spread('%.2f', map { $results->{$name}[$_] / $results->{$base}[$_] } 0 .. $rounds - 1);
}

# A table of each contender's figure, and its ratios to some others'.
sub compare
{
	my ($title, $unit, $names, $results, @bases) = @_;
	return table($title, [ '', $unit, map { "times $_" } @bases ],
		map { my $name = $_; [ $name, spread('%.1f', @{ $results->{$name} }), map { ratios($results, $name, $_) } @bases ] }
		  @$names);
}

1;
