# The examples and tables of docs/layouts.md do what it says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(open_page gives quotes);
use Test::More;

my ($node, $printed) = open_page('layouts');
is($printed->{"A column's layout"}, "posts|id|js53||default\nlikes|post_id|js53||foreign key\n", 'the view is as shown');
is($printed->{'Switching other layouts on'}, "1\n", 'the named layout is used');
my (undef, undef, $error) = $node->psql('layouts', 'DELETE FROM posts WHERE id < snowflake_min_id(now())');
quotes(join('', $error =~ /((?:ERROR|HINT):.*\n?)/g), 'and so is the error');

# Each generator's own arithmetic: its epoch and tick in ms, and its widths of node and counter.
my %generators = (
	Hutool               => [ 1_288_834_974_657, 1,    10, 12 ],
	IdGen                => [ 1_420_070_400_000, 1,    10, 12 ],
	'TSID, 1,024'        => [ 1_577_836_800_000, 1,    10, 12 ],
	'TSID, 256'          => [ 1_577_836_800_000, 1,    8,  14 ],
	'TSID, 4,096'        => [ 1_577_836_800_000, 1,    12, 10 ],
	pg_snowid            => [ 1_704_067_200_000, 1,    10, 12 ],
	ShardingSphere       => [ 1_477_929_600_000, 1,    10, 12 ],
	'Baidu UidGenerator' => [ 1_463_673_600_000, 1000, 22, 13 ]);
for my $name (sort keys %generators)
{
	my ($epoch, $tick, $node_bits, $counter_bits) = @{ $generators{$name} };
	my ($layout) = slurp_file('docs/layouts.md') =~ /^\| $name.*? \| `(.*?)`/m;
	my $id = (1_710_000_000_000 - $epoch) / $tick << $node_bits + $counter_bits | 201 << $counter_bits | 1001;
	gives("SELECT extract(epoch FROM created_at)::bigint, shard, sequence FROM snowflake_decode($id, '$layout')",
		'1710000000|201|1001', "$name is $layout");
}

done_testing();
