# This workflow has not run yet: it was written without access to GitHub, macOS or Windows, and only actionlint has
# checked it. `.ci/run` is the check that is known to pass.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  OCBB_BINARY_SOURCE: npm

jobs:
  linux:
    name: Linux, everything
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # The runner has Chrome, Go, cargo and gh already.
      - run: sudo apt-get update && sudo apt-get install -y tmux zsh
      - run: make lint
      - run: make test

  core:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}, the core tools
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, macos-15-intel, windows-2025]
        python: ["3.11", "3.14"]
    steps:
      # The tests compare bytes, so Windows must check the files out as they are.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[dev]"
      - run: python -m ocbb bin install
      - run: python -m pytest -n auto -p tests.support.core_tests
