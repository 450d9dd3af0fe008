EXTENSION = snowflake
MODULE_big = snowflake
OBJS = $(patsubst %.c,%.o,$(filter-out %/etcd.c %/zookeeper.c,$(sort $(wildcard src/*.c src/*/*.c))))
PG_CPPFLAGS = $(addprefix -I,$(wildcard src/*/)) -Isrc
DATA = $(wildcard sql/snowflake--*.sql)
PGFILEDESC = "snowflake - 64-bit, time-ordered ids"

# installcheck needs a server that preloads snowflake.
REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=snowflake --encoding=UTF8 --no-locale

PG_CONFIG ?= pg_config

# These goals install what is missing and build elsewhere, so they must work
# on a machine that has no PGXS yet.
SANDBOXED = demo psql test bench torture fuzz

ifeq ($(filter $(SANDBOXED) dist deb,$(MAKECMDGOALS)),)

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PGXS was not found: install the server's development package, or set PG_CONFIG)
endif
EXTRA_CLEAN = snowflake_*$(DLSUFFIX)

# No bitcode: it would take clang, and what JIT inlined could not link to us.
override with_llvm = no
include $(PGXS)

# The server loads all libraries into one namespace; keep our names out of it.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,--version-script=src/exports.map
endif

$(OBJS): $(wildcard src/*.h src/*/*.h)

# Each coordinator is a module of its own, built if its client library's header
# is there.  To choose instead, say COORDINATORS=etcd or COORDINATORS=.
if_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo $(2))
COORDINATORS := $(call if_header,curl/curl.h,etcd) $(call if_header,zookeeper/zookeeper.h,zookeeper)
COORDINATOR_MODULES = $(COORDINATORS:%=snowflake_%$(DLSUFFIX))
etcd_LIBS = -lcurl
zookeeper_LIBS = -lzookeeper_mt

vpath %.c src/coordinator src/lease
snowflake_%$(DLSUFFIX): %.c $(wildcard src/*.h src/*/*.h)
	$(CC) $(CFLAGS) $(CFLAGS_SL) $(CPPFLAGS) -shared -o $@ $< $(LDFLAGS) $(LDFLAGS_SL) $($*_LIBS)

all: $(COORDINATOR_MODULES)
install: install-coordinators
uninstall: uninstall-coordinators

.PHONY: install-coordinators uninstall-coordinators
install-coordinators: $(COORDINATOR_MODULES) installdirs-lib
	$(if $(COORDINATOR_MODULES),$(INSTALL_SHLIB) $(COORDINATOR_MODULES) '$(DESTDIR)$(pkglibdir)/')

uninstall-coordinators:
	rm -f $(foreach kind,etcd zookeeper,'$(DESTDIR)$(pkglibdir)/snowflake_$(kind)$(DLSUFFIX)')

else

.PHONY: $(SANDBOXED) dist deb
$(SANDBOXED):
	@PG_CONFIG='$(PG_CONFIG)' test/sandbox $@

# The PGXN archive, of what is committed.
RELEASE = snowflake-$(shell sed -n 's/^  "version": "\(.*\)",/\1/p' META.json)
dist:
	mkdir -p build
	git archive --prefix=$(RELEASE)/ --output=build/$(RELEASE).zip HEAD

deb:
	debian/make-deb

endif
