PYTHON ?= python3
PROFILE ?= edition
RUN := .venv/bin/python -m
TO := $(if $(OUT),--out "$(OUT)")
AFRESH := $(if $(filter-out 0,$(FRESH)),--fresh)
SEEDS := $(if $(FIRST_SEED),--first-seed $(FIRST_SEED))

# The install leaves bytecode to the first import. Many containers forbid that, and then every
# kernel and worker compiles torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book publish html pdf lab test lint verify references lock browser

book: .venv/.book
	$(RUN) lazyfeat build --profile $(PROFILE) $(TO) $(AFRESH) $(SEEDS)

publish: .venv/.book
	$(RUN) lazyfeat publish $(AFRESH)

html: .venv/.html
	$(RUN) lazyfeat build --no-execute $(TO)

pdf: .venv/.pdf
	$(MAKE) browser
	$(RUN) lazyfeat pdf $(TO)

lab: .venv/.lab
	$(RUN) lazyfeat lab

# The cells of one notebook must stay on one worker, hence loadscope.
test: .venv/.test
	$(MAKE) -j2 lint browser
	OMP_NUM_THREADS=1 $(RUN) pytest -q -n 2 --dist loadscope -m "not slow"

lint: .venv/.test
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

verify: .venv/.test
	$(MAKE) browser
	OMP_NUM_THREADS=1 $(RUN) pytest -q -n 2 --dist loadscope -m slow
	$(RUN) pytest -q -n 2 --dist loadscope book

references: .venv/.test
	.venv/bin/python tests/make_references.py

# The pages' tests and the PDF need Chromium: the system's if there is one, or else Playwright's.
browser:
	@.venv/bin/python -c 'from lazyfeat_build.site import pdf; exit(not pdf.system_chromium())' \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
	  || $(RUN) playwright install chromium

# Debian 12's Python is too old for the locked soupsieve, so pip chooses one there.
lock:
	$(RUN) pip freeze --exclude-editable \
	  | sed 's/+cpu$$//; /^soupsieve/s/$$/; python_full_version >= "3.11.5"/' > requirements.lock

.venv/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lazyfeat needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# Each target installs only what it needs. Rendering needs no torch.
.venv/.html: WANTS := --no-torch book
.venv/.pdf: WANTS := --no-torch pdf
.venv/.book: WANTS := book
.venv/.lab: WANTS := lab
.venv/.test: WANTS := test
.venv/.html .venv/.pdf .venv/.book .venv/.lab .venv/.test: requirements.lock pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/python tools/install.py $(WANTS)
	touch $@
