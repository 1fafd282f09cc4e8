| Glider, a small Mega Drive program written for sameframe. It draws nothing.
|
| Its time step is the VSyncs that have passed, as in many 3D games, so lag changes where it flies.
| Right speeds it up. B lets off smoke, which takes more than a frame to work out.

	.macro	variable name, bytes
	.type	\name, @object
\name:	.skip	\bytes
	.size	\name, \bytes
	.endm

	.macro	routine name
	.type	\name, @function
\name:
	.endm

IO_VERSION	= 0xA10001
IO_DATA		= 0xA10003
IO_CONTROL	= 0xA10009
TMSS		= 0xA14000
VDP_CONTROL	= 0xC00004
BUTTON_RIGHT	= 3
BUTTON_B	= 4
TOP_SPEED	= 12
SMOKE_PUFFS	= 14000

	.bss
	variable VSync_Count, 2
	variable Last_Count, 2
	variable Speed, 2
	variable Distance, 2

	.text
	.long	0xFFFE00, Reset
	.rept	28
	.long	Reset
	.endr
	.long	Vertical_Interrupt
	.org	0x100
	.ascii	"SEGA MEGA DRIVE (C)SAME 2026.DECGLIDER"
	.org	0x1A0, 0x20
	.long	0, 0x3FF, 0xFF0000, 0xFFFFFF
	.org	0x1F0, 0x20
	.ascii	"JUE"
	.org	0x200, 0x20

	routine	Reset
	moveq	#0x0F, d0
	and.b	IO_VERSION, d0
	beq.s	1f
	move.l	#0x53454741, TMSS		| "SEGA" unlocks the video chip on later consoles
1:	clr.l	VSync_Count
	clr.l	Speed
	move.b	#0x40, IO_CONTROL
	move.b	#0x40, IO_DATA
	move.w	#0x8124, VDP_CONTROL		| the vertical interrupt is on
	move.w	#0x2000, sr

	routine	Main_Loop
	move.b	IO_DATA, d7			| a bit is low while its button is held
	btst	#BUTTON_B, d7
	bne.s	1f
	move.w	#SMOKE_PUFFS, d0
2:	dbra	d0, 2b
1:	move.w	VSync_Count, d0
3:	cmp.w	VSync_Count, d0
	beq.s	3b
	bsr.s	Fly
	routine	Frame_Done
	bra.s	Main_Loop

	routine	Fly
	btst	#BUTTON_RIGHT, d7
	bne.s	1f
	cmpi.w	#TOP_SPEED, Speed
	bge.s	1f
	addq.w	#1, Speed
1:	move.w	VSync_Count, d0
	move.w	d0, d1
	sub.w	Last_Count, d1
	move.w	d0, Last_Count
	mulu.w	Speed, d1
	add.w	d1, Distance
	rts

	routine	Vertical_Interrupt
	addq.w	#1, VSync_Count
	rte

	.org	0x400, 0xFF
