PYTHON ?= python3
BIN := .venv/bin
BASE := .venv/base-installed
INSTALLED := .venv/installed

.PHONY: demo quick test lint model bench reference

demo: $(BASE)
	PIP_CONSTRAINT=constraints.txt $(BIN)/cfgtui demo --install

# The faster tests of the store, the engine and the commands.
QUICK_TESTS := tests/store tests/test_upgrades.py tests/test_faults.py tests/tui/commands \
	$(addprefix tests/engine/,annotation formats results review services) \
	$(addprefix tests/engine/,analysis/test_scores.py jobs/test_rubric.py models/test_replies.py)
SLOW_AMONG_THEM := tests/tui/commands/test_demo.py tests/engine/services/test_submission.py \
	$(addprefix tests/engine/formats/,readers/test_dialects.py exports/test_round_trips.py)

quick: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist worksteal $(QUICK_TESTS) $(addprefix --ignore=,$(SLOW_AMONG_THEM))

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: model
	$(BIN)/python -m benchmarks.approving
	$(BIN)/python -m benchmarks.player
	$(BIN)/python -m benchmarks.views
	$(BIN)/python -m benchmarks.audit
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.claims
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.transfer
	$(BIN)/python -m benchmarks.bulk
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.workspace
	$(BIN)/python -m benchmarks.against_release
	$(BIN)/python -m benchmarks.served_model
	$(BIN)/python -m benchmarks.local_model
	$(BIN)/python -m benchmarks.gpu --tiny

reference: $(INSTALLED)
	$(BIN)/python -m cfgtui.tui.commands.reference > docs/reference.md

# Tests never download. Those that need these models skip until they are here.
model: $(INSTALLED)
	$(BIN)/hf download HuggingFaceTB/SmolVLM2-256M-Video-Instruct --exclude 'onnx/*'
	$(BIN)/hf download openai/whisper-tiny --include '*.json' --include '*.txt' --include '*.safetensors'

$(BASE): pyproject.toml constraints.txt
	@echo "Installing into .venv, which takes about a minute. PyTorch follows while the app is open."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --quiet --constraint constraints.txt --editable .
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt
	@echo "Installing into .venv. With PyTorch, the first time takes about 5 minutes and 7 GB."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install $(PIP_OPTIONS) --constraint constraints.txt --editable '.[train,ray,dev]'
	@touch $@ $(BASE)
