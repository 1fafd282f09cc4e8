| The mesh tube: a straight part, two turns of a helix, and another straight part.
| a0: the tube. a1: a player. a2: that player's ride. d6: that player's bit of the tube's status.

HALF_SPAN	= 192
MOUTH_DEPTH	= 16
RADIUS		= 104
PATH_LENGTH	= 1024
MINIMUM_SPEED	= 0x400

| d1: the status. d2: y.
	routine	Tube_Start
	moveq	#TUBE_SIZE - 1, d0
1:	clr.b	(a0, d0.w)
	dbra	d0, 1b
	move.w	#TUBE_X, x(a0)
	move.w	d2, y(a0)
	move.b	d1, status(a0)
	rts
	end_of	Tube_Start

	routine	Tube_Update
	moveq	#3, d6
	lea	ride_1(a0), a2
	lea	Player_1, a1
	bsr.w	Tube_Handle_Player
	.ifdef	FIXED
	moveq	#4, d6
	.else
	addq.b	#1, d6				| the fault: Load_Player_Art may have changed d6
	.endif
	lea	ride_2(a0), a2
	lea	Player_2, a1
	bsr.w	Tube_Handle_Player
	rts
	end_of	Tube_Update

| Returns "not equal" if the player is on the ground and fast enough to stay in the tube.
	routine	Tube_Can_Hold
	btst	#AIRBORNE, status(a1)
	bne.s	2f
	move.w	ground_speed(a1), d0
	bpl.s	1f
	neg.w	d0
1:	cmpi.w	#MINIMUM_SPEED, d0
	bcs.s	2f
	moveq	#1, d0
	rts
2:	moveq	#0, d0
	rts
	end_of	Tube_Can_Hold

	routine	Tube_Handle_Player
	btst	d6, status(a0)
	bne.w	Tube_Carry
	tst.b	control(a1)
	bne.s	2f
	bsr.w	Tube_Can_Hold
	beq.s	2f
	move.w	y(a1), d0
	sub.w	y(a0), d0
	addi.w	#16, d0
	cmpi.w	#32, d0
	bcc.s	2f
	moveq	#0, d1				| the side
	move.w	x(a1), d0
	sub.w	x(a0), d0
	tst.w	x_speed(a1)
	bpl.s	1f
	moveq	#1, d1
	neg.w	d0
1:	addi.w	#HALF_SPAN, d0
	cmpi.w	#MOUTH_DEPTH, d0
	bhi.s	2f
	moveq	#1 << TUBE_MIRRORED, d0
	and.b	status(a0), d0
	cmp.b	d0, d1
	beq.w	Tube_Enter
2:	rts
	end_of	Tube_Handle_Player

| d1: the side.
	routine	Tube_Enter
	clr.l	progress(a2)
	clr.w	y_shift(a2)
	move.b	d1, side(a2)
	clr.w	y_speed(a1)
	move.w	x_speed(a1), ground_speed(a1)
	bset	#ON_OBJECT, status(a1)
	move.b	#0x42, control(a1)
	bset	d6, status(a0)
	bra.w	Tube_Carry
	end_of	Tube_Enter

	routine	Tube_Carry
	bsr.w	Tube_Can_Hold
	bne.s	1f
	asr.w	x_speed(a1)
	bset	#AIRBORNE, status(a1)
	bra.w	Tube_Release
1:	tst.l	progress(a2)
	bne.w	Tube_Helix
	move.w	x(a1), d1
	sub.w	x(a0), d1
	move.w	d1, d0
	addi.w	#HALF_SPAN, d0
	cmpi.w	#2 * HALF_SPAN, d0
	bcc.w	Tube_Release
	btst	#ON_OBJECT, status(a1)
	bne.s	2f
	rts
2:	tst.b	side(a2)
	bne.s	3f
	tst.w	d1				| from the top, past the centre and going right?
	bmi.w	Tube_Straight
	tst.w	ground_speed(a1)
	bmi.w	Tube_Straight
	move.b	#3, draw_flags(a1)
	bra.s	4f
3:	tst.w	d1				| from the bottom, past the centre and going left?
	bpl.w	Tube_Straight
	tst.w	ground_speed(a1)
	bpl.w	Tube_Straight
	addi.w	#PATH_LENGTH, d1
	move.w	#-DROP, y_shift(a2)
	clr.b	draw_flags(a1)
4:	move.w	d1, progress(a2)
	bra.w	Tube_Helix
	end_of	Tube_Carry

	routine	Tube_Release
	clr.b	control(a1)
	bclr	#ON_OBJECT, status(a1)
	bclr	d6, status(a0)
	rts
	end_of	Tube_Release

| d0: the distance from the left end.
	routine	Tube_Straight
	lsr.w	#5, d0
	add.w	d0, d0
	lea	Tube_Segments, a3
	adda.w	d0, a3
	moveq	#19 - HALF_HEIGHT, d0
	add.b	(a3)+, d0
	add.w	y(a0), d0
	add.w	y_shift(a2), d0
	move.w	d0, y(a1)
	moveq	#0, d0
	move.b	(a3), d0
	move.b	d0, frame(a1)
	bsr.w	Load_Player_Art
	rts
	end_of	Tube_Straight

| For each 32 pixels: how far the floor dips, and the frame.
	data	Tube_Segments
	.byte	4, 0x49, 0, 0x54
	.rept	4
	.byte	0, 0x53, 0, 0x52
	.endr
	.byte	0, 0x54, 4, 0x49
	end_of	Tube_Segments

	routine	Tube_Helix
	move.w	ground_speed(a1), d0
	ext.l	d0
	asl.l	#8, d0
	add.l	d0, progress(a2)
	bpl.s	1f
	clr.b	side(a2)			| out at the top
	move.w	#-DROP, y_shift(a2)
	move.b	#1, draw_flags(a1)
	bra.s	2f
1:	move.w	progress(a2), d2
	cmpi.w	#PATH_LENGTH, d2
	bcs.s	3f
	move.b	#1, side(a2)			| out at the bottom
	move.w	#DROP, y_shift(a2)
	clr.b	draw_flags(a1)
2:	clr.l	progress(a2)
	bra.w	Tube_Carry

3:	move.w	d2, d0
	andi.w	#0x1FE, d0			| twice the angle
	lea	Sine_Table, a3
	move.w	(a3, d0.w), d1
	muls.w	#RADIUS, d1
	asr.l	#8, d1
	add.w	x(a0), d1
	sub.w	x(a1), d1
	add.w	d1, x(a1)
	asl.w	#8, d1
	move.w	d1, x_speed(a1)
	lsr.w	#2, d2
	add.w	y(a0), d2
	add.w	y_shift(a2), d2
	sub.w	y(a1), d2
	add.w	d2, y(a1)
	asl.w	#8, d2
	move.w	d2, y_speed(a1)
	lsr.w	#1, d0
	tst.w	ground_speed(a1)
	bpl.s	4f
	neg.b	d0
4:	ext.l	d0
	divu.w	#22, d0
	addq.w	#4, d0
	cmpi.w	#12, d0
	bcs.s	5f
	subi.w	#12, d0
5:	addi.w	#0x6C, d0
	move.b	d0, frame(a1)
	jmp	Load_Player_Art
	end_of	Tube_Helix
