PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo text8 test test-ray test-oldest docs lint clean

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

text8: $(VENV)/.installed
	mkdir -p runs/text8
	cd runs/text8 && $(BIN)/w2v fetch text8
	cd runs/text8 && $(BIN)/w2v vocab text8 -o vocab.txt
	cd runs/text8 && $(BIN)/w2v train --hs --threads 8
	cd runs/text8 && $(BIN)/w2v bench softmax-vs-hs
	cd runs/text8 && $(BIN)/w2v analogy man king woman

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest

test-ray: $(VENV)/.installed-dev $(VENV)/.installed-ray
	$(BIN)/python -m pytest tests/training/ray

# The kernels' tests again, with the oldest Numba that is supported in front of the installed one.
test-oldest: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --upgrade --target $(VENV)/oldest 'numba==0.66.*'
	PYTHONPATH=$(abspath $(VENV))/oldest $(BIN)/python -m pytest tests/training/cpu tests/base/jit tests/corpus -k 'not avx512'

docs: $(VENV)/.installed
	$(BIN)/python -m w2vcli.cli.reference > docs/commands.md

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
