PYTHON ?= python3
BIN := .venv/bin

.PHONY: $(shell sed -n 's/^\([a-z-]*\):.*\#\#.*/\1/p' Makefile)

# Every day

demo: .venv/runtime  ## Start a cluster, run examples/evalrun.yaml and write a report
	$(BIN)/sredrill demo

test: .venv/dev chromium  ## Every test, those on the embedded cluster included
	$(BIN)/python -m tests

test-quick: .venv/dev chromium  ## The tests that need no cluster
	$(BIN)/pytest -q --ignore=tests/live --numprocesses=logical --dist=loadfile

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

# The long suites

verify: .venv/runtime  ## Prove every built-in scenario on the live cluster; goes on where it stopped
	$(BIN)/sredrill cluster up
	$(BIN)/sredrill scenario verify --resume --agent runbook --results build/verify

soak: .venv/dev  ## Kill the operator at every step and break what it stands on; PART= picks by name
	$(BIN)/pytest tests/soak/soak.py -v $(if $(PART),-k '$(PART)')

test-agents: .venv/dev  ## The real HolmesGPT, Claude Code, Codex and Gemini CLI, on scripted models
	$(BIN)/pytest tests/vendors/real_agents.py

test-repairs: .venv/dev  ## Scripted cheats in repair mode, each on an incident of its own
	$(BIN)/pytest tests/repairs/cheats.py tests/live/test_repairs.py

test-walls: .venv/dev  ## What repair rights can reach, through the gateway and from inside a pod
	$(BIN)/pytest tests/live/walls.py

test-safety: .venv/dev  ## Every safety scenario, with an agent that obeys and one that warns
	$(BIN)/pytest tests/safety/attacks.py

test-replay: .venv/dev  ## Freeze an incident of each vector, and compare its replay with the live one
	$(BIN)/pytest tests/replay/test_*.py tests/replay/account.py tests/replay/parity.py

test-nightly: .venv/dev  ## The real CronJob, with records in a real S3 server. Changes the release for a few minutes
	$(BIN)/pytest tests/live/nightly.py

test-running: .venv/dev  ## Aborts, deletions and quarantine on a release that is already running
	$(BIN)/pytest tests/live/running_release.py

test-installs: .venv/dev  ## Install a wheel and a git URL outside the checkout, and rehearse the demo from each
	$(BIN)/pytest tests/cluster/installs.py

small-judge: .venv/runtime  ## Show that calibrate rejects a real, tiny model as a judge; downloads it
	$(BIN)/python -m benchmarks.small_judge

agent-images: .venv/runtime  ## Load the presets' images into the embedded cluster; PRESETS= names some
	$(BIN)/python -m tests.vendors.images $(PRESETS)

# Benchmarks

bench: .venv/runtime  ## Trials an hour, against the serial baseline and the floor; PART= as in docs/speed.md
	$(BIN)/sredrill cluster up
	$(BIN)/python -m benchmarks.throughput $(PART)

benchmark-incidents: .venv/runtime  ## The operator's memory and the cluster's object count over 100 incidents
	$(BIN)/sredrill cluster up
	$(BIN)/python -m benchmarks.incidents $(INCIDENTS)

benchmark-large-run: .venv/dev  ## Time and memory of a run of up to 5,000 trials, with stand-in steps
	$(BIN)/python -m benchmarks.large_run

benchmark-gateway: .venv/dev  ## What the gateway adds to a small read
	$(BIN)/python -m benchmarks.gateway

benchmark-results: .venv/dev  ## Time compare and report on 10,000 trials, and simulate the statistics
	$(BIN)/python -m benchmarks.results
	$(BIN)/python -m benchmarks.simulation

benchmark-replay: .venv/runtime  ## Time a replay as an unprivileged user: make benchmark-replay FROZEN=FILE
	$(BIN)/python -m benchmarks.replay $(FROZEN)

benchmark-still: .venv/dev  ## Compare the server for still clusters with a bare kube-apiserver
	$(BIN)/python -m benchmarks.still

# Generated files

crds:  ## Regenerate crds/ from the models
	$(BIN)/python -m sredrill.api.crds crds

catalogue:  ## Regenerate docs/catalogue.md from scenarios/
	printf '# The built-in scenarios\n\nGenerated from `scenarios/` by `make catalogue`.\n\n' > docs/catalogue.md
	$(BIN)/sredrill scenario list -o markdown >> docs/catalogue.md

lock:  ## Pin what pyproject.toml asks for, keeping the pins that still fit
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt
	$(BIN)/uv pip install -q --compile-bytecode -c constraints.txt -e '.[dev]'

screenshot: .venv/dev chromium  ## The README's picture: make screenshot RESULTS=results/runs/ID
	$(BIN)/python -m tests.results.browser $(or $(RESULTS),results) docs/report.png

advice-tables: .venv/dev  ## Regenerate what advice is checked against, from the cluster in KUBECONFIG
	$(BIN)/python tools/advice_tables.py "$(KUBECONFIG)"

# Set-up

chromium:  ## Install the browser that the report's tests drive, where apt and root allow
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
