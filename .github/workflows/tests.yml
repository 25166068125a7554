name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      options: --init --shm-size=1g
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
        env:
          DOIT_ASSETS_NO_SKIPS: "" # there is no corpus here, and a container cannot mount a small disk

  # The set that needs no outside tool but CMake and a compiler.
  portable:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python tools/run.py doit
      - run: python tools/run.py doit-assets check
      - run: python tools/run.py pytest --set portable

  # The core needs no compiler, even where its libraries' wheels are newest.
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
      - run: pip install --only-binary ":all:" .
      - run: doit-assets -C "$RUNNER_TEMP/game" init && doit-assets -C "$RUNNER_TEMP/game" build
