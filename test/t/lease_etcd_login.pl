# etcd's TLS, passwords and client certificates, and its errors.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Coordinator;
use Snowflake::Leases qw(leased ready fails_with);
use Snowflake::Util   qw(replace_file);
use Test::More;

my $dir = PostgreSQL::Test::Utils::tempdir;
system_or_bail(qw(openssl req -x509 -newkey rsa:2048 -nodes -subj /O=test -addext subjectAltName=IP:127.0.0.1),
	'-out', "$dir/$_.crt", '-keyout', "$dir/$_.key")
  for qw(etcd stranger);
my $etcd = Snowflake::Coordinator->new('etcd', tls => [ "$dir/etcd.crt", "$dir/etcd.key" ]);
my $secret = 'sw0rd"fish\\';
for my $command (
	'user add root:root', 'user grant-role root root', "user add app:$secret", 'role add app',
	'role grant-permission app --prefix readwrite /secure/', 'user grant-role app app', 'auth enable')
{
	$etcd->etcdctl($etcd->ports, '', split ' ', $command) or die "etcdctl $command";
}

my $address = $etcd->address('secure');
my $login = "user=app&password_file=$dir/password";
my $node = leased("$address?ca_file=$dir/stranger.crt", undef);
fails_with($node, qr/could not talk to etcd: SSL certificate problem: self.signed/, 'a certificate that we do not trust');
$node->configure('snowflake.coordinator' => "$address?ca_file=$dir/etcd.crt");
fails_with($node, qr/HTTP status 400 .*user name is empty/, 'no user');
$node->configure('snowflake.coordinator' => "$address?ca_file=$dir/etcd.crt&$login");
fails_with($node, qr/could not open the password_file/, 'no password file');
replace_file("$dir/password", 'not sw0rd');
fails_with($node, qr/authentication failed/, 'a wrong password');
replace_file("$dir/password", "$secret\r\n");
is(ready($node), 0, 'TLS and a password');

like($node->error_of("ALTER SYSTEM SET snowflake.coordinator = 'etcds://app:sw0rd\@127.0.0.1/secure'"),
	qr/22023: .*password_file=PATH/s, 'a password in the address is refused');
$node->configure('snowflake.coordinator' => 'etcds://app:sw0rd@127.0.0.1/secure');
ok($node->log_contains(qr/invalid value for parameter "snowflake.coordinator"/), 'the refusal is logged');
ok(!$node->log_contains(qr/sw0rd/), 'without the password');
is($node->sql("CREATE ROLE plain; SET ROLE plain;
		SELECT count(*) FROM pg_settings WHERE name IN ('snowflake.coordinator', 'snowflake.shard_id')"),
	1, 'the address is hidden from ordinary roles');

# etcd's gateway presents the server's own certificate, so that is a client's too.
my %subjects = (anonymous => '/O=test', named => '/O=test/CN=app');
for my $name (keys %subjects)
{
	system_or_bail(qw(openssl req -x509 -newkey rsa:2048 -nodes -subj), $subjects{$name},
		'-CA', "$dir/etcd.crt", '-CAkey', "$dir/etcd.key", '-out', "$dir/$name.crt", '-keyout', "$dir/$name.key");
}
my $strict = Snowflake::Coordinator->new('etcd', tls => [ "$dir/etcd.crt", "$dir/etcd.key" ],
	options => [ '--client-cert-auth', "--trusted-ca-file=$dir/etcd.crt" ],
	client  => [ "--cert=$dir/named.crt", "--key=$dir/named.key" ]);
$address = $strict->address('secure') . "?ca_file=$dir/etcd.crt";
my %with = map { $_ => "$address&cert_file=$dir/$_.crt&key_file=$dir/$_.key" } keys %subjects, 'missing';
$node->stop;
$node = leased($address, undef);
fails_with($node, qr/could not talk to etcd: .*(certificate|reset by peer|Broken pipe)/, 'no client certificate');
$node->configure('snowflake.coordinator' => $with{missing});
fails_with($node, qr/could not load PEM client certificate/, 'a missing one');
$node->configure('snowflake.coordinator' => $with{named});
is(ready($node), 0, 'a client certificate');
$node->stop;

for my $command ('user add root:root', 'user grant-role root root', 'auth enable')
{
	$strict->etcdctl($strict->ports, '', split ' ', $command) or die "etcdctl $command";
}
fails_with($node, qr/HTTP status 400 \(CommonName of client/, 'a Common Name, under authentication');
replace_file("$dir/password", 'root');
$node->configure('snowflake.coordinator' => "$with{anonymous}&user=root&password_file=$dir/password");
is(ready($node), 0, 'a certificate without one, and a password');

# Authentication is switched on, and off again, under a running server.
my $open = Snowflake::Coordinator->new('etcd');
$node->stop;
$node = leased($open->address('open') . "?user=root&password_file=$dir/password", undef);
is(ready($node), 0, 'a user, before etcd asks for one');
for my $commands ([ 'user add root:root', 'user grant-role root root', 'auth enable' ], ['--user root:root auth disable'])
{
	$open->etcdctl($open->ports, '', split) or die "etcdctl $_" for @$commands;
	my $ends = $node->status('claim_ends_at');
	$node->reload;
	$node->await("SELECT claim_ends_at > '$ends' FROM snowflake_status");
	is($node->sql(q{SELECT snowflake_shard(snowflake_nextval(), 'standard'); SELECT problem FROM snowflake_check()}), 0, "the claim is renewed after $commands->[-1]");
}
ok(!$node->log_contains(qr/HTTP status/), 'and no attempt failed');
$node->stop;

my $closed = Snowflake::Coordinator->new('etcd', options => ['--enable-grpc-gateway=false']);
fails_with(leased($closed->address('x'), undef), qr/404 \(404 page not found\); its JSON gateway is required/, 'no gateway');

done_testing();
