# Text forms agree with other implementations, and UUIDs with the server's functions.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1);

my @rows = (
	[qw(shortcode 1470687481426853460 BRo7njqD75U both)],
	[qw(base62 691337691337 CAcoUun both)],
	[qw(base32 432511671823499267 0C04Q2BR40003 both)]);
if ($ENV{VECTORS})
{
	my (undef, @lines) = split /\r?\n/, slurp_file("$ENV{VECTORS}/encodings.tsv");
	ok(@lines, 'there are published vectors');
	push @rows, map { [ split /\t/ ] } @lines;
}

for my $row (@rows)
{
	my ($encoding, $id, $text, $expect) = @$row;
	my $read = "SELECT snowflake_from_text('$text', '$encoding')";
	if ($expect eq 'overflow')
	{
		like($node->error_of($read), qr/ERROR:  22003/, "$encoding $text overflows");
		next;
	}
	is($node->sql($read), $id, "$encoding $text is read");
	is($node->sql("SELECT snowflake_to_text($id, '$encoding')"), $text, "$encoding $text is written")
	  if $expect eq 'both';
}

# Before 18 the server cannot read a version 7 UUID's time, so cut it from the text.
my ($version, $time) =
  $node->sql('SHOW server_version_num') >= 180000
  ? ('uuid_extract_version(uuid)', 'uuid_extract_timestamp(uuid)')
  : (
	'substr(uuid::text, 15, 1)::int',
	q{timestamptz 'epoch' + (('x' || left(replace(uuid::text, '-', ''), 12))::bit(48)::bigint || ' ms')::interval});
is( $node->sql(
		"SELECT count(*) FROM unnest('{standard, instagram, sonyflake, js53}'::text[]) layout,
			snowflake_nextvals(250, layout) id, snowflake_to_uuid(id, layout) uuid
		 WHERE $version = 7 AND $time = snowflake_timestamp(id, layout)"),
	1000, 'UUIDs are of version 7 and have the time of their ids');

done_testing();
