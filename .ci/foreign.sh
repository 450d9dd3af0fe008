# shellcheck shell=bash
# Debian's servers and tools for other suites and processors.  Sourced by .ci/servers.sh.
#
# Each is unpacked with its libraries, libc too, under a root of its own.  The
# machine's apt sources and packages are left alone.

# foreign_server VERSION ARCHITECTURE SUITE...: prints its pg_config.  EXTENSIONS
# names packages to unpack with it, such as "partman" for postgresql-VERSION-partman.
foreign_server() {
	local version=$1 architecture=$2 root=$SERVERS/debian$1-$2${EXTENSIONS:+-${EXTENSIONS// /-}} triplet emulator='' extensions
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
		read -ra extensions <<<"${EXTENSIONS:-}"
		HEADERS="postgresql-server-dev-$version libpq-dev" unpack "$root" "$architecture" "$*" \
			"postgresql-$version" "${extensions[@]/#/postgresql-$version-}" >&2
		launch_from_root "$root" "$emulator" "$root"/usr/lib/postgresql/*/{bin/*,lib/pgxs/src/test/regress/pg_regress}
		suit_our_compiler "$root" "$version" "$triplet"
		touch "$root/.complete"
	fi
	echo "$root/usr/lib/postgresql/$version/bin/pg_config"
}

# sid_tools: prints a directory for PATH, with sid's Ruby and Rails, Patroni, pgBackRest and exporters.
sid_tools() {
	local root=$SERVERS/sid-tools program
	if [[ ! -e $root/.complete ]]; then
		rm -rf "$root"
		unpack "$root" amd64 sid ruby-activerecord ruby-pg patroni python3-etcd pgbackrest prometheus-{postgres,sql}-exporter >&2
		launch_from_root "$root" '' "$root"/usr/bin/{ruby?.*,python3.*,pgbackrest,prometheus-*}
		mkdir "$root/tools"
		ln -s "$root"/usr/bin/{pgbackrest,prometheus-*} "$root/tools"
		for program in patroni patronictl; do
			write_script "$root/tools/$program" "$root/usr/bin/python3 $root/usr/bin/$program"
		done

		# Unlike Python, Ruby does not look for its libraries beside its program, and would find this machine's.
		echo '$:.reject! { |path| path.start_with?("/usr/") }' >"$root/own_libraries.rb"
		write_script "$root/tools/ruby" env "RUBYOPT=-r$root/own_libraries.rb" \
			"RUBYLIB=$(printf '%s:' "$root"/usr/lib/{ruby/vendor_ruby,{,*-linux-gnu/}ruby/[0-9]*.0})" \
			"GEM_PATH=$(printf '%s:' "$root"/usr/{lib/ruby/gems,{share,lib/*-linux-gnu}/rubygems-integration}/*)" "$root/usr/bin/ruby"
		touch "$root/.complete"
	fi
	echo "$root/tools"
}

# asserting_server VERSION SUITE: builds the suite's source with assertions, and prints its pg_config.
asserting_server() {
	local root=$SERVERS/asserting$1
	if [[ ! -e $root/.complete ]]; then
		install_packages bison flex dpkg-dev libipc-run-perl valgrind
		rm -rf "$root"
		(
			private_apt "$root" amd64 deb-src "$2"
			"${apt[@]}" source "postgresql-$1"
			cd "postgresql-$1"-*/ || exit
			./configure --quiet --prefix="$root/postgresql" --enable-cassert --enable-debug --enable-tap-tests \
				--without-icu --without-readline --without-zlib CFLAGS=-O1 CPPFLAGS=-DUSE_VALGRIND
			make -s -j"$(nproc)" install
			make -s -C contrib/postgres_fdw install
			cp src/tools/valgrind.supp "$root"
		) >&2
		rm -r "$root/apt"
		touch "$root/.complete"
	fi
	echo "$root/postgresql/bin/pg_config"
}

# unpack ROOT ARCHITECTURE 'SUITE...' PACKAGE...: with all that they depend on.  HEADERS
# names packages to unpack without what they depend on.
unpack() (
	root=$1
	private_apt "$root" "$2" deb "$3"
	shift 3
	"${apt[@]}" install --download-only --no-install-recommends "$@"
	for package in ${HEADERS:-}; do "${apt[@]}" download "$package"; done
	for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
	rm -r "$root/apt"
)

# private_apt ROOT ARCHITECTURE deb|deb-src 'SUITE...': sets the array "apt" to a command
# that keeps its state under the root, and enters the directory for its downloads.
private_apt() {
	local root=$1 architecture=$2 mirror suite
	mkdir -p "$root"/apt/{lists,archives}/partial
	cd "$root/apt/archives" || exit
	# shellcheck disable=SC2016 # apt's own placeholder
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	for suite in $4; do echo "$3 $mirror $suite main"; done >../sources.list
	printf '%s\n' 'Package: libpq*' 'Pin: release a=experimental' 'Pin-Priority: 990' >../preferences
	touch ../status
	apt=(apt-get -qq -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status"
		-o "Dir::Cache=$root/apt" -o "Dir::Etc::SourceList=$root/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::Etc::Preferences=$root/apt/preferences" -o APT::Sandbox::User=root
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
	"${apt[@]}" update
}

# launch_from_root ROOT EMULATOR PROGRAM...: each program becomes a script, which
# runs it with the root's loader and libraries.
launch_from_root() {
	local root=$1 emulator=$2 loader libraries program
	shift 2
	loader=$(find "$root" -name 'ld-linux*' -type f -print -quit)
	libraries=$(find "$root"/{,usr/}lib -maxdepth 1 -name '*-linux-gnu' -printf '%p:' 2>/dev/null || true)
	mkdir "$root/programs"
	for program in "$@"; do
		[[ $(head -c 4 "$program") == *ELF ]] || continue
		mv "$program" "$root/programs"
		write_script "$program" "$emulator $loader --library-path ${libraries%:} --argv0 \"\$0\" $root/programs/${program##*/}"
	done
}

# write_script FILE COMMAND...: the script passes its own arguments on to the command.
write_script() {
	printf '#!/bin/sh\nexec %s "$@"\n' "${*:2}" >"$1"
	chmod +x "$1"
}

# suit_our_compiler ROOT VERSION TRIPLET: PGXS and the headers describe the
# machine that built them, whose compiler and libc may be newer than ours.
suit_our_compiler() {
	sed -i -E -e "s/^CC = .*/CC = $3-gcc/" -e 's/ -Wmissing-variable-declarations//' \
		"$1/usr/lib/postgresql/$2/lib/pgxs/src/Makefile.global"
	sed -i -E -e '/^#define (HAVE_)?typeof_unqual /Id' -e 's/^(#define HAVE_DECL_STRL...) 1/\1 0/' \
		"$1/usr/include/postgresql/$2/server/pg_config.h"
}
