# The loader, and the libraries that it opens. docs/architecture.md says why they are apart.

# PETSc derives the entry point from the plain name. Linked programs ask for the soname, whose number changes only if
# a public function does.
LIBRARY       := $(BUILD)/lib/libnodeaware.so
SONAME        := libnodeaware.so.0
LIBRARY_FILE  := libnodeaware.so.$(VERSION)
CORE          := $(BUILD)/lib/libnodeaware-core.so
FFTW_MODULE   := $(BUILD)/lib/libnodeaware-fftw.so
OPENMP_MODULE := $(BUILD)/lib/libnodeaware-openmp.so
MODULES       := $(CORE) $(if $(FFTW_LIBS),$(FFTW_MODULE)) $(if $(OPENMP),$(OPENMP_MODULE))

LOADER_SOURCES := $(call sources,plugins/loader) plugins/enum_names.c src/base/module.c src/base/receipt.c
CORE_SOURCES   := $(filter-out src/io/% $(wildcard src/device/*/*.c) plugins/loader/% %_module.c,$(call sources,src plugins))

# As needed, because the compiler's wrapper adds MPI to every link.
SHARED := -shared -Wl,--version-script,config/exports.map -Wl,-z,nodelete -Wl,--as-needed

$(BUILD)/obj/public_functions.h: config/list-functions.awk $(wildcard include/*.h include/*/*.h)
	@mkdir -p $(@D)
	$(call quietly,AWK) awk -f $^ >$@

LOADER_OUTPUTS := $(BUILD)/obj/plugins/loader/loader.o $(BUILD)/lint/plugins/loader/loader.checked
$(LOADER_OUTPUTS): $(BUILD)/obj/public_functions.h
$(LOADER_OUTPUTS): INCLUDES += -I$(BUILD)/obj

$(BUILD)/lib/$(LIBRARY_FILE): $(call objects,$(LOADER_SOURCES)) $(MODULES) config/exports.map config/library.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) $(SHARED) -Wl,-soname,$(SONAME) $(filter %.o,$^) -ldl -o $@

$(LIBRARY): $(BUILD)/lib/$(LIBRARY_FILE)
	@ln -sf $(LIBRARY_FILE) $(@D)/$(SONAME)
	@ln -sf $(SONAME) $@

# Its own calls of public functions need not pass through the loader.
$(CORE): $(call objects,$(CORE_SOURCES)) config/exports.map config/library.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) $(SHARED) -Wl,-Bsymbolic-functions $(filter %.o,$^) $(PETSC_LIBS) -pthread -lrt -ldl -lm -o $@

$(OPENMP_MODULE): $(call objects,src/kernels/cpu/openmp_module.c) config/exports.map config/library.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) $(SHARED) $< $(OPENMP) -o $@

# It gets its own copy of every library that it needs, and a process can hold only one of a sanitizer's.
$(FFTW_MODULE): src/pencil/fft/fftw_module.c src/pencil/fft/fftw.h config/exports.map config/library.mk $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(filter-out -fsanitize=%,$(COMPILE) $(LDFLAGS)) $(SHARED) $< $(FFTW_LIBS) -lm -o $@

# The library hides its inner functions, so a test of those takes them from here.
$(BUILD)/obj/libinner.a: $(call objects,$(CORE_SOURCES))
	$(call quietly,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/schwarz/parts: $(BUILD)/obj/libinner.a
