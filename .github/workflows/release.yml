name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    name: The wheel and the archive
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: mamba-org/setup-micromamba@v2

      - name: Build
        run: |
          tools/bazel run //:wheel
          tools/bazel build //:ablate //:package
          cp bazel-bin/ablate.tar.gz "dist/ablate-$GITHUB_REF_NAME-linux-x86_64.tar.gz"

      - name: Test the wheel
        run: ABLATE_WHEEL="$(realpath dist/*.whl)" tools/test_python -k wheel

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
