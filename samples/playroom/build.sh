#!/bin/bash
# Builds the executable and its symbols. Needs gcc-mipsel-linux-gnu and Python 3.11.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

python3 generate.py ../../crates/mechanics/levels/house.toml > "$work/level.c"

# Functions stay whole and keep their names, so that a report can point at one.
mipsel-linux-gnu-gcc -O2 -Wall -Wextra -Werror -I. \
    -march=r3000 -mabi=32 -mfp32 -msoft-float -mno-abicalls -mno-check-zero-division -G0 \
    -ffreestanding -nostdlib -static -fno-pic -fno-stack-protector -fno-strict-aliasing \
    -fno-inline -fno-ipa-sra -fno-ipa-cp -fno-ipa-icf -fno-optimize-sibling-calls \
    -Wl,-T,link.ld,--build-id=none,--no-warn-rwx-segments -o "$work/playroom.elf" \
    start.s main.c maths.c grid.c solids.c probe.c player.c walking.c air.c doors.c objects.c \
    pad.c display.c draw.c "$work/level.c"
mipsel-linux-gnu-objcopy -O binary "$work/playroom.elf" "$out/playroom.exe"
chmod 644 "$out/playroom.exe"

# In splat's format.
mipsel-linux-gnu-readelf -sW "$work/playroom.elf" | LC_ALL=C sort -k2,2 -k8,8 | awk '
    $8 ~ /\./ { next }
    $4 == "FUNC" { printf "%s = 0x%s; // type:func size:%s\n", $8, toupper($2), $3 }
    $4 == "OBJECT" { printf "%s = 0x%s; // size:%s\n", $8, toupper($2), $3 }
' > "$out/playroom.sym"
