EXTENSION = snowflake
MODULE_big = snowflake
PGFILEDESC = "snowflake - 64-bit, time-ordered ids"

PG_CONFIG ?= pg_config

# These goals install what is missing and build elsewhere, so they must work
# on a machine that has no PGXS yet.
SANDBOXED = demo psql test integration bench torture fuzz

ifeq ($(filter $(SANDBOXED) dist deb,$(MAKECMDGOALS)),)

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PGXS was not found: install the server's development package, or set PG_CONFIG)
endif

# The files that match a pattern, from this Makefile's directory or any other.
HERE := $(dir $(firstword $(MAKEFILE_LIST)))
matching = $(sort $(patsubst $(HERE)%,%,$(wildcard $(addprefix $(HERE),$(1)))))

# The PGXS of a server that was built in its own source tree does not set this.
VPATH = $(HERE)

OBJS := $(patsubst %.c,%.o,$(filter-out %/etcd.c %/zookeeper.c,$(call matching,src/*.c src/*/*.c)))
PG_CPPFLAGS = -I$(HERE)src

# Each coordinator is a module of its own, built if its client library's header
# is there.  To choose instead, say COORDINATORS=etcd or COORDINATORS=.
if_header = $(shell $(CC) $(shell $(PG_CONFIG) --cppflags) $(CPPFLAGS) \
	-E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo $(2))
COORDINATORS := $(call if_header,curl/curl.h,etcd) $(call if_header,zookeeper/zookeeper.h,zookeeper)
MODULES := $(strip $(COORDINATORS:%=snowflake_%))

# A released script never changes.  Today's definitions are in sql/extension, a
# file a topic.  The install script is all of them.  The update script is a
# hand-written part, and then those that are new or changed, in name order.
DATA = sql/snowflake--1.0.sql
DATA_built = sql/snowflake--1.1.sql sql/snowflake--1.0--1.1.sql sql/snowflake_portable.sql
SQL_FIRST = sql/extension/library_check.sql
SQL_LAST = sql/extension/helper_grants.sql
SQL_UNCHANGED = $(patsubst %,sql/extension/%.sql,layouts generating id_type marks monitoring)
SQL_CHANGED := $(filter-out $(SQL_FIRST) $(SQL_LAST) $(SQL_UNCHANGED),$(call matching,sql/extension/*/*.sql) $(call matching,sql/extension/*.sql))

REGRESS := $(basename $(notdir $(call matching,expected/*.out)))
REGRESS_PREP = prelude
REGRESS_OPTS = --load-extension=snowflake --encoding=UTF8 --no-locale

# No bitcode: it would take clang, and what JIT inlined could not link to us.
override with_llvm = no
include $(PGXS)

# The server loads all libraries into one namespace; keep our names out of it.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,--version-script=$(HERE)src/exports.map
endif

snowflake_etcd$(DLSUFFIX): override LDFLAGS_SL += -lcurl
snowflake_zookeeper$(DLSUFFIX): override LDFLAGS_SL += -lzookeeper_mt

snowflake_%.o: src/lease/%.c
	$(COMPILE.c) -o $@ $<

$(OBJS) $(MODULES:=.o): $(call matching,src/*/*.h) | folders

sql/snowflake--1.1.sql: $(SQL_FIRST) $(SQL_UNCHANGED) $(SQL_CHANGED) $(SQL_LAST)
sql/snowflake--1.0--1.1.sql: $(SQL_FIRST) sql/updates/1.0--1.1.sql $(SQL_CHANGED) $(SQL_LAST)
sql/snowflake_portable.sql: sql/portable.sql
$(DATA_built): | folders
	awk 'FNR == 1 && NR > 1 { print "" } 1' $^ >$@

# An out-of-tree build starts without these.
.PHONY: folders prelude
folders:
	@$(MKDIR_P) $(sort $(dir $(OBJS) $(DATA_built)))
prelude:
	@test -e test/prelude.sql || { $(MKDIR_P) test && $(LN_S) $(abspath $(HERE))/test/prelude.sql test/; }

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
