.PHONY: setup demo test test-slow lint lock

PYTHON ?= python3
BIN := .venv/bin

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/python -m compileall -q server .venv/lib >/dev/null || true
	touch $@

# On a copy, since the fix is written. The example is broken on purpose, so the first check must exit 1.
demo: setup
	rm -rf .cache/demo && mkdir -p .cache && cp -R examples/review .cache/demo
	$(BIN)/interlock check .cache/demo; test $$? -eq 1
	$(BIN)/interlock repair .cache/demo --write
	$(BIN)/interlock check .cache/demo

test: setup
	$(BIN)/pytest --quiet --numprocesses auto -m "not slow"

test-slow: setup
	$(BIN)/pytest --quiet --numprocesses auto -m slow

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# After a change to the dependencies. Versions stay as they are; delete the file first to get the newest.
lock:
	$(BIN)/uv pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11 \
	  --group dev pyproject.toml --output-file requirements.lock

include editor.mk
