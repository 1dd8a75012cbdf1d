name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          # With cu13, the real compiler's tests run too. They need no GPU.
          - { os: ubuntu-latest, python: "3.14", options: --extra cu13 }
          - { os: windows-latest, python: "3.14" }
          - { os: macos-latest, python: "3.14" }
          # Numba has no wheels for Python 3.14 on Intel Macs.
          - { os: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: uv run ${{ matrix.options }} pytest -q -n auto --dist loadscope
