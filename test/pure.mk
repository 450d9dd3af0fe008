# Builds the pure modules outside the server, under the sanitizers.
PG_CONFIG ?= pg_config
OUT ?= tmp_check

PURE := $(wildcard src/pure/*.c)
FLAGS := -g -O1 -Wall -Werror -D_GNU_SOURCE -fno-sanitize-recover=all \
	-Isrc -isystem $(shell $(PG_CONFIG) --includedir-server) -idirafter $(shell $(PG_CONFIG) --includedir)
LIBS := -L$(shell $(PG_CONFIG) --pkglibdir) -L$(shell $(PG_CONFIG) --libdir) \
	-lpgcommon -lpgport -lm $(LDLIBS)

$(OUT)/unit: $(wildcard test/unit/*.c) $(PURE)
	gcc $(FLAGS) -fsanitize=address,undefined -o $@ $^ $(LIBS)

# The server's headers were configured for gcc, whose printf attribute clang lacks.
$(OUT)/fuzz_%: test/fuzz/targets.c $(PURE)
	clang $(FLAGS) -Wno-ignored-attributes -fsanitize=fuzzer,address,undefined -DFUZZ_TARGET=fuzz_$* -o $@ $^ $(LIBS)
