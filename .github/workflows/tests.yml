name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # A test that needs the corpus, or a tool that the system lacks (such as rclone, for S3), skips here.
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the readers that judge our outputs
        working-directory: tests
        run: npm install --no-package-lock
      - name: Install compilers and tools
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          grep -vx chromium .ci/packages.txt | xargs sudo apt-get install --yes --no-install-recommends
      - name: Lint and check types
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: |
          python tools/run.py ruff check
          python tools/run.py mypy
      - name: Build the sample game
        run: |
          python tools/run.py doit
          python tools/run.py doit-assets check
      - name: Test
        run: python tools/run.py pytest
