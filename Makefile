PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench load

run: .venv/run-ready
	$(BIN)/streamlit run

test: .venv/dev-ready
	$(BIN)/python -m scripts.browser
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev-ready node_modules/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

bench: .venv/dev-ready
	$(BIN)/python -m scripts.browser
	$(BIN)/python -m benchmarks.page
	$(BIN)/python -m benchmarks.launch
	$(BIN)/python -m benchmarks.waits
	$(BIN)/python -m benchmarks.views
	$(BIN)/python -m benchmarks.estimators
	$(BIN)/python -m benchmarks.tables

load: .venv/dev-ready
	$(BIN)/python -m benchmarks.classroom 30 120
	$(BIN)/python -m benchmarks.classroom 60 120
	$(BIN)/python -m benchmarks.classroom 60 120 --baseline

.venv/run-ready: requirements.txt
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt
	touch $@

.venv/dev-ready: .venv/run-ready pyproject.toml
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

node_modules/ready: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@
