#!/usr/bin/env bash
# Holds a build for another system to the native one: `same-results.sh NATIVE RUNNER... PROGRAM`.
# The demos must come out alike, and so must a state hash from each console.
set -euo pipefail
native=$(realpath "$1")
shift
other=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/native" "$work/other"

# Each has its own folder and start cache. Paths in the JSON may have either kind of slash.
alike() {
  (cd "$work/native" && SAMEFRAME_CACHE=cache "$native" "$@" --json) > "$work/native.json"
  (cd "$work/other" && SAMEFRAME_CACHE=cache "${other[@]}" "$@" --json) > "$work/other.json"
  diff <(readable "$work/native.json") <(readable "$work/other.json")
  echo "alike: sameframe $* $(grep -o '"state_hash":"[0-9a-f]*"' "$work/other.json" || true)"
}

readable() {
  sed 's|\\\\|/|g; s|,"|,\n"|g' "$1"
}

for demo in ${DEMOS:-tube field glider}; do
  alike demo "$demo" --out out
done
for sample in tube playroom field; do
  cp -r "$(dirname "$0")/../../samples/$sample" "$work/native"
  cp -r "$(dirname "$0")/../../samples/$sample" "$work/other"
done
alike run tube/tube.toml
alike run playroom/playroom.toml --ticks "${PLAYROOM_TICKS:-300}"
alike run field/field.toml --game-version volume1
