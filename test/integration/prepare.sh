# shellcheck shell=bash
# Installs the outside tools that "make integration" runs.  Sourced by test/sandbox.

major=$("$PG_CONFIG" --version | sed -E 's/^[^0-9]*([0-9]+).*/\1/')
install_packages patroni python3-etcd pgbackrest prometheus-postgres-exporter \
	"postgresql-$major-"{pglogical,partman,cron}
