| The players' own movement and art. a1 is the player throughout.

ACCELERATION	= 0x30
FRICTION	= 0x20
TOP_SPEED	= 0x800
JUMP_SPEED	= 0x600
GRAVITY		= 0x40
TOP_FALL	= 0xC00
STEP		= 8				| the deepest step down that is not a fall

FRAME_STAND	= 1
FRAME_RUN	= 2				| and 3
FRAME_JUMP	= 4

| d1: the character. d2: x. The pad's state is kept.
	routine	Player_Start
	moveq	#held - 1, d0
1:	clr.b	(a1, d0.w)
	dbra	d0, 1b
	move.b	d1, character(a1)
	move.w	d2, x(a1)
	move.w	#LEDGE_Y - HALF_HEIGHT, y(a1)
	rts
	end_of	Player_Start

	routine	Player_Update
	btst	#AIRBORNE, status(a1)
	bne.s	1f
	move.w	ground_speed(a1), d0
	bsr.w	Player_Steer
	move.w	d0, ground_speed(a1)
	move.w	d0, x_speed(a1)
	btst	#BUTTON_B, pressed(a1)
	beq.s	2f
	bset	#AIRBORNE, status(a1)
	move.w	#-JUMP_SPEED, y_speed(a1)
	bra.s	2f
1:	move.w	x_speed(a1), d0
	bsr.w	Player_Steer
	move.w	d0, x_speed(a1)
2:	bsr.w	Player_Move
	bsr.w	Player_Find_Floor
	btst	#NO_ANIMATION, control(a1)
	beq.w	Player_Animate
	rts
	end_of	Player_Update

| d0: a speed, which the pad changes.
	routine	Player_Steer
	btst	#BUTTON_RIGHT, held(a1)
	beq.s	1f
	addi.w	#ACCELERATION, d0
	bra.s	3f
1:	btst	#BUTTON_LEFT, held(a1)
	beq.s	2f
	subi.w	#ACCELERATION, d0
	bra.s	3f
2:	move.w	d0, d1
	clamp	d1, -FRICTION, FRICTION
	sub.w	d1, d0
3:	clamp	d0, -TOP_SPEED, TOP_SPEED
	rts
	end_of	Player_Steer

	routine	Player_Move
	move.w	x_speed(a1), d0
	ext.l	d0
	asl.l	#8, d0
	add.l	d0, x(a1)
	move.w	x(a1), d0
	clamp	d0, WALL, LEVEL_WIDTH-WALL
	cmp.w	x(a1), d0
	beq.s	1f
	move.w	d0, x(a1)
	clr.w	x_speed(a1)
	clr.w	ground_speed(a1)
1:	btst	#AIRBORNE, status(a1)
	beq.s	2f
	move.w	y_speed(a1), d0
	addi.w	#GRAVITY, d0
	clamp	d0, -TOP_FALL, TOP_FALL
	move.w	d0, y_speed(a1)
	ext.l	d0
	asl.l	#8, d0
	add.l	d0, y(a1)
2:	rts
	end_of	Player_Move

	routine	Player_Find_Floor
	move.w	#LEDGE_Y + DROP - HALF_HEIGHT, d0	| y when standing on the floor below
	cmpi.w	#LEDGE_END, x(a1)
	bgt.s	1f
	cmpi.w	#LEDGE_Y, y(a1)
	bgt.s	1f
	move.w	#LEDGE_Y - HALF_HEIGHT, d0
1:	move.w	d0, d1
	sub.w	y(a1), d1			| the height above it
	btst	#AIRBORNE, status(a1)
	bne.s	2f
	btst	#ON_OBJECT, status(a1)
	bne.s	4f
	cmpi.w	#STEP, d1
	ble.s	3f
	bset	#AIRBORNE, status(a1)
	rts
2:	tst.w	d1
	bgt.s	4f
	tst.w	y_speed(a1)
	bmi.s	4f
	bclr	#AIRBORNE, status(a1)
	move.w	x_speed(a1), ground_speed(a1)
3:	move.w	d0, y(a1)
	clr.w	y_speed(a1)
4:	rts
	end_of	Player_Find_Floor

	routine	Player_Animate
	moveq	#FRAME_STAND, d0
	tst.w	x_speed(a1)
	beq.s	1f
	smi	d1
	andi.b	#1, d1
	move.b	d1, draw_flags(a1)
	move.w	x(a1), d0			| a stride is 16 pixels
	lsr.w	#4, d0
	andi.w	#1, d0
	addq.w	#FRAME_RUN, d0
1:	btst	#AIRBORNE, status(a1)
	beq.s	2f
	moveq	#FRAME_JUMP, d0
2:	move.b	d0, frame(a1)
	bra.w	Load_Player_Art
	end_of	Player_Animate

| Queues the tiles of frame d0.w, if it is new. Changes d0-d6 and a1-a2.
	routine	Load_Player_Art
	lea	Loaded_Frames, a2
	move.w	#VRAM_PLAYER_1, d4
	tst.b	character(a1)
	beq.s	1f
	addq.l	#1, a2
	move.w	#VRAM_PLAYER_2, d4
1:	cmp.b	(a2), d0
	beq.s	3f
	move.b	d0, (a2)
	lea	Frame_Table, a2
	add.w	d0, d0
	adda.w	(a2, d0.w), a2
	move.w	(a2)+, d5
	beq.s	3f
	move.l	#Runner_Art, d6
2:	moveq	#0, d1
	move.w	(a2)+, d1
	move.w	d1, d3
	andi.w	#0x0FFF, d1
	lsl.l	#5, d1
	add.l	d6, d1
	rol.w	#4, d3
	andi.w	#0x000F, d3
	addq.w	#1, d3
	lsl.w	#4, d3
	move.w	d4, d2
	add.w	d3, d4
	add.w	d3, d4
	bsr.w	Queue_Dma
	subq.w	#1, d5
	bne.s	2b
3:	rts
	end_of	Load_Player_Art
