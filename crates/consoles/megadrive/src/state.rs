//! Snapshots, saved states and the state hash.

mod format_1;

use sameframe_m68000::Cpu;
use sameframe_machine::{Address, CallStack, RamDelta, RamImage, Snapshot, StateError};
use sameframe_state::Layout;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::cartridge::Latches;
use crate::clock::master;
use crate::watches::Chip;
use crate::{MegaDrive, board, vdp};

const LAYOUT: Layout = Layout { format_1: Some(&format_1::STATE), migrations: &[] };

/// What a tool's call put aside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub cpu: Cpu,
    pub call_stack: CallStack,
}

/// All of the state that is plain data.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Chips {
    cpu: Cpu,
    board: board::State,
    vdp: vdp::State,
    cartridge: Latches,
    vsyncs: u64,
}

/// The whole state, with each of [`Chip::ALL`] held as an `M`.
#[derive(Serialize, Deserialize)]
struct State<M> {
    identity: u64,
    chips: Chips,
    call_stack: CallStack,
    callers: Vec<Caller>,
    memories: [M; 5],
}

/// What every state of one machine and its forks has in common.
#[derive(Clone)]
pub(crate) struct Origin {
    /// A hash of the ROM and the region.
    pub identity: u64,
    pub rom: RamImage,
}

impl MegaDrive {
    fn chips(&self) -> Chips {
        let board = &self.board;
        Chips {
            cpu: self.cpu,
            board: board.state,
            vdp: board.vdp.state,
            cartridge: board.cartridge.latches(),
            vsyncs: self.vsyncs,
        }
    }

    fn state<M>(&mut self, hold: impl Fn(&Self, Chip, RamImage) -> M) -> State<M> {
        let memories = Chip::ALL.map(|chip| {
            let image = self.board.memory_mut(chip).snapshot();
            hold(self, chip, image)
        });
        State {
            identity: self.origin.identity,
            chips: self.chips(),
            call_stack: self.board.call_stack.clone(),
            callers: self.callers.clone(),
            memories,
        }
    }

    /// What a saved state holds each memory's difference from.
    fn base_image(&self, chip: Chip) -> RamImage {
        if chip == Chip::Rom {
            self.origin.rom.clone()
        } else {
            RamImage::zeroed(self.board.memory(chip).bytes().len())
        }
    }

    pub(crate) fn take_snapshot(&mut self) -> Snapshot {
        Snapshot::new(self.state(|_, _, image| image))
    }

    #[inline]
    pub(crate) fn restore_snapshot(&mut self, snapshot: &Snapshot) -> Result<(), StateError> {
        self.restore_state(snapshot.state()?)
    }

    #[inline]
    fn restore_state(&mut self, state: &State<RamImage>) -> Result<(), StateError> {
        if state.identity != self.origin.identity {
            return Err(StateError::WrongMachine);
        }
        let board = &mut self.board;
        for (chip, image) in Chip::ALL.into_iter().zip(&state.memories) {
            board.memory_mut(chip).restore(image)?;
        }
        let chips = &state.chips;
        (self.cpu, self.vsyncs) = (chips.cpu, chips.vsyncs);
        board.state = chips.board;
        board.vdp.state = chips.vdp;
        board.cartridge.set_latches(chips.cartridge);
        board.call_stack.clone_from(&state.call_stack);
        self.callers.clone_from(&state.callers);
        board.accesses.clear();
        board.log.events.clear();
        board.vdp.forget_derived();
        board.vdp.screen.discard();
        self.idle.restart(self.cpu.clock.now);
        Ok(())
    }

    pub(crate) fn unwritten_between(
        &self,
        older: &Snapshot,
        newer: &Snapshot,
        at: Address,
    ) -> usize {
        let (Ok(older), Ok(newer)) =
            (older.state::<State<RamImage>>(), newer.state::<State<RamImage>>())
        else {
            return 0;
        };
        match self.board.locate(self.board.canonical(at)) {
            Some((chip @ (Chip::Work | Chip::Z80 | Chip::Vdp), offset)) => {
                older.memories[chip as usize].shared_bytes(&newer.memories[chip as usize], offset)
            }
            // Which chip shows at an address in the cartridge depends on its latches.
            _ => 0,
        }
    }

    pub(crate) fn save_bytes(&mut self) -> Vec<u8> {
        LAYOUT
            .encode(&self.state(|machine, chip, image| image.delta_from(&machine.base_image(chip))))
    }

    pub(crate) fn load_bytes(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.load(LAYOUT.decode(bytes)?)
    }

    fn load(&mut self, saved: State<RamDelta>) -> Result<(), StateError> {
        let State { identity, chips, call_stack, callers, memories } = saved;
        if identity != self.origin.identity {
            return Err(StateError::WrongMachine);
        }
        if !chips.are_in_step() {
            return Err(StateError::Damaged("its chips disagree about the time".into()));
        }
        let mut images = Chip::ALL.map(|chip| self.base_image(chip));
        for (image, delta) in images.iter_mut().zip(&memories) {
            *image = image.with_delta(delta)?;
        }
        self.restore_state(&State { identity, chips, call_stack, callers, memories: images })
    }

    pub(crate) fn hash(&mut self) -> u64 {
        let mut hasher = Xxh3::new();
        let patches = self.board.cartridge.rom.snapshot().delta_from(&self.origin.rom);
        let callers: Vec<_> = self.callers.iter().map(|caller| caller.cpu).collect();
        let plain = (self.chips(), patches, callers);
        hasher.update(&postcard::to_stdvec(&plain).expect("plain data always encodes"));
        for chip in Chip::ALL.into_iter().filter(|&chip| chip != Chip::Rom) {
            hasher.update(self.board.memory(chip).bytes());
        }
        hasher.digest()
    }
}

impl Chips {
    fn are_in_step(&self) -> bool {
        let (moment, pace) = (self.cpu.clock.now, &self.board.pace);
        if moment >= 1 << 52 || !pace.is_valid(moment) {
            return false;
        }
        let now = pace.device_time(moment);
        self.board.next_event > now
            && self.vdp.vblanks.abs_diff(self.vsyncs) < 100
            && self.vdp.is_valid(master(now))
            && self.board.sound.is_valid(master(now))
    }
}

#[cfg(test)]
mod tests {
    use sameframe_machine::Machine;
    use sameframe_state::StateFile;

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Grown {
        #[serde(default)]
        added: [u32; 4],
        #[serde(flatten)]
        today: State<RamDelta>,
    }

    /// The registers are those that release b6c5464 shows to GDB.
    #[test]
    fn the_released_state_opens_after_a_field_is_added() {
        let file = include_bytes!("../../../../samples/states/tube-1.state");
        let grown: Grown = LAYOUT.decode(&StateFile::parse(file).unwrap().machine).unwrap();
        assert_eq!(grown.added, [0; 4]);
        let rom = include_bytes!("../../../../samples/tube/tube.bin");
        let mut machine = MegaDrive::new(rom, &Default::default()).unwrap();
        machine.load(grown.today).unwrap();
        assert_eq!((machine.pc(), machine.cpu.registers[15]), (0x802, 0xff_fdfc));
    }
}
