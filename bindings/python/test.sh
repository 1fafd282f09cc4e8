#!/bin/bash
# Builds the wheel, installs it in a fresh virtual environment, and tests and type-checks it there.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
PATH="$work/venv/bin:$PATH"
pip install --quiet maturin pytest mypy
maturin build --quiet --target-dir "${CARGO_TARGET_DIR:-../../target}" --out "$work/wheel"
pip install --quiet "$work"/wheel/*.whl
SAMEFRAME_CACHE="$work/cache" pytest --quiet -p no:cacheprovider tests
mypy --strict --cache-dir "$work/mypy" python
