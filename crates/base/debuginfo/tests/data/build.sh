#!/bin/sh
# Builds the ELF files that lie beside it into OUT_DIR, with Debian's gcc-m68k-linux-gnu and g++-mipsel-linux-gnu.
set -e
out=$(realpath "${1:?usage: build.sh OUT_DIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"
both="-O1 -ffreestanding -nostdlib -static -fno-asynchronous-unwind-tables -fdebug-prefix-map=$PWD=. -Wl,-estart,-n,--build-id=none,-z,noexecstack,-z,max-page-size=16"
mips="-march=r3000 -mabi=32 -mfp32 -msoft-float -fno-pic -mno-abicalls -G0 -Wl,-Ttext=0x80010000"
m68k="-m68000 -Wl,-Ttext=0x200,-Tdata=0xFF0000"
mipsel-linux-gnu-gcc $both $mips -gdwarf-2 -gstrict-dwarf toys.c -o "$out/mips-2.elf"
mipsel-linux-gnu-gcc $both $mips -gdwarf-4 -gz=zlib-gnu toys.c -o "$out/mips-4-zdebug.elf"
mipsel-linux-gnu-gcc $both $mips -gdwarf-5 toys.c -Wl,--compress-debug-sections=zstd -o "$out/mips-5-zstd.elf"
m68k-linux-gnu-gcc $both $m68k -gdwarf-3 toys.c -o "$out/m68k-3.elf"
m68k-linux-gnu-gcc $both $m68k -gdwarf-5 -gz=zlib toys.c -o "$out/m68k-5-zlib.elf"
mipsel-linux-gnu-g++ $both $mips -fno-rtti -fno-exceptions -gdwarf-5 toys.cpp -o "$out/cpp-5.elf"
mipsel-linux-gnu-g++ $both $mips -fno-rtti -fno-exceptions -gdwarf-4 -fdebug-types-section toys.cpp -o "$out/cpp-4-types.elf"
m68k-linux-gnu-gcc $both $m68k -gstabs+ toys.c -o "$out/m68k-stabs.elf"
# The assembler cannot put lines' stabs in .mdebug, and the linker puts the name of the object there.
mdebug() {
    $1 $both $mips -gstabs+ $4 -S -o - $2 | grep -v '^\s*\.stabn' | $1 $both $mips -Wa,-mdebug -c -x assembler - -o "$work/toys.o"
    (cd "$work" && $1 $both $mips toys.o -o "$out/$3")
}
mdebug mipsel-linux-gnu-gcc toys.c mips-mdebug.elf
mdebug mipsel-linux-gnu-g++ toys.cpp cpp-mdebug.elf "-fno-rtti -fno-exceptions"
mipsel-linux-gnu-gcc $both $mips toys.c dwarf1.s -o "$out/mips-1.elf"
chmod -x "$out"/*.elf
