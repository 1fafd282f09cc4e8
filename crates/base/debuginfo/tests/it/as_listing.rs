//! The lines are as AS 1.42 listed this source, and the expected offsets are from its symbol table.

use crate::{Opened, layout};

pub const LISTING: &str = r#" AS V1.42 Beta [Bld 212] - Source File toys.asm - Page 1 - 01/01/26 00:00:00
       1/       0 :                     	cpu 68000
       2/       0 :                     	padding off
       3/       0 :                     	page 0
       4/       0 : =$3                  CELLS = 3
       5/       0 :                     Vec	struct dots
       6/       0 :                     x:	ds.w 1
       7/       2 :                     y:	ds.w 1
       8/       0 : =$4                  	endstruct
       9/       0 :                     Toy	STRUCT DOTS
      10/       0 :                     id:
      11/       0 :                     kind:	ds.b 1
      12/       1 :                     	ds.b 1
      13/       2 : (STRUCT)             pos:	Vec
      14/       6 :                     cells:	ds.w CELLS
      15/       C : (STRUCT)             path:	Vec [2]
      16/       0 :                     	union
      17/       0 :                     whole:	ds.l 1
      18/       0 :                     halves:	ds.w 2
      19/      14 : =$4                  	endunion
      20/      18 :                     next	ds.l 1
      21/       0 : =$1C                 Toy	ENDSTRUCT
      22/FFFFFFFFFFFF0000 :                     	phase $FFFF0000
      23/FFFFFFFFFFFF0000 :                     count:	ds.w 1
      24/FFFFFFFFFFFF0002 : (STRUCT)             player:	Toy
      25/FFFFFFFFFFFF001E : (STRUCT)             toys:	Toy [2]
      26/FFFFFFFFFFFF0056 :                     after:	ds.w 1
      27/      58 :                     	dephase
      28/     200 :                     	org $200
      29/     200 :                     twice	macro
      30/     200 :                     	addq.w #1,d0
      31/     200 :                     	addq.w #1,d0
      32/     200 :                     	endm
      33/     200 : 23FC 1234 5678      Start:	move.l #$12345678,(player.next).l
              206 : FFFF 001A
      34/     20A : (MACRO)              	twice
      34/     20A : 5240                        addq.w #1,d0
      34/     20C : 5240                        addq.w #1,d0
      35/     20E :                     	include "inner.asm"
(1)    1/     20E :                     ; inner
(1)    2/     20E : 4E71                Inner:	nop
(1)    3/     210 :
      36/     210 : =>FALSE              	if 0
      37/     210 :                     	include "none.asm"
      38/     210 : [36]                 	endif
      39/     210 : 4E75                	rts
  Symbol Table (* = unused):
*Start :  200 C | *player : FFFFFFFFFFFF0002 C | *player.cells : FFFFFFFFFFFF0008 C |
*toys : FFFFFFFFFFFF001E C | *toys_1 : FFFFFFFFFFFF003A C | *after : FFFFFFFFFFFF0056 C |
"#;

#[test]
fn a_structure_has_its_arrays_inner_structures_and_unions() {
    let opened = Opened::new(LISTING.as_bytes(), true).unwrap();
    assert_eq!(
        layout(&opened.named("Toy")),
        ".kind:u8@0 .pos.x:u16@2 .pos.y:u16@4 .cells[0]:u16@6 .cells[1]:u16@8 .cells[2]:u16@10 \
         .path[0].x:u16@12 .path[0].y:u16@14 .path[1].x:u16@16 .path[1].y:u16@18 \
         .whole:u32@20 .halves[0]:u16@20 .halves[1]:u16@22 .next:u32@24"
    );
    assert_eq!(opened.named("Toy").size(), 0x1C);
    assert_eq!(opened.member("player", 8, 2), "player.cells[1]");
    assert_eq!(opened.member("toys", 0x1C + 0x12, 2), "toys[1].path[1].y");
    assert_eq!(opened.member("after", 0, 2), "");
}

#[test]
fn code_has_the_line_of_its_own_file_or_of_its_macros_use() {
    let opened = Opened::new(LISTING.as_bytes(), true).unwrap();
    assert_eq!(
        [0x200, 0x208, 0x20C, 0x20E, 0x210, 0x212].map(|address| opened.line(address)),
        ["toys.asm:33", "toys.asm:33", "toys.asm:34", "inner.asm:2", "toys.asm:39", ""]
    );
}
