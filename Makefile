# `make demo`, `make test`, `make test-slow` and `make bench` each set up what they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find csrc tests -name '*.h' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(filter csrc/%,$(NATIVE))
# Idle OpenMP threads must sleep, or they would spin on the other process's cores.
PYTEST := OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist loadfile

.PHONY: demo test test-slow lint bench

demo: .venv/.installed
	$(BIN)/pyrecipe predict examples/lasagne.html
	$(BIN)/pyrecipe ground run --room kitchen --text "Make ramen in the microwave."

test: lint
	$(PYTEST) -m "not slow" $(OPTIONS)

# The sanitizer builds, the CUDA emulator, the kills, and training on the public data.
test-slow: .venv/.installed-dev
	$(PYTEST) -m slow $(OPTIONS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

bench: .venv/.installed-dev
	$(BIN)/pytest benchmarks $(OPTIONS)

.venv/.created:
	$(PYTHON) -m venv .venv
	nvidia-smi >/dev/null 2>&1 || $(BIN)/pip install torch==2.13.0
	touch $@

.venv/.installed: .venv/.created $(BUILD_INPUTS)
	$(BIN)/pip install --editable .
	touch $@

.venv/.installed-dev: .venv/.created $(BUILD_INPUTS)
	$(BIN)/pip install --editable '.[dev]' --config-settings cmake.define.PYRECIPE_WERROR=ON
	touch $@ .venv/.installed
