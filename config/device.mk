# The devices' libraries, and the checks that need a GPU. CUDA=no leaves CUDA out; NVCC names its compiler.
NVCC          ?= $(if $(filter no,$(CUDA)),,$(shell command -v nvcc))
CUDA_DIR      ?= $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_ARCHS    ?= 80 90
NCCL_DIR      ?= $(patsubst %/include/nccl.h,%,$(firstword $(wildcard $(CUDA_DIR)/include/nccl.h /usr/include/nccl.h)))
NVSHMEM_DIR   ?= $(patsubst %/include/nvshmem_host.h,%,$(firstword $(wildcard $(foreach dir,$(CUDA_DIR) $(NVSHMEM_HOME) /usr,$(dir)/include/nvshmem_host.h))))

# Neither PETSc nor MPI reaches these.
DEVICE_COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(NUMBER_TYPES) $(WARNINGS) -Isrc -Itests -fPIC -fvisibility=hidden \
  $(CPPFLAGS) $(CFLAGS)
DEVICE_HEADERS := $(wildcard src/kernels/*.h src/device/backend.h src/device/kernels/*.h src/device/cuda/*.h tests/device/*/*.h)
DEVICE_INPUTS  := $(DEVICE_HEADERS) config/device.mk $(if $(PETSC_PREFIX),$(BUILD)/config.mk)
# Without PETSc the number types may be others, so those files are kept apart.
DEVICE_BUILD   := $(BUILD)$(if $(PETSC_PREFIX),,/standalone)
# These take NVSHMEM's folder. It is searched last, since it may hold another CUDA.
nvshmem_flags   = $(if $(1),-DNODEAWARE_NVSHMEM -idirafter $(1)/include)
nvshmem_libs    = $(if $(1),$(foreach path,$(filter-out /usr/lib%,$(abspath $(1)/lib64 $(1)/lib)),-L$(path) -Wl,-rpath,$(path)) -l:libnvshmem_host.so.3)
CUDA_FLAGS     := -isystem $(CUDA_DIR)/include $(if $(NCCL_DIR),-DNODEAWARE_NCCL -idirafter $(NCCL_DIR)/include)
CUDA_FLAGS     += $(call nvshmem_flags,$(NVSHMEM_DIR))
CUDA_PATHS     := $(sort $(wildcard $(foreach dir,$(CUDA_DIR) $(filter-out /usr,$(NCCL_DIR)),$(dir)/lib64 $(dir)/lib)))
KERNEL_CHECKS  := $(DEVICE_BUILD)/tests/device/kernels
CHECKING       := $(BUILD)/lib/libnodeaware_checking.so

# Machine code for each architecture, and the last one's PTX for newer cards.
NVCC_FLAGS := -O3 -Xcompiler -fPIC,-fvisibility=hidden,-Wall $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
  -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
CUDA_LIBS  := -shared -Wl,--no-undefined $(foreach path,$(CUDA_PATHS),-L$(path) -Wl,-rpath,$(path)) -lcudart -lcublas -lcusparse \
  -lcufft $(if $(NCCL_DIR),-l:libnccl.so.2) $(call nvshmem_libs,$(NVSHMEM_DIR)) -lstdc++ -ldl

ifeq ($(NVCC),)
NO_CUDA := $(if $(filter no,$(CUDA)),CUDA=no was given,nvcc is not on the path)
else ifneq ($(filter %config.mk,$(MAKEFILE_LIST))$(filter test-gpu-kernels,$(MAKECMDGOALS)),)
include $(BUILD)/cuda.mk
endif
CUDA_LIBRARY := $(if $(NO_CUDA),,$(DEVICE_BUILD)/lib/libnodeaware_cuda.so)

$(BUILD)/cuda.mk: FORCE
	@mkdir -p $(@D)
	@config/configure-cuda $@ '$(NVCC) $(NVCC_FLAGS)' '$(CC) $(CUDA_FLAGS)' '$(LDFLAGS) $(CUDA_LIBS)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.PHONY: test-gpu test-gpu-kernels bench-gpu count-gpu
all: $(CUDA_LIBRARY)
programs: $(CHECKING) $(KERNEL_CHECKS)

$(DEVICE_BUILD)/obj/cuda_kernels.o: src/device/cuda/kernels.cu $(DEVICE_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,NVCC) $(NVCC) $(NVCC_FLAGS) -Isrc $(NUMBER_TYPES) $(if $(WERROR),-Werror all-warnings) -c $< -o $@

$(DEVICE_BUILD)/lib/libnodeaware_cuda.so: $(wildcard src/device/cuda/*.c) $(DEVICE_BUILD)/obj/cuda_kernels.o $(DEVICE_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(DEVICE_COMPILE) $(CUDA_FLAGS) $(LDFLAGS) $(filter %.c %.o,$^) $(CUDA_LIBS) -o $@

# Compiles and links the CUDA library with NVSHMEM, apart from the one in use, and runs nothing. So of conda-forge's
# packages it takes only the headers and the library.
.PHONY: compile-nvshmem
compile-nvshmem: FETCHED_NVSHMEM := $(if $(NVSHMEM_DIR),,.cache/nvshmem)
compile-nvshmem: $(if $(NO_CUDA),,$(wildcard src/device/cuda/*.c) $(DEVICE_BUILD)/obj/cuda_kernels.o)
	@: $(if $(NO_CUDA),$(error NVSHMEM needs CUDA, but $(NO_CUDA)))
	@$(if $(FETCHED_NVSHMEM),config/create-environment $(FETCHED_NVSHMEM) --no-deps 'libnvshmem-dev=3' libnvshmem3)
	@mkdir -p $(DEVICE_BUILD)/nvshmem
	$(DEVICE_COMPILE) $(CUDA_FLAGS) $(call nvshmem_flags,$(FETCHED_NVSHMEM)) $(LDFLAGS) $^ $(CUDA_LIBS) \
	  $(call nvshmem_libs,$(FETCHED_NVSHMEM)) -o $(DEVICE_BUILD)/nvshmem/libnodeaware_cuda.so

$(CHECKING): $(call objects,$(wildcard tests/device/checking/*.c))
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -shared $^ $(PETSC_LIBS) -lm -o $@

$(KERNEL_CHECKS): $(wildcard tests/device/kernels/*.c) $(wildcard src/kernels/reference/*.c) $(DEVICE_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(DEVICE_COMPILE) $(LDFLAGS) $(filter %.c,$^) -ldl -lm -o $@

# The library hides its kernels, so their test links to them itself.
$(BUILD)/tests/vec/twins $(BUILD)/tests/vec/block_twins: $(call objects,$(filter src/kernels/%,$(CORE_SOURCES)))

# The checks run on one machine.
test-gpu test-gpu-kernels bench-gpu: export NCCL_SOCKET_IFNAME ?= lo
test-gpu test-gpu-kernels bench-gpu: export NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME ?= lo

test-gpu-kernels: $(CUDA_LIBRARY) $(KERNEL_CHECKS)
	@: $(if $(NO_CUDA),$(error These checks need CUDA, but $(NO_CUDA)))
	timeout 600 $(KERNEL_CHECKS) $(CUDA_LIBRARY) time

test-gpu: test-gpu-kernels programs
	@$(RUN_SETTINGS) DEVICE_EXECUTOR=cuda $(PYTHON) tests/run.py test_device $(TESTS)

bench-gpu: test-gpu-kernels programs
	@$(RUN_SETTINGS) DEVICE_EXECUTOR=cuda PYTHONPATH=tests $(PYTHON) tests/bench/gpu.py

count-gpu: programs
	@$(RUN_SETTINGS) DEVICE_EXECUTOR=checking PYTHONPATH=tests $(PYTHON) tests/bench/gpu.py

.PHONY: install-arm install-hip test-devices
install-arm:
	@config/install-debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

install-hip:
	@config/install-debian hipcc libamdhip64-dev libhipsparse-dev

# One by one, since each make looks for its compilers when it starts.
test-devices:
	@for goal in install-arm install-hip test-arm compile-hip $(if $(NO_CUDA),,compile-nvshmem) 'test TESTS=test_nvshmem' test-sycl; do \
	  $(MAKE) --no-print-directory $$goal || exit; \
	done
	@: $(call left_out,compiling the calls of NVSHMEM,$(NO_CUDA))
