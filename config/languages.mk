# The Fortran and Python modules. FORTRAN=no leaves the first out; so does a Fortran compiler that does not suit PETSc.
FFLAGS ?= -O2 -g

ifneq ($(filter %config.mk,$(MAKEFILE_LIST)),)
include $(BUILD)/fortran.mk
endif

$(BUILD)/fortran.mk: FORCE
	@FORTRAN='$(FORTRAN)' config/configure-fortran $@ '$(PETSC_PREFIX)' $(PETSC_LIBS) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

fortran_objects = $(patsubst %.F90,$(BUILD)/obj/%.F90.o,$(1))
fortran_modules = $(call fortran_objects,$(patsubst %,bindings/fortran/nodeaware_%.F90,$(1)))

# An archive of its own, so that C programs never need a Fortran run-time library.
FORTRAN_LIBRARY  := $(BUILD)/lib/libnodeaware_fortran.a
FORTRAN_SOURCES  := $(wildcard bindings/fortran/*.F90)
FORTRAN_MODULES  := $(patsubst bindings/fortran/%.F90,$(BUILD)/include/%.mod,$(FORTRAN_SOURCES))
FORTRAN_PROGRAMS := $(patsubst %.F90,$(BUILD)/%,$(wildcard tutorials/*.F90 tests/languages/*.F90))
FORTRAN_COMPILE   = $(PETSC_FC) $(FORTRAN_FLAGS) $(FORTRAN_WARNINGS) $(if $(WERROR),-Werror) -I$(BUILD)/include \
  $(PETSC_INCLUDES) $(FFLAGS)
FORTRAN_USERS    := $(patsubst $(BUILD)/%,$(BUILD)/obj/%.F90.o,$(FORTRAN_PROGRAMS))

.PHONY: fortran-objects
fortran-objects: $(FORTRAN_USERS)

ifneq ($(PETSC_FC),)
all: $(FORTRAN_LIBRARY)
programs: $(FORTRAN_PROGRAMS)
endif

$(BUILD)/obj/%.F90.o: %.F90 $(BUILD)/config.mk $(BUILD)/fortran.mk config/languages.mk
	@mkdir -p $(@D) $(BUILD)/include
	$(call quietly,FC) $(FORTRAN_COMPILE) -fPIC $(FORTRAN_MODULE_FLAG)$(BUILD)/include -c $< -o $@

# The file says why. Only gfortran has FORTRAN_FLAGS.
$(call fortran_modules,strides): private FORTRAN_COMPILE += $(if $(FORTRAN_FLAGS),-fcheck=no-bounds -fno-bounds-check)

# A module is compiled before its users.
$(call fortran_objects,$(filter-out %/nodeaware_c.F90,$(FORTRAN_SOURCES))): $(call fortran_objects,bindings/fortran/nodeaware_c.F90)
$(call fortran_modules,arrays arrays_xyz): $(call fortran_modules,settings)
$(call fortran_modules,arrays_xyz): $(call fortran_modules,strides)
$(call fortran_modules,solvers poisson): $(call fortran_modules,c_solvers)
$(call fortran_objects,bindings/fortran/nodeaware.F90): $(call fortran_objects,$(filter-out %/nodeaware.F90,$(FORTRAN_SOURCES)))
$(FORTRAN_USERS): $(FORTRAN_LIBRARY)

$(FORTRAN_LIBRARY): $(call fortran_objects,$(FORTRAN_SOURCES))
	@mkdir -p $(@D)
	$(call quietly,AR) rm -f $@ && $(AR) rcs $@ $^

$(FORTRAN_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.F90.o $(FORTRAN_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(call quietly,LD) $(PETSC_FC) $(FFLAGS) $(LDFLAGS) -Wl,--as-needed $^ -Wl,-rpath,$(abspath $(BUILD)/lib) $(PETSC_LIBS) -o $@

RUN_SETTINGS += PETSC_FC='$(PETSC_FC)' NO_FORTRAN='$(NO_FORTRAN)'

# The Python package finds its library through a link in its own folder.
PYTHON_SOURCES := $(wildcard bindings/python/nodeaware/*.py) bindings/python/nodeaware/py.typed
PYTHON_PACKAGE := $(BUILD)/lib/python/nodeaware

all: $(addprefix $(PYTHON_PACKAGE)/,$(notdir $(PYTHON_SOURCES)) $(SONAME))

$(PYTHON_PACKAGE)/%: bindings/python/nodeaware/%
	@install -D -m 644 $< $@

$(PYTHON_PACKAGE)/$(SONAME): | $(LIBRARY)
	@mkdir -p $(@D)
	@ln -sf ../../$(SONAME) $@

RUNNER         := $(BUILD)/bin/nodeaware-run
RUNNER_SOURCES := $(wildcard bindings/python/nodeaware_run/*.py)

all: $(RUNNER)

$(RUNNER): tools/nodeaware-run $(RUNNER_SOURCES)
	@install -D -m 644 -t $(BUILD)/lib/nodeaware_run $(RUNNER_SOURCES)
	@install -D $< $@
