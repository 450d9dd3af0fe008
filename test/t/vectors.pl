# Ids that their owners have published decode as the owners say.  VECTORS
# names a directory whose ids.tsv has more rows of the same form.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

# Layout, id, Unix ms, precision in ms, shard and sequence.
my @rows = (
	[ 'discord',   '175928847299117063',  1462015105796, 1,    32, 7 ],
	[ 'twitter',   '867474613139156993',  1495657039000, 1000, '', '' ],
	[ 'instagram', '2574092718364154697', 1621075785000, 1000, '', '' ],
	[ 'sonyflake', '314948827708654619',  1597253729980, 10, 1051, '' ],
	[ 'mastodon',  '103196583826321184',  1574654904000, 1000, '', '' ],
	[ 'pgedge',    '136169504773242881',  1704996539845, 1,    '', '' ]);
if ($ENV{VECTORS})
{
	my (undef, @lines) = split /\r?\n/, slurp_file("$ENV{VECTORS}/ids.tsv");
	ok(@lines, 'the directory has vectors');
	push @rows, map { [ split /\t/ ] } @lines;
}

# Decoding needs no preloading.
my $node = Snowflake::Node->create('main', conf => { shared_preload_libraries => '' });
for my $row (@rows)
{
	my ($layout, $id, $ms, $precision, $shard, $sequence) = @$row;
	my @got = split /\|/, $node->sql(
		"SELECT (extract(epoch FROM created_at) * 1000)::bigint, shard, sequence
		 FROM snowflake_decode($id, '$layout')");
	ok( @got == 3
		  && ($ms eq '' || ($got[0] >= $ms && $got[0] < $ms + $precision))
		  && ($shard eq ''    || $got[1] == $shard)
		  && ($sequence eq '' || $got[2] == $sequence),
		"$layout $id") or diag("decoded as @got");
}

done_testing();
