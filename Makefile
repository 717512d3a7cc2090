PYTHON ?= python3
BIN := .venv/bin
TRACKER ?= flow2s

.PHONY: run test lint peers

run: .venv/.installed  ## Evaluate a tracker with the stock VOT toolkit on the offline demo.
	$(BIN)/sotkit workspace workspace
	rm -f workspace/analysis/$(TRACKER).json
	$(BIN)/vot evaluate --workspace workspace $(TRACKER)
	$(BIN)/vot analysis --workspace workspace $(TRACKER) --format json --name $(TRACKER)
	@# vot exits with 0 even after a failure.
	@test -s workspace/analysis/$(TRACKER).json
	@$(BIN)/python -m sotkit.adapters.vot.scores workspace/analysis/$(TRACKER).json

test: lint
	$(BIN)/python ci/fetch_sam.py
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/.developing
	@$(BIN)/python -c "import sotkit; sotkit.create('kcf')"  # Names a missing system library.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy sotkit trackers adapters

peers:  ## OpenCV's KCF and CSRT, for benchmarks/. Their wheel would overwrite our OpenCV.
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet opencv-contrib-python-headless

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.developing: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
