PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.14
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run reproduce test lint behaviour test-versions test-oldest test-newest bench

run: $(VENV)/has-run
	$(BIN)/medbench run configs/elm_vs_bp.yaml

reproduce: $(VENV)/has-run
	$(BIN)/medbench reproduce

# The linters and the smoke configs each use one core, so they run side by side.
test: $(VENV)/has-test
	$(MAKE) --no-print-directory -j2 lint behaviour

lint: $(VENV)/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

behaviour: export MEDBENCH_OFFLINE = 1
behaviour: $(VENV)/has-test
	$(BIN)/python -m compileall -q medbench
	set -e; out=$$(mktemp -d); trap 'rm -rf "$$out"' EXIT; \
	for spec in configs/smoke/*.yaml; do \
	  echo "$$spec"; $(BIN)/medbench run $$spec --no-report --out $$out/$$spec > /dev/null; \
	done; \
	$(BIN)/medbench reproduce --quick --out $$out/papers > /dev/null
	$(BIN)/pytest -n 2 -rfEs

test-versions: test-oldest test-newest

# Each lower bound in pyproject.toml becomes a pin.
test-oldest:
	$(OLDEST_PYTHON) -m venv .venv-oldest
	grep -Eo '[A-Za-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-oldest/pins.txt
	$(MAKE) behaviour VENV=.venv-oldest PIP_FLAGS='--constraint .venv-oldest/pins.txt'

test-newest:
	$(MAKE) test VENV=.venv-newest PYTHON=$(NEWEST_PYTHON)

bench: $(VENV)/has-test
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.run

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --prefer-binary $(PIP_FLAGS) --editable '.[test]'
	touch $@ $(VENV)/has-run
