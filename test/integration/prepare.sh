# shellcheck shell=bash
# Installs the outside tools that "make integration" runs.  Sourced by test/sandbox.

# install_clients: from conda-forge and npm, and prints where.  The directory is
# named after the two lists, so that a change to either installs afresh.
install_clients() {
	local lists clients
	lists=$(dirname "${BASH_SOURCE[0]}")
	clients=${SERVERS:-/var/tmp/snowflake-ci}/clients-$(cat "$lists"/{environment.yml,package.json} | sha256sum | cut -c-12)
	if [[ ! -e $clients/.complete ]]; then
		echo "Installing the clients into $clients, with micromamba" >&2
		rm -rf "$clients"
		micromamba create -q -y -p "$clients" -f "$lists/environment.yml" >&2
		cp "$lists/package.json" "$clients"

		# Prisma's install script would download engines that the tests do not use.
		PATH=$clients/bin:$PATH npm --prefix "$clients" install --silent --ignore-scripts \
			--no-audit --no-fund --no-package-lock --no-update-notifier >&2
		touch "$clients/.complete"
	fi
	echo "$clients"
}

# install_tools PG_CONFIG
install_tools() {
	local major
	major=$("$1" --version | sed -E 's/^[^0-9]*([0-9]+).*/\1/')
	install_packages patroni python3-etcd pgbackrest prometheus-{postgres,sql}-exporter \
		"postgresql-$major-"{pglogical,cron,plpgsql-check} ruby-activerecord ruby-pg \
		default-jdk-headless libpostgresql-jdbc-java libhibernate3-java libjavassist-java
}
