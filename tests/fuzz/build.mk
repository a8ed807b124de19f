# For run.sh, which sets OUT, SLURM_SOURCE and SLURM_LIBDIR. A target takes what it needs from an archive.
FLAGS = -std=gnu11 -g -O1 -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-D_GNU_SOURCE -DNVL72_VERSION='""' -I. -isystem $(SLURM_SOURCE)
SANITIZERS = address,undefined
LIBS = -L$(SLURM_LIBDIR) -Wl,-rpath,$(SLURM_LIBDIR) -l:libslurmfull.so \
	-ljson-c -lyaml -lcsv -lmunge -lsodium -lm
SOURCES = $(filter-out common/placement/%,$(wildcard common/*/*.c)) tools/sim/table.c tools/sim/traces.c \
	tools/srack/check/slurm_conf.c tests/fuzz/fuzz.c

.SECONDARY:

$(OUT)/%/fuzzer: $(OUT)/objects/tests/fuzz/targets/%.o $(OUT)/parsers.a
	mkdir -p $(@D)
	clang -fsanitize=fuzzer,$(SANITIZERS) -o $@ $^ $(LIBS)

$(OUT)/parsers.a: $(SOURCES:%.c=$(OUT)/objects/%.o)
	rm -f $@
	ar qcs $@ $^

$(OUT)/objects/%.o: %.c
	mkdir -p $(@D)
	clang $(FLAGS) -fsanitize=fuzzer-no-link,$(SANITIZERS) -MMD -MP -c -o $@ $<

-include $(shell find $(OUT) -name '*.d')
