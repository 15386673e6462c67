# Needs only Python 3.14 or later, git and make. Pass settings as in: make run ARGS="experiment=compare"
PINNED := python$(shell cat .python-version)
PYTHON ?= $(if $(shell command -v $(PINNED)),$(PINNED),python3)
EXTRAS ?= dev
BIN := .venv/bin
# Looked up before .venv joins the PATH, where a wrong one would answer to the name.
BASE_PYTHON := PATH="$(PATH)" $(PYTHON)
export PATH := $(CURDIR)/$(BIN):$(PATH)
IS_SUPPORTED := -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null

.PHONY: run nips install test check paper further speed lock always

run: .venv/.main
	$(BIN)/python -m bench $(ARGS)

nips: .venv/.main
	$(BIN)/python -m bench experiment=nips_absorbing $(ARGS)

install: .venv/.main

test: .venv/.$(EXTRAS)
	$(BIN)/python -m pytest $(ARGS)

check: .venv/.$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

paper: .venv/.paper
further: .venv/.paper,neural
paper further:
	$(BIN)/dvc repro $(ARGS) draw_$(@:paper=papers)
	$(BIN)/dvc repro --single-item gallery

# Freed memory is kept for reuse, since a virtual machine's slow fresh pages would count against the hungrier peers.
speed: export GLIBC_TUNABLES := glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000
speed: .venv/.peers
	$(BIN)/python -m bench experiment=speed $(ARGS)

lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.14 \
		--upgrade --no-header --no-annotate --quiet --output-file requirements.lock

# The environment is made again if its Python is wrong or gone, or if it lacks `activate`, which is written last.
.venv/pyvenv.cfg: always
	@test -f $(@D)/bin/activate && $(@D)/bin/python $(IS_SUPPORTED) && exit; \
	$(BASE_PYTHON) $(IS_SUPPORTED) || { \
		echo "error: walkbench needs Python 3.14 or later, and $(PYTHON) is $$($(BASE_PYTHON) -V 2>&1 | grep ^Python || echo missing);" \
			"name another, as in: make PYTHON=python3.14" >&2; exit 1; }; \
	echo "Making $(@D) with $$($(BASE_PYTHON) -V)"; \
	$(BASE_PYTHON) -m venv --clear $(@D)

# The lock pins every version; the stamp's name is the extras to install.
.venv/.%: pyproject.toml requirements.lock .venv/pyvenv.cfg
	@test -x $(BIN)/pip || $(BIN)/python -m ensurepip --default-pip >/dev/null
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.$(if $(filter main,$*),,[$*])'
	touch $@
