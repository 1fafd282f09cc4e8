#!/bin/sh
# Builds the ELF file that lies beside it into OUT_DIR, with Debian's gcc-mipsel-linux-gnu.
set -e
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"
mipsel-linux-gnu-as -march=r5900 -mabi=32 -mdebug mdebug.s -o "$work/mdebug.o"
cd "$work"
echo 'SECTIONS { .text 0x100000 : { *(.text) } .data : { *(.data) } /DISCARD/ : { *(.reginfo .MIPS.abiflags .pdr) } }' >link.ld
mipsel-linux-gnu-ld -n -x -e _start -T link.ld mdebug.o -o "$out/mdebug.elf"
chmod -x "$out/mdebug.elf"
