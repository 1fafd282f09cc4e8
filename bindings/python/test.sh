#!/bin/bash
# Builds the wheel, installs it in a fresh virtual environment, and tests and type-checks it there.
# The argument is the `sameframe` program that the wheel is to carry.
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
PATH="$work/venv/bin:$PATH"
pip install --quiet maturin pytest mypy
SAMEFRAME_PROGRAM=$program MATURIN_PEP517_ARGS='--profile dev' CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-../../target}" \
  pip wheel --quiet --no-build-isolation --wheel-dir "$work/wheel" .
pip install --quiet "$work"/wheel/*.whl
(cd "$work" && "$work/venv/bin/sameframe" demo tube >/dev/null)
SAMEFRAME_CACHE="$work/cache" pytest --quiet -p no:cacheprovider tests
mypy --strict --cache-dir "$work/mypy" python wheel_build
