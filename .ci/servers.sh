# shellcheck shell=bash
# Provides PostgreSQL servers of the versions that CI covers.  Sourced by .ci/run.

SERVERS=${SERVERS:-/var/tmp/snowflake-ci}
# shellcheck source=.ci/foreign.sh
. .ci/foreign.sh

# conda_prefix NAME PACKAGE: installs from conda-forge, and prints where.
conda_prefix() {
	local prefix=$SERVERS/$1
	if [[ ! -e $prefix/.complete ]]; then
		if ! command -v micromamba >/dev/null; then
			echo "apt has no $2, and micromamba is not installed." >&2
			return 1
		fi
		rm -rf "$prefix"
		micromamba create -q -y -p "$prefix" -c conda-forge "$2" >&2 || return
		touch "$prefix/.complete"
	fi
	echo "$prefix"
}

# server VERSION: prints its pg_config.  apt's server if it has one, else conda's,
# or for 19 that of Debian's experimental suite.
# With a second version, it comes from the same source as that one would.
server() {
	local prefix
	if apt-cache show "postgresql-server-dev-${2:-$1}" 2>/dev/null | grep '^Package:' >/dev/null; then
		install_packages "postgresql-$1" "postgresql-server-dev-$1"
		echo "/usr/lib/postgresql/$1/bin/pg_config"
		return
	fi
	if ((${2:-$1} == 19)); then
		foreign_server "$1" amd64 sid experimental
		return
	fi
	prefix=$(conda_prefix "pg$1" "postgresql=$1") || return

	# conda's PGXS describes the machine that built it, not this one.
	sed -i -e 's/^CC = .*/CC = gcc/' \
		-e 's/ -Wmissing-variable-declarations//' "$prefix/lib/pgxs/src/Makefile.global"
	echo '#include <locale.h>' >"$prefix/include/xlocale.h"
	echo "$prefix/bin/pg_config"
}
