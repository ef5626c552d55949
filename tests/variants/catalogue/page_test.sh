#!/bin/bash
# docs/variants.md must be what the registry generates.
set -euo pipefail

if ! "$1" list variants --format md | diff "$2" -; then
  echo "Run: tools/bazel run //:ablate -- list variants --format md >docs/variants.md"
  exit 1
fi
