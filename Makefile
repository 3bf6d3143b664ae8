# Each target first installs what it needs into $(VENV), which is created if it is missing.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow hatlib lint docs support fuzz fuzz-parsers bench test-gpu bench-gpu

demo: $(VENV)/.installed-core
	$(BIN)/python examples/resnet_conv.py

# Hundreds of tests start a tool, which would compile its source each time under PYTHONDONTWRITEBYTECODE.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q irc
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'
	$(BIN)/lit -sv test/lit

# The longest tests: the manual, the support matrix, searches, and installs in fresh clones.
test-slow: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q irc
	$(BIN)/pytest -q -rs -n auto --dist worksteal -o tmp_path_retention_policy=failed \
	  -m slow test/slow test/e2e $(ARGS)

# For the tests of HAT packages. hatlib does not import on Python 3.11 or newer, so it gets its own.
hatlib: | $(BIN)/python
	test -x $(VENV)/hatlib/bin/pip || python3.10 -m venv $(VENV)/hatlib \
	  || micromamba create -qy -p $(abspath $(VENV))/hatlib -c conda-forge python=3.10 pip
	$(VENV)/hatlib/bin/python -m pip install --quiet --disable-pip-version-check hatlib==0.0.41

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# Rewrites the pages that come from docstrings.
docs: $(VENV)/.installed-core
	$(BIN)/python docs/generate.py

# Rewrites docs/support.md, by running every operator on every target. It needs g++.
support: $(VENV)/.installed-dev
	PYTHONPATH=test $(BIN)/python -m support

# Random programs and schedules against the reference. For the options: make fuzz ARGS=--help
fuzz: $(VENV)/.installed-dev
	$(BIN)/python test/fuzz.py $(ARGS)

# Damaged IR, pipelines and schedules, guided by coverage. For example: ARGS="ir --seconds 600"
fuzz-parsers: $(VENV)/.installed-fuzz
	$(BIN)/python test/fuzz_parsers.py $(ARGS)

# For example: make bench ARGS="conv --only 1x1"
bench: $(VENV)/.installed-bench $(VENV)/.ncnn
	$(BIN)/python -m bench $(ARGS)

# On a GPU. With GPU_PYTHON, a Python that already has what they need, these install nothing.
GPU_READY := $(if $(GPU_PYTHON),,$(VENV)/.installed-gpu)
GPU_RUN := $(or $(GPU_PYTHON),$(BIN)/python)

test-gpu: $(GPU_READY)
	$(GPU_RUN) -m pytest -q -rs test/gpu $(ARGS)

bench-gpu: $(GPU_READY)
	$(GPU_RUN) -m bench.gpu $(ARGS)

# The benchmark needs none of their dependencies, among which is PyTorch. It also runs without them.
$(VENV)/.ncnn: $(VENV)/.installed-bench
	-$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps ncnn pnnx && touch $@

# The stem is an extra of pyproject.toml, or `core` for none.
$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	@$(BIN)/python -c 'import pip' 2>/dev/null || $(BIN)/python -m ensurepip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.$(filter-out [core],[$*])'
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("irc needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
