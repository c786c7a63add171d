PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
VENV ?= .venv
BIN := $(VENV)/bin

OLDEST := scikit-learn==1.6.0 numpy==1.26.4 scipy==1.13.1 networkx==3.2.1 numba==0.60.0 \
	joblib==1.4.2 tqdm==4.66.1 matplotlib==3.8.4 polars==1.35.1 rdflib==7.0.0 openpyxl==3.1.0 simple-icd-10-cm==1.4.0 dask==2024.8.0 \
	highspy==1.9.0 pandas==2.2.2 narwhals==2.0.0 lazy-loader==0.4 pyarrow==16.0.0

# The tests run in several processes, where idle threads of OpenMP and BLAS would only spin.
PYTEST_THREADS := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-system docs test-oldest test-newest bench clean

demo: $(VENV)/.demo
	$(BIN)/python examples/icd10_demo.py build/demo

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST_THREADS) $(BIN)/pytest -q -n auto --maxprocesses 4 -m "not system"

# The slow tests of the whole system, such as those that install the package or drive a browser.
test-system: $(VENV)/.dev
	$(PYTEST_THREADS) $(BIN)/pytest -q -n auto --maxprocesses 4 -m system

docs: $(VENV)/.dev
	$(BIN)/sphinx-build -q -W --keep-going -c docs . build/site

# The oldest versions that pyproject.toml allows. They have wheels for Python 3.11 and 3.12.
test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	$(VENV)-oldest/bin/python -m pip install --quiet --editable ".[test]" $(OLDEST)
	$(PYTEST_THREADS) $(VENV)-oldest/bin/pytest -q -n auto --maxprocesses 4 -m "not install"

# The newest versions that pip finds, in a fresh environment. Set NEWEST_PYTHON to its interpreter.
test-newest:
	$(NEWEST_PYTHON) -m venv --clear $(VENV)-newest
	$(VENV)-newest/bin/python -m pip install --quiet --editable ".[test]"
	$(PYTEST_THREADS) $(VENV)-newest/bin/pytest -q -n auto --maxprocesses 4 -m "not install"

bench: $(VENV)/.bench $(VENV)/protea
	$(BIN)/python -m benchmarks $(ONLY)

# A peer with the same module name as another one.
$(VENV)/protea: | $(VENV)/.bench
	$(BIN)/python -m pip install --quiet --no-deps --target $@ cafaeval-protea

clean:
	rm -rf $(VENV) $(VENV)-oldest $(VENV)-newest build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: EXTRAS = icd,plot
$(VENV)/.dev: EXTRAS = dev
$(VENV)/.bench: EXTRAS = bench
$(VENV)/.demo $(VENV)/.dev $(VENV)/.bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
