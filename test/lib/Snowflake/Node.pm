package Snowflake::Node;

# A test server with the extension, and with a clock that libfaketime moves.

use strict;
use warnings;
use parent 'PostgreSQL::Test::Cluster';

use Carp qw(croak);
use PostgreSQL::Test::Utils;
use POSIX qw(strftime);
use Snowflake::Util qw(replace_file);
use Test::More;
use Time::HiRes ();

our $preload = 'snowflake';

# Runs another test, with servers that do not preload the library.
sub rerun_on_demand
{
	my ($class, $name) = @_;
	local $preload = '';

	package main;    ## no critic (ProhibitMultiplePackages): the file is compiled in ours
	defined do "./test/t/$name.pl" or Carp::croak($@ || $!);
	return;
}

# create(NAME, init => {...}, conf => {...}, env => {...}, clock => CLOCK,
# version => VERSION, layouts => 1): a running server with shard 7 and the extension
# in database "postgres".  "layouts" switches other layouts on there.
# Without "clock" it runs on the real one, at full speed.
sub create
{
	my ($class, $name, %args) = @_;
	my $self = $class->new($name);
	$self->init(%{ $args{init} // {} });
	$self->configure(
		shared_preload_libraries => $preload,
		'snowflake.shard_id'     => 7,
		timezone                 => 'UTC',
		log_statement            => 'none',
		%{ $args{conf} // {} });
	$self->set_clock($args{clock}) if defined $args{clock};
	$self->{env} = $args{env};
	$self->start;
	$self->sql('CREATE EXTENSION snowflake' . ($args{version} ? " VERSION '$args{version}'" : ''));
	$self->sql('CREATE EXTENSION snowflake_layouts') if $args{layouts};
	return $self;
}

# copy(NAME, init => {...}, ...): a running server made from a base backup of
# this one.  "backup" names an earlier backup, and "stopped" leaves it down.
sub copy
{
	my ($self, $name, %args) = @_;
	my $copy = ref($self)->new($name);
	$self->backup($name) unless $args{backup};
	$copy->init_from_backup($self, $args{backup} // $name, %{ $args{init} // {} });
	$copy->configure(%{ $args{conf} // {} });
	$copy->set_clock($args{clock}) if defined $args{clock};
	$copy->start unless $args{stopped};
	return $copy;
}

# Writes settings.  On a running server, waits until new sessions have them.
sub configure
{
	my ($self, %conf) = @_;
	$self->append_conf('postgresql.conf', "$_ = '$conf{$_}'") for sort keys %conf;
	return unless $self->{_pid};

	# A setting of no other use tells us when the reload is done.
	my $stamp = ++$self->{reloads};
	$self->append_conf('postgresql.conf', "test.reloads = $stamp");
	$self->reload;
	$self->await("SELECT current_setting('test.reloads', true) = '$stamp'");
	return;
}

# set_clock(SECONDS) offsets the clock, and set_clock('2030-01-01 00:00:00')
# freezes it.  On a running server, checks that it took effect.
sub set_clock
{
	my ($self, $clock) = @_;
	my $frozen = $clock =~ /:/;
	replace_file($self->basedir . '/clock', $frozen ? $clock : sprintf '%+.3f', $clock);
	$self->{clock} = $clock;
	$self->_check_clock if $self->{_pid};
	return;
}

# Freezes the clock at a Unix time, by default the present second.
sub freeze
{
	my ($self, $time) = @_;
	$time //= time;
	$self->set_clock(strftime('%F %T', gmtime $time));
	return $time;
}

sub _check_clock
{
	my ($self) = @_;
	my $clock = $self->{clock};
	my $low = Time::HiRes::time();
	my $now = $self->sql('SELECT extract(epoch FROM clock_timestamp())');
	my $right =
		$clock =~ /:/
	  ? $now == $self->sql("SELECT extract(epoch FROM timestamptz '$clock+00')")
	  : $now - $clock > $low - 0.01 && $now - $clock < Time::HiRes::time() + 0.01;
	croak "the clock is not faked: it reads $now, not $clock" unless $right;
	return;
}

# $node->{env} adds to the server's environment.  test/shim.c and
# test/slow_sync.c come with the faked clock.
sub start
{
	my ($self, @args) = @_;
	my %env;
	if (defined $self->{clock})
	{
		my ($library) = glob '/usr/{,local/}lib{,64}/{,*/}faketime/libfaketime.so.1*';
		$library or croak 'libfaketime is missing';
		%env = (
			LD_PRELOAD              => "$ENV{TESTDIR}/tmp_check/shim.so $library",
			FAKETIME_TIMESTAMP_FILE => $self->basedir . '/clock',
			FAKETIME_NO_CACHE       => 1,
			FAKETIME_DISABLE_SHM    => 1,
			DONT_FAKE_MONOTONIC     => 1,
			NO_FAKE_STAT            => 1,
			TZ                      => 'UTC');
	}
	my $started = do
	{
		local %ENV = (%ENV, %env, %{ $self->{env} // {} });
		$self->SUPER::start(@args);
	};
	$self->_check_clock if $started && defined $self->{clock};
	return $started;
}

# The parent's would start the server on the real clock.
sub restart
{
	my ($self, $mode) = @_;
	$self->stop($mode // 'fast');
	return $self->start;
}

# kill -9 one of this server's processes, and wait out the crash restart.
# That needs restart_after_crash.
sub crash
{
	my ($self, $pid) = @_;
	my $offset = -s $self->logfile;
	$pid //= $self->sql(
		"SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
	kill 'KILL', $pid or croak "kill: $!";
	$self->wait_for_log(qr/reinitializing.*ready to accept/s, $offset);
	return;
}

sub sql
{
	my ($self, $sql, $database) = @_;
	return $self->safe_psql($database // 'postgres', $sql);
}

sub await
{
	my ($self, $sql, $database) = @_;
	$self->poll_query_until($database // 'postgres', $sql)
	  or croak "timed out waiting for: $sql";
	return 1;
}

sub session
{
	my ($self, $database) = @_;
	my $session = $self->background_psql($database // 'postgres', on_error_stop => 0);
	$session->set_query_timer_restart;
	return $session;
}

sub next_id
{
	my ($self, $database) = @_;
	return $self->sql('SELECT snowflake_nextval()', $database);
}

sub status
{
	my ($self, $columns, $database) = @_;
	return $self->sql("SELECT $columns FROM snowflake_status", $database);
}

sub mark_file
{
	my ($self) = @_;
	return $self->data_dir . '/snowflake.mark';
}

# What the statements print on stderr, with SQLSTATEs.
sub error_of
{
	my ($self, $sql, $database) = @_;
	my (undef, undef, $error) = $self->psql($database // 'postgres', $sql,
		extra_params => [ '-v', 'VERBOSITY=verbose' ]);
	return $error;
}

# A test that snowflake_nextval() fails as the pattern says, with a hint, and
# that snowflake_status gives the same reason.
sub refuses
{
	my ($self, $pattern, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $error = $self->error_of('SELECT snowflake_nextval()', $database);
	like($error, qr/$pattern.*HINT:/s, $name);

	my ($message) = $error =~ /ERROR:  \w{5}: (.*)/;
	my $reason = join '\d+', map { quotemeta } split /\d+/, $message // 'none';
	return like($self->status('ready, problem', $database),
		qr/^f\|$reason/, "$name: the status says why");
}

1;
