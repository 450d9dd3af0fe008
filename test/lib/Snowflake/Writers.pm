package Snowflake::Writers;

# Runs a recipe of the manual on a server that is being written to.

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Snowflake::Util qw(spawn);
use Test::More;

our @EXPORT_OK = qw(beside_writers);

# What the open transaction has read of large tables, if it blocks writes to one.
my $probe = q{
	SELECT 'blocking', sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE oid >= 16384
	HAVING EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384 AND mode ~ '^(Share|ShareRowExclusive|AccessExclusive)Lock');};

# beside_writers(NODE, RECIPE, PGBENCH SCRIPT): tests that no write fails, and that
# nothing which blocks writes reads many rows.  Returns how often the script ran.
sub beside_writers
{
	my ($node, $recipe, $script) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $dir = PostgreSQL::Test::Utils::tempdir;
	$node->sql('CREATE TABLE writers (done int, stop boolean); INSERT INTO writers VALUES (0, false)');
	append_to_file("$dir/script", "SELECT 1 / (NOT stop)::int FROM writers;\n${script}UPDATE writers SET done = done + 1;\n");
	my $load = spawn([ 'pgbench', '-n', '-c2', '-R200', '-T300', '-f', "$dir/script", $node->connstr('postgres') ], "$dir/log");
	my $more = sub { $node->await('SELECT done > 20 + ' . $node->sql('SELECT done FROM writers') . ' FROM writers') };

	# Statistics that earlier transactions left pending would count too.
	my $probed = $recipe =~ s/^COMMIT;/$probe COMMIT;/mgr =~ s/^BEGIN;/SELECT pg_stat_force_next_flush();\nBEGIN;/mgr;
	$more->();
	my @read = $node->sql($probed) =~ /^blocking\|(\d+)/mg;
	$more->();
	ok(@read && !grep({ $_ > 100 } @read), "the transactions that block writes read @read rows");
	is(join('', grep { !/VALIDATE|CONCURRENTLY/ } $recipe =~ s/^BEGIN;.*?^COMMIT;//msgr =~ /^(?:ALTER|CREATE|DROP|LOCK).*/mg),
		'', 'the DDL outside them is of the kinds that do not');

	# Each client ends its last round by dividing by zero.
	$node->sql('UPDATE writers SET stop = true');
	$load->finish;
	is(join('', grep { !/division by zero/ } slurp_file("$dir/log") =~ /(ERROR.*)/g), '', 'no write failed');
	return $node->sql('SELECT done FROM writers');
}

1;
