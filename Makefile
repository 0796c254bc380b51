PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
# Within the range that pyproject.toml asks for.
TORCH := torch==2.16.0

.PHONY: install demo test lint reference

install: .venv/installed

demo: .venv/installed
	$(BIN)/gripewatch demo

# Many tests wait, so three workers fit two cores. Threads that spin while they wait would take the others' time.
test: .venv/installed-dev
	OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=3 --dist=loadgroup --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m tools.reference

$(BIN)/pip:
	@$(PYTHON) -c '' || { echo 'gripewatch needs $(PYTHON); name yours with: make PYTHON=PATH'; exit 1; }
	$(PYTHON) -m venv .venv

.venv/torch-chosen: pyproject.toml | $(BIN)/pip
	@# On Linux, plain torch brings gigabytes of CUDA. Without a GPU, take a CPU build: one that pip
	@# can already see, else PyTorch's own. If there is none, the next step installs the plain one.
	@if [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		echo "No GPU found: installing a CPU build of torch"; \
		$(BIN)/pip install --quiet --no-deps '$(TORCH)+cpu' 2>/dev/null \
		|| { $(BIN)/pip install --quiet uv && $(BIN)/uv pip install --quiet --python .venv --no-deps --torch-backend cpu '$(TORCH)'; } \
		|| echo "No CPU build of torch is within reach"; \
	fi
	@touch $@

.venv/installed: .venv/torch-chosen
	$(BIN)/pip install --editable .
	@touch $@

.venv/installed-dev: .venv/torch-chosen
	$(BIN)/pip install --editable '.[dev]'
	@touch $@ .venv/installed
