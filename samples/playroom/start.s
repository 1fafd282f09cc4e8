# The PS-X EXE header and the entry point (psx-spx, "CDROM File Formats").
        .section .header, "a"
        .ascii  "PS-X EXE"
        .word   0, 0
        .word   start, 0, image_start, image_size
        .word   0, 0, 0, 0
        .word   0x801FFF00, 0
        .balign 2048

        .text
        .globl  start
        .type   start, @function
start:  li      $t0, 0x40000000         # The GTE on, interrupts off.
        mtc0    $t0, $12
        la      $t0, bss_start
        la      $t1, bss_end
1:      sw      $zero, 0($t0)
        addiu   $t0, 4
        bne     $t0, $t1, 1b
        li      $sp, 0x801FFF00
        jal     main
        .size   start, . - start
