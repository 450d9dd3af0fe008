# shellcheck shell=bash
# Debian's servers for other suites and processors.  Sourced by .ci/servers.sh.
#
# Each is unpacked with its libraries, libc too, under a root of its own.  The
# machine's apt sources and packages are left alone.

# foreign_server VERSION ARCHITECTURE SUITE...: prints its pg_config.  EXTENSIONS
# names packages to unpack with it, such as "partman" for postgresql-VERSION-partman.
foreign_server() {
	local version=$1 architecture=$2 root=$SERVERS/debian$1-$2${EXTENSIONS:+-${EXTENSIONS// /-}} triplet emulator=
	shift 2
	case $architecture in
		amd64) triplet=x86_64-linux-gnu ;;
		i386) triplet=i686-linux-gnu ;;
		arm64) triplet=aarch64-linux-gnu emulator=qemu-aarch64 ;;
	esac
	[[ $architecture == amd64 ]] ||
		install_packages "gcc-$triplet" "libc6-dev-$architecture-cross" qemu-user

	if [[ ! -e $root/.complete ]]; then
		rm -rf "$root"
		unpack_server "$root" "$version" "$architecture" "$@" >&2
		launch_from_root "$root" "$emulator"
		suit_our_compiler "$root" "$version" "$triplet"
		touch "$root/.complete"
	fi
	echo "$root/usr/lib/postgresql/$version/bin/pg_config"
}

# unpack_server ROOT VERSION ARCHITECTURE SUITE...
unpack_server() (
	root=$1 version=$2 architecture=$3
	shift 3
	mkdir -p "$root"/apt/{lists,archives}/partial
	cd "$root/apt/archives" || exit
	# shellcheck disable=SC2016 # apt's own placeholder
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	for suite in "$@"; do echo "deb $mirror $suite main"; done >../sources.list
	printf '%s\n' 'Package: libpq*' 'Pin: release a=experimental' 'Pin-Priority: 990' >../preferences
	touch ../status
	apt=(apt-get -qq -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status"
		-o "Dir::Cache=$root/apt" -o "Dir::Etc::SourceList=$root/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::Etc::Preferences=$root/apt/preferences" -o APT::Sandbox::User=root
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
	"${apt[@]}" update
	read -ra extensions <<<"${EXTENSIONS:-}"
	"${apt[@]}" install --download-only --no-install-recommends "postgresql-$version" "${extensions[@]/#/postgresql-$version-}"
	"${apt[@]}" download "postgresql-server-dev-$version" libpq-dev
	for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
	rm -r "$root/apt"
)

# launch_from_root ROOT EMULATOR: each program becomes a script, which runs it
# with the root's loader and libraries.
launch_from_root() {
	local root=$1 loader libraries program
	loader=$(find "$root" -name 'ld-linux*' -type f -print -quit)
	libraries=$(find "$root"/{,usr/}lib -maxdepth 1 -name '*-linux-gnu' -printf '%p:' 2>/dev/null || true)
	mkdir "$root/programs"
	for program in "$root"/usr/lib/postgresql/*/{bin/*,lib/pgxs/src/test/regress/pg_regress}; do
		[[ $(head -c 4 "$program") == *ELF ]] || continue
		mv "$program" "$root/programs"
		cat >"$program" <<-EOF
			#!/bin/sh
			exec $2 $loader --library-path ${libraries%:} --argv0 "\$0" $root/programs/${program##*/} "\$@"
		EOF
		chmod +x "$program"
	done
}

# suit_our_compiler ROOT VERSION TRIPLET: PGXS and the headers describe the
# machine that built them, whose compiler and libc may be newer than ours.
suit_our_compiler() {
	sed -i -E -e "s/^CC = .*/CC = $3-gcc/" -e 's/ -Wmissing-variable-declarations//' \
		"$1/usr/lib/postgresql/$2/lib/pgxs/src/Makefile.global"
	sed -i -E -e '/^#define (HAVE_)?typeof_unqual /Id' -e 's/^(#define HAVE_DECL_STRL...) 1/\1 0/' \
		"$1/usr/include/postgresql/$2/server/pg_config.h"
}
