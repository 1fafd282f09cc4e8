ENTRY(_start)
SECTIONS {
    . = 0x00100000;
    .text : { *(.text.start) *(.text*) }
    .rodata : { *(.rodata*) }
    .data : { *(.data*) }
    .bss : { *(.bss*) *(COMMON) }
    /DISCARD/ : { *(.MIPS.abiflags) *(.reginfo) *(.comment) *(.pdr) *(.mdebug.*) *(.gcc_compiled*) *(.gnu.attributes) }
}
