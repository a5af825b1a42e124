# Each target installs what it needs into .venv. Pass options on with ARGS: make serve ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: help install serve test lint format docs bench soak constraints

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

install: .venv/.everything ## Install everything: serving, training and the development tools

serve: .venv/.serving ## Serve the models, without TensorFlow
	$(BIN)/hypersinh serve $(ARGS)

test: install ## Run the tests
	$(BIN)/pytest $(ARGS)

lint: install ## Check style, types and the order of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: install ## Put the style right
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: install ## Write docs/reference.md and the README's example reply
	$(BIN)/python docs/make_example.py
	$(BIN)/python docs/make_reference.py > docs/reference.md

bench: install ## Compare speed over HTTP with other tools
	$(BIN)/python -m benchmarks.serving $(ARGS)

soak: install ## Watch memory and latency over many requests
	$(BIN)/python -m benchmarks.soak $(ARGS)

# h5py is left to TensorFlow, whose builds for different Pythons need different versions of it.
constraints: install ## Pin new dependencies; ARGS=--upgrade moves every pin
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-emit-package h5py --no-header --no-annotate --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Python 3.11 to 3.14 is needed: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the service into .venv"
	$(INSTALL) .
	@touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing everything into .venv, which takes a few minutes"
	$(INSTALL) '.[train,ray,jax,dev]'
	@touch .venv/.serving $@
