# shellcheck shell=bash
# Installs missing Debian packages.  Sourced by test/sandbox and .ci/run.

# What the tests need beyond a compiler and the server.
# shellcheck disable=SC2034
TEST_PACKAGES=(libipc-run-perl libfaketime strace spin pgbouncer openssl libpq-dev iproute2
	etcd-server etcd-client zookeeper libcurl4-openssl-dev libzookeeper-mt-dev)

# install_packages PACKAGE...
install_packages() {
	local missing=() package
	for package in "$@"; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	if ! command -v apt-get >/dev/null; then
		echo "Not Debian or Ubuntu: assuming the equivalents of ${missing[*]}." >&2
	elif ((EUID == 0)); then
		install_quietly "${missing[@]}"
	elif sudo -n true 2>/dev/null; then
		sudo bash -c "$(declare -f install_quietly); install_quietly \"\$@\"" - "${missing[@]}"
	else
		echo "Some packages are missing.  Run this, then try again:" >&2
		echo "    sudo apt-get update && sudo apt-get install ${missing[*]}" >&2
		exit 1
	fi
}

# As root.  We want only the programs: no system cluster, no started service.
install_quietly() (
	set -e
	no_cluster=/etc/postgresql-common/createcluster.d/snowflake-sandbox.conf
	no_start=/usr/sbin/policy-rc.d
	temporary=("$no_cluster")
	trap 'rm -f "${temporary[@]}"' EXIT

	mkdir -p "${no_cluster%/*}"
	echo 'create_main_cluster = false' >"$no_cluster"
	if [[ ! -e $no_start ]]; then
		temporary+=("$no_start")
		printf '#!/bin/sh\nexit 101\n' >"$no_start"
		chmod +x "$no_start"
	fi

	echo "Installing $*" >&2
	apt-get update -qq || true # one unreachable source need not stop us
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
)

# The newest supported major version that is installed, or else that apt has.
server_version() {
	local version
	for version in 19 18 17 16 15; do
		[[ -x /usr/lib/postgresql/$version/bin/postgres ]] && echo "$version" && return
	done
	((EUID != 0)) || apt-get update -qq >&2 || true
	for version in 19 18 17 16 15; do
		apt-cache show "postgresql-$version" 2>/dev/null | grep '^Package:' >/dev/null &&
			echo "$version" && return
	done
	echo "Found no PostgreSQL 15 to 19.  Run 'sudo apt-get update', add the PostgreSQL" \
		"project's apt repository if your release is older, or set PG_CONFIG." >&2
	return 1
}
