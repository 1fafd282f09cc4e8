#!/bin/bash
# Builds both volumes. The second is linked in another order and stripped; its true symbols are
# kept in volume2-answers.sym, only to mark `carry`. Needs gcc-mipsel-linux-gnu.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

flags=(-march=r5900 -mabi=eabi -mgp64 -mlong32 -msingle-float -fno-pic -mno-abicalls -G0
    -ffreestanding -O1 -fno-inline -fno-reorder-blocks -fno-tree-tail-merge -fno-crossjumping
    -mno-check-zero-division -ffp-contract=off -Wall -Wextra -Werror)

build() {
    local volume=$1 name objects=()
    shift
    for name in "$@"; do
        mipsel-linux-gnu-gcc "${flags[@]}" -DVOLUME="$volume" -c -o "$work/$name.o" "$name.c"
        objects+=("$work/$name.o")
    done
    mipsel-linux-gnu-ld -n -T link.ld -o "$work/volume$volume.elf" "${objects[@]}"
}

build 1 system main display noise camera lessons messages items
build 2 items camera messages noise lessons system display main
cp "$work/volume1.elf" "$out/volume1.elf"
mipsel-linux-gnu-strip -o "$out/volume2.elf" "$work/volume2.elf"
chmod 644 "$out"/volume[12].elf
mipsel-linux-gnu-nm "$work/volume2.elf" | LC_ALL=C sort |
    awk '{ printf "%s = 0x%s;\n", $3, toupper($1) }' > "$out/volume2-answers.sym"
