PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	$(BIN)/python app.py $(ARGS)

# numba does not notice a change in a function that another file calls, so its cache goes when any source is newer.
test: .venv/installed-dev .venv/compiled
	$(BIN)/python -m pytest $(ARGS)

# mypy does not see pyproject.toml's package mapping, so it reads a tree of links laid out like the wheel.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/scenehop
	ln -sfn $(abspath $(wildcard scenehop/*) app assets editor retrieval) build/typed/scenehop/
	find build/typed -xtype l -delete
	cd build/typed && ../../$(BIN)/lint-imports --no-cache ../../.importlinter
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p scenehop
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml ../../app.py

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -e '.[dev,ray]'
	touch $@

.venv/compiled: $(shell grep -rlE 'numba|graph\.kernel' --include='*.py' scenehop retrieval) | .venv/installed
	find scenehop retrieval -name '*.nb[ic]' -delete
	touch $@
