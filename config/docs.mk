# `make docs` writes the manual and the reference as HTML. Open $(BUILD)/docs/index.html.
DOCS_ENVIRONMENT ?= .cache/docs
DOCS_SOURCES     := $(BUILD)/obj/docs

.PHONY: docs

# From nothing, because Sphinx reports a broken reference only in a page that it reads anew.
docs: $(DOCS_ENVIRONMENT)/.complete
	@rm -rf $(DOCS_SOURCES) $(BUILD)/docs
	@$(PYTHON) -B config/write-docs . $(DOCS_SOURCES)
	$(call quietly,SPHINX) $(DOCS_ENVIRONMENT)/bin/sphinx-build --quiet --fail-on-warning \
	  --doctree-dir $(DOCS_SOURCES)/.doctrees $(DOCS_SOURCES) $(BUILD)/docs
	@echo 'Open $(BUILD)/docs/index.html'

$(DOCS_ENVIRONMENT)/.complete: config/docs-requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
