| The art, drawn for this game, and the level's map.

| The frame table: an offset for each frame, to a count and that many pieces. A piece is its number
| of tiles less one, in 4 bits, and its first tile.
HEAD_RIGHT	= 0x3000
HEAD_LEFT	= 0x3004
HEAD_FRONT	= 0x3008
HEAD_BACK	= 0x300C
BODY_STAND	= 0x3010
BODY_STRIDE	= 0x3014
BODY_TUCK	= 0x3018

	.macro	pose number, head, body
.Lframe\number:
	.word	2, \head, \body
	.endm

	.macro	offset_of number
	.ifdef	.Lframe\number
	.word	.Lframe\number - Frame_Table
	.else
	.word	.Lno_pieces - Frame_Table
	.endif
	.endm

	data	Frame_Lists
.Lno_pieces:
	.word	0
	pose	1, HEAD_RIGHT, BODY_STAND
	pose	2, HEAD_RIGHT, BODY_STRIDE
	pose	3, HEAD_RIGHT, BODY_STAND
	pose	4, HEAD_RIGHT, BODY_TUCK
	pose	73, HEAD_RIGHT, BODY_STRIDE	| the tube's straight parts
	pose	82, HEAD_RIGHT, BODY_STAND
	pose	83, HEAD_RIGHT, BODY_STRIDE
	pose	84, HEAD_RIGHT, BODY_TUCK
	pose	108, HEAD_FRONT, BODY_STRIDE	| a turn of the helix
	pose	109, HEAD_FRONT, BODY_STAND
	pose	110, HEAD_LEFT, BODY_STRIDE
	pose	111, HEAD_LEFT, BODY_STAND
	pose	112, HEAD_LEFT, BODY_STRIDE
	pose	113, HEAD_LEFT, BODY_STAND
	pose	114, HEAD_BACK, BODY_STRIDE
	pose	115, HEAD_BACK, BODY_STAND
	pose	116, HEAD_RIGHT, BODY_STRIDE
	pose	117, HEAD_RIGHT, BODY_STAND
	pose	118, HEAD_RIGHT, BODY_STRIDE
	pose	119, HEAD_RIGHT, BODY_STAND
	end_of	Frame_Lists

	.org	FRAME_TABLE_AT, 0xFF
	data	Frame_Table
	.altmacro
number = 0
	.rept	120
	offset_of %number
number = number + 1
	.endr
	.noaltmacro
	end_of	Frame_Table

| Pieces are 16 pixels square, a digit to a pixel. The video chip wants a piece's left half first,
| so each row's halves are kept in symbols until the piece is whole.
	.macro	row number, left, right
.Lleft\number = 0x\left
.Lright\number = 0x\right
	.ifc	\number, f
	.irpc	digit, 0123456789abcdef
	.long	.Lleft\digit
	.endr
	.irpc	digit, 0123456789abcdef
	.long	.Lright\digit
	.endr
	.endif
	.endm

	.org	RUNNER_ART_AT, 0xFF
	data	Runner_Art
| The head, from the right
	row	0 00000006 60000000
	row	1 00000006 60000000
	row	2 00000000 10000000
	row	3 00001111 11110000
	row	4 00013333 33331000
	row	5 00133222 22222100
	row	6 00132222 11111100
	row	7 00132221 44554510
	row	8 00132221 44554510
	row	9 00122221 44444410
	row	a 00122222 11111100
	row	b 00122222 22222100
	row	c 00122222 22111100
	row	d 00012222 22221000
	row	e 00001111 11110000
	row	f 00000017 71000000
| from the left
	row	0 00000006 60000000
	row	1 00000006 60000000
	row	2 00000001 00000000
	row	3 00001111 11110000
	row	4 00013333 33331000
	row	5 00122222 22233100
	row	6 00111111 22223100
	row	7 01545544 12223100
	row	8 01545544 12223100
	row	9 01444444 12222100
	row	a 00111111 22222100
	row	b 00122222 22222100
	row	c 00111122 22222100
	row	d 00012222 22221000
	row	e 00001111 11110000
	row	f 00000017 71000000
| from the front
	row	0 00000006 60000000
	row	1 00000006 60000000
	row	2 00000001 10000000
	row	3 00001111 11110000
	row	4 00013333 33331000
	row	5 00133222 22222100
	row	6 00121111 11112100
	row	7 00114554 45541100
	row	8 00114554 45541100
	row	9 00114444 44441100
	row	a 00121111 11112100
	row	b 00122222 22222100
	row	c 00122211 11222100
	row	d 00012222 22221000
	row	e 00001111 11110000
	row	f 00000017 71000000
| and from behind
	row	0 00000006 60000000
	row	1 00000006 60000000
	row	2 00000001 10000000
	row	3 00001111 11110000
	row	4 00013333 33331000
	row	5 00133222 22222100
	row	6 00132222 22222100
	row	7 00132211 11222100
	row	8 00132222 22222100
	row	9 00122211 11222100
	row	a 00122222 22222100
	row	b 00122211 11222100
	row	c 00122222 22222100
	row	d 00012222 22221000
	row	e 00001111 11110000
	row	f 00000017 71000000
| The body, standing
	row	0 00001111 11110000
	row	1 00013322 22221000
	row	2 00171322 66217100
	row	3 00171222 66217100
	row	4 00171222 22217100
	row	5 00171222 22217100
	row	6 00111222 22211100
	row	7 00001111 11110000
	row	8 00000171 17100000
	row	9 00000171 17100000
	row	a 00000171 17100000
	row	b 00000171 17100000
	row	c 00000171 17100000
	row	d 00001331 13310000
	row	e 00001222 12221000
	row	f 00001111 11111000
| striding
	row	0 00001111 11110000
	row	1 00013322 22221000
	row	2 01171322 66217111
	row	3 17711222 66211771
	row	4 17111222 22211111
	row	5 11001222 22210000
	row	6 00001222 22210000
	row	7 00001111 11110000
	row	8 00001771 01771000
	row	9 00017710 00177100
	row	a 01177100 00017100
	row	b 13171000 00017100
	row	c 12210000 00013311
	row	d 12100000 00012221
	row	e 11000000 00011111
	row	f 00000000 00000000
| and tucked
	row	0 11001111 11110011
	row	1 17113322 22221171
	row	2 01771322 66217710
	row	3 00111222 66211100
	row	4 00001222 22210000
	row	5 00001222 22210000
	row	6 00001222 22210000
	row	7 00001111 11110000
	row	8 00017711 11771100
	row	9 00177100 01771310
	row	a 00133110 00112210
	row	b 00122221 00012210
	row	c 00111111 00001100
	row	d 00000000 00000000
	row	e 00000000 00000000
	row	f 00000000 00000000
	end_of	Runner_Art

	data	Palettes
	.word	0x422, 0x200, 0x866, 0xA88, 0x644, 0x8A4, 0x462, 0x0AE, 0, 0, 0, 0, 0, 0, 0, 0
	.word	0, 0x000, 0x04E, 0x4AE, 0x420, 0xEE8, 0x0EE, 0xAAA, 0, 0, 0, 0, 0, 0, 0, 0
	.word	0, 0x000, 0xC4A, 0xEAE, 0x024, 0x8EE, 0x4E4, 0xAAA, 0, 0, 0, 0, 0, 0, 0, 0
	end_of	Palettes

LEVEL_TILES	= 5
TILE_SKY	= 0
TILE_FLOOR	= 1
TILE_GIRDER	= 2
TILE_MESH	= 3
TILE_RIM	= 4

	data	Level_Tiles
	.fill	8, 4, 0
	.long	0x77771111, 0x77711117, 0x77111177, 0x33333333, 0x22222222, 0x22222222, 0x44444444, 0x11111111
	.long	0x33333334, 0x32222224, 0x32322124, 0x32222224, 0x32222224, 0x32122324, 0x32222224, 0x44444444
	.long	0x60000000, 0x06000006, 0x00600060, 0x00060600, 0x00005000, 0x00060600, 0x00600060, 0x06000006
	.long	0x55555555, 0x66666666, 0x00600060, 0x00060600, 0x00005000, 0x00060600, 0x00600060, 0x06000006
	end_of	Level_Tiles

| Sets the tile of the cell at (cell_x, cell_y) if it lies in the rectangle.
	.macro	paint name, left, top, right, bottom
	.if	cell_x >= \left && cell_x < \right && cell_y >= \top && cell_y < \bottom
tile = \name
	.endif
	.endm

FLOOR_Y		= LEDGE_Y + DROP
BORE		= 48				| the straight parts' height

	data	Level_Map
cell_y = 0
	.rept	LEVEL_HEIGHT / 8 + 1
cell_x = 0
	.rept	ROW_BYTES / 2
tile = TILE_SKY
mesh = TILE_MESH
	.if	cell_y % 64 == (LEDGE_Y - BORE) % 64
mesh = TILE_RIM
	.endif
	paint	mesh, TUBE_X-HALF_SPAN, LEDGE_Y-BORE, TUBE_X, LEDGE_Y+8
	paint	mesh, TUBE_X-RADIUS-8, LEDGE_Y-BORE, TUBE_X+RADIUS+8, FLOOR_Y
	paint	mesh, TUBE_X, FLOOR_Y-BORE, TUBE_X+HALF_SPAN, FLOOR_Y
	paint	TILE_GIRDER, 0, LEDGE_Y, LEDGE_END, LEDGE_Y+16
	paint	TILE_FLOOR, 0, LEDGE_Y, LEDGE_END, LEDGE_Y+8
	paint	TILE_GIRDER, 0, FLOOR_Y, LEVEL_WIDTH, LEVEL_HEIGHT
	paint	TILE_FLOOR, 0, FLOOR_Y, LEVEL_WIDTH, FLOOR_Y+8
	paint	TILE_GIRDER, 0, 0, 8, LEVEL_HEIGHT
	paint	TILE_GIRDER, LEVEL_WIDTH-8, 0, LEVEL_WIDTH, LEVEL_HEIGHT
	.word	tile
cell_x = cell_x + 8
	.endr
cell_y = cell_y + 8
	.endr
	end_of	Level_Map
