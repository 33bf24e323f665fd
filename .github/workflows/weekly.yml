name: Weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - name: The library without the command line
        run: cargo clippy --locked --workspace --lib --no-default-features -- -D warnings
      - name: Every lifecycle case on a real API server
        run: CRDLINT_ALL_CASES=1 tests/run "lifecycle::"
      - name: Scripts on clusters with a random past
        run: CRDLINT_FIRST_PAST=$((GITHUB_RUN_NUMBER * 100)) CRDLINT_PASTS=100 tests/run script::pasts
      - name: Slow tests, older API servers, and each way to install
        run: tests/run -- --ignored
