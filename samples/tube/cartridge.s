| Tube Runners, a small Mega Drive game written for sameframe.
|
| Two robots run through a mesh tube. Left and right steer, B jumps, and Start on the first pad
| begins again. Unless FIXED is defined, the tube has a register fault: see Tube_Update in tube.s.

	.include "layout.s"

	.text
	data	Vectors
	.long	Stack_Top, Reset
	.rept	28
	.long	Crash
	.endr
	.long	Vertical_Interrupt
	.rept	33
	.long	Crash
	.endr
	end_of	Vectors

	data	Header
	padded	16, "SEGA MEGA DRIVE"
	padded	16, "(C)SAME 2026.DEC"
	padded	48, "TUBE RUNNERS"
	padded	48, "TUBE RUNNERS"
	padded	14, "GM SAMEFRAM-00"
	.word	CHECKSUM
	padded	16, "J"
	.long	0, ROM_SIZE - 1, 0xFF0000, 0xFFFFFF
	padded	64, ""
	padded	16, "JUE"
	end_of	Header

	routine	Reset
	move.w	#0x2700, sr
	moveq	#0x0F, d0
	and.b	IO_VERSION, d0
	beq.s	1f
	move.l	#0x53454741, TMSS		| "SEGA" unlocks the video chip on later consoles
1:	lea	0xFF0000, a0
	move.w	#Ram_End - Ram_Start - 1, d0
2:	clr.b	(a0)+
	dbra	d0, 2b
	move.l	#Dma_Queue, Dma_Queue_Next
	move.b	#0x40, IO_CONTROL_1
	move.b	#0x40, IO_CONTROL_2
	bsr.w	Video_Start
	bsr.w	Level_Start
	move.w	#0x2000, sr
	bra.w	Main_Loop
	end_of	Reset

	routine	Crash
	stop	#0x2700
	bra.s	Crash
	end_of	Crash

	routine	Main_Loop
	clr.b	Frame_Shown
1:	tst.b	Frame_Shown
	beq.s	1b
	addq.w	#1, Level_Frame
	lea	IO_DATA_1, a0
	lea	Player_1, a1
	bsr.w	Read_Pad
	lea	IO_DATA_2, a0
	lea	Player_2, a1
	bsr.w	Read_Pad
	btst	#BUTTON_START, Player_1 + pressed
	beq.s	2f
	bsr.w	Level_Start
2:	lea	Player_1, a1
	bsr.w	Player_Update
	lea	Player_2, a1
	bsr.w	Player_Update
	lea	Tube_Down, a0
	bsr.w	Tube_Update
	lea	Tube_Up, a0
	bsr.w	Tube_Update
	bsr.w	Camera_Follow
	bsr.w	Build_Sprites
Frame_Done:
	bra.s	Main_Loop
	end_of	Main_Loop

| a0: a pad's data port. a1: its player.
	routine	Read_Pad
	move.b	#0x00, (a0)
	nop
	nop
	move.b	(a0), d1			| Start and A
	move.b	#0x40, (a0)
	lsl.b	#2, d1
	andi.b	#0xC0, d1
	moveq	#0x3F, d0
	and.b	(a0), d0			| C, B and the directions
	or.b	d1, d0
	not.b	d0
	move.b	held(a1), d1
	not.b	d1
	and.b	d0, d1
	move.b	d0, held(a1)
	move.b	d1, pressed(a1)
	rts
	end_of	Read_Pad

| Puts the players on the ledge and empties the tubes.
	routine	Level_Start
	lea	Player_1, a1
	moveq	#0, d1
	moveq	#START_X_1, d2
	bsr.w	Player_Start
	lea	Player_2, a1
	moveq	#1, d1
	moveq	#START_X_2, d2
	bsr.w	Player_Start
	lea	Tube_Down, a0
	moveq	#0, d1
	move.w	#TUBE_Y, d2
	bsr.w	Tube_Start
	lea	Tube_Up, a0
	moveq	#1 << TUBE_MIRRORED, d1
	move.w	#TUBE_Y + DROP, d2
	bra.w	Tube_Start
	end_of	Level_Start

| Centres on player 1. Vertically it moves a tile a frame at most, so that two rows refresh the plane.
	routine	Camera_Follow
	move.w	Player_1 + x, d0
	subi.w	#SCREEN_WIDTH / 2, d0
	clamp	d0, 0, LEVEL_WIDTH-SCREEN_WIDTH
	move.w	d0, Camera_X
	move.w	Player_1 + y, d0
	subi.w	#SCREEN_HEIGHT / 2, d0
	clamp	d0, 0, LEVEL_HEIGHT-SCREEN_HEIGHT
	sub.w	Camera_Y, d0
	clamp	d0, -8, 8
	add.w	d0, Camera_Y
	rts
	end_of	Camera_Follow

	.include "player.s"
	.include "tube.s"
	.include "video.s"
	.include "sine.s"
	.include "art.s"

	.org	ROM_SIZE, 0xFF
