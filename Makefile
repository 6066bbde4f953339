CORPUS ?= simulated
# More options for `icdbook build`, such as OPTIONS="--data ~/physionet".
OPTIONS ?=
JOBS ?= 1
# The first of these that is Python 3.14 is used.
PYTHONS := $(or $(PYTHON),python3 python3.14)
SUITS := -c 'import sys, ensurepip; sys.exit(sys.version_info[:2] != (3, 14))' 2>/dev/null
BIN := .venv/bin
# A process for each core, and a file's tests in one process, because they share what they train. Threads that
# wait for work must sleep, or they would take the other processes' cores.
PYTEST := OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile
LAB_SETTINGS := .venv/share/jupyter/lab/settings
NOTEBOOKS := $(patsubst %.py,%.ipynb,$(wildcard notebooks/*.py))

ifeq ($(OS),Windows_NT)
$(error icdbook runs on Linux and macOS. On Windows, run it inside WSL 2: see book/rerun.md)
endif

.PHONY: book test test-all test-slow lab student study notebooks

book: notebooks
	$(BIN)/icdbook build "$(CORPUS)" $(OPTIONS)

test: notebooks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(PYTEST) -m "not slow"

test-all: test test-slow

test-slow: notebooks
	$(PYTEST) -m slow

# It serves the whole checkout, because the notebooks link to the book's pages, and it shows those as pages.
lab: notebooks
	@mkdir -p $(LAB_SETTINGS)
	@echo '{"@jupyterlab/docmanager-extension:plugin": {"defaultViewers": {"markdown": "Markdown Preview"}}}' \
		> $(LAB_SETTINGS)/overrides.json
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

student: .venv/installed
	$(BIN)/python -m lib.book.student _build/student

# Trains only the runs that book/results lacks.
study: .venv/installed
	$(BIN)/python -m lib.study.complete $(JOBS)

notebooks: .venv/installed $(NOTEBOOKS)

# `--update` keeps the outputs of a notebook that you have run.
notebooks/%.ipynb: notebooks/%.py | .venv/installed
	@$(BIN)/jupytext --quiet --to ipynb --update $< && touch $@

.venv/installed: pyproject.toml requirements.txt
	@$(BIN)/python $(SUITS) && test -x $(BIN)/pip && exit; \
	for python in $(PYTHONS); do "$$python" $(SUITS) && exec "$$python" -m venv --clear .venv; done; \
	echo "icdbook needs Python 3.14 with its venv module, and none of these is one: $(PYTHONS)." >&2; \
	echo "Install one (Debian and Ubuntu: python3.14-venv; macOS: brew install python@3.14), or name it: make PYTHON=..." >&2; \
	exit 1
	$(BIN)/pip install --quiet --requirement requirements.txt --editable ".[cluster,dev,pretrained]"
	$(BIN)/python -m data_prep.install_gensim
	touch $@
