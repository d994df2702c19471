PYTHON ?= python3
PROFILE ?= laptop
RUN := .venv/bin/python -m
TO := $(if $(OUT),--out "$(OUT)")

# The install leaves bytecode to the first import. Many containers forbid that, and then every
# kernel and worker compiles torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book html test lint verify references lock browser

book: .venv/.installed
	$(RUN) lazyfeat build --profile $(PROFILE) $(TO)

html: .venv/.installed
	$(RUN) lazyfeat build --no-execute $(TO)

# The cells of one notebook must stay on one worker, hence loadscope.
test: .venv/.installed
	$(MAKE) -j2 lint browser
	OMP_NUM_THREADS=1 $(RUN) pytest -q -n 2 --dist loadscope

lint: .venv/.installed
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

verify: .venv/.installed
	$(RUN) pytest -q --nbval-cell-timeout 3600 book

references: .venv/.installed
	.venv/bin/python tests/make_references.py

# The test of the pages needs Chromium: the system's if there is one, or else Playwright's own.
browser: .venv/.installed
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
	  || $(RUN) playwright install chromium

lock:
	$(RUN) pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

.venv/.installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lazyfeat needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(RUN) pip install -q --no-compile -r requirements.lock
	$(RUN) pip install -q --no-deps -e .
	touch $@
