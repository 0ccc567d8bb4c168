# Every target sets up what it needs. Only Python 3.11 or later and make must be there.
PYTHON ?= python3
BIN := .venv/bin
# Packages are installed uncompiled, which halves the wait. Python then compiles, once, only what is imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint types style test-marian fuzz bench snapshots requirements

demo: .venv/.runtime
	$(BIN)/sitegen demo

# Tests that need Node, Chromium, Firefox, gcc or ../shared skip, and say why, where those are missing.
test: .venv/.installed node_modules/.installed
	if command -v node >/dev/null; then node --test tests/browser/unit/*.test.js; fi
	$(BIN)/pytest -m alone
	$(BIN)/pytest -m "not alone" -n auto --dist worksteal

lint: types style

types: .venv/.installed
	$(BIN)/mypy

style: .venv/.installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	npx --no-install biome ci
	npx --no-install tsc

snapshots: .venv/.installed
	SITEGEN_WRITE_SNAPSHOTS=1 $(BIN)/pytest tests/test_snapshots.py

# Real Marian on the CPU, piped through `sitegen track` and watched in Chromium. About 1 GB to install.
test-marian: .venv/.installed .venv-marian/.installed
	SITEGEN_TEST_MARIAN=$(CURDIR)/.venv-marian/bin/pymarian $(BIN)/pytest tests/track/test_real_marian.py

fuzz: .venv/.installed
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tests.fuzz.fuzz_readers -max_total_time=120

bench: .venv/.installed .venv-rivals/.installed
	SITEGEN_RIVALS=$(CURDIR)/.venv-rivals $(BIN)/python -m tests.bench $(ARGS)

# Needs uv.
requirements:
	uv pip compile --quiet pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--generate-hashes --custom-compile-command "make requirements" -o requirements.txt

# Only what sitegen itself needs, at the versions that the tests use.
.venv/.runtime: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	sed -n 's/^\([a-z].*==.*\) \\$$/\1/p' requirements.txt > .venv/versions.txt
	$(BIN)/pip install --quiet --no-compile --constraint .venv/versions.txt -e .
	touch $@

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --require-hashes --no-deps -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@ .venv/.runtime

node_modules/.installed: package.json
	if command -v npm >/dev/null; then npm install --no-audit --no-fund && touch $@; fi

.venv-marian/.installed: tests/generators/requirements-marian.txt
.venv-rivals/.installed: tests/bench/requirements-rivals.txt
.venv-marian/.installed .venv-rivals/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@
