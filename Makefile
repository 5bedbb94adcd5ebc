# Every target sets up what it needs in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench constraints

demo: .venv/product
	$(BIN)/rulemesh demo

test: .venv/dev
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm install --silent --no-audit --no-fund
	npm run --silent lint

constraints: | $(BIN)/python
	rm -rf .venv/pins && $(PYTHON) -m venv .venv/pins && .venv/pins/bin/pip install --quiet -e '.[dev]'
	{ head -n 1 constraints.txt; .venv/pins/bin/pip freeze --exclude-editable; } > .venv/pins/constraints.txt
	mv .venv/pins/constraints.txt constraints.txt && rm -rf .venv/pins

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/dev .venv/bench: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$(@F)]'
	touch $@
