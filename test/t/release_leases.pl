# A running 1.0 server loads its coordinator's module from disk for each round,
# so it meets ours as soon as the package is installed.
use strict;
use warnings;

use Snowflake::Coordinator;
use Snowflake::Leases  qw(leased ready renewed $version);
use Snowflake::Release qw($has_library install_old install_new runs_old);
use Test::More;

$version = '1.0';

for my $kind (qw(etcd zookeeper))
{
	my $coordinator = Snowflake::Coordinator->new($kind);
	my ($old, $new, $late) = map { leased($coordinator->address('apps/shared'), 0) } 1 .. 3;
	install_old($_) for $old, $late;
	is(ready($old), 0, "$kind: a 1.0 server holds a shard");
	is(ready($new), 1, "$kind: a new server respects its claim");
	is(ready($late), 2, "$kind: and the other way round");

	$new->sql('ALTER EXTENSION snowflake UPDATE');
	$new->configure;
	$new->await('SELECT count(*) = 3 FROM snowflake_claims');
	is($new->sql('SELECT holder IS NULL FROM snowflake_claims WHERE shard = 0'), $has_library ? 't' : 'f',
		"$kind: a 1.0 server's claim has no holder");

	install_new($old);
	$old->set_clock(300);
	renewed($old);
	is(!!runs_old($old), $has_library, "$kind: the old library renews through the new module");
	ok(!$old->log_contains(qr/could not claim/), "$kind: at the first attempt");

	my $id = $old->next_id;
	$old->restart;
	is(ready($old), 0, "$kind: it releases through it too, and gets its shard back");
	cmp_ok($old->next_id, '>', $id, "$kind: ids ascend");
	$_->stop for $old, $new, $late;
	$coordinator->stop;
}

done_testing();
