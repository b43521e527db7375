PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
MUTATIONS := tuva_dq_assets_tests/mutations.toml
DBT ?= 1.10.5
# The loader's tests that turn on DuckDB's readers and SQL. Its others are about names, workbooks and messages.
LOADER_SQL := $(patsubst %,files/test_%.py,arrivals dates exports joins landing layouts loading quarantine repeats rosters trailers)
BENCHMARKS ?= structural logical whole against_soda sources run compact latency servers files monitors history scorecard restated tuva_marts mutations clinical completion causes diff mapping

.PHONY: run ui test test-quick test-all test-clouds test-oldest test-dbt test-other-dbt mutate spark lint lock docs bench

run: $(INSTALLED)
	@$(BIN)/tuva-dq run --demo

ui: $(INSTALLED)
	@$(BIN)/tuva-dq ui

# One more process than two cores, since the daemon, the browser and the locks are waited for.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 3 --dist loadgroup -m "not exhaustive" $(ARGS)

test-all: spark
	$(BIN)/pytest --numprocesses 3 --dist loadgroup $(ARGS)
	$(MAKE) --jobs 2 --output-sync test-oldest test-clouds

test-quick: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 -m "not slow and not exhaustive" $(ARGS)

# Every statement of `check`, `explain` and `diff`, through an analyzer for Redshift, BigQuery and Databricks each.
test-clouds: spark
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock --group analyzers
	$(BIN)/pytest --numprocesses 3 $(ARGS) tuva_dq_assets_tests/analyzers

# The oldest DuckDB and SQLAlchemy that are supported, laid over the locked ones.
test-oldest: $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --target .venv/oldest --group oldest
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest --numprocesses 2 -k "not spark and not dagster" \
		$(addprefix tuva_dq_assets_tests/,structural demo pipeline/test_check.py suites/rules/test_conditions.py \
		history suites/monitors suites/analytical/test_engines.py suites/logical/test_catalog.py proposal $(LOADER_SQL))

# The tests that call dbt, where tuva-dq is installed beside that version of it.
test-dbt: $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/dbt
	$(BIN)/uv pip install --quiet --python .venv/dbt/bin/python --editable '.[postgres]' --group dev dbt-core==$(DBT)
	.venv/dbt/bin/pytest --numprocesses 2 -k "not spark" $(ARGS) $(addprefix tuva_dq_assets_tests/,dbt \
		orchestration/test_definitions.py)

# `run` on DuckDB, where `dbt.executable` is the program that OTHER_DBT names.
test-other-dbt: $(INSTALLED)
	OTHER_DBT=$(abspath $(or $(OTHER_DBT),$(error Name a dbt: make $@ OTHER_DBT=path/to/dbt))) \
		$(BIN)/pytest --numprocesses 2 -k "not spark and not postgres" $(ARGS) tuva_dq_assets_tests/dbt/test_run.py

# On a copy of the last commit, since the tool edits the source in place.
mutate: export PATH := $(CURDIR)/.venv/mutation/bin:$(CURDIR)/$(BIN):$(PATH)
mutate: $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/mutation
	$(BIN)/uv pip install --quiet --python .venv/mutation/bin/python --group mutation
	rm -rf .venv/mutants && mkdir .venv/mutants && git archive HEAD | tar -x -C .venv/mutants
	cd .venv/mutants && cosmic-ray init $(MUTATIONS) found.sqlite && cr-filter-operators found.sqlite $(MUTATIONS) \
		&& cosmic-ray baseline $(MUTATIONS) && cosmic-ray exec $(MUTATIONS) found.sqlite \
		&& cr-report --surviving-only --show-diff found.sqlite

spark: $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --group spark-server

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/list_logical_tests.py > docs/logical-tests.md

bench: $(INSTALLED) spark
	for each in $(BENCHMARKS); do $(BIN)/python benchmarks/$$each.py || exit; done

lock: $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --extra postgres --extra spark --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tuva-dq needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Setting up .venv; this takes a minute or two, once."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.lock)"
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements.lock
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q tuva_dq_assets
	@touch $@
