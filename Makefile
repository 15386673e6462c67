# Needs only Python 3.11 to 3.13, git and make. Pass settings as in: make run ARGS="experiment=compare"
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run nips install test check paper further speed lock

run: .venv/.main
	$(BIN)/python -m bench $(ARGS)

nips: .venv/.main
	$(BIN)/python -m bench experiment=nips_absorbing $(ARGS)

install: .venv/.main

test: .venv/.dev
	$(BIN)/python -m pytest $(ARGS)

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

paper further: .venv/.paper,ials
	$(BIN)/dvc repro $(ARGS) draw_$(@:paper=papers)
	$(BIN)/dvc repro --single-item gallery

# The peers get an environment of their own, since LensKit needs an older pandas than the lock has.
speed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --editable '.[peers]'
	.venv-peers/bin/python -m bench experiment=speed $(ARGS)

lock:
	uv pip compile pyproject.toml --extra dev --extra paper --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

# The lock pins every version; the stamp's name is the extras to install.
.venv/.%: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.$(if $(filter main,$*),,[$*])'
	touch $@
