VENV := .venv/bin
ENGINE ?= docker
IMAGE ?= ocbb
LOWEST := .cache/lowest
HOSTS := tests/hosts/node_modules/.ready
PEERS := benchmarks/node_modules/.ready
QUICK := binaries cli config policy hashline install search serve tools watch test_*.py features/test_git.py hosts/opencode \
	hosts/test_tools.py::test_a_model_greps_and_edits_the_hit_by_its_anchor
# The system's programs that the tests run. With ARGS, only those of the set-up are checked.
FOR_SETUP := venv node npm git
FOR_TESTS := $(FOR_SETUP) $(if $(ARGS),,bash cargo cc chromium dash gh go openssl patch setpriv tmux zsh)

.PHONY: help install uninstall programs dev lint test test-quick test-lowest test-windows test-packaging wheel image bench

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1	/p' Makefile | expand -t 16

install: ## Install ocbb for this user, with its binaries and the OpenCode plugin
	@bin/setup install

uninstall: ## Undo `make install`
	@bin/setup uninstall

dev: $(HOSTS) ## Set up all that the tests need, both OpenCode hosts included
	@bin/setup dev
	@$(VENV)/ocbb bin install
	@$(VENV)/python -m tests.support.tarballs

programs: ## Check for the system's programs that the tests need, and say how to install any that are missing
	@bin/require $(FOR_TESTS)

%/node_modules/.ready: %/package.json
	@bin/require $(FOR_SETUP)
	cd $* && npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	@touch $@

lint: dev ## Run ruff, mypy, import-linter and tsc
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports --no-logo
	tests/hosts/node_modules/typescript/bin/tsc -p tests/hosts

test: programs dev ## Run the tests; ARGS goes to pytest
	$(VENV)/pytest -n 2 --dist worksteal --ignore=tests/packaging $(ARGS)

test-quick: programs dev ## Run the fast tests, and one search and edit in each host
	$(VENV)/pytest -n 2 $(addprefix tests/,$(QUICK)) $(ARGS)

test-lowest: programs dev ## Run the fast tests against the lowest versions that pyproject.toml allows
	$(VENV)/uv venv --quiet --clear --python $(VENV)/python $(LOWEST)
	$(VENV)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(VENV)/uv pip freeze --quiet --python $(LOWEST) --exclude-editable > $(LOWEST)/versions.txt
	$(VENV)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/versions.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest -n 2 $(addprefix tests/,$(QUICK)) $(ARGS)

test-windows: ## Run the core tools' tests on Windows Python under Wine; takes Wine, binutils and micromamba
	@bin/setup dev
	$(VENV)/python -m tests.support.wine -n 2 --dist worksteal $(ARGS)

test-packaging: dev ## Test each way to install ocbb; the image takes root, buildah and mmdebstrap
	$(VENV)/pytest -n 2 tests/packaging $(ARGS)

wheel: ## Build dist/*.whl
	@bin/setup dev
	$(VENV)/python -m build --wheel

image: ## Build the container image; BASE, ENGINE, IMAGE and BUILD_FLAGS adjust it
	$(ENGINE) build $(if $(BASE),--build-arg BASE=$(BASE)) $(if $(OCBB_BINARY_SOURCE),--build-arg OCBB_BINARY_SOURCE) \
		--build-arg NPM_CONFIG_REGISTRY="$$(npm config get registry 2>/dev/null)" $(BUILD_FLAGS) -t $(IMAGE) .

bench: dev $(PEERS) ## Time ocbb beside its peers; ARGS goes to the benchmark
	$(VENV)/python -m compileall -q ocbb
	$(VENV)/python -m benchmarks $(ARGS)
