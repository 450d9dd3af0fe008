# The two files of docs/operations.md, each in its Prometheus exporter.
use strict;
use warnings;

use HTTP::Tiny;
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(spawn wait_until);
use Test::More;

my $node = Snowflake::Node->create('main', conf => { listen_addresses => '127.0.0.1' });
$node->sql(q{CREATE EXTENSION snowflake_layouts; CREATE ROLE exporter LOGIN IN ROLE pg_monitor;
	CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next_id('js53'));
	INSERT INTO t SELECT FROM generate_series(1, 5)});

my $server = '127.0.0.1:' . $node->port;
my $config = slurp_file('docs/sql_exporter.yaml') =~ s/interval: \S+/interval: 200ms/r;
$config =~ s{localhost/app}{$server/postgres} or die 'the configuration names another server';
append_to_file($node->basedir . '/sql_exporter.yaml', $config);
local $ENV{DATA_SOURCE_NAME} = "postgres://exporter\@$server/postgres?sslmode=disable";

my %option = (sql => '--config.file=' . $node->basedir . '/sql_exporter.yaml', postgres => '--extend.query-path=docs/postgres_exporter.yaml');
my %address = map { $_ => '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port() } keys %option;
spawn([ "prometheus-$_-exporter", "--web.listen-address=$address{$_}", $option{$_} ], "$ENV{TESTLOGDIR}/${_}_exporter.log") for keys %option;

sub page
{
	my ($exporter) = @_;
	return HTTP::Tiny->new(http_proxy => undef, proxy => undef)->get("http://$address{$exporter}/metrics")->{content};
}

# Waits until the exporter has both queries' figures, with that many errors.  They are named as in "check_errors".
sub metrics
{
	my ($exporter, $errors) = @_;
	my %metrics;
	wait_until("$errors errors from ${exporter}_exporter", sub {
		%metrics = (page($exporter) =~ s/^sql_(\w+)\{col="(\w+)"/$1_$2\{/mgr) =~ /^snowflake_(\w+)\{.*\} (\S+)$/mg;
		return defined $metrics{status_waits} && ($metrics{check_errors} // -1) == $errors;
	});
	return \%metrics;
}

my %columns = slurp_file('docs/operations.md') =~ /^\| `sql_snowflake_(\w+)` \| (.*?) \|/mg;
my @listed;
for my $query (keys %columns)
{
	push @listed, map { "${query}_$_" } $columns{$query} =~ /(\w+)/g;
}
for my $exporter (sort keys %option)
{
	my $healthy = metrics($exporter, 0);
	is_deeply([ @$healthy{qw(check_warnings status_ids_issued status_refusals)} ], [ 0, 5, 0 ], "${exporter}_exporter shows a healthy server");
	is_deeply([ sort keys %$healthy ], [ sort @listed ], 'with the metrics that the manual lists');
}

$node->configure('snowflake.shard_id' => 32, 'snowflake.coordinator' => 'etcd://127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port());
is(metrics($_, 1)->{check_warnings}, 1, "${_}_exporter shows an error and a warning") for sort keys %option;

$node->sql('REVOKE EXECUTE ON FUNCTION snowflake_check FROM PUBLIC');
wait_until('a failed query', sub { page('sql') =~ /^sql_exporter_last_scrape_failed\{.*"snowflake_check".*\} 1$/m });
is(metrics('sql', 1)->{check_warnings}, 1, 'sql_exporter reports a failed query, and repeats its last values');

done_testing();
