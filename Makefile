PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# SOURCE reaches the shell as a variable, so that any file name stays a file name
export SOURCE

.PHONY: demo serve test lint

demo: $(VENV)/has-base
	@mkdir -p build
	@if [ -z "$$SOURCE" ]; then SOURCE=build/street.png; $(BIN)/python -m passerby.demo $$SOURCE; fi; \
	$(BIN)/passerby detect --draw build/demo -- "$$SOURCE"

serve: $(VENV)/has-serve
	@$(BIN)/python -m passerby.demo build/serve/cameras.toml
	$(BIN)/passerby serve build/serve/cameras.toml

test: $(VENV)/has-test
	$(BIN)/python -m pytest

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

.PRECIOUS: $(VENV)/has-%
$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@

# `make model-shf DATA=...` rebuilds a shipped model. Each model's card says what DATA must hold.
INRIA := $(DATA)/inria/Train
ALL_SETS := $(INRIA) $(addprefix $(DATA)/,coco ccp coco-val2017 hazy capston2)
model-shf: SETS := $(ALL_SETS)
PHOTOS := coco-more close-ups crossings dhaka human-dataset human-dataset-2 lookalikes no-people wildlife
CAMERAS := bus-stops corridors from-above meetings porches thermal-roads
model-net model-net-large: SETS := $(INRIA) $(INRIA) $(ALL_SETS) $(addprefix $(DATA)/,$(PHOTOS) $(CAMERAS))
model-net: STEPS := --steps 350000
model-net-large: STEPS := --from net --steps 0

model-%: $(VENV)/has-train $(VENV)/has-train-net $(VENV)/has-teacher
	$(BIN)/passerby train $(or $(SETS),$(INRIA)) --method $* $(STEPS) \
		--teacher-cache labels/detr-resnet-50.jsonl --output src/passerby/models/$*.npz
