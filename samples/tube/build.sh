#!/bin/bash
# Builds the cartridge, with its fault and without, and its symbols. Needs binutils-m68k-linux-gnu.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

assemble() {
    local image=$1
    shift
    m68k-linux-gnu-as -m68000 --register-prefix-optional "$@" -o "$work/tube.o" cartridge.s
    m68k-linux-gnu-ld -e 0x200 -Ttext=0 -Tbss=0xFF0000 -o "$work/tube.elf" "$work/tube.o"
    m68k-linux-gnu-objcopy -O binary -j .text "$work/tube.elf" "$image"
}

# The header holds the sum of the words after it, so each image is assembled twice.
build() {
    local image=$1 sum
    shift
    assemble "$image" --defsym CHECKSUM=0 "$@"
    sum=$(od -An -v -j 512 -t u2 --endian=big -w2 "$image" | awk '{ sum += $1 } END { print sum % 65536 }')
    assemble "$image" --defsym CHECKSUM="$sum" "$@"
    chmod 644 "$image"
}

build "$out/tube-fixed.bin" --defsym FIXED=1
build "$out/tube.bin"

# In splat's format. The fix is as long as the fault, so both images have these addresses.
m68k-linux-gnu-readelf -sW "$work/tube.elf" | LC_ALL=C sort -k2,2 -k8,8 | awk '
    $4 == "FUNC" { printf "%s = 0x%s; // type:func size:%s\n", $8, toupper($2), $3 }
    $4 == "OBJECT" { printf "%s = 0x%s; // size:%s\n", $8, toupper($2), $3 }
    $8 == "Frame_Done" { printf "%s = 0x%s; // type:label\n", $8, toupper($2) }
' > "$out/tube.sym"
