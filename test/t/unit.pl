# The unit tests of the pure modules.  SEED varies their random input.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

my $out = PostgreSQL::Test::Utils::tempdir;
system_or_bail('make', '-s', '-f', 'test/pure.mk', "OUT=$out", "$out/unit");

my ($names) = run_command(["$out/unit"]);
like($names, qr/^\w+\n\w+/, 'the program lists its tests');
for my $name (split /\n/, $names)
{
	command_checks_all([ "$out/unit", $name, $ENV{SEED} // 1 ], 0, [], [qr/\A\z/], $name);
}

done_testing();
