EXTENSION = snowflake snowflake_layouts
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

# CONTRIBUTING.md says how the scripts are put together, and how to release.
RELEASES = 1.0 1.1 2.0 3.0
EXTVERSION = $(lastword $(RELEASES))
EARLIER = $(filter-out $(EXTVERSION),$(RELEASES))
DATA_built = sql/snowflake--$(EXTVERSION).sql $(EARLIER:%=sql/snowflake--%--$(EXTVERSION).sql) \
	sql/snowflake_layouts--3.0.sql sql/snowflake_portable.sql

# Today's definitions.  A topic's helpers, in its folder, come before its public functions.
SQL_CHECK = sql/extension/library_check.sql
SQL_FIRST = sql/extension/support.sql
SQL_LAST = sql/extension/grants.sql
SQL_TODAY := $(SQL_FIRST) $(call matching,sql/extension/*/*.sql) \
	$(filter-out $(SQL_CHECK) $(SQL_FIRST) $(SQL_LAST),$(call matching,sql/extension/*.sql)) $(SQL_LAST)

# The words of list $(2) that follow word $(1), and the frozen changes since release $(1).
after = $(if $(filter $(1),$(2)),$(call after,$(1),$(wordlist 2,$(words $(2)),$(2))),$(2))
changes_since = $(foreach release,$(call after,$(1),$(RELEASES)),$(call matching,sql/updates/$(release)/*.sql))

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

sql/snowflake--$(EXTVERSION).sql: $(SQL_CHECK) $(call matching,sql/install/*.sql) $(SQL_TODAY)
$(foreach release,$(EARLIER),$(eval \
	sql/snowflake--$(release)--$(EXTVERSION).sql: $(SQL_CHECK) $(call changes_since,$(release)) $(SQL_TODAY)))
sql/snowflake_portable.sql: sql/portable.sql
$(DATA_built): | folders
$(filter-out sql/snowflake_layouts%,$(DATA_built)):
	awk 'FNR == 1 && NR > 1 { print "" } { gsub("@VERSION@", "$(EXTVERSION)"); print }' $^ >$@

# The switch's notice comes from the query that the manual shows.
sql/snowflake_layouts--3.0.sql: sql/layouts/switch.sql docs/examples/left_out_layouts.sql
	sed -e '/@LEFT_OUT_LAYOUTS@/{r $(word 2,$^)' -e 'd;}' $< >$@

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
