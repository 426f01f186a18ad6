PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint deploy/requirements-dev.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadscope
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: run test test-osl test-faults test-console test-containers soak bench lint model calibration lock

run: .venv/run-ready
	$(BIN)/gaitloop run $(ARGS)

test: .venv/test-ready $(if $(filter Linux,$(shell uname)),test-osl)
	$(PYTEST)

# The leg's SDK needs Linux and numpy 1, so it has an environment of its own.
test-osl: .venv-osl/ready
	.venv-osl/bin/pytest tests/unit/legs/test_osl.py tests/unit/legs/test_contract.py

test-faults test-console: test-%: .venv/test-ready
	$(PYTEST) tests/$*

test-containers: .venv/test-ready
	$(BIN)/pytest -x -v tests/containers

soak: .venv/test-ready
	$(BIN)/python -m tests.benchmarks.soak_faults

bench: .venv/test-ready
	$(BIN)/python -m tests.benchmarks.run $(ARGS)

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:
	deploy/lock.sh

model: .venv/run-ready
	rm -rf build/wearers
	$(BIN)/gaitloop simulate --out build/wearers --wearers 40 --seed 1000 \
		--profile 0.3:8,0.6:8,0.9:8,1.2:8,1.4:8,1.0:8,0.7:8,0.4:8,0:2,0.5:8,0.8:8,1.1:8
	$(BIN)/gaitloop pretrain build/wearers --out shared/gaitloop/speed/simulated.safetensors

calibration: .venv/run-ready
	$(BIN)/gaitloop calibrate --out build/calibration
	cp build/calibration/calibration.json shared/gaitloop/learning/

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "needs Python 3.11: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml deploy/requirements-dev.txt | $(BIN)/pip
	@echo "Installing gaitloop into .venv; the first time takes a few minutes."
	$(PIP) --editable .
	@touch $@

.venv/test-ready: .venv/run-ready
	$(PIP) --editable '.[dev,opensim,ray,ros]'
	tests/install-programs
	@touch $@

.venv-osl/ready: pyproject.toml deploy/requirements-osl-test.txt
	$(PYTHON) -m venv .venv-osl
	.venv-osl/bin/pip install --quiet --requirement deploy/requirements-osl-test.txt
	.venv-osl/bin/pip install --quiet --no-deps --editable .
	@touch $@
