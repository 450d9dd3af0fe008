# spin checks the models in test/model, and finds the fault in each that
# has a protection taken out.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

my %protections = (server => [qw(SYNC FLOOR)], lease => [qw(INHERIT COMPARE GATE)], database => [qw(PEEK CLOSE ORDER PUT_BACK)],
	horizon => [qw(ANNOUNCE CURSOR_FIRST OPEN_FIRST HISTORY XID_FIRST)]);
my $dir = PostgreSQL::Test::Utils::tempdir;
chdir $dir or die "chdir: $!";

sub verify
{
	my ($model, @options) = @_;
	system_or_bail('spin', @options, '-a', "$ENV{TESTDIR}/test/model/$model.pml");
	system_or_bail(qw(gcc -O1 -w -DSAFETY -o pan pan.c));
	my ($report) = run_command([qw(./pan -m1000000)]);
	note $report =~ /^ *(\S+ states, stored)/m;
	return $report;
}

for my $model (sort keys %protections)
{
	my $report = verify($model);
	like($report, qr/errors: 0$/m, "$model: no fault");
	unlike($report, qr/not completed|too small|out of memory/, "$model: in any reachable state");
	like(verify($model, "-DNO_$_"), qr/assertion violated/, "$model without \L$_\E: a fault")
	  for @{ $protections{$model} };
}

chdir $ENV{TESTDIR} or die "chdir: $!";
done_testing();
