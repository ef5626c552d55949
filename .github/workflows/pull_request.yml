name: Test

on:
  pull_request:
  # A pull request can read only its own caches and those of its base.
  push:
    branches: [main]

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

      - id: toolchain
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/ablate/toolchain
          key: toolchain-${{ hashFiles('tools/toolchain/*.txt') }}

      - name: Install the toolchain
        run: for name in bazel libraries arrow austen; do tools/toolchain/prefix "$name"; done

      # Now, since Bazel will put its outputs in the same folder.
      - if: steps.toolchain.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/ablate/toolchain
          key: ${{ steps.toolchain.outputs.cache-primary-key }}

      - uses: actions/cache@v4
        with:
          path: ~/.cache/ablate/build
          key: build-${{ hashFiles('tools/toolchain/*.txt') }}-${{ github.sha }}
          restore-keys: build-${{ hashFiles('tools/toolchain/*.txt') }}-

      - name: Test
        run: tools/bazel test //...

      - name: Test the Python package
        run: tools/bazel build //:ablate && tools/test_python

      - name: Lint
        run: tools/lint && tools/bazel shutdown

      - name: Time the change against its base
        if: github.event_name == 'pull_request'
        run: tools/gate/run HEAD^1 HEAD
