ENTRY(start)
SECTIONS
{
    .header 0x8000F800 : { *(.header) }
    image_start = .;
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) . = ALIGN(2048); }
    image_size = . - image_start;
    .bss : { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); bss_end = .; }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .note.* .gnu.attributes) }
}
