| The video chip: setting up, the DMA queue, sprites and the scrolling plane.

CRAM_WRITE	= 0xC0000000
VSRAM_WRITE	= 0x40000010
ROW_BYTES	= 256				| the plane is 128 tiles by 32

	.macro	write_vram address
	move.l	#0x40000000 + ((\address & 0x3FFF) << 16) + (\address >> 14), VDP_CONTROL
	.endm

	.macro	send source, bytes
	lea	\source, a0
	move.w	#(\bytes) / 2 - 1, d0
.Lsend\@:
	move.w	(a0)+, VDP_DATA
	dbra	d0, .Lsend\@
	.endm

	data	Video_Registers
	.word	0x8004, 0x8114			| display off, DMA on
	.word	0x8230, 0x832C, 0x8407, 0x855C	| plane A, window, plane B, sprites
	.word	0x8700, 0x8AFF, 0x8B00, 0x8C81	| 40 tiles across
	.word	0x8D2F, 0x8F02, 0x9003, 0x9100, 0x9200
	end_of	Video_Registers

	routine	Video_Start
	tst.w	VDP_CONTROL
	lea	Video_Registers, a0
	moveq	#15 - 1, d0
1:	move.w	(a0)+, VDP_CONTROL
	dbra	d0, 1b
	write_vram 0
	lea	VDP_DATA, a0
	moveq	#0, d1
	move.w	#0x4000 - 1, d0
2:	move.l	d1, (a0)
	dbra	d0, 2b
	write_vram 0
	send	Level_Tiles, LEVEL_TILES*32
	write_vram VRAM_PLANE_A
	send	Level_Map, 32*ROW_BYTES
	move.l	#CRAM_WRITE, VDP_CONTROL
	send	Palettes, 3*32
	move.w	#0x8174, VDP_CONTROL		| display and vertical interrupt on
	rts
	end_of	Video_Start

| d1: the source. d2: the place in video memory. d3: words. Changes d0-d3 and a1.
	routine	Queue_Dma
	movea.l	Dma_Queue_Next, a1
	cmpa.l	#Dma_Queue_Next, a1
	beq.s	2f
	move.w	#0x9300, d0
	move.b	d3, d0
	move.w	d0, (a1)+
	lsr.w	#8, d3
	ori.w	#0x9400, d3
	move.w	d3, (a1)+
	lsr.l	#1, d1
	move.w	#0x9500, d0
	moveq	#3 - 1, d3
1:	move.b	d1, d0
	move.w	d0, (a1)+
	addi.w	#0x100, d0
	lsr.l	#8, d1
	dbra	d3, 1b
	move.w	d2, d0
	andi.w	#0x3FFF, d0
	ori.w	#0x4000, d0
	move.w	d0, (a1)+
	rol.w	#2, d2
	andi.w	#3, d2
	ori.w	#0x80, d2
	move.w	d2, (a1)+
	move.l	a1, Dma_Queue_Next
	cmpa.l	#Dma_Queue_Next, a1
	beq.s	2f
	clr.w	(a1)
2:	rts
	end_of	Queue_Dma

	routine	Drain_Dma_Queue
	lea	Dma_Queue, a0
	moveq	#18 - 1, d0
1:	tst.w	(a0)
	beq.s	3f
	moveq	#7 - 1, d1
2:	move.w	(a0)+, VDP_CONTROL
	dbra	d1, 2b
	dbra	d0, 1b
3:	clr.w	Dma_Queue
	move.l	#Dma_Queue, Dma_Queue_Next
	rts
	end_of	Drain_Dma_Queue

| d0: a row of the level, in tiles.
	routine	Queue_Row
	moveq	#0, d1
	move.w	d0, d1
	lsl.w	#8, d1
	move.w	d1, d2
	addi.l	#Level_Map, d1
	andi.w	#31 * ROW_BYTES, d2
	ori.w	#VRAM_PLANE_A, d2
	move.w	#ROW_BYTES / 2, d3
	bra.w	Queue_Dma
	end_of	Queue_Row

	routine	Vertical_Interrupt
	movem.l	d0-d4/a0-a1, -(sp)
	move.w	Camera_Y, d4
	move.l	#VSRAM_WRITE, VDP_CONTROL
	move.w	d4, VDP_DATA
	move.w	#0, VDP_DATA
	lsr.w	#3, d4
	move.w	d4, d0
	bsr.w	Queue_Row
	moveq	#SCREEN_HEIGHT / 8, d0
	add.w	d4, d0
	bsr.w	Queue_Row
	bsr.w	Drain_Dma_Queue
	write_vram VRAM_HSCROLL
	move.w	Camera_X, d0
	neg.w	d0
	move.w	d0, VDP_DATA
	write_vram VRAM_SPRITES
	send	Sprites, 4*8
	st	Frame_Shown
	movem.l	(sp)+, d0-d4/a0-a1
	rte
	end_of	Vertical_Interrupt

	routine	Build_Sprites
	lea	Sprites, a0
	move.w	#0x0500, d3			| two tiles by two, and the link
	lea	Player_1, a1
	move.w	#0x2000 + VRAM_PLAYER_1 / 32, d2
	bsr.w	Build_Player
	lea	Player_2, a1
	move.w	#0x4000 + VRAM_PLAYER_2 / 32, d2
	bsr.w	Build_Player
	clr.b	-5(a0)				| the last link ends the list
	rts
	end_of	Build_Sprites

| Adds a head and a body at a0. d2: the palette and first tile. d3: the size and last link.
	routine	Build_Player
	btst	#0, draw_flags(a1)
	beq.s	1f
	ori.w	#0x0800, d2
1:	move.w	x(a1), d0
	sub.w	Camera_X, d0
	addi.w	#128 - 8, d0
	clamp	d0, 1, 128+SCREEN_WIDTH		| 0 would mask other sprites
	move.w	y(a1), d1
	sub.w	Camera_Y, d1
	addi.w	#128 - HALF_HEIGHT, d1
	clamp	d1, 0, 128+SCREEN_HEIGHT
	.rept	2
	addq.w	#1, d3
	move.w	d1, (a0)+
	move.w	d3, (a0)+
	move.w	d2, (a0)+
	move.w	d0, (a0)+
	addi.w	#16, d1
	addq.w	#4, d2
	.endr
	rts
	end_of	Build_Player
