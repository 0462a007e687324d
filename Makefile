PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
READY := .venv/.ready
UV_VERSION := 0.13.15
UV := .venv/uv/bin/uv

.PHONY: run test test-install test-slurm test-browser lint format lock schema clean

run: $(READY)
	$(BIN)/snakemake --cores $(CORES)

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

test-install: $(READY)
	$(BIN)/pytest -q -m install

test-slurm: $(READY)
	$(BIN)/pytest -q -m slurm

test-browser: $(READY)
	$(BIN)/pytest -q -m browser

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

schema: $(READY)
	$(BIN)/benchgate schema > docs/bench_plan.schema.json

lock: $(UV)
	$(UV) lock $(LOCK_FLAGS)
	$(PYTHON) tools/unbind_lock.py uv.lock

clean:
	git clean -dfX results reports .benchgate .snakemake

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit("benchgate needs Python 3.11 or later. Try: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --target .venv/uv uv==$(UV_VERSION)

# Versions and hashes come from the lock file, and packages from the index in UV_DEFAULT_INDEX, if it is set.
# Bytecode is compiled now, since every job would otherwise pay for it where it cannot be cached.
$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) export --quiet --frozen --all-extras $(UV_GROUPS) --no-emit-project --output-file .venv/requirements.txt
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r .venv/requirements.txt
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/python -m compileall -q src
	touch $@
