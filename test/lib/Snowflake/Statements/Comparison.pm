package Snowflake::Statements::Comparison;

# Runs statements with both of a scene's decoders, and judges what they give.

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run ();
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(compare);

# compare(SCENE, STATEMENT...) gives each statement a "verdict", which is one of these:
#
#   rows, empty   both decoders gave the same answer
#   raised        ours refused an id that holds no time, where it may
#   invalid       the statement fails with the opaque decoder too
#   fault         anything else; "fault" then says what happened
#
# One statement in five is also explained, and gets a "plan".
sub compare
{
	my ($scene, @statements) = @_;
	my @runs = map {
		my $statement = $statements[$_];
		map { { statement => $statement, key => $_->[0], schema => $_->[1], commands => $statement->{ $_->[2] } } }
		  [qw(expected opaque script)], [qw(got actual script)], $_ % 5 ? () : [qw(plan actual explain)]
	} 0 .. $#statements;

	run_until_crash($scene, \@runs) while @runs;
	$_->{verdict} = judge($scene, $_) for @statements;
	return;
}

# Stores each run's output in its statement, and takes the run off the list.
sub run_until_crash
{
	my ($scene, $runs) = @_;
	my $node = $scene->{node};
	my $log_start = -s $node->logfile;
	my $script = join '', map { "\\echo NEXT RUN\n" . transaction($_->{schema}, $_->{commands}) } @$runs;
	my $file = $node->basedir . '/statements.sql';
	unlink $file;
	append_to_file($file, $script);
	my $finished = IPC::Run::run([ qw(psql -XAtq -v VERBOSITY=verbose -v SHOW_CONTEXT=never -d), $node->connstr($scene->{database}), '-f', $file ], '>&', \my $output);

	my ($greeting, @outputs) = split /^NEXT RUN\n/m, $output, -1;
	@outputs or die "psql did not start: $greeting\n";
	$outputs[-1] = "CRASH:  the connection was lost\n$outputs[-1]" unless $finished;
	for my $text (@outputs)
	{
		my $run = shift @$runs;
		$run->{statement}{ $run->{key} } = $text;
	}
	$node->wait_for_log(qr/ready to accept connections/, $log_start) unless $finished;
	return;
}

sub transaction
{
	my ($schema, $commands) = @_;
	return join('\; ', 'BEGIN', "SET LOCAL search_path = $schema, public", @$commands) . ";\nROLLBACK\\; DEALLOCATE ALL;\n";
}

sub error_in
{
	my ($output) = @_;
	return ($output // '') =~ /((?:CRASH|ERROR|WARNING):  .*)/ ? $1 : undef;
}

sub first_difference
{
	my @texts = @_;
	my ($expected, $got) = map { [ split /\n/ ] } @texts;
	my $row = 0;
	$row++ while $row < @$expected && $row < @$got && $expected->[$row] eq $got->[$row];
	return sprintf 'expected %d rows and got %d; row %d should be (%s), and is (%s)', scalar @$expected, scalar @$got, $row + 1,
	  map { $_->[$row] // '' } $expected, $got;
}

sub judge
{
	my ($scene, $statement) = @_;
	my $fault = sub { $statement->{fault} = shift; 'fault' };
	my ($expected_error, $error, $plan_error) = map { error_in($statement->{$_}) } qw(expected got plan);

	for (grep { defined && /^CRASH|^ERROR:  XX/ } $error, $plan_error)
	{
		return $fault->($_) if /^CRASH/ || $_ ne ($expected_error // '');
	}
	return 'invalid' if $expected_error;
	return 'raised'  if $error && $error =~ /^ERROR:  22003/ && $scene->{timeless} && !$statement->{bounded};
	return $fault->($error) if $error;
	return $fault->("id $1 was selected by a time that it does not hold") if $statement->{by_time} && $statement->{got} =~ /^(-?\d{1,2})$/m;

	my ($expected, $got) = map { $statement->{ordered} ? $_ : join '', sort split /^/ } @$statement{qw(expected got)};
	return $fault->(first_difference($expected, $got)) if $got ne $expected;
	return $got =~ /[^|\n]/ ? 'rows' : 'empty';
}

1;
