PYTHON ?= python3
BIN = .venv/bin
LOWEST = .venv/lowest

.PHONY: examples test simulate lint lowest bench

examples: .venv/installed
	$(BIN)/plainfit run configs

test: .venv/installed-dev
	$(BIN)/python -m compileall -q pipeline
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# The tests that `test` deselects: error rates, long fault injections, and the full grids of cases.
simulate: .venv/installed-dev
	$(BIN)/python -m compileall -q pipeline
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m simulation

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Runs the examples with each direct dependency at its lower bound. Any output on stderr fails it.
lowest: .venv/installed-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install -q --python $(LOWEST) --resolution lowest-direct \
		-e ".[stats,postgres,cluster]"
	$(LOWEST)/bin/plainfit run configs --out $(LOWEST)/outputs \
		--formats html,pdf,docx,pptx,tex,csv,xlsx,md \
		>/dev/null 2>$(LOWEST)/stderr || echo "exit status $$?" >>$(LOWEST)/stderr
	@cat $(LOWEST)/stderr && test ! -s $(LOWEST)/stderr

bench: .venv/installed-bench
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
