name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, so that the script can install the browser and LaTeX that some tests need.
    container: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  versions:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", target: test-oldest}
          - {python: "3.14", target: test-newest}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.target }}

  systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    env:
      MEDBENCH_OFFLINE: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --prefer-binary --editable '.[test]'
      - name: A first study, in the system's own code page
        working-directory: docs/tutorial
        run: |
          medbench init clinic.csv --label Diagnosis
          medbench run clinic.yaml --jobs 2
          medbench fit clinic.yaml --model logistic --out clinic.model
          medbench predict clinic.model new_patients.csv --out predictions.csv
          git clean -fdxq .
      - run: pytest -n 2 -rfEs
        env:
          # The tests write their own files in Python's default encoding.
          PYTHONUTF8: "1"
