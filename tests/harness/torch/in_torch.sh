#!/bin/sh
exec "${ABLATE_PYTHON:?run tools/test_torch}" -B "$@"
