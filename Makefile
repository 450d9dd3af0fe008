EXTENSION = snowflake
MODULE_big = snowflake
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c)))
DATA = $(wildcard sql/snowflake--*.sql)
PGFILEDESC = "snowflake - 64-bit, time-ordered ids"

# installcheck needs a server that preloads snowflake.
REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=snowflake --encoding=UTF8 --no-locale

PG_CONFIG ?= pg_config

# These goals install what is missing and build elsewhere, so they must work
# on a machine that has no PGXS yet.
SANDBOXED = demo psql test bench torture

ifeq ($(filter $(SANDBOXED),$(MAKECMDGOALS)),)

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PGXS was not found: install the server's development package, or set PG_CONFIG)
endif
include $(PGXS)

$(OBJS): $(wildcard src/*.h)

else

.PHONY: $(SANDBOXED)
$(SANDBOXED):
	@PG_CONFIG='$(PG_CONFIG)' test/sandbox $@

endif
