# mipsel-linux-gnu-as -march=r5900 -mabi=32 -mdebug, then ld -n -x with .text at 0x100000 and .data after it.
	.set noreorder
	.text
	.globl _start
	.ent _start
_start:	jr $31
	nop
	.end _start
	.ent helper
helper:	jr $31
	li $2,7
	.end helper
	.data
lives:	.word 3
	.stabs "speed:S1",38,0,0,.Lspeed
	.stabs "int:t1=r1;0;1;",128,0,0,0
.Lspeed: .word 5
