# `make study` simulates a cluster with SimGrid, which nothing else needs. STUDY=--small takes a few seconds.
SIMGRID_FLAGS ?= $(shell pkg-config --cflags simgrid 2>/dev/null)
SIMGRID_LIBS  ?= $(shell pkg-config --libs simgrid 2>/dev/null)
SIMULATOR     := $(BUILD)/tests/study/simulate

# The library's planner is linked as it is. Its calls of each function F that has a STAND_IN(type, F) go there instead.
SIMULATOR_SOURCES := $(call sources,tests/study/simulator)
STAND_INS          = $(shell sed -n 's/^STAND_IN.[^,]*, \([A-Za-z_]*\).*/-Wl,--wrap=\1/p' $(SIMULATOR_SOURCES))

.PHONY: study
$(BUILD)/obj/tests/study/simulator/%.o $(BUILD)/lint/tests/study/simulator/%.checked: INCLUDES += $(SIMGRID_FLAGS)

# SimGrid has an MPI of its own, so the real one comes first.
$(SIMULATOR): $(call objects,$(SIMULATOR_SOURCES)) $(BUILD)/obj/libsupport.a $(BUILD)/obj/libinner.a config/study.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -Wl,--as-needed,--allow-shlib-undefined $(STAND_INS) $(filter %.o %.a,$^) $(PETSC_LIBS) \
	  $(filter -L% -l%,$(MPI_PATHS)) $(SIMGRID_LIBS) -pthread -lrt -ldl -lm -o $@

ifneq ($(SIMGRID_LIBS),)
# The system's SimGrid need not suit PETSc's compiler, so the tests use it only where `make study` has.
programs: $(wildcard $(SIMULATOR))

study: $(SIMULATOR)
	@$(PYTHON) -B tests/study/study.py $(SIMULATOR) $(BUILD)/study $(STUDY)
	@PYTHONPATH=tools $(PYTHON) -B tests/study/charts.py $(BUILD)/study
else
study:
	@echo 'make study needs SimGrid (libsimgrid-dev on Debian). Set SIMGRID_FLAGS and SIMGRID_LIBS if pkg-config lacks it.' >&2
	@false
endif
