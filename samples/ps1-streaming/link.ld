/* A PS-X EXE: a 2 KiB header, then the program, which starts with its report. */
SECTIONS {
    .header 0x8000F800 : {
        LONG(0x582D5350) LONG(0x45584520) LONG(0) LONG(0)
        LONG(main) LONG(0) LONG(ADDR(.program)) LONG(SIZEOF(.program))
        . = 0x30;
        LONG(0x801FFF00)
        . = 0x800;
    }
    .program : { *(.report) *(.text*) *(.rodata*) *(.data*) . = ALIGN(0x800); }
    .bss (NOLOAD) : { *(.bss*) }
    /DISCARD/ : { *(*) }
}
