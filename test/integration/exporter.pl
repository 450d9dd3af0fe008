# The query file of docs/monitoring.md, in Prometheus's postgres_exporter.
use strict;
use warnings;

use HTTP::Tiny;
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Util qw(spawn wait_until);
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql(q{CREATE ROLE exporter LOGIN IN ROLE pg_monitor; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'));
	INSERT INTO t SELECT FROM generate_series(1, 5)});

my $listen = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
local $ENV{DATA_SOURCE_NAME} = sprintf 'host=%s port=%d user=exporter dbname=postgres sslmode=disable', $node->host, $node->port;
spawn([ 'prometheus-postgres-exporter', "--web.listen-address=$listen", '--extend.query-path=docs/postgres_exporter.yaml' ],
	"$ENV{TESTLOGDIR}/exporter.log");

sub metrics
{
	my $reply;
	wait_until('the exporter', sub { ($reply = HTTP::Tiny->new(http_proxy => undef, proxy => undef)->get("http://$listen/metrics"))->{success} });
	return { $reply->{content} =~ /^snowflake_(\w+)\{.*\} (\S+)$/mg };
}

my $healthy = metrics();
is_deeply([ @$healthy{qw(check_errors check_warnings status_ids_issued status_refusals)} ], [ 0, 0, 5, 0 ], 'a healthy server');
is(join(' ', sort keys %$healthy), join(' ', sort(slurp_file('docs/monitoring.md') =~ /`snowflake_((?:check|status)_\w+)`/g)),
	'has the metrics that the manual lists');

$node->configure('snowflake.shard_id' => 32, 'snowflake.coordinator' => 'etcd://127.0.0.1');
is_deeply([ @{ metrics() }{qw(check_errors check_warnings)} ], [ 1, 1 ], 'and one with problems');

done_testing();
