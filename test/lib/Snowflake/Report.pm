package Snowflake::Report;

# The benchmark's statistics, tables and chart.

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(max);
use POSIX      qw(ceil);

our @EXPORT_OK = qw(percentile median spread table chart);

sub percentile
{
	my ($percent, @values) = @_;
	my @sorted = sort { $a <=> $b } @values;
	return $sorted[ max(ceil($percent / 100 * @sorted) - 1, 0) ];
}

sub median
{
	my (@values) = @_;
	return percentile(50, @values);
}

# "median (first quartile to third)"
sub spread
{
	my ($format, @values) = @_;
	return sprintf "$format ($format to $format)", map { percentile($_, @values) } 50, 25, 75;
}

sub table
{
	my ($title, $header, @rows) = @_;
	return join '', "\n### $title\n\n",
	  map { '| ' . join(' | ', @$_) . " |\n" } $header, [ ('---') x @$header ], @rows;
}

# An SVG bar chart of [label, value] pairs; the bar labelled $ours stands out.
sub chart
{
	my ($title, $ours, @bars) = @_;
	my $scale = 440 / max(map { $_->[1] } @bars);
	my $height = 56 + 28 * @bars;
	my $svg = qq{<svg xmlns="http://www.w3.org/2000/svg" width="720" height="$height" }
	  . qq{font-family="sans-serif" font-size="14">\n<rect width="720" height="$height" fill="#fff"/>\n}
	  . qq{<text x="16" y="26" font-weight="bold">$title</text>\n};
	my $y = 16;
	for my $bar (sort { $a->[1] <=> $b->[1] } @bars)
	{
		my ($label, $value) = @$bar;
		$y += 28;
		$svg .= sprintf qq{<text x="200" y="%d" text-anchor="end">%s</text>}
		  . qq{<rect x="210" y="%d" width="%.1f" height="20" fill="%s"/>}
		  . qq{<text x="%.1f" y="%d">%.0f</text>\n},
		  $y + 15, $label, $y, $value * $scale, $label eq $ours ? '#1f6fb2' : '#b4bcc4',
		  216 + $value * $scale, $y + 15, $value;
	}
	return "$svg</svg>\n";
}

1;
