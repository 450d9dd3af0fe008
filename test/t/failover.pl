# Standbys, promotion and pg_rewind.  Each backup is taken before the ids that
# matter, so its copy of the file is of no help.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Copies qw(fill ids_carry_on);
use Snowflake::Node;
use Test::More;

my $primary = Snowflake::Node->create('primary', clock => 0,
	init => { allows_streaming => 1 },
	conf => { wal_keep_size => '256MB', wal_log_hints => 'on' });
$primary->backup('empty');
my %standby = (backup => 'empty', init => { has_streaming => 1 }, clock => -3600);
my $caught_up = $primary->copy('caught_up', %standby, conf => { 'snowflake.max_drift' => -1 });
my $lagging = $primary->copy('lagging', %standby);
my $bare = $primary->copy('bare', %standby, conf => { shared_preload_libraries => '' });

fill($primary);
$primary->wait_for_catchup($_) for $caught_up, $lagging, $bare;
$caught_up->refuses(qr/55000: cannot generate snowflake ids on a standby/, 'a standby');
is($caught_up->sql('SELECT DISTINCT snowflake_shard(id) FROM t'), 7, 'a standby decodes');

# The standby must not hold on to a mark that its primary gives up.
$primary->sql("SELECT setval('snowflake_mark', last_value + 86400000000000) FROM snowflake_mark");
$primary->wait_for_catchup($caught_up);
$caught_up->status('ready');
$primary->sql('SELECT snowflake_reset_mark()');
$primary->wait_for_catchup($lagging);

$lagging->stop;
$primary->set_clock(100);
fill($primary);
$primary->wait_for_catchup($_) for $caught_up, $bare;

# Sessions from before the promotion, one of them inside a transaction.
my @sessions = map { $caught_up->session } 1, 2;
$_->query('SELECT snowflake_nextval()') for @sessions;
$_->{stderr} = '' for @sessions;
$sessions[1]->query_safe('BEGIN; SELECT 1');
$caught_up->promote;
is($_->query_safe('SELECT snowflake_nextval() > max(id) FROM t'), 't', 'an older session')
  for reverse @sessions;
$_->quit for @sessions;
ids_carry_on($caught_up, 'promoted, caught up');
is($caught_up->status("drift < '2 h'"), 't', 'the mark that was reset is forgotten');

# The old primary diverges, and is rewound to follow the new one.
fill($primary);
$primary->stop('immediate');
$lagging->start;
$lagging->promote;
is($lagging->sql('SELECT count(*) FROM t'), 20_000, 'the lagging standby missed rows');
ids_carry_on($lagging, 'promoted, lagging');
$lagging->stop;

$caught_up->sql('CHECKPOINT');
my $conf = slurp_file($primary->data_dir . '/postgresql.conf');
command_ok([ 'pg_rewind', '--no-sync', '-D', $primary->data_dir,
		'--source-server', $caught_up->connstr('postgres') ], 'pg_rewind');
unlink $primary->data_dir . '/postgresql.conf';
$primary->append_conf('postgresql.conf', $conf);
$primary->enable_streaming($caught_up);
$primary->set_clock(-3600);
$primary->start;

$caught_up->set_clock(1000);
fill($caught_up);
$caught_up->wait_for_catchup($primary);
$caught_up->stop;
$primary->promote;
is($primary->sql('SELECT count(*) FROM t'), 60_000, 'the rewound server has the new rows');
ids_carry_on($primary, 'switched back');

# Without the library: replay above, and now crash recovery.
my $mark = $bare->sql('SELECT last_value FROM snowflake_mark');
is($bare->sql("SELECT $mark / 1000000 > (max(id) >> 22) + 1735689600000 FROM t"), 't',
	'a standby without the library replays the mark');

$primary->sql('CHECKPOINT');
$primary->set_clock(2000);
fill($primary);
$mark = $primary->sql('SELECT last_value FROM snowflake_mark');
$primary->stop('immediate');
$primary->configure(shared_preload_libraries => '');
$primary->start;
is($primary->sql('SELECT last_value FROM snowflake_mark'), $mark, 'so does crash recovery');

done_testing();
