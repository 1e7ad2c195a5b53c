PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# `make reproduce USPS=... PIE=...` takes your copies of the image sets.
export USPS PIE

.PHONY: install run test test-processors check check-install bench bench-gpu reproduce

install: $(VENV)/.installed

# uv installs in seconds what takes pip minutes. Without bytecode, first imports would be slow.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	touch $@

# nevergrad comes without its requirements: one is under the GPL, and the tests need only ours.
$(VENV)/.developer: $(VENV)/.installed Makefile
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --no-deps nevergrad
	touch $@

run: install
	$(BIN)/optlearn run configs/quickstart.yaml
	@echo
	$(BIN)/optlearn nas --problem cec17 --dim 10 --function 1 --function 5 --runs 5 \
		--strategy mac --strategy random
	@echo
	$(BIN)/optlearn report results/

# The tests start many processes, and some systems tell Python to keep no bytecode.
test: $(VENV)/.developer
	$(BIN)/python -m compileall -q optlearn
	$(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder --quiet

test-processors: $(VENV)/.developer
	.ci/test-processors $(abspath $(BIN))

check: $(VENV)/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: $(BIN)/uv
	.ci/check-install $(abspath $(BIN))

bench: $(VENV)/.developer
	@set -e; for script in experiments/bench_*.py; do \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python $$script; \
	done

# `make bench-gpu STABLEHLO=step.mlir` also exports the training loop.
bench-gpu: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[gpu]"
	$(BIN)/python experiments/check_gpu.py $(if $(STABLEHLO),--stablehlo $(STABLEHLO))

reproduce: install
	$(BIN)/python experiments/reproduce.py
