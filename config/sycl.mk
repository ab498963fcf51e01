# The SYCL executor. SYCL names its compiler, Intel's icpx; without it, only the two goals here build the library.
SYCL_ENVIRONMENT ?= .cache/sycl
SYCL_PACKAGES    := dpcpp_linux-64=2025.3.2 'intel-opencl-rt=2025.3.*'
SYCL_FLAGS       ?= -O2
SYCL_LIBRARY     := $(DEVICE_BUILD)/lib/libnodeaware_sycl.so
SYCL_OBJECTS     := $(patsubst %.cpp,$(DEVICE_BUILD)/obj/%.o,$(wildcard src/device/sycl/*.cpp))

ifeq ($(SYCL),)
SYCL_COMPILER  := $(abspath $(SYCL_ENVIRONMENT))/bin/icpx
SYCL_INSTALLED := $(SYCL_ENVIRONMENT)/.complete
$(SYCL_INSTALLED):
	@config/create-environment $(SYCL_ENVIRONMENT) $(SYCL_PACKAGES)
else
SYCL_COMPILER    := $(abspath $(or $(shell command -v $(SYCL)),$(error SYCL=$(SYCL) is not a program)))
DEVICE_LIBRARIES += $(SYCL_LIBRARY)
all: $(SYCL_LIBRARY)
endif

# conda's compiler learns of its own C++ library from a file that only an activated environment would name.
SYCL_PREFIX = $(abspath $(dir $(SYCL_COMPILER))..)
SYCL_CONFIG = $(addprefix --config=,$(wildcard $(SYCL_PREFIX)/bin/*-conda-*-icpx.cfg))
# By default icpx reorders sums and assumes that there is no NaN. Split, a program compiles only the kernels it runs.
SYCL_COMMAND = $(SYCL_COMPILER) $(SYCL_CONFIG) -fsycl -fp-model=precise -fsycl-device-code-split=per_kernel -fPIC $(SYCL_FLAGS)

$(SYCL_OBJECTS): $(DEVICE_BUILD)/obj/%.o: %.cpp src/device/sycl/sycl_backend.h config/sycl.mk $(DEVICE_INPUTS) | $(SYCL_INSTALLED)
	@mkdir -p $(@D)
	$(call quietly,SYCL) $(SYCL_COMMAND) -std=c++17 -fvisibility=hidden -fno-sycl-id-queries-fit-in-int $(NUMBER_TYPES) \
	  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror) -Isrc -c $< -o $@

# Unlike a RUNPATH, an RPATH also serves the libraries that SYCL's runtime needs in turn.
$(SYCL_LIBRARY): $(SYCL_OBJECTS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(SYCL_COMMAND) -shared $^ -Wl,--no-undefined,--disable-new-dtags,-rpath,$(SYCL_PREFIX)/lib -o $@

.PHONY: compile-sycl test-sycl
compile-sycl: $(SYCL_LIBRARY)

# Otherwise each of the tests' many processes would compile its kernels again.
test-sycl: export SYCL_CACHE_PERSISTENT ?= 1
test-sycl: export SYCL_CACHE_DIR ?= $(abspath $(BUILD))/sycl-cache
# A processor's kernels need the cores on which MPICH's ranks would spin.
test-sycl: export MPIR_CVAR_CH4_PROGRESS_THROTTLE ?= 1
test-sycl: export MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT ?= 1
test-sycl: $(SYCL_LIBRARY) programs
	@$(RUN_SETTINGS) DEVICE_EXECUTOR=sycl $(PYTHON) tests/run.py $(or $(TESTS),test_device)
