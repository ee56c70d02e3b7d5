name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # The long targets run weekly.
        target: ${{ fromJSON(github.event_name == 'schedule' && '["test-versions", "test-faults", "test-dist", "fuzz"]' || '["lint", "test"]') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: .tools
          key: tools-${{ matrix.target }}-${{ hashFiles('internal/dev/tools/tools.go') }}
      - run: make ${{ matrix.target }}
