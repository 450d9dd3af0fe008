# An origin file that is damaged, that cannot be written, or that has format 1.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(generates is_copy);
use Snowflake::Node;
use Snowflake::Release qw(stored);
use Snowflake::Util    qw(replace_file);
use Test::More;

my $node = Snowflake::Node->create('main', init => { allows_streaming => 1 }, conf => { 'snowflake.reserve' => 10 });
my $file = $node->data_dir . '/snowflake.origin';
my $draw = 'SELECT snowflake_shard(snowflake_nextval()); SELECT severity, problem FROM snowflake_check()';

sub restart_with
{
	my ($contents) = @_;
	$node->stop;
	replace_file($file, $contents);
	return $node->start;
}

mkdir "$file.tmp" or die "mkdir: $!";
like($node->sql($draw), qr/^7\nwarning\|file "snowflake.origin" cannot be written/, 'a file that cannot be written stops nothing, and is reported');
rmdir "$file.tmp" or die "rmdir: $!";
generates($node, 'the check writes it once it can');

my $good = slurp_file($file);
my $unreadable = qr/55000: snowflake origin file "snowflake.origin" is unreadable/;
my %damaged = (empty => '', 'cut short' => substr($good, 0, 100), 'of a later format' => $good =~ s/origin 2/origin 3/r,
	'without its shard' => $good =~ s/\x80(\0{3071})\z/\0$1/r);
for my $name (sort keys %damaged)
{
	restart_with($damaged{$name});
	$node->refuses($unreadable, "a file that is $name");
}
replace_file($file, $good);
generates($node, 'a repaired file is read at once');

restart_with('');
$node->configure('snowflake.on_copy' => 'warn');
like($node->sql($draw), qr/^7\nwarning\|.*unreadable/, 'under warn it generates');
$node->stop;
$node->adjust_conf('postgresql.conf', 'snowflake.on_copy', undef);
$node->start;
$node->refuses($unreadable, 'and leaves the file as it is');
$node->sql('SELECT snowflake_accept_copy()');
my $copy = $node->copy('copy');
is_copy($copy, 'accepting replaces the file with one that protects the shard');
$copy->stop;
generates($node, 'and ends the refusal');

# The real file of release 1.1, which has shard 7 as its own, with some fields replaced.
sub format1
{
	my (%changes) = @_;
	my $template = 'a24 a1536 a1536 a1 a1024 a1024';
	my @names = qw(format place source standing_by own copied);
	my %fields;
	@fields{@names} = unpack $template, stored('1.1', 'snowflake.origin');
	return pack $template, map { $changes{$_} // $fields{$_} } @names;
}
my $here = sprintf 'host "%s", directory "%s", port %d', (run_command(['hostname']))[0], $node->data_dir, $node->port;
my %was_copy = (place => $here, own => '', copied => "\x80");

restart_with(format1(place => $here));
generates($node, 'format 1: the same server');
like(slurp_file($file), qr/\Asnowflake origin 2/, 'its file is converted');
$copy = $node->copy('converted');
is_copy($copy, 'and still protects the shard');
$copy->stop;
restart_with(format1(source => $here, standing_by => "\1"));
generates($node, "format 1: a standby's backup in the place of its primary");

my %copies = ('a file from elsewhere' => format1(), 'a copied shard' => format1(%was_copy));
for my $name (sort keys %copies)
{
	restart_with($copies{$name});
	is_copy($node, "format 1, $name: it is a copy, as the file says");
	$node->sql('SELECT snowflake_accept_copy()');
	generates($node, 'until it is accepted');
}

replace_file($file, format1(place => $here));
$copy = $node->copy('restored');
is_copy($copy, 'format 1: a restored backup refuses');
$copy->stop;
$copy = $node->copy('standby', backup => 'restored', init => { has_streaming => 1 });
$copy->promote;
generates($copy, 'format 1: a promoted standby takes over the shard');
$copy->stop;

$node->configure('snowflake.on_copy' => 'warn');
restart_with(format1());
like($node->sql($draw), qr/^7\nwarning\|.*copy of another/, "format 1: under 1.1's default policy, a copy warns and generates");

done_testing();
