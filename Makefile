PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: compare test lint docs benchmark leaderboard

compare: $(VENV)/.installed
	$(BIN)/zslbench compare

# Two test processes with one thread each.
test: $(VENV)/.dev-installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed
	$(BIN)/python -m zslbench.catalog.manual > docs/methods.md

benchmark: $(VENV)/.dev-installed
	$(BIN)/python -m benchmarks

leaderboard: $(VENV)/.installed
	$(BIN)/zslbench compare --suite board --jobs -1 > /dev/null
	$(BIN)/zslbench publish

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) torch==2.13.0
	$(PIP) --editable .
	touch $@

$(VENV)/.dev-installed: $(VENV)/.installed
	$(PIP) --editable ".[dev]"
	touch $@
