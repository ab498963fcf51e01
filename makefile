# Targets: all (default), demo, test, bench, install and clean. docs/contributing.md has the others.
BUILD    ?= build
CFLAGS   ?= -O2 -g
NP       ?= 2
MATRICES ?= $(wildcard ../shared/matrices)
PYTHON   ?= python3
VERSION  := 0.2.0

.DEFAULT_GOAL := all
.PHONY: all programs demo test test-matrix bench clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

# These goals need no PETSc.
ifneq ($(filter-out clean dist docs uninstall test-matrix test-gpu-kernels,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/config.mk
endif

# Rewritten only when PETSc changes, which then rebuilds everything.
$(BUILD)/config.mk: FORCE
	@mkdir -p $(@D)
	@PETSC_DIR='$(PETSC_DIR)' PETSC_ARCH='$(PETSC_ARCH)' FFTW='$(FFTW)' FFTW_DIR='$(FFTW_DIR)' ZLIB='$(ZLIB)' \
	  config/configure >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

SOLVER           := $(BUILD)/bin/nodeaware-solve
SOLVER_SOURCES   := $(call sources,src/io tools) src/base/collective.c
SUPPORT_SOURCES  := $(call sources,tests/support)
PROGRAM_SOURCES  := $(filter-out $(SUPPORT_SOURCES) tests/device/checking/% tests/device/kernels/% tests/shims/% \
  tests/languages/% tests/hardening/standalone/% tests/study/simulator/%,$(call sources,tests tutorials))
PROGRAMS         := $(patsubst %.c,$(BUILD)/%,$(PROGRAM_SOURCES))
SHIMS            := $(patsubst %.c,$(BUILD)/%.so,$(call sources,tests/shims))

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Werror=implicit-function-declaration $(if $(WERROR),-Werror)
INCLUDES := -Iinclude -Isrc -Iplugins -Itests $(patsubst -I%,-isystem %,$(PETSC_INCLUDES))
LANGUAGE := -std=gnu11 -D_GNU_SOURCE $(NUMBER_TYPES) $(FFTW_FLAGS) $(ZLIB_FLAGS)
# The kernels choose where to fuse a multiply and an add, so that every format rounds alike.
COMPILE   = $(PETSC_CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(OPENMP) -fPIC -fvisibility=hidden -ffp-contract=off $(CPPFLAGS) $(CFLAGS)
LINK      = $(PETSC_CC) $(CFLAGS) $(LDFLAGS)
quietly   = $(if $(V),,@echo '$(1) $@';)

# A short inner loop that straddles a cache line runs at half speed.
ifneq ($(filter x86_64%,$(TARGET_MACHINE)),)
$(BUILD)/obj/%_avx2.o: INSTRUCTION_SET := -mavx2 -mfma -falign-loops=64
$(BUILD)/obj/%_avx512.o: INSTRUCTION_SET := -mavx512f -mfma -falign-loops=64
endif

# At -O2 gcc vectorises only loops whose length it knows.
$(BUILD)/obj/src/pencil/%.o: INSTRUCTION_SET := -ftree-vectorize

include config/library.mk

# left_out PART, REASON
left_out = $(if $(2),$(info Leaving out $(1): $(2).))

all: $(LIBRARY) $(SOLVER)
	@: $(call left_out,transforms and pencilpoisson,$(NO_FFTW)) $(call left_out,threads,$(NO_OPENMP))
	@: $(call left_out,gzip input for nodeaware-solve,$(NO_ZLIB)) $(call left_out,the CUDA executor,$(NO_CUDA))
	@: $(call left_out,the Fortran module,$(NO_FORTRAN))

programs: all $(PROGRAMS) $(SHIMS)

$(BUILD)/obj/%.o: %.c $(BUILD)/config.mk makefile
	@mkdir -p $(@D)
	$(call quietly,CC) $(COMPILE) $(INSTRUCTION_SET) -MMD -MP -c $< -o $@

$(SOLVER): $(call objects,$(SOLVER_SOURCES)) $(LIBRARY)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN' $(PETSC_LIBS) $(ZLIB_LIBS) -lm -o $@

$(BUILD)/obj/libsupport.a: $(call objects,$(SUPPORT_SOURCES) $(call sources,src/io) src/base/collective.c)
	$(call quietly,AR) rm -f $@ && $(AR) rcs $@ $^

# As needed, so that a program which calls nothing of ours meets the library only through -dll_append.
# Most of a link's time would go into checking the libraries that PETSc needs.
$(PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/libsupport.a $(LIBRARY)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -Wl,--as-needed,--allow-shlib-undefined $^ -Wl,-rpath,$(abspath $(BUILD)/lib) $(PETSC_LIBS) $(or $(FFTW_MPI_LIBS),$(FFTW_LIBS)) $(ZLIB_LIBS) -lm -o $@

$(BUILD)/tests/shims/%.so: $(BUILD)/obj/tests/shims/%.o
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -shared $^ -o $@

RUN_SETTINGS = BUILD='$(abspath $(BUILD))' MPIEXEC='$(MPIEXEC)' MATRICES='$(abspath $(MATRICES))' NUMBER_TYPES='$(NUMBER_TYPES)' \
  PETSC_PREFIX='$(PETSC_PREFIX)' PETSC_CC='$(PETSC_CC)' PETSC_INCLUDES='$(PETSC_INCLUDES)' PETSC_LIBS='$(PETSC_LIBS)'

demo: all
	@$(RUN_SETTINGS) tools/demo '$(NP)' '$(MATRIX)'

test: programs
	@$(RUN_SETTINGS) $(PYTHON) tests/run.py $(TESTS)

test-matrix:
	@tests/matrix $(PETSCS)

bench: programs
	@$(RUN_SETTINGS) PYTHONPATH=tests:tests/upstream $(PYTHON) tests/bench/run.py $(BENCHMARKS)

clean:
	rm -rf $(BUILD)

include config/device.mk
include config/docs.mk
include config/hardening.mk
include config/arm.mk
include config/hip.mk
include config/sycl.mk
include config/languages.mk
include config/install.mk
include config/study.mk
include config/sweep.mk
-include config/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
