/* A PS-X EXE: a header of one sector, then the program. It starts at main, on the BIOS's stack. */
SECTIONS {
    .header ADDRESS - 0x800 : {
        QUAD(0x45584520582D5350) QUAD(0)
        LONG(main) LONG(0) LONG(ADDRESS) LONG(SIZEOF(.text))
        . = 0x800;
    }
    .text ADDRESS : { *(.text*) *(.rodata*) *(.data*) *(.sdata*) *(.sbss*) *(.bss*) . = ALIGN(0x800); }
    /DISCARD/ : { *(*) }
}
