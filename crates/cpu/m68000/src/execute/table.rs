//! Chooses the specialised handler for an opcode.
//!
//! Each list of mode classes below trades speed for compile time: a class that is left out falls
//! to `OTHER`, which gives the same result more slowly.

use super::operand::*;
use super::{arithmetic, bits, control, exception, movement, multiply};
use crate::bus::Bus;
use crate::decode::{Binary, Bit, Decoded, Extended, Mode, Operation, Shift, Size, Unary, decode};
use crate::interpreter::{Handler, run_next};

/// The handler that runs `$instruction` and goes on to the next.
macro_rules! chained {
    ($instruction:expr) => {
        Handler(|mut core, opcode, handlers| {
            _ = $instruction(core.reborrow(), opcode);
            run_next(core, handlers)
        })
    };
}

/// Makes a run-time value a constant: evaluates `$body` with `$name` bound to whichever of the
/// listed constants equals `$value`, or to the one after `else`.
macro_rules! specialise {
    ($name:ident: $type:ty = $value:expr, [$($case:expr),*] else $default:expr => $body:expr) => {{
        let value = $value as $type;
        $(if value == $case as $type {
            const $name: $type = $case as $type;
            $body
        } else)* {
            const $name: $type = $default as $type;
            $body
        }
    }};
}

macro_rules! any_size {
    ($size:expr => $body:expr) => {
        specialise!(S: u32 = $size, [Size::Byte, Size::Word] else Size::Long => $body)
    };
}

macro_rules! word_or_long {
    ($size:expr => $body:expr) => {
        specialise!(S: u32 = $size, [Size::Word] else Size::Long => $body)
    };
}

macro_rules! modes {
    ($mode:expr, [$($class:ident),*] => $body:expr) => {
        specialise!(M: u8 = class($mode), [$($class),*] else OTHER => $body)
    };
}

macro_rules! source_modes {
    ($mode:expr => $body:expr) => {
        modes!($mode, [REGISTER, IMMEDIATE, INDIRECT, POST_INCREMENT, DISPLACED, ABSOLUTE_WORD, INDEXED] => $body)
    };
}

macro_rules! target_modes {
    ($mode:expr => $body:expr) => {
        modes!($mode, [REGISTER, DISPLACED] => $body)
    };
}

macro_rules! rare_modes {
    ($mode:expr => $body:expr) => {
        modes!($mode, [REGISTER, IMMEDIATE] => $body)
    };
}

macro_rules! either {
    ($flag:expr => $body:expr) => {
        specialise!(F: bool = $flag, [true] else false => $body)
    };
}

pub(crate) fn handler<B: Bus>(opcode: u16) -> Handler<B> {
    let decoded @ Decoded { operation, size, source, target } = decode(opcode);
    match operation {
        Operation::Move => move_handler(decoded),
        Operation::Binary(binary) => binary_handler(opcode, binary, decoded),
        Operation::Movem if source == Mode::RegisterList => {
            word_or_long!(size => chained!(movement::movem_store::<B, S>))
        }
        Operation::Movem => word_or_long!(size => chained!(movement::movem_load::<B, S>)),
        Operation::Movep => word_or_long!(size => chained!(movement::movep::<B, S>)),
        Operation::Lea => {
            modes!(source, [DISPLACED, ABSOLUTE_WORD, ABSOLUTE_LONG] => chained!(movement::lea::<B, M>))
        }
        Operation::Pea => chained!(movement::pea),
        Operation::Exg => chained!(movement::exg),
        Operation::Swap => chained!(movement::swap),
        Operation::Ext => word_or_long!(size => chained!(movement::ext::<B, S>)),
        Operation::Link => chained!(movement::link),
        Operation::Unlk => chained!(movement::unlk),
        Operation::Unary(Unary::Nbcd) => {
            modes!(target, [REGISTER] => chained!(arithmetic::unary::<B, { Unary::Nbcd as usize }, 1, M>))
        }
        Operation::Unary(unary) => {
            specialise!(O: usize = unary, [Unary::Clr, Unary::Neg, Unary::Negx] else Unary::Not
            => any_size!(size => modes!(target, [REGISTER] => chained!(arithmetic::unary::<B, O, S, M>))))
        }
        Operation::Extended(Extended::Abcd) => {
            chained!(arithmetic::extended::<B, { Extended::Abcd as usize }, 1>)
        }
        Operation::Extended(Extended::Sbcd) => {
            chained!(arithmetic::extended::<B, { Extended::Sbcd as usize }, 1>)
        }
        Operation::Extended(extended) => {
            specialise!(O: usize = extended, [Extended::Addx] else Extended::Subx
            => any_size!(size => chained!(arithmetic::extended::<B, O, S>)))
        }
        Operation::Shift(shift) => shift_handler(shift, decoded),
        Operation::Bit(Bit::Btst) => modes!(target, [REGISTER, IMMEDIATE, DISPLACED, ABSOLUTE_WORD]
            => chained!(bits::bit::<B, { Bit::Btst as usize }, M>)),
        Operation::Bit(bit) => specialise!(O: usize = bit, [Bit::Bchg, Bit::Bclr] else Bit::Bset
            => target_modes!(target => chained!(bits::bit::<B, O, M>))),
        Operation::Tst => {
            any_size!(size => modes!(target, [REGISTER, INDIRECT, DISPLACED, ABSOLUTE_WORD]
            => chained!(arithmetic::tst::<B, S, M>)))
        }
        Operation::Tas => chained!(bits::tas),
        Operation::Mulu | Operation::Muls => {
            either!(operation == Operation::Muls => rare_modes!(source => chained!(multiply::multiply::<B, F, M>)))
        }
        Operation::Divu | Operation::Divs => {
            either!(operation == Operation::Divs => rare_modes!(source => chained!(multiply::divide::<B, F, M>)))
        }
        Operation::Chk => rare_modes!(source => chained!(control::chk::<B, M>)),
        Operation::Scc(_) => modes!(target, [REGISTER] => chained!(bits::scc::<B, M>)),
        Operation::Bcc(condition) => {
            specialise!(C: u8 = condition, [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] else 15
            => either!(size == Size::Word => chained!(control::bcc::<B, C, F>)))
        }
        Operation::Dbcc(condition) => either!(condition == 1 => chained!(control::dbcc::<B, F>)),
        Operation::Bsr => either!(size == Size::Word => chained!(control::bsr::<B, F>)),
        Operation::Jmp => chained!(control::jmp),
        Operation::Jsr => chained!(control::jsr),
        Operation::Rts => chained!(control::rts::<B, false>),
        Operation::Rtr => chained!(control::rts::<B, true>),
        Operation::Rte => chained!(control::rte),
        Operation::Trap => chained!(control::trap),
        Operation::Trapv => chained!(control::trapv),
        Operation::Reset => chained!(control::reset),
        Operation::Stop => chained!(control::stop),
        Operation::Nop => chained!(control::nop),
        Operation::Illegal => chained!(exception::illegal),
    }
}

fn move_handler<B: Bus>(Decoded { size, source, target, .. }: Decoded) -> Handler<B> {
    match (source, target) {
        (Mode::Quick(_), _) => chained!(movement::moveq),
        (Mode::Usp, _) | (_, Mode::Usp) => chained!(control::move_usp),
        (Mode::Sr, _) => modes!(target, [REGISTER] => chained!(control::move_from_sr::<B, M>)),
        (_, Mode::Sr | Mode::Ccr) => {
            rare_modes!(source => chained!(control::move_to_status::<B, M>))
        }
        (_, Mode::Address(_)) => {
            word_or_long!(size => source_modes!(source => chained!(movement::movea::<B, S, M>)))
        }
        (_, Mode::Data(_)) => {
            any_size!(size => source_modes!(source => chained!(movement::move_data::<B, S, M, REGISTER>)))
        }
        _ => {
            specialise!(T: u8 = class(target), [INDIRECT, POST_INCREMENT, PRE_DECREMENT, DISPLACED, ABSOLUTE_WORD] else OTHER
            => any_size!(size => modes!(source, [REGISTER, IMMEDIATE, POST_INCREMENT, DISPLACED, INDEXED]
            => chained!(movement::move_data::<B, S, M, T>))))
        }
    }
}

fn binary_handler<B: Bus>(
    opcode: u16,
    binary: Binary,
    Decoded { size, source, target, .. }: Decoded,
) -> Handler<B> {
    use Binary::*;
    match (source, target) {
        (_, Mode::Sr | Mode::Ccr) => {
            specialise!(O: usize = binary, [And, Or] else Eor => chained!(control::logic_on_status::<B, O>))
        }
        (Mode::Quick(_), Mode::Address(_)) => chained!(arithmetic::quick_into_address),
        (Mode::Quick(_), _) => specialise!(O: usize = binary, [Add] else Sub
            => any_size!(size => target_modes!(target => chained!(arithmetic::from_quick::<B, O, S, M>)))),
        (Mode::PostIncrement(_), Mode::PostIncrement(_)) => {
            any_size!(size => chained!(arithmetic::cmpm::<B, S>))
        }
        (_, Mode::Address(_)) => specialise!(O: usize = binary, [Add, Sub] else Cmp
            => word_or_long!(size => rare_modes!(source => chained!(arithmetic::into_address::<B, O, S, M>)))),
        (Mode::Immediate, _) if opcode >> 12 == 0 => {
            specialise!(O: usize = binary, [Add, Sub, Cmp, And, Or] else Eor
            => any_size!(size => target_modes!(target => chained!(arithmetic::from_immediate::<B, O, S, M>))))
        }
        (_, Mode::Data(_)) if binary == Eor => {
            any_size!(size => chained!(arithmetic::from_data::<B, { Eor as usize }, S, REGISTER>))
        }
        (_, Mode::Data(_)) => specialise!(O: usize = binary, [Add, Sub, Cmp, And] else Or
            => any_size!(size => modes!(source, [REGISTER, IMMEDIATE, DISPLACED, ABSOLUTE_WORD, INDEXED] => chained!(arithmetic::into_data::<B, O, S, M>)))),
        _ => specialise!(O: usize = binary, [Add, Sub, And, Or] else Eor
            => any_size!(size => chained!(arithmetic::from_data::<B, O, S, OTHER>))),
    }
}

fn shift_handler<B: Bus>(shift: Shift, Decoded { size, source, .. }: Decoded) -> Handler<B> {
    use Shift::*;
    specialise!(O: usize = shift, [Asr, Asl, Lsr, Lsl, Roxr, Roxl, Ror] else Rol => match source {
        Mode::Absent => chained!(bits::shift_memory::<B, O>),
        _ => any_size!(size => either!(matches!(source, Mode::Quick(_)) => chained!(bits::shift_register::<B, O, S, F>))),
    })
}
