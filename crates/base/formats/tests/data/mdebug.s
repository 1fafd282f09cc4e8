# A static function and two static variables, which only .mdebug names. build.sh assembles it.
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
