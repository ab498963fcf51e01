# `make fuzz`, `make soak`, `make test-sanitized`, and the programs that need clang's sanitizers. Without those, their tests skip.
CLANG        ?= clang
FUZZ_SECONDS ?= 600
FUZZERS      ?= matrix cache
SOAK_LAYOUT  ?= 2+2
EXCHANGES    ?= 1000000

STANDALONE := tests/hardening/standalone
HARDENING  := $(BUILD)/tests/hardening
has_runtime = $(wildcard $(shell $(CLANG) -print-runtime-dir 2>/dev/null)/libclang_rt.$(1)*.a)

# clang does not go through the MPI wrapper, so it takes the wrapper's paths and libraries.
MPI_PATHS = $(shell $(PETSC_CC) -show 2>/dev/null)
# Nor does it have the quadruple precision of gcc.
SANITIZED = $(CLANG) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(patsubst -I%,-isystem %,$(filter -I%,$(MPI_PATHS))) -O1 -g \
  -DPETSC_SKIP_REAL___FLOAT128
SANITIZED_INPUTS := $(wildcard src/*/*.h src/*/*/*.h $(STANDALONE)/*.h) config/hardening.mk $(BUILD)/config.mk

.PHONY: fuzz soak test-sanitized
programs: $(if $(call has_runtime,fuzzer),$(HARDENING)/fuzz_matrix $(HARDENING)/fuzz_cache)
programs: $(if $(call has_runtime,tsan),$(HARDENING)/protocols)

$(HARDENING)/fuzz_matrix: $(addprefix src/io/,matrix_market.c petsc_binary.c source.c words.c)
# The cache takes its names from the table of back ends, which brings in the engine that runs them.
$(HARDENING)/fuzz_cache: src/pencil/tune/cache.c $(call objects,$(filter-out $(addprefix src/pencil/,tune/% fft/% solve/%),$(filter src/%,$(CORE_SOURCES))))
$(HARDENING)/fuzz_matrix $(HARDENING)/fuzz_cache: $(HARDENING)/%: $(STANDALONE)/%.c $(STANDALONE)/fuzz.c $(SANITIZED_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(SANITIZED) -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $(filter %.c %.o,$^) \
	  -Wl,--gc-sections $(PETSC_LIBS) $(filter -L% -l%,$(MPI_PATHS)) $(ZLIB_LIBS) -lm -o $@

# The folder's own base/compat.h stands in for PETSc and MPI.
THREADS_FLAGS := -I$(STANDALONE)/threads
$(BUILD)/lint/$(STANDALONE)/threads/%.checked: INCLUDES := $(THREADS_FLAGS) -Isrc
$(HARDENING)/protocols: $(wildcard $(STANDALONE)/threads/*.[ch] $(STANDALONE)/threads/base/* src/node/mailbox*.c src/node/*.h) src/node/reduce.c config/hardening.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(CLANG) $(LANGUAGE) $(WARNINGS) $(THREADS_FLAGS) -Isrc -O1 -g -fsanitize=thread $(filter %.c,$^) -o $@

fuzz: $(FUZZERS:%=$(HARDENING)/fuzz_%)
	@$(RUN_SETTINGS) PYTHONPATH=tests $(PYTHON) tests/hardening/fuzzing.py $(FUZZ_SECONDS) $(FUZZERS)

soak: $(HARDENING)/soak $(SHIMS)
	@$(RUN_SETTINGS) LAUNCH_TIMEOUT=7200 tests/launch $(SOAK_LAYOUT) $< -exchanges $(EXCHANGES) -malloc_debug

# Through the compiler's name, so that the programs which the tests compile can load the library too. MPI does not free
# all its memory, so leaks are left to -malloc_dump. The checking executor catches its own faults.
ifdef SANITIZE
PETSC_CC += -fsanitize=address,undefined -fno-sanitize-recover=all
RUN_SETTINGS += SANITIZE=1 ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1:handle_segv=0:suppressions=$(CURDIR)/tests/hardening/address.supp
endif

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)-sanitized SANITIZE=1 CFLAGS='-O1 -g' CUDA=no FORTRAN=no CLANG=none
