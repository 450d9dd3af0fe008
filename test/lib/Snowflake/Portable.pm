package Snowflake::Portable;

# A server without our library, where a plain role has installed the portable edition.

use strict;
use warnings;

use Carp     qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Snowflake::Docs qw(examples);
use Snowflake::Node;

our @EXPORT_OK = qw(portable_server install_portable portable_database as_owner restore begin_waiting replaced);

# Takes what Snowflake::Node->create does.  Its own connections are a superuser's.
sub portable_server
{
	my ($name, %args) = @_;
	my $node = Snowflake::Node->new($name);
	$node->init(%{ $args{init} // {} });
	$node->configure(timezone => 'UTC', log_statement => 'none', %{ $args{conf} // {} });
	$node->set_clock($args{clock}) if defined $args{clock};
	$node->start;
	$node->sql('CREATE ROLE owner LOGIN; GRANT CREATE ON SCHEMA public TO owner');
	install_portable($node);
	return $node;
}

# By the manual's own command.
sub install_portable
{
	my ($node) = @_;
	local @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE)} = ($node->host, $node->port, 'owner', 'postgres');
	return system_or_bail('sh', '-c', (examples('portable', 'The portable edition'))[0]);
}

# A new database of the role "owner", who runs these statements, the script, and those.
sub portable_database
{
	my ($node, $name, $before, $after) = @_;
	$node->sql("CREATE DATABASE $name OWNER owner");
	return as_owner($node, "$before\n\\i sql/portable.sql\n$after", $name);
}

sub as_owner
{
	my ($node, $sql, $database) = @_;
	return $node->sql("SET ROLE owner; $sql", $database);
}

# restore([NODE, DATABASE], [NODE, DATABASE], OPTION...): pipes pg_dump into psql, as "owner".
sub restore
{
	my ($from, $to, @options) = @_;
	my ($dump, $errors) = run_command([ 'pg_dump', @options, $from->[0]->connstr($from->[1]) ]);
	croak $errors if $errors;
	return as_owner($to->[0], $dump, $to->[1]);
}

# Starts the statements in a session, and returns once one of them sleeps, waits for a lock, or has ended.
sub begin_waiting
{
	my ($node, $session, $sql) = @_;
	my $pid = $session->query_safe('SELECT pg_backend_pid()');
	$session->query_until(qr/begun/, "\\echo begun\n$sql;\n");
	return $node->await("SELECT wait_event = 'PgSleep' OR wait_event_type = 'Lock' OR (state ~ '^idle' AND query !~ 'pg_backend_pid')
		FROM pg_stat_activity WHERE pid = $pid");
}

# The script with a protection changed or taken out.
sub replaced
{
	my ($script, $pattern, $replacement) = @_;
	$script =~ s/$pattern/$replacement->()/ge or croak "the script has no $pattern";
	return $script;
}

1;
