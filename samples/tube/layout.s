| Constants, records, memory and macros.

	.macro	routine name
	.balign	2
	.type	\name, @function
\name:
	.endm

	.macro	data name
	.balign	2
	.type	\name, @object
\name:
	.endm

	.macro	end_of name
	.size	\name, . - \name
	.endm

	.macro	variable name, bytes
	data	\name
	.skip	\bytes
	end_of	\name
	.endm

	.macro	padded width, text
.Ltext\@:
	.ascii	"\text"
	.fill	\width - (. - .Ltext\@), 1, 0x20
	.endm

	.macro	clamp register, low, high
	cmpi.w	#\low, \register
	bge.s	.Lnot_low\@
	move.w	#\low, \register
.Lnot_low\@:
	cmpi.w	#\high, \register
	ble.s	.Lnot_high\@
	move.w	#\high, \register
.Lnot_high\@:
	.endm

| The console.
IO_VERSION	= 0xA10001
IO_DATA_1	= 0xA10003
IO_DATA_2	= 0xA10005
IO_CONTROL_1	= 0xA10009
IO_CONTROL_2	= 0xA1000B
TMSS		= 0xA14000
VDP_DATA	= 0xC00000
VDP_CONTROL	= 0xC00004
BUTTON_LEFT	= 2
BUTTON_RIGHT	= 3
BUTTON_B	= 4
BUTTON_START	= 7
SCREEN_WIDTH	= 320
SCREEN_HEIGHT	= 224

| The cartridge. The port reads the frame table from this place.
FRAME_TABLE_AT	= 0x1000
RUNNER_ART_AT	= 0x1200
ROM_SIZE	= 0x8000

| Video memory.
VRAM_PLAYER_1	= 0x1000
VRAM_PLAYER_2	= 0x1100
VRAM_SPRITES	= 0xB800
VRAM_HSCROLL	= 0xBC00
VRAM_PLANE_A	= 0xC000

| The level, in pixels.
LEVEL_WIDTH	= 896
LEVEL_HEIGHT	= 416
WALL		= 16
LEDGE_Y		= 120
LEDGE_END	= 288
DROP		= 256
TUBE_X		= 448
TUBE_Y		= LEDGE_Y - 19
START_X_1	= 72
START_X_2	= 40

| A player. Positions are 16.16; speeds are in 1/256 pixel a frame.
x		= 0x00
y		= 0x04
status		= 0x08
control		= 0x09
x_speed		= 0x0A
y_speed		= 0x0C
ground_speed	= 0x0E
frame		= 0x10
draw_flags	= 0x11
character	= 0x12
held		= 0x14
pressed		= 0x15
PLAYER_SIZE	= 0x16
HALF_HEIGHT	= 16
AIRBORNE	= 1				| bits of status
ON_OBJECT	= 3
NO_ANIMATION	= 1				| a bit of control

| A tube has x, y and status where a player does, and then a ride for each player.
ride_1		= 0x0A
ride_2		= 0x12
TUBE_SIZE	= 0x1A
TUBE_MIRRORED	= 0				| a bit of status; 3 and 4 are the riders
progress	= 0				| a ride
side		= 4
y_shift		= 6

	.bss
Ram_Start = .
	variable Level_Frame, 2
	variable Camera_X, 2
	variable Camera_Y, 2
	variable Frame_Shown, 2
	variable Loaded_Frames, 2		| a byte for each character
	variable Player_1, PLAYER_SIZE
	variable Player_2, PLAYER_SIZE
	variable Tube_Down, TUBE_SIZE
	variable Tube_Up, TUBE_SIZE
	variable Sprites, 4*8
	variable Dma_Queue, 18*14
	variable Dma_Queue_Next, 4
Ram_End = .
Stack_Top = 0xFFFE00
