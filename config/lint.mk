# `make lint` checks the sources, and `make format` rewrites them. A C file is checked again only after it changes.
CLANG_FORMAT ?= clang-format
CLANG_TIDY   ?= clang-tidy
SHELLCHECK   ?= shellcheck
LINT_JOBS    ?= $(shell getconf _NPROCESSORS_ONLN)

# Each release of ruff and mypy finds new things, so they are pinned in an environment of their own.
LINT_ENVIRONMENT := .cache/lint
RUFF             := $(LINT_ENVIRONMENT)/bin/ruff
MYPY             := $(LINT_ENVIRONMENT)/bin/mypy

LINT_FILES   = $(sort $(shell find $(wildcard .ci bindings config docs include plugins src tests tools tutorials) \
  -name __pycache__ -prune -o -type f -print))
scripts_for  = $(shell awk 'FNR == 1 { if (/^.!.*[\/ ]$(1)( |$$)/) print FILENAME; nextfile }' $(LINT_FILES))
C_FILES      = $(filter %.c %.h %.cu %.cpp,$(LINT_FILES))
SHELL_FILES  = $(sort $(filter %.sh,$(LINT_FILES)) $(call scripts_for,(ba)?sh))
PYTHON_FILES = $(sort $(filter %.py,$(LINT_FILES)) $(call scripts_for,python3?))

# clang-tidy does not go through the MPI wrapper, which may be all that knows where mpi.h is.
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PETSC_CC) -show 2>/dev/null)))
# CUDA's, HIP's, SLEPc's and SimGrid's users are compiled only where those are.
NOT_COMPILED := $(if $(CUDA_LIBRARY),,src/device/cuda/%) $(if $(wildcard $(PETSC_PREFIX)/include/slepceps.h),,tests/languages/%)
NOT_COMPILED += $(if $(SIMGRID_LIBS),,tests/study/simulator/network.c)
NOT_COMPILED += $(if $(HIP_FOUND),,src/device/hip/%) src/device/sycl/%
LINT_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.checked,$(filter-out $(NOT_COMPILED),$(filter %.c,$(LINT_FILES))))
LINT_CHECKS := lint-layout lint-includes lint-pages lint-shell lint-python lint-types lint-c lint-fortran

.PHONY: lint format lint-tools $(LINT_CHECKS)

lint:
	@$(MAKE) --no-print-directory --keep-going --output-sync --jobs=$(LINT_JOBS) $(LINT_CHECKS)

format: lint-tools
	$(call quietly,clang-format) $(CLANG_FORMAT) -i $(C_FILES)
	$(call quietly,ruff) $(RUFF) check --quiet --select I --fix $(PYTHON_FILES) && $(RUFF) format --quiet $(PYTHON_FILES)

lint-tools: $(LINT_ENVIRONMENT)/.complete

$(LINT_ENVIRONMENT)/.complete: config/lint-requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

lint-layout:
	$(call quietly,CHECK) $(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-includes:
	$(call quietly,CHECK) $(PYTHON) config/check-includes .

lint-pages:
	$(call quietly,CHECK) $(PYTHON) -B config/check-pages .

lint-shell:
	$(call quietly,CHECK) $(SHELLCHECK) --external-sources $(SHELL_FILES)

lint-python: lint-tools
	$(call quietly,CHECK) $(RUFF) check --quiet $(PYTHON_FILES) && $(RUFF) format --quiet --diff $(PYTHON_FILES)

lint-types: lint-tools
	$(call quietly,CHECK) $(MYPY) --config-file config/mypy.ini $(filter-out tests/%,$(PYTHON_FILES))

lint-c: $(LINT_STAMPS)

# The compiler's warnings, in a build of their own.
lint-fortran:
ifneq ($(PETSC_FC),)
	@$(MAKE) --no-print-directory --silent BUILD=$(BUILD)/lint/fortran WERROR=1 fortran-objects
endif

ifneq ($(filter x86_64%,$(TARGET_MACHINE)),)
$(BUILD)/lint/%_avx2.checked: INSTRUCTION_SET := -mavx2 -mfma
$(BUILD)/lint/%_avx512.checked: INSTRUCTION_SET := -mavx512f -mfma
endif

# CUDA's and HIP's C files are checked where their headers are.
$(BUILD)/lint/src/device/cuda/%.checked: INSTRUCTION_SET := $(CUDA_FLAGS)
$(BUILD)/lint/src/device/hip/%.checked: INSTRUCTION_SET = $(HIP_FLAGS)

# NEON's files are empty for any other processor, so clang-tidy reads them for AArch64 where its headers are.
$(BUILD)/lint/src/kernels/cpu/arm/%.checked: TIDY_TARGET := $(if $(wildcard /usr/aarch64-linux-gnu/include),--target=aarch64-linux-gnu)

# Each PetscCall() doubles a function's paths, so the analyzer often spends its whole budget. This is a third of its default.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=75000

# The warnings that need the optimiser come from a build with WERROR=1.
$(BUILD)/lint/%.checked: %.c .clang-tidy config/lint.mk $(BUILD)/config.mk makefile
	@mkdir -p $(@D)
	$(call quietly,CHECK) $(COMPILE) $(INSTRUCTION_SET) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.checked=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(MPI_INCLUDES) $(INSTRUCTION_SET) $(CPPFLAGS) \
	  $(TIDY_TARGET) $(ANALYZER_BUDGET) -fno-caret-diagnostics
	@touch $@

-include $(wildcard $(LINT_STAMPS:.checked=.d))
