PYTHON ?= python3
BIN := .venv/bin

.PHONY: chromium $(shell sed -n 's/^\([a-z-]*\):.*\#\#.*/\1/p' Makefile)

demo: .venv/runtime  ## Start a cluster, run examples/evalrun.yaml and write a report
	$(BIN)/sredrill demo

test: .venv/dev chromium  ## Every test but the long suites. Starts the embedded cluster if none is up
	$(BIN)/python -m tests

test-quick: .venv/dev chromium  ## The tests that need no cluster
	$(BIN)/pytest -q -m 'not cluster and not long' --numprocesses=logical --dist=loadfile

test-long: .venv/dev  ## One long suite: make test-long SUITE=soak. Lists the suites if given none
	$(BIN)/python -m tests.suites '$(SUITE)' $(if $(PART),-k '$(PART)')

lint: .venv/dev  ## Style, types, layers, charts and generated files
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	helm=$$($(BIN)/python -c 'from sredrill.infra.programs import program; print(program("helm"))') && \
		$$helm lint --strict --quiet charts/*
	rm -rf build/crds && mkdir -p build/crds && $(BIN)/python -m sredrill.api.crds build/crds && diff -r crds build/crds

images: .venv/runtime  ## Build our two images and push them: make images REGISTRY=registry.example.com/ops
	$(BIN)/python -m sredrill.devcluster.images '$(REGISTRY)' '$(TAG)' '$(BUILDER)' $(BUILD_ARGS)

agent-images: .venv/runtime  ## Load the presets' images into the embedded cluster; PRESETS= names some
	$(BIN)/python -m tests.vendors.images $(PRESETS)

verify: .venv/runtime  ## Prove every built-in scenario on the live cluster; goes on where it stopped
	$(BIN)/sredrill cluster up
	$(BIN)/sredrill scenario verify --resume --agent runbook --results build/verify
	$(BIN)/sredrill scenario verify --resume --suite frontier --results build/verify

bench: .venv/runtime  ## Trials an hour. The other benchmarks run as `python -m benchmarks.NAME`
	$(BIN)/sredrill cluster up
	$(BIN)/python -m benchmarks.throughput $(PART)

generate: .venv/dev  ## Regenerate crds/ and docs/reference/fields.md
	$(BIN)/python -m sredrill.api.crds crds
	$(BIN)/python tools/reference.py

lock: | $(BIN)/uv  ## Pin what pyproject.toml asks for, keeping the pins that still fit
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt
	$(BIN)/uv pip install -q --compile-bytecode -c constraints.txt -e '.[dev]'

# Set-up

# The browser that the report's tests drive, where apt and root allow.
chromium:
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null || \
		{ [ "$$(id -u)" = 0 ] && apt-get -qq update && DEBIAN_FRONTEND=noninteractive \
			apt-get -qq install --no-install-recommends chromium fonts-liberation >/dev/null; } || \
		echo "Could not install Chromium, which the report's browser tests need."

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt uv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q -c constraints.txt -e .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -c constraints.txt -e '.[dev]'
	@touch $@
