#!/bin/bash
# Builds the programs that test the PlayStation's kernel and small chips.
# Needs gcc-mipsel-linux-gnu and Python 3.
set -euo pipefail
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"

# build OUTPUT SOURCE LINKER_SCRIPT ADDRESS [FLAG...]
build() {
    mipsel-linux-gnu-gcc -march=r3000 -mabi=32 -mfp32 -msoft-float -fno-pic -mno-abicalls -G0 \
        -ffreestanding -ffunction-sections -O1 -Wall -Wextra -Werror "${@:5}" -c -o "$work/main.o" "$2"
    mipsel-linux-gnu-ld --defsym "ADDRESS=$4" -T "$3" --oformat binary -o "$1" "$work/main.o"
    chmod 644 "$1"
}

for name in card hardware library patches threads; do
    build "$out/$name.exe" "$name.c" program.ld 0x80010000
done

build "$work/LOADER.EXE" loader.c program.ld 0x80010000
build "$work/CHILD.EXE" child.c program.ld 0x80100000 '-DNAME="child"'
build "$work/SEQUEL.EXE" child.c program.ld 0x80010000 '-DNAME="sequel"' -DIS_LAST
build "$work/DOUBLE.BIN" overlay.c overlay.ld 0x80080000 '-DRESULT=2 * value'
build "$work/SQUARE.BIN" overlay.c overlay.ld 0x80080000 '-DRESULT=value * value'
printf 'BOOT = cdrom:\\LOADER.EXE;1\r\nTCB = 5\r\nEVENT = 12\r\nSTACK = 801FF000\r\n' > "$work/SYSTEM.CNF"
python3 make_disc.py "$out/overlays.iso" "$work"/{CHILD.EXE,DOUBLE.BIN,LOADER.EXE,SEQUEL.EXE,SQUARE.BIN,SYSTEM.CNF}
