# shellcheck shell=bash
# A throwaway cluster inside test/sandbox, reachable only by its own socket.

export PGDATA=$SANDBOX/data PGHOST=$SANDBOX PGUSER=postgres PGDATABASE=postgres

# create_cluster [SETTING...]
create_cluster() {
	initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$SANDBOX'" \
		"shared_preload_libraries = 'snowflake'" 'snowflake.shard_id = 7' "$@" \
		>>"$PGDATA/postgresql.conf"
	start_cluster
	psql -Xqc 'CREATE EXTENSION snowflake'
}

start_cluster() {
	pg_ctl start --silent --log="$SANDBOX/server.log"
}
