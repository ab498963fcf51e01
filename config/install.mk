# install, uninstall, dist and test-packages. See docs/installing.md.
PREFIX     ?= /usr/local
PYTHON_DIR ?= $(PREFIX)/lib/python

.PHONY: install uninstall dist test-packages

empty :=
space := $(empty) $(empty)
# Unlike abspath, this allows spaces. Some shells leave the tilde in PREFIX=~/folder.
absolute = $(if $(filter /%,$(firstword $(1))),$(1),$(if $(filter ~/%,$(firstword $(1))),$(subst ~/,$(HOME)/,$(1)),$(CURDIR)/$(1)))

TO        = '$(DESTDIR)$(call absolute,$(PREFIX))'
TO_PYTHON = '$(DESTDIR)$(call absolute,$(PYTHON_DIR))'/nodeaware
HEADERS  := $(wildcard include/nodeaware/*.h)

# With MPI's own flags in the pkg-config file, a program needs no compiler wrapper.
MPI_FLAGS  = $(shell $(PETSC_CC) -show 2>/dev/null)
# CMake refuses a folder that is not there, and some builds of PETSc name one.
existing   = $(foreach flag,$(1),$(if $(filter -I%,$(flag)),$(if $(wildcard $(flag:-I%=%)),$(flag)),$(flag)))
pkg_config = sed -e 's|@PREFIX@|$(subst $(space),\\ ,$(subst &,\&,$(call absolute,$(PREFIX))))|' -e 's|@VERSION@|$(VERSION)|' \
  -e 's|@INCLUDES@|$(call existing,$(PETSC_INCLUDES) $(filter -I%,$(MPI_FLAGS)))|' -e 's|@FORTRAN_FLAGS@|$(FORTRAN_FLAGS)|' \
  -e 's|@LIBS@|$(PETSC_LIBS) $(filter -L% -l%,$(MPI_FLAGS)) -lm|' config/$(1).pc.in | \
  install -m 644 /dev/stdin $(TO)/lib/pkgconfig/$(1).pc

install: all
	install -d $(TO)/bin $(TO)/lib/pkgconfig $(TO)/include/nodeaware $(TO_PYTHON)
	install $(BUILD)/lib/$(LIBRARY_FILE) $(MODULES) $(CUDA_LIBRARY) $(DEVICE_LIBRARIES) $(TO)/lib
	ln -sf $(LIBRARY_FILE) $(TO)/lib/$(SONAME)
	ln -sf $(SONAME) $(TO)/lib/libnodeaware.so
	install $(SOLVER) $(RUNNER) $(TO)/bin
	install -D -m 644 -t $(TO)/lib/nodeaware_run $(RUNNER_SOURCES)
	install -m 644 include/nodeaware.h $(TO)/include
	install -m 644 $(HEADERS) $(TO)/include/nodeaware
	@$(call pkg_config,nodeaware)
	install -m 644 $(PYTHON_SOURCES) $(TO_PYTHON)
	rm -f $(TO_PYTHON)/$(SONAME) && ln -sr $(TO)/lib/$(SONAME) $(TO_PYTHON)/$(SONAME)
ifneq ($(PETSC_FC),)
	install -m 644 $(FORTRAN_LIBRARY) $(TO)/lib
	install -m 644 $(FORTRAN_MODULES) $(TO)/include/nodeaware
	@$(call pkg_config,nodeaware-fortran)
endif

# By name, whatever this build holds. Folders that other software may share stay.
uninstall:
	rm -f $(addprefix $(TO)/bin/,$(notdir $(SOLVER) $(RUNNER))) $(TO)/include/nodeaware.h
	rm -rf $(TO)/lib/nodeaware_run
	rm -f $(addprefix $(TO)/include/nodeaware/,$(notdir $(HEADERS) $(FORTRAN_MODULES)))
	rm -f $(addprefix $(TO)/lib/,libnodeaware.so $(SONAME) $(LIBRARY_FILE) $(foreach name,cuda hip sycl,libnodeaware_$(name).so) $(notdir $(FORTRAN_LIBRARY)))
	rm -f $(addprefix $(TO)/lib/,$(notdir $(CORE) $(FFTW_MODULE) $(OPENMP_MODULE)))
	rm -f $(TO)/lib/pkgconfig/nodeaware.pc $(TO)/lib/pkgconfig/nodeaware-fortran.pc
	rm -f $(addprefix $(TO_PYTHON)/,$(notdir $(PYTHON_SOURCES)) $(SONAME) __pycache__/*.pyc)
	@for folder in $(TO_PYTHON)/__pycache__ $(TO_PYTHON) $(TO)/include/nodeaware; do \
	  test ! -d "$$folder" || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

ARCHIVE := $(BUILD)/nodeaware-$(VERSION).tar.gz

dist:
	@test -e .git || { echo 'make dist needs a git checkout.' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'The archive holds the last commit, without the changes since.' >&2
	@mkdir -p $(BUILD)
	git archive --prefix=nodeaware-$(VERSION)/ --output=$(ARCHIVE) HEAD

# Several whole builds, so not part of `make test`.
test-packages:
	@$(RUN_SETTINGS) TEST_PACKAGES=yes $(PYTHON) tests/run.py $(or $(TESTS),test_packages)
