PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test reproduce bench

run: .venv/has-run
	$(BIN)/medbench run configs/elm_vs_bp.yaml

reproduce: .venv/has-run
	$(BIN)/medbench reproduce

test: export MEDBENCH_OFFLINE = 1
test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	set -e; out=$$(mktemp -d); trap 'rm -rf "$$out"' EXIT; \
	for spec in configs/smoke/*.yaml; do \
	  echo "$$spec"; $(BIN)/medbench run $$spec --no-report --out $$out/$$spec > /dev/null; \
	done; \
	$(BIN)/medbench reproduce --quick --out $$out/papers > /dev/null
	$(BIN)/pytest -n 2

bench: .venv/has-test
	$(BIN)/python -m benchmarks.run

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@ .venv/has-run
