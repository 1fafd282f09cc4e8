#!/bin/bash
# Builds the movie player that tests XA and MDEC streaming. Needs gcc-mipsel-linux-gnu.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

mipsel-linux-gnu-gcc -march=r3000 -mabi=32 -mfp32 -msoft-float -fno-pic -mno-abicalls -G0 \
    -ffreestanding -O1 -Wall -Wextra -Werror -c -o "$work/player.o" player.c
mipsel-linux-gnu-ld -T link.ld --oformat binary -o "$out/player.exe" "$work/player.o"
chmod 644 "$out/player.exe"
