CORPUS ?= simulated
# More options for `icdbook build`, such as OPTIONS="--data ~/physionet".
OPTIONS ?=
JOBS ?= 1
PYTHON ?= python3
BIN := .venv/bin
NOTEBOOKS := $(patsubst %.py,%.ipynb,$(wildcard notebooks/*.py))

.PHONY: book test test-all test-slow lab student study notebooks

book: notebooks
	$(BIN)/icdbook build "$(CORPUS)" $(OPTIONS)

test: notebooks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -m "not slow"

test-all: test test-slow

test-slow: notebooks
	$(BIN)/pytest -m slow

lab: notebooks
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

student: .venv/installed
	$(BIN)/python -m lib.book.student _build/student

# Trains only the runs that book/results lacks.
study: .venv/installed
	$(BIN)/python -m lib.study.store $(JOBS)

notebooks: .venv/installed $(NOTEBOOKS)

# `--update` keeps the outputs of a notebook that you have run.
notebooks/%.ipynb: notebooks/%.py | .venv/installed
	@$(BIN)/jupytext --quiet --to ipynb --update $< && touch $@

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable ".[cluster,dev]"
	touch $@
