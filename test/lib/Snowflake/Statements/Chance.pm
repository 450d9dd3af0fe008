package Snowflake::Statements::Chance;

# Random choices.  They all follow from srand(), so that a seed gives the same statements again.

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(pairkeys pairs shuffle sum);

our @EXPORT_OK = qw(chance pick several weighted);

sub chance
{
	my ($share) = @_;
	return rand() < $share;
}

sub pick
{
	my (@choices) = @_;
	return $choices[ rand @choices ];
}

# From one to $most of the choices, in any order.
sub several
{
	my ($most, @choices) = @_;
	my @shuffled = shuffle @choices;
	return splice @shuffled, 0, 1 + int rand $most;
}

# weighted(WEIGHT => CHOICE, ...): a choice that is a function is called.
sub weighted
{
	my (@choices) = @_;
	my $point = rand sum pairkeys @choices;
	for my $pair (pairs @choices)
	{
		my ($weight, $choice) = @$pair;
		next if ($point -= $weight) >= 0;
		return ref $choice eq 'CODE' ? $choice->() : $choice;
	}
	die "no choice has any weight\n";
}

1;
