# `make sweep` runs PETSc's own suite, stock beside the plugin. SWEEP=--help lists what SWEEP may hold.
.PHONY: sweep

sweep: all $(SHIMS)
	@$(RUN_SETTINGS) PYTHONPATH=tests:tests/upstream $(PYTHON) tests/sweep/sweep.py $(SWEEP)
