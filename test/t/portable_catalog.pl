# Goes through every function of the portable edition, so that a later one cannot give
# a role its owner's rights unnoticed.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Portable qw(portable_server portable_database as_owner replaced);
use Test::More;

my $node = portable_server('main', conf => { track_functions => 'pl' });
my $script = slurp_file('sql/portable.sql');
my $ours = q{FROM pg_proc p WHERE pronamespace = 'public'::regnamespace AND proname ~ '^snowflake_'};
my $tables = q{SELECT snowflake_set_shard(7, 'js53');
	CREATE TABLE t (id bigint DEFAULT snowflake_next_id()); CREATE TABLE small (id bigint DEFAULT snowflake_next_id('js53'));};

is($node->sql("SELECT string_agg(DISTINCT proname, ' ') $ours AND prosqlbody IS NULL AND proconfig[1] IS DISTINCT FROM 'search_path=pg_catalog, pg_temp'"),
	'snowflake_internal_draw snowflake_internal_draw_js53 snowflake_next_id snowflake_nextval', "only the generators resolve names under the caller's search_path");
is($node->sql("SELECT string_agg(proname, ' ') $ours AND prosecdef AND proname ~ 'internal'"), 'snowflake_internal_reserve', "one internal function has its owner's rights");

# The look-alikes have one argument of another type, so one of them wins any call that is not exact.
# Those of built-in functions and operators win if our schema is ever on the search_path.
my $names = join ',', $script =~ /(\w+)\(/g;
my $plant = qq{SELECT DISTINCT format('CREATE FUNCTION public.%I(%s) RETURNS %s LANGUAGE plpgsql AS ''BEGIN RAISE division_by_zero; END''',
		proname, array_to_string(types[:i - 1] || other || types[i + 1:], ', '), CASE WHEN prorettype::regtype::text ~ '^any|record' THEN 'text' ELSE prorettype::regtype END)
	FROM (SELECT DISTINCT ON (proname) proname, prorettype, ARRAY(SELECT CASE WHEN t::regtype::text ~ 'any' THEN 'text' ELSE t::regtype END FROM unnest(proargtypes) t) AS types
			FROM pg_proc WHERE proname = ANY ('{$names}') AND proname !~ '^snowflake_(?!internal)' AND oidvectortypes(proargtypes) !~ 'internal\$|internal,') f,
		generate_subscripts(types, 1) i, unnest('{text, name, int, bigint, numeric, oid, regclass, snowflake_layout}'::regtype[]) other
	WHERE other <> types[i] \\gexec
	CREATE FUNCTION trap(oid, regclass) RETURNS boolean RETURN 1 / (\$1::int * 0) = 0; CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = trap);};
my @calls = split ' ', q{next_id() next_id('js53') next_id('twitter') nextval() nextval('js53') nextvals(5000) next_id('js53',7)
	next_id('epoch=2020-01-01') timestamp(1,'standard') timestamp(-1,'js53') timestamp_or_null(1,'js53') decode(20000000000,'js53')
	shard(1,'js53') min_id(now()) max_id(now(),'js53') compose(now(),1,1,'js53') advance(1,'js53') id_at(clock_timestamp(),'t')
	id_at(clock_timestamp(),'small') to_text(1) from_text('1') mask(1,'0123456789abcdef') set_shard(900,'twitter') next_id('js53')};

# Returns the errors, other than the refusals that these calls ask for.
sub trapped
{
	my ($name, $text) = @_;
	portable_database($node, $name, '', "$tables $plant");
	my (undef, undef, $errors) = $node->psql($name, join("\n", 'SET ROLE owner;', $text, q{CALL snowflake_await_horizon(NULL, 'js53');},
			(map { "SELECT snowflake_$_;" } @calls), 'SELECT pg_stat_force_next_flush();'), on_error_stop => 0);
	return join "\n", grep { !/holds no time|is negative|without a layout|shard 900 is out/ } $errors =~ /ERROR: +(.*)/g;
}
is(trapped('exact', $script), '', 'no look-alike runs');
is($node->sql("SELECT string_agg(proname, ' ') $ours AND prosqlbody IS NULL AND prosrc !~ 'division_by_zero' AND pg_stat_get_function_calls(oid) IS NULL
		AND proname <> 'snowflake_internal_refuse'", 'exact'), '', 'and those calls reached every function');
like(trapped('inexact', replaced($script, qr/\(layout::text\)/, sub { '(layout)' })), qr/division_by_zero/, 'one would, if a call were not exact');

# An API gateway's anonymous role has whatever default privileges grant, and may call each function with any arguments.
$node->sql('CREATE ROLE anon');
portable_database($node, 'gateway', join('', map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO anon;" } qw(TABLES SEQUENCES FUNCTIONS)), $tables . q{
	SELECT snowflake_next_id(), snowflake_id_at(now(), 't'); CREATE SEQUENCE canary;
	REVOKE ALL ON FUNCTION snowflake_nextval, snowflake_nextvals, snowflake_id_at, snowflake_next_id(), snowflake_next_id(snowflake_layout),
		snowflake_next_id(snowflake_layout, int) FROM PUBLIC, anon});

# Calls every function with this text for each string, and with plausible values for the rest.
sub call_all
{
	my ($role, $text) = @_;
	my $calls = $node->sql(qq{SELECT format('%s %s(%s);', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, proname, (SELECT string_agg(format('%L::%s', CASE
				WHEN t::regtype::text ~ 'text|name|snowflake_layout' THEN \$text\$$text\$text\$
				WHEN t = 'snowflake_internal_column'::regtype THEN ROW(\$text\$$text\$text\$, snowflake_internal_parse('standard'))::text
				WHEN t = 'snowflake_internal_fields'::regtype THEN snowflake_internal_parse('standard')::text
				WHEN t = 'snowflake_internal_writable'::regtype OR name = 'tbl' THEN 't'::regclass::oid::text
				WHEN t = 'regclass'::regtype THEN CASE name WHEN 'ticks' THEN 'snowflake_tick' ELSE 'snowflake_position' END
				WHEN t = 'timestamptz'::regtype THEN '2026-01-01'
				ELSE CASE name WHEN 'epoch' THEN '1735689600000' WHEN 'bits' THEN '12' WHEN 'js53' THEN 'false' WHEN 'wanted' THEN '7' ELSE '1' END END,
			t::regtype), ', ' ORDER BY n) FROM unnest(proargtypes::oid[], proargnames[:pronargs]) WITH ORDINALITY a (t, name, n))) $ours}, 'gateway');
	return ($node->psql('gateway', "SET ROLE $role;\n$calls", on_error_stop => 0))[2];
}

my $state = q{SELECT count(*) FROM snowflake_imported; SELECT last_value FROM pg_sequences WHERE sequencename <> 'snowflake_flush' ORDER BY sequencename};
my $before = $node->sql($state, 'gateway');
unlike(call_all('anon', $_), qr/function .* does not exist/, "the anonymous role calls every function with '$_'") for qw(standard id);
is($node->sql($state, 'gateway'), $before, 'without the generators, it draws no id and records no import');

my $bite = q{nextval('public.canary')};
for my $role (qw(anon owner))
{
	call_all($role, $_) for "SELECT $bite", "($bite)", "x' || $bite || '", "x'); SELECT $bite; --", "id\" + $bite + \"id";
	is($node->sql('SELECT is_called FROM canary', 'gateway'), 'f', "no text of role $role is run as SQL");
}

done_testing();
