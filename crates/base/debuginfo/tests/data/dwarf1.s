# DWARF 1 for the variables of toys.c, as it is laid out on MIPS. No compiler that is at hand writes
# this format, so it is written here from the standard. The variables themselves are GCC's.

	.macro entry tag, name
.Lentry\@:
	.4byte 1f - .Lentry\@
	.2byte \tag
	.ifnb \name
	.2byte 0x0038
	.asciz "\name"
	.endif
	.endm
	.macro end
1:
	.endm
	.macro last
	.4byte 4
	.endm
	.macro sibling label
	.2byte 0x0012
	.4byte \label - .Ldebug
	.endm
	.macro size bytes
	.2byte 0x00b6
	.4byte \bytes
	.endm
	.macro fundamental code
	.2byte 0x0055, \code
	.endm
	.macro user label
	.2byte 0x0072
	.4byte \label - .Ldebug
	.endm
	.macro pointer label
	.2byte 0x0083, 5
	.byte 1
	.4byte \label - .Ldebug
	.endm
	.macro member name, offset, kind, type, bits, before, unit=4
	entry 0x0d, \name
	\kind \type
	.2byte 0x0023, 6
	.byte 4
	.4byte \offset
	.byte 7
	.ifnb \bits
	size \unit
	.2byte 0x00c5, \before, 0x00d6
	.4byte \bits
	.endif
	end
	.endm
	.macro variable name, type
	entry 0x07, \name
	user \type
	.2byte 0x0023, 5
	.byte 3
	.4byte \name
	end
	.endm
	.macro array kind, type, lengths:vararg
	entry 0x01
	.2byte 0x00a3, 1f - . - 2
	.irp length, \lengths
	.byte 0
	.2byte 7
	.4byte 0, \length - 1
	.endr
	.byte 8
	\kind \type
	end
	.endm

	.section .debug
.Ldebug:
	entry 0x11, toys.c
	sibling .Lend
	.2byte 0x0111
	.4byte start
	.2byte 0x0121
	.4byte start + 16
	.2byte 0x0106
	.4byte 0
	end

.Lvec:	entry 0x13, @anon0
	sibling .Lvec_name
	size 4
	end
	member x, 0, fundamental, 5
	member y, 2, fundamental, 5
	last
.Lvec_name:
	entry 0x16, Vec
	user .Lvec
	end

.Lmood:	entry 0x04, Mood
	size 4
	.2byte 0x00f4
	.4byte 1f - . - 4
	.4byte -1
	.asciz "SAD"
	.4byte 0
	.asciz "CALM"
	.4byte 200
	.asciz "HAPPY"
	end

.Lcells: array fundamental, 5, 2, 3
.Lbytes: array fundamental, 3, 4
.Lunion: entry 0x17, @anon1
	sibling .Lunseen
	size 4
	end
	member word, 0, fundamental, 0xc
	member bytes, 0, user, .Lbytes
	last
.Lunseen: entry 0x13, Unseen
	end
.Lthink: entry 0x15
	end

.Ltoy:	entry 0x13, Toy
	sibling .Lpacked
	size 72
	end
	member id, 0, fundamental, 3
	member pos, 2, user, .Lvec_name
	member visible, 4, fundamental, 9, 1, 15
	member lean, 4, fundamental, 8, 5, 10
	member timer, 8, fundamental, 9, 11, 21
	member tilt, 9, fundamental, 2, 3, 2, 1
	member mood, 12, user, .Lmood
	member cells, 16, user, .Lcells
	member , 28, user, .Lunion
	member speed, 32, fundamental, 0xe
	member score, 40, fundamental, 0x8008
	member next, 48, pointer, .Ltoy
	member unseen, 52, pointer, .Lunseen
	member think, 56, pointer, .Lthink
	member weight, 64, fundamental, 0xf
	last

# Its bit fields count from the lowest bit, which the standard does not do.
.Lpacked: entry 0x02, Packed
	sibling .Lvariables
	size 5
	end
	member a, 0, fundamental, 3, 6, 0, 1
	member wide, 0, fundamental, 8, 12, 6
	member b, 3, fundamental, 6
	last

.Lvariables:
	variable toy, .Ltoy
	variable packed, .Lpacked
	last
.Lend:

	.section .line
.Lline:	.4byte 1f - .Lline, start
	.4byte 43
	.2byte -1
	.4byte 0, 44
	.2byte -1
	.4byte 8, 0
	.2byte -1
	.4byte 16
1:
