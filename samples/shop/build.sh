#!/bin/bash
# Builds the shop three times. Needs gcc-mipsel-linux-gnu.
#   shop1.elf    has its types as stabs in .mdebug, as the period's compilers left them.
#   shop2.elf    is the second version, stripped.
#   rebuilt.elf  is the first version with more optimisation, and one mistake.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

flags=(-march=r5900 -mabi=eabi -mgp64 -mlong32 -msingle-float -fno-pic -mno-abicalls -G0
    -ffreestanding -mno-check-zero-division -ffp-contract=off -Wall -Wextra -Werror)

build() {
    local name=$1 assembler=$2
    shift 2
    # The assembler cannot put lines' stabs in .mdebug.
    mipsel-linux-gnu-gcc "${flags[@]}" "$@" -S -o - shop.c 2> >(grep -v 'STABS debugging' >&2) |
        grep -v '^\s*\.stabn' | mipsel-linux-gnu-gcc "${flags[@]}" -Wa,"$assembler" -c -x assembler -o "$work/shop.o" -
    (cd "$work" && mipsel-linux-gnu-ld -n -T "$OLDPWD/link.ld" -o "$out/$name.elf" shop.o)
    chmod 644 "$out/$name.elf"
}

build shop1 -mdebug -DVERSION=1 -O1 -fno-inline -fno-reorder-blocks -gstabs -Wno-error
build shop2 -no-mdebug -DVERSION=2 -O1 -fno-inline -fno-reorder-blocks
build rebuilt -mdebug -DVERSION=1 -DMISTAKE -O2 -gstabs -Wno-error
mipsel-linux-gnu-strip "$out/shop2.elf"
