name: Pull request

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-and-gate:
    name: Tests and performance gate
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The pull request merged into its base, and that commit's parents.
          fetch-depth: 2
          persist-credentials: false

      - uses: mamba-org/setup-micromamba@v2

      - uses: actions/cache@v4
        with:
          path: ~/.cache/ablate/build
          key: build-${{ hashFiles('tools/toolchain/*.txt') }}-${{ github.sha }}
          restore-keys: build-${{ hashFiles('tools/toolchain/*.txt') }}-

      - name: Test
        run: tools/bazel test //... && tools/bazel shutdown

      - name: Time the change against its base
        run: tools/gate/run HEAD^1 HEAD
