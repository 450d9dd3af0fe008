# A mark file that is damaged or cannot be written.  Ids are drawn in read-only
# transactions and the clock is frozen, so only the file can prevent a repeat.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(crc32c);
use Test::More;

my $node = Snowflake::Node->create('main', layouts => 1, clock => 0);
$node->sql('ALTER DATABASE postgres SET default_transaction_read_only = on');
my $file = $node->mark_file;
my $unreadable = qr/XX001: snowflake mark file "snowflake.mark" is unreadable/;

sub restart_with
{
	my ($bytes) = @_;
	$node->stop;
	unlink $file;
	append_to_file($file, $bytes) if defined $bytes;
	return $node->start;
}

my $t = $node->freeze;
ok(!-e $file, 'there is no file before the first id');
my $id = $node->next_id;
my $good = slurp_file($file);

# Every byte of both records, and the ends of the gap; unit.pl does the rest.
my @lost = grep {
	my $bytes = $good;
	vec($bytes, $_, 8) ^= 0xff;
	restart_with($bytes);
	$node->next_id <= $id;
} 0 .. 24, 4095 .. length($good) - 1;
is("@lost", '', 'no flipped byte loses the mark');

restart_with(substr $good, 0, 2000);
cmp_ok($node->next_id, '>', $id, 'cut short, with one whole record left');
is(-s $file, length $good, 'the next write makes it whole');

my $later = pack 'a8 N N Q>', 'SNOWMARK', 2, 0, 0;
substr $later, 12, 4, pack 'N', crc32c($later);
my %damaged = (
	'empty'             => [ '',                           qr/no intact copy/ ],
	'cut within record' => [ substr($good, 0, 23),         qr/no intact copy/ ],
	'all zeros'         => [ "\0" x length($good),         qr/no intact copy/ ],
	'a later format'    => [ $later . substr($good, 24), qr/has format 2/ ]);
for my $name (sort keys %damaged)
{
	my ($bytes, $cause) = @{ $damaged{$name} };
	restart_with($bytes);
	$node->refuses(qr/$unreadable.*$cause/s, $name);
	is(slurp_file($file), $bytes, "$name: the file is left alone");
}
is($node->sql("SELECT snowflake_shard($id, 'standard')"), 7, 'decoding works meanwhile');

$node->sql('SET default_transaction_read_only = off; SELECT snowflake_reset_mark()');
$t = $node->freeze($t + 1);
is($node->sql(q{SELECT snowflake_timestamp(snowflake_nextval(), 'standard') - now()}),
	'00:00:00.001', 'a reset replaces the file, with a mark just past the drift');

$t = $node->freeze($t - 1);
restart_with($good);
$node->stop;
chmod 0, $file;
$node->start;
$node->refuses(qr/$unreadable.*Permission denied/s, 'no permission to read');
chmod 0600, $file;
cmp_ok($node->next_id, '>', $id, 'once readable, it needs no restart');
chmod 0, $file;
$node->restart;
is($node->error_of('SET default_transaction_read_only = off; SELECT snowflake_reset_mark()'),
	'', 'or a reset replaces it');

# Unwritable: what the old mark covers is still issued, and nothing more.
$t = $node->freeze($t + 10);
$node->next_id;
my $mark = $node->status('high_water_mark');
chmod 0400, $file;
is($node->sql("SELECT count(*) FROM snowflake_nextvals(128 * 999, 'js53')"),
	128 * 999, 'a failed early renewal refuses nothing');
ok($node->log_contains(qr/LOG: +could not write snowflake mark file/), 'but is logged');
$t = $node->freeze($t + 1);
$node->refuses(qr/42501: could not write snowflake mark file/, 'unwritable');
is($node->status('high_water_mark'), $mark, 'the mark has not moved');
$node->restart;
$node->refuses(qr/42501: could not write/, 'unwritable from the start');
chmod 0600, $file;
is($node->status('ready'), 't', 'the status sees that it is writable again');

chmod 0400, $file;
$node->freeze($t + 86_400);
$node->refuses(qr/42501: could not write/, 'unwritable, on a wrong clock');
chmod 0600, $file;
$t = $node->freeze($t + 5);
$node->next_id;
is($node->status('high_water_mark - now()'), '00:00:01', 'the failed call leaves no trace in the next mark');

# A full disk, first under the file in use and then at a first start.
my $full = qr/53100: could not write snowflake mark file.*No space left/;
unlink $file;
symlink '/dev/full', $file or die "symlink: $!";
$t = $node->freeze($t + 10);
$node->refuses($full, 'full disk');

symlink '/dev/full', "$file.tmp" or die "symlink: $!";
restart_with(undef);
$node->refuses($full, 'full disk at a first start');
ok(!-e $file, 'no half-made file is left');
unlink "$file.tmp";
is($node->sql(q{SELECT snowflake_timestamp(snowflake_nextval(), 'standard') = now()}),
	't', 'a missing file is a first start');

unlink $file;
$node->freeze($t + 10);
$id = $node->next_id;
$node->restart('immediate');
cmp_ok($node->next_id, '>', $id, 'a file removed while running is made again');

done_testing();
