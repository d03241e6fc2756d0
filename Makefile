# Each target installs what it needs into .venv, from uv.lock, for the Python version in .python-version.
# If uv is not on PATH, PYTHON installs it into .uv.
PYTHON ?= python3
PRIVATE_UV := .uv/bin/uv
UV := $(if $(shell command -v uv),uv,$(PRIVATE_UV))
RUN := $(UV) run --frozen
# Without cached bytecode, every server and worker that a test starts compiles the libraries again.
unexport PYTHONDONTWRITEBYTECODE
# The test workers already occupy every core, and idle BLAS threads busy-wait.
test test-quick: export OPENBLAS_NUM_THREADS = 1

.PHONY: run test test-quick lint kernels install

run: $(filter $(PRIVATE_UV),$(UV))
	$(RUN) steadfit serve $(ARGS)

test: kernels
	$(RUN) python tests/support/chromium.py
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

test-quick: kernels
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m "not browser and not slow" $(ARGS)

lint: install
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache

# Compiles the kernels once; otherwise each test worker would compile them.
kernels: install
	$(RUN) python -c "from inference.pipeline import compile_kernels; compile_kernels()"

install: $(filter $(PRIVATE_UV),$(UV))
	$(UV) sync --frozen --inexact --group test --group lint

$(PRIVATE_UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --only-binary :all: uv
