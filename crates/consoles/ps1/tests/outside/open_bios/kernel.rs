//! Calling a console's kernel as a program would, and noting all that the program could see.

use sameframe_formats::Game;
use sameframe_machine::{Emulator, Machine, Snapshot, Stop};
use sameframe_ps1::{CYCLES_PER_SECOND, CardSlot, Options, PlayStation};

/// Stubs that return to `SPIN`: a system call, a load from `a0`, and a byte's store of `a1` there.
const SPIN: u32 = 0x8010_0000;
const SYSCALL: u32 = SPIN + 8;
const LOAD: u32 = SPIN + 20;
const STORE: u32 = SPIN + 32;
const RETURN: u32 = 0x03E0_0008;
const STUBS: [u32; 10] =
    [0x1000_FFFF, 0, 0x0C, RETURN, 0, 0x8C82_0000, RETURN, 0, RETURN, 0xA085_0000];

pub const BUFFER: u32 = 0x8011_0000;
const BUFFER_BYTES: usize = 0x1000;
/// Each text argument has 256 bytes from here.
const TEXTS: u32 = BUFFER + BUFFER_BYTES as u32 - 0x400;

const I_STAT: u32 = 0x1F80_1070;
const I_MASK: u32 = 0x1F80_1074;
const EVENT_BYTES: usize = 0x1C;

#[derive(Clone)]
pub enum Argument {
    Number(u32),
    Text(String),
}

impl std::fmt::Debug for Argument {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number:x}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    /// A name, a table and a number as in `0xB12`, the arguments, and whether the result is defined.
    Call(&'static str, u32, Vec<Argument>, bool),
    Syscall(u32),
    Store(u32, u8),
    Wait {
        frames: u64,
    },
}

/// What an action came to.
#[derive(Debug, PartialEq)]
pub struct Seen {
    pub result: Option<u32>,
    pub printed: String,
    pub interrupts_on: bool,
    pub mask: u32,
    /// Of the drive and DMA.
    pub pending: u32,
    /// The class, status and spec of each open event.
    pub events: Vec<[u32; 3]>,
    pub buffer: Vec<u8>,
    pub card: Vec<u8>,
}

pub struct Kernel {
    machine: PlayStation,
    start: Snapshot,
}

impl Kernel {
    /// Boots a disc, and takes over at its program's first instruction.
    pub fn boot(disc: &Game, bios: Option<Vec<u8>>) -> Self {
        let entry = PlayStation::new(disc, &Options::default()).unwrap().pc();
        let options =
            Options { bios, cards: [CardSlot::Blank, CardSlot::Empty], ..Options::default() };
        let mut machine = PlayStation::new(disc, &options).unwrap();
        assert!(run_to(&mut machine, entry));
        machine.poke(SPIN, &STUBS.map(u32::to_le_bytes).concat()).unwrap();
        machine
            .poke(BUFFER, &(0..BUFFER_BYTES).map(|at| (at % 251) as u8).collect::<Vec<_>>())
            .unwrap();
        machine.set_pc(SPIN);
        Self { start: machine.snapshot(), machine }
    }

    pub fn restart(&mut self) {
        self.machine.restore(&self.start).unwrap();
    }

    /// `None` if the kernel crashed or never came back.
    pub fn act(&mut self, action: &Action) -> Option<Seen> {
        let printed_before = self.machine.tty().len();
        let result = match action {
            Action::Call(_, function, arguments, has_result) => {
                let values: Vec<_> =
                    arguments.iter().zip(0..).map(|(it, index)| self.place(it, index)).collect();
                self.machine.set_register(9, (function & 0xFF).into());
                Some(self.call(function >> 8 << 4, &values)?).filter(|_| *has_result)
            }
            Action::Syscall(number) => {
                Some(self.call(SYSCALL, &[*number])?).filter(|_| *number == 1)
            }
            Action::Store(address, byte) => {
                self.call(STORE, &[*address, (*byte).into()]).map(|_| None)?
            }
            Action::Wait { frames } => {
                let end = self.machine.vsyncs() + frames;
                while self.machine.vsyncs() < end {
                    (self.machine.run(u64::MAX, false) == Stop::Paused).then_some(())?;
                }
                run_to(&mut self.machine, SPIN).then_some(None)?
            }
        };
        let status = self.machine.register(self.machine.isa().register_named("sr")?);
        Some(Seen {
            result,
            printed: String::from_utf8_lossy(&self.machine.tty()[printed_before..]).into_owned(),
            interrupts_on: status & 0x401 == 0x401,
            mask: self.call(LOAD, &[I_MASK])?,
            pending: self.call(LOAD, &[I_STAT])? & 0xC,
            events: self.events(),
            buffer: self.bytes(BUFFER, BUFFER_BYTES),
            card: self.machine.saves().remove(0).bytes,
        })
    }

    fn place(&mut self, argument: &Argument, index: u32) -> u32 {
        match argument {
            Argument::Number(number) => *number,
            Argument::Text(text) => {
                let address = TEXTS + 0x100 * index;
                self.machine.poke(address, &[text.as_bytes(), &[0]].concat()).unwrap();
                address
            }
        }
    }

    fn call(&mut self, function: u32, arguments: &[u32]) -> Option<u32> {
        self.machine.set_pc(function);
        (4..)
            .zip(arguments)
            .for_each(|(register, &value)| self.machine.set_register(register, value.into()));
        self.machine.set_register(31, SPIN.into());
        run_to(&mut self.machine, SPIN).then(|| self.machine.register(2) as u32)
    }

    fn bytes(&self, address: u32, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.machine.peek(address, &mut bytes).unwrap();
        bytes
    }

    fn events(&self) -> Vec<[u32; 3]> {
        let word = |address| self.machine.read_unsigned(address, 4).unwrap() as u32;
        let (table, size) = (word(0x120), word(0x124));
        let blocks = (table..table + size).step_by(EVENT_BYTES);
        blocks
            .map(|block| [0, 4, 8].map(|at| word(block + at)))
            .filter(|event| event[1] != 0)
            .collect()
    }
}

fn run_to(machine: &mut PlayStation, address: u32) -> bool {
    let end = machine.now() + 20 * CYCLES_PER_SECOND;
    machine.add_trap(address);
    let mut stop = Stop::Paused;
    while stop == Stop::Paused && machine.now() < end {
        stop = machine.run(end, false);
    }
    machine.remove_trap(address);
    stop == Stop::Trap
}
