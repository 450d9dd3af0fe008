# Killing a process loses no unsynced write, so the other tests cannot tell
# whether the mark is synced.  This one watches the system calls, and fails them.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => { fsync => 'on' });
$node->sql('ALTER DATABASE postgres SET default_transaction_read_only = on');
$node->stop;
my $data = $node->data_dir;
my $dir = PostgreSQL::Test::Utils::tempdir;

# Runs a single-user server under strace, a statement a line.  Returns its
# output, and the calls that it made from its first prompt on.
sub traced
{
	my ($statements, @options) = @_;
	my $output;
	run_log(
		[
			'strace', '-y', '-s', 200, '-o', "$dir/trace", @options,
			'postgres', '--single', '-D', $data, 'postgres'
		],
		'<', \"$statements\n", '>&', \$output);
	return ($output, slurp_file("$dir/trace") =~ s/\A.*?backend> //sr);
}

# Those calls as letters, up to the last id: w and s write and sync the file,
# r renames it, o renames the origin file, d syncs the directory, and I prints an id.
sub events
{
	my ($trace) = @_;
	my %patterns = (
		w => qr/^write\(\d+<[^>]*snowflake\.mark/,
		s => qr/^f(data)?sync\(\d+<[^>]*snowflake\.mark.* = 0$/,
		r => qr/^rename.*snowflake\.mark.* = 0$/,
		o => qr/^rename.*snowflake\.origin.* = 0$/,
		d => qr/^fsync\(\d+<\Q$data\E>\) += 0$/,
		I => qr/^write\(1.*id = \\"\d+/);
	my $events = '';
	for my $line (split /\n/, $trace)
	{
		$events .= $_ for grep { $line =~ $patterns{$_} } keys %patterns;
	}
	return $events =~ s/[^I]+$//r;
}

my $draw = 'SELECT snowflake_nextval() AS id';
my $outrun_mark = 'SELECT pg_sleep(2.1)';

my ($output, $trace) = traced("$draw\n$outrun_mark\n$draw");
like(events($trace), qr/^ws+rs*dodIwsI$/, 'created, then renewed: synced before each id');

# The second sync of the file would succeed: the first must not be trusted.
($output, $trace) = traced("$draw\n$draw", '-P', $node->mark_file,
	'-e', 'inject=fdatasync:error=EIO:when=1');
like($output, qr/could not write snowflake mark file.*Input\/output error.*id = "\d+"/s,
	'a failed sync is an error, and the next call succeeds');
is(scalar(() = $output =~ /id = "\d+"/g), 1, 'the failed call issued nothing');
like(slurp_file("$dir/trace"), qr/INJECTED.*^write\(.*^fdatasync\(.* = 0$/ms,
	'the next call wrote and synced afresh');

($output, $trace) = traced($draw);
like(events($trace), qr/^wsdI$/, "a run's first write syncs the directory too");

unlink $node->mark_file;
($output) = traced("$draw\n$draw", '-P', $data, '-e', 'inject=fsync:error=EIO');
unlike($output, qr/id = "\d+"/, 'no id while the directory cannot be synced');
is(scalar(() = $output =~ /ERROR: +could not fsync/g), 2, 'each call tried');

# Without renewals and waits, nothing is left.  (Some machines have no way to
# read the clock but a system call.)
$node->configure('snowflake.reserve' => '1h', 'snowflake.max_drift' => -1);
my $burst = 'SELECT count(*) FROM (SELECT snowflake_nextvals(1000000)) s';
($output, $trace) = traced("$burst\nSELECT 'begin'\n$burst\nSELECT 'end'",
	'-e', 'trace=!clock_gettime,gettimeofday');
my ($calls) = $trace =~ /begin\\"(.*)end\\"/s;
like($calls, qr/count = \\"1000000/, 'a million ids');
cmp_ok($calls =~ tr/\n//, '<', 20, 'take no system call of their own');

done_testing();
