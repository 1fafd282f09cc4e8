#!/bin/bash
# Builds the cartridge and its symbols. Needs binutils-m68k-linux-gnu.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

m68k-linux-gnu-as -m68000 --register-prefix-optional -o "$work/glider.o" glider.s
m68k-linux-gnu-ld -e 0x200 -Ttext=0 -Tbss=0xFF0000 -o "$work/glider.elf" "$work/glider.o"
m68k-linux-gnu-objcopy -O binary -j .text "$work/glider.elf" "$out/glider.bin"
chmod 644 "$out/glider.bin"

# In splat's format.
m68k-linux-gnu-readelf -sW "$work/glider.elf" | LC_ALL=C sort -k2,2 -k8,8 | awk '
    $4 == "FUNC" { printf "%s = 0x%s; // type:func\n", $8, toupper($2) }
    $4 == "OBJECT" { printf "%s = 0x%s; // size:%s\n", $8, toupper($2), $3 }
' > "$out/glider.sym"
