# HIP=yes builds the executor for AMD's cards, from the CUDA library's sources. `make compile-hip` checks that it compiles.
HIPCC     ?= hipcc
HIP_FOUND := $(shell command -v $(HIPCC))
HIP_DIR   ?= $(abspath $(dir $(realpath $(HIP_FOUND)))..)
HIPSPARSE ?= $(if $(wildcard $(HIP_DIR)/include/hipsparse/hipsparse.h),yes,no)

HIP_CARDS := gfx90a gfx940 gfx941 gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1200 gfx1201
# The compiler is asked once, and only if something is compiled.
HIP_ARCHS ?= $(eval HIP_ARCHS := $(shell config/configure-hip $(HIPCC) $(HIP_CARDS)))$(HIP_ARCHS)

ifneq ($(filter yes,$(HIP))$(filter compile-hip,$(MAKECMDGOALS)),)
ifeq ($(HIP_FOUND),)
$(error The HIP executor needs $(HIPCC), which is not on the path)
endif
endif

HIP_FLAGS   := -DNODEAWARE_HIP -D__HIP_PLATFORM_AMD__ $(addprefix -isystem ,$(filter-out /usr/include,$(HIP_DIR)/include))
HIP_INPUTS  := $(DEVICE_INPUTS) $(wildcard src/device/hip/*.h) config/hip.mk
HIP_SOURCES := src/device/cuda/runtime.c src/device/hip/dots.c
HIP_LIBS    := -shared -Wl,--no-undefined $(foreach path,$(filter-out /usr/lib,$(HIP_DIR)/lib),-L$(path) -Wl,-rpath,$(path)) \
  -lamdhip64 -lstdc++ -ldl
# A complex scalar is a structure there, whose imaginary part the bodies leave to be zero.
HIP_COMPILE  = HIP_PLATFORM=amd $(HIPCC) -x hip -std=c++17 -O3 -fPIC -fvisibility=hidden $(WARNINGS) \
  -Wno-missing-field-initializers $(HIP_FLAGS) -Isrc $(NUMBER_TYPES) \
  $(addprefix --offload-arch=,$(or $(HIP_ARCHS),$(error $(HIPCC) knows none of $(HIP_CARDS))))

# hip_library FILE, FOLDER OF ITS OBJECTS, WHETHER IT USES HIPSPARSE
define hip_library
$(1): $(HIP_SOURCES) $(2)/kernels.o $(if $(filter yes,$(3)),src/device/cuda/sparse.c,$(2)/csr.o) $(HIP_INPUTS)
	@mkdir -p $$(@D)
	$$(call quietly,LD) $$(DEVICE_COMPILE) $(HIP_FLAGS) $$(LDFLAGS) $$(filter %.c %.o,$$^) \
	  $(if $(filter yes,$(3)),-DNODEAWARE_HIPSPARSE -lhipsparse) $$(HIP_LIBS) -o $$@
endef

$(BUILD)/hip/%/kernels.o: src/device/cuda/kernels.cu $(HIP_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,HIPCC) $(HIP_COMPILE) -c $< -o $@

$(BUILD)/hip/%/csr.o: src/device/hip/csr.cu $(HIP_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,HIPCC) $(HIP_COMPILE) -c $< -o $@

ifeq ($(HIP),yes)
HIP_LIBRARY      := $(BUILD)/lib/libnodeaware_hip.so
DEVICE_LIBRARIES += $(HIP_LIBRARY)
all: $(HIP_LIBRARY)
$(eval $(call hip_library,$(HIP_LIBRARY),$(BUILD)/hip/objects,$(HIPSPARSE)))
endif

# Real and complex scalars, each with hipSPARSE and without, whatever this PETSc has.
.PHONY: compile-hip
$(BUILD)/hip/real/%: NUMBER_TYPES :=
$(BUILD)/hip/complex/%: NUMBER_TYPES := -DNODEAWARE_COMPLEX -DNODEAWARE_INDEX64
$(BUILD)/hip/real/%: WARNINGS += -Werror
$(BUILD)/hip/complex/%: WARNINGS += -Werror
$(foreach folder,$(BUILD)/hip/real $(BUILD)/hip/complex,$(foreach sparse,$(sort no $(HIPSPARSE)), \
  $(eval $(call hip_library,$(folder)/hipsparse-$(sparse).so,$(folder),$(sparse))) \
  $(eval compile-hip: $(folder)/hipsparse-$(sparse).so)))
