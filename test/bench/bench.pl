# The benchmark.  Contenders take turns, round after round, and each ratio is
# taken within a round.  PARTS picks some parts by name; ROUNDS sets how many.
use strict;
use warnings;

use File::Temp        qw(tempdir);
use Snowflake::Report qw(percentile median spread table chart);

our $rounds = $ENV{ROUNDS} // 15;
my $dir = tempdir(CLEANUP => 1);
my $ours = 'snowflake_nextval()';
my $burst = 2_000_000;    # half of what the default drift allows

sub write_file
{
	my ($path, $text) = @_;
	open my $file, '>', $path or die "$path: $!\n";
	print {$file} $text;
	return close $file;
}

sub output_of
{
	my (@command) = @_;
	open my $pipe, '-|', @command or die "$command[0]: $!\n";
	my $output = join '', <$pipe>;
	close $pipe or die "@command failed\n";
	return $output;
}

sub psql
{
	my ($script) = @_;
	write_file("$dir/script", $script);
	return output_of(qw(psql -XAtq -v ON_ERROR_STOP=1 -f), "$dir/script");
}

sub timed { my ($sql) = @_; return "\n\\timing on\n$sql;\n\\timing off\n" }
sub times_of { my ($script) = @_; return psql($script) =~ /^Time: ([\d.]+) ms/mg }

# Transactions a second.
sub pgbench
{
	my ($script, @options) = @_;
	write_file("$dir/script", $script);
	return (output_of('pgbench', '-n', '-f', "$dir/script", @options) =~ /^tps = ([\d.]+)/m)[0];
}

sub bulk_query
{
	my ($call, $rows) = @_;
	return "SELECT count($call) FROM (SELECT generate_series(1::bigint, $rows) id) g";
}

# contest(MEASURE, NAME => ARGUMENT...): the names, and a list of results for each.
sub contest
{
	my ($measure, @contenders) = @_;
	my @names = @contenders[ grep { $_ % 2 == 0 } 0 .. $#contenders ];
	my (%argument, %results) = @contenders;
	for (1 .. $rounds)
	{
		for my $name (@names)
		{
			psql('SELECT rest()');
			push @{ $results{$name} }, $measure->($argument{$name});
		}
	}
	return (\@names, \%results);
}

sub ratios
{
	my ($results, $name, $base) = @_;
	return spread('%.2f', map { $results->{$name}[$_] / $results->{$base}[$_] } 0 .. $rounds - 1);
}

# A table of each contender's figure, and its ratios to some others'.
sub compare
{
	my ($title, $unit, $names, $results, @bases) = @_;
	return table($title, [ '', $unit, map { "times $_" } @bases ],
		map { my $name = $_; [ $name, spread('%.1f', @{ $results->{$name} }), map { ratios($results, $name, $_) } @bases ] }
		  @$names);
}

sub ns_a_row
{
	my ($call) = @_;
	return (times_of(bulk_query($call, 1) . ';' . timed(bulk_query($call, $burst))))[0] * 1e6 / $burst;
}

my $version = int(psql('SHOW server_version_num') / 10_000);
my @uuids = ('UUIDv4' => 'gen_random_uuid()', $version >= 18 ? ('UUIDv7' => 'uuidv7()') : ());

sub bulk
{
	my ($names, $results) = contest(\&ns_a_row,
		(map { $_ => $_ } $ours, 'clock_timestamp()'),
		'nextval, CACHE 1000'  => "nextval('cached')",
		nextval                => "nextval('plain')",
		'Instagram in PL/pgSQL' => 'instagram_id()', @uuids);
	write_file("build/bench-$version.svg",
		chart("Nanoseconds a row, in a query of 2 million rows (PostgreSQL $version, median)",
			$ours, map { [ $_, median(@{ $results->{$_} }) ] } @$names));
	return compare('Bulk query, 2 million ids', 'ns a row', $names, $results, 'clock_timestamp()', $ours);
}

sub sessions
{
	my $query = bulk_query($ours, $burst);
	my $own_shard = "SELECT set_config('snowflake.shard_id', :client_id::text, false);";
	return compare('The same in two sessions', 'million ids a second',
		contest(
			sub { my ($clients, $script) = @{ +shift }; pgbench($script, '-t1', "-c$clients", "-j$clients") * $burst / 1e6 },
			'one session'           => [ 1, $query ],
			'two, on one shard'     => [ 2, $query ],
			'two, on two shards'    => [ 2, "$own_shard\n$query" ],
			'two, with nextval'     => [ 2, bulk_query("nextval('plain')", $burst) ]),
		'one session', 'two, with nextval');
}

sub flat_out
{
	my $ceiling = 4_096_000;
	my $cpu_of = sub { 'SELECT cpu() AS start \gset' . timed(bulk_query($ours, shift)) . "SELECT 'used', cpu() - :start, memory();\n" };
	my %figures;
	for (1 .. 3)
	{
		# The last query starts with the drift used up.
		my @counts = ($burst, 10 * $burst, 10 * $ceiling);
		my $output = psql(join '', "SELECT rest(), $ours, cpu(), memory();\n", $cpu_of->($counts[0]),
			"SELECT rest();\n", map { $cpu_of->($_) } @counts[ 1, 2 ]);
		for my $count (@counts)
		{
			my ($ms, $cpu, $kb) = $output =~ /^Time: ([\d.]+) ms.*\nused\|(\d+)\|(\d+)/m or die $output;
			$output =~ s/^Time//m;
			push @{ $figures{$count} }, [ $count / $ms * 1e5 / $ceiling, $cpu / $ms / 1e4, $cpu / $count, $kb ];
		}
	}
	return table('Flat out on one shard',
		[ 'ids', '% of the ceiling', '% of the time awake', 'CPU ns an id', 'private memory, kB' ],
		map { my $runs = $figures{$_}; [ $_, map { my $i = $_; spread($i == 3 ? '%d' : '%.1f', map { $_->[$i] } @$runs) } 0 .. 3 ] }
		  sort { $a <=> $b } keys %figures);
}

sub transactions
{
	local $rounds = 2 * $rounds;
	return map {
		my $protocol = $_;
		compare("pgbench, one id a transaction, $protocol protocol", 'thousands a second',
			contest(
				sub { pgbench(shift, '-T1', '-M', $protocol) / 1000 },
				'SELECT 1'     => 'SELECT 1',
				(map { $_ => "SELECT $_" } $ours, 'clock_timestamp()'),
				nextval        => "SELECT nextval('plain')",
				'ticket table' => 'UPDATE ticket SET id = id + 1 RETURNING id'),
			'SELECT 1')
	} qw(prepared simple);
}

sub latency
{
	my @rows;
	my $row = sub { my ($name, @ms) = @_; push @rows, [ $name, scalar @ms, map { sprintf '%.2f', percentile($_, @ms) } 50, 99, 99.9 ] };

	# pgbench counts from when a transaction was due, and says how late it was sent.
	for my $call (1, $ours)
	{
		pgbench("SELECT $call", qw(-T20 -c4 -R20000 -Mprepared -l), "--log-prefix=$dir/latency");
		my ($log) = glob "$dir/latency.*";
		my @us = map { [ (split)[ 2, -1 ] ] } split /\n/, output_of('cat', $log);
		$row->("20,000 a second, SELECT $call, from when it was sent", map { ($_->[0] - $_->[1]) / 1000 } @us);
		$row->("20,000 a second, SELECT $call, from when it was due", map { $_->[0] / 1000 } @us);
		unlink $log;
	}

	# The update shows what one sync costs on this disk.
	my @rare = ("SELECT $ours", 'UPDATE ticket SET id = id + 1');
	my @ms = times_of("SELECT $ours;\n" . join('', map { 'SELECT pg_sleep(1);' . timed($_) } reverse @rare) x ($rounds * 7));
	$row->("one every 2 s, $rare[$_]", do { my $i = $_; @ms[ grep { $_ % 2 != $i } 0 .. $#ms ] }) for 0, 1;
	return table('Latency, with fsync on', [ '', 'samples', 'p50 ms', 'p99 ms', 'p99.9 ms' ], @rows);
}

sub loading
{
	local $rounds = int($rounds / 2) || 1;
	my $rows = 1_000_000;
	my %uuid = @uuids;
	my @keys = (snowflake => "bigint DEFAULT $ours", bigserial => 'bigserial',
		map { $_ => "uuid DEFAULT $uuid{$_}" } sort keys %uuid);
	psql("COPY (SELECT generate_series(1, $rows)) TO '$dir/rows'");

	my (@tables, %sizes);
	for my $load ([ 'INSERT ... SELECT', "INSERT INTO t (n) SELECT generate_series(1, $rows)" ],
		[ 'COPY', "COPY t (n) FROM '$dir/rows'" ])
	{
		my $measure = sub {
			my ($key) = @_;
			my $output = psql("CREATE TABLE t (id $key PRIMARY KEY, n int); CHECKPOINT;
				SELECT pg_current_wal_lsn() AS start \\gset" . timed($load->[1])
				  . "SELECT pg_relation_size('t_pkey'), pg_current_wal_lsn() - :'start'; DROP TABLE t");
			$sizes{$key} //= [ map { sprintf '%.1f', $_ / 2**20 } $output =~ /^(\d+)\|(\d+)/m ];
			return $output =~ /^Time: ([\d.]+)/m;
		};
		push @tables, compare("$load->[0], a million rows into a primary key", 'ms', contest($measure, @keys), 'bigserial');
	}
	my %key = @keys;
	return @tables, table('After that INSERT', [ '', 'index, MB', 'WAL, MB' ],
		map { [ $_, @{ $sizes{ $key{$_} } } ] } reverse sort keys %key);
}

sub decode
{
	return compare('Decoding', 'ns a row',
		contest(\&ns_a_row, map { $_ => $_ } 'id >> 22', 'snowflake_timestamp(id)', 'snowflake_shard(id)'), 'id >> 22');
}

# A view's column against a stored one with an index, planning included.
sub time_queries
{
	my $fill = "SELECT snowflake_compose(at, 7, 0), at FROM generate_series(1, 1e6) n, LATERAL (SELECT timestamptz '2026-01-01' + n * interval '1 s') s (at)";
	psql(join '', map {
		my $parts = $_ eq 'parted' ? "PARTITION BY RANGE (id); SELECT snowflake_create_partitions('$_', '1 day', '2026-01-01', '2026-01-14')" : '';
		"CREATE TABLE $_ (id bigint PRIMARY KEY DEFAULT $ours, created_at timestamptz) $parts; INSERT INTO $_ $fill;
		 CREATE INDEX ON $_ (created_at); VACUUM ANALYZE $_;
		 CREATE VIEW ${_}_view AS SELECT id, snowflake_timestamp(id) AS created_at FROM $_;
		 CREATE VIEW ${_}_stored AS TABLE $_;"
	} qw(whole parted));

	my @rows;
	for my $table (qw(whole parted))
	{
		for my $query ('* FROM %s ORDER BY created_at DESC LIMIT 20',
			"* FROM %s WHERE created_at < '2026-01-06' ORDER BY created_at DESC LIMIT 20", 'max(created_at) FROM %s')
		{
			my (undef, $results) = contest(sub { 1000 / pgbench(shift, '-t500') },
				map { $_ => sprintf "SELECT $query", "${table}_$_" } qw(view stored));
			push @rows, [ sprintf($query, $table), (map { spread('%.3f', @{ $results->{$_} }) } qw(view stored)), ratios($results, 'view', 'stored') ];
		}
	}
	psql('SET client_min_messages = error; DROP TABLE whole, parted CASCADE');
	return table('Order and extremes on a million rows', [ '', "ms by the id's time", 'ms by an indexed column', 'ratio' ], @rows);
}

# A dry run is our share of a conversion, and the rest is the server's DDL.
sub converting
{
	my @rows;
	for my $count (100, 1000)
	{
		my $create = join '', 'BEGIN; SET client_min_messages = error; CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY);',
		  map { "CREATE TABLE s.r$_ (id serial PRIMARY KEY, t int REFERENCES s.t);" } 1 .. $count;
		for my $call ("snowflake_convert('s.t', 'id'", "snowflake_convert_schema('s'")
		{
			my @ms = map { [ times_of($create . join('', map { timed("SELECT count(*) FROM $call, dry_run => $_)") } qw(true true false)) . 'ROLLBACK') ] } 1 .. 3;
			push @rows, [ "$call)", $count, map { my $i = $_; spread('%.0f', map { $_->[$i] } @ms) } 1, 2 ];
			psql('VACUUM');
		}
	}
	return table('Converting, with empty tables', [ '', 'referring tables', 'ms for a dry run', 'ms in all' ], @rows);
}

sub planning
{
	return "\n### Instructions to plan a query\n\n" . output_of('test/bench/planning');
}

STDOUT->autoflush;
my $report = "## PostgreSQL $version\n\nEach figure is a median, with the quartiles, of $rounds rounds (twice that for pgbench, half for loads, 3 flat out).\n";
print $report;
for my $name (split ' ', $ENV{PARTS} // 'bulk sessions flat_out transactions latency loading decode time_queries converting planning')
{
	my $part = main->can($name) or die "There is no part $name\n";
	print my $tables = join '', $part->();
	$report .= $tables;
}
write_file("build/bench-$version.md", $report);
