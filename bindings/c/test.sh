#!/bin/bash
# Builds the examples as C, as C++ and for 32 bits, and compares each with the original.
# Given a compiler and its flags, it tries only that. RUNNER starts programs for another system, as `wine` does.
set -euo pipefail
program=$(realpath "${1:?usage: test.sh SAMEFRAME_BINARY [COMPILER FLAG...]}")
shift
sameframe() { ${RUNNER:-} "$program" "$@"; }
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
port="$work/port.exe" # Windows needs the suffix, and others do not mind it.
export SAMEFRAME_CACHE="$work/cache"

# The results follow from the constants in samples/tube/player.s.
cat > "$work/calls.jsonl" <<'CALLS'
{"fn":"steer","args":[100,-1],"result":52}
{"fn":"steer","args":[-20,0],"result":0}
{"fn":"steer","args":[2040,1],"result":2048}
CALLS

# The shop's calls of formatCount, captured as if it were not declared.
shop=$(realpath ../../samples/shop)
sed "/^\[functions/,\$d; s|\"shop|\"$shop/shop|" "$shop/shop.toml" > "$work/bare.toml"
sameframe capture "$work/bare.toml" --game-version first --fn formatCount --out "$work/shop.jsonl"

# try COMPILER [FLAG...]
try() {
    if ! echo 'int main(void) { return 0; }' | "$@" -o "$port" - 2> /dev/null || ! ${RUNNER:-} "$port"; then
        echo "skipped: $* does not work here"
        return
    fi
    "$@" -Wall -Wextra -Wconversion -pedantic -Werror -o "$port" runner.c
    sameframe compare runner.toml --port "$port"
    sameframe check "$work/calls.jsonl" --port "$port"
    "$@" -Wall -Wextra -Wconversion -pedantic -Werror -o "$port" shop.c
    sameframe compare "$shop/shop.toml" --game-version first --ignore menu --port "$port"
    sameframe check "$shop/shop.toml" --fn itemName --fn easeIn --fn checksum --generate 100 --port "$port"
    sameframe check "$work/shop.jsonl" --port "$port"
    echo "passed: $*"
    tried=yes
}

if [ $# -gt 0 ]; then
    try "$@"
else
    try cc -std=c99 -x c
    try c++ -std=c++11 -x c++
    try cc -m32 -std=c99 -x c
    try i686-linux-gnu-gcc -static -std=c99 -x c
fi
[ -n "${tried:-}" ]
