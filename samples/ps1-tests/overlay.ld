/* Bare code, entered at its first byte. */
SECTIONS {
    .text ADDRESS : { *(.text*) }
    /DISCARD/ : { *(*) }
}
