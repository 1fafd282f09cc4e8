//! Snapshots, forks, saved states and the state hash.

mod format_1;

use crate::bios::Bios;
use crate::board::{Board, Chips};
use crate::calls::Interrupted;
use crate::machine::{Origin, PlayStation};
use crate::memory::Bank;
use crate::tty::Tty;
use sameframe_machine::{CallStack, Ram, RamDelta, RamImage, StateError};
use sameframe_mips::r3000::{Cpu, InstructionCache};
use sameframe_ps1_devices::{CdromState, GpuState, MdecState, SpuState};
use sameframe_state::{Layout, Value, field_mut, take_field};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3;

const LAYOUT: Layout = Layout { format_1: Some(&format_1::STATE), migrations: &[drop_pad_users] };

/// The pad and card services used to be stopped one at a time.
fn drop_pad_users(state: &mut Value) -> Option<()> {
    take_field(field_mut(state, "unpaged.bios.pads")?, "users").map(drop)
}

/// Each [`Bank`] in order, and then the cards.
pub(crate) type Memories = [RamImage; 4];

/// The state that is copied whole.
#[derive(Serialize, Deserialize)]
struct Unpaged {
    clock: u64,
    cpu: Cpu,
    #[serde(default)]
    cache: InstructionCache,
    chips: Chips,
    bios: Bios,
    set_aside: Vec<Interrupted>,
    call_stack: CallStack,
    tty: Tty,
}

/// The large chips. Snapshots share them until the program or an event next reaches one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Devices {
    gpu: GpuState,
    cdrom: CdromState,
    spu: SpuState,
    mdec: MdecState,
}

/// A state in a file.
///
/// Memory that is still as at power-on is left out, and so is filled in by the replacement BIOS
/// of the release that loads the state. The kernel's addresses, service numbers and continuations
/// are held in guest memory, and are therefore part of the layout: add to them, but move none.
#[derive(Serialize, Deserialize)]
struct SavedState {
    unpaged: Unpaged,
    devices: Arc<Devices>,
    memories: [RamDelta; 4],
}

pub(crate) struct State {
    origin: Arc<Origin>,
    unpaged: Unpaged,
    devices: Arc<Devices>,
    memories: Memories,
    /// Where the cache holds other code than RAM does.
    stale_code: Vec<u32>,
}

impl State {
    pub fn shared_bytes(&self, other: &State, bank: Bank, offset: usize) -> usize {
        self.memories[bank as usize].shared_bytes(&other.memories[bank as usize], offset)
    }
}

impl Board {
    pub fn memories(&mut self) -> [&mut Ram; 4] {
        [&mut self.ram, &mut self.scratchpad, &mut self.rom, &mut self.cards.0]
    }

    fn capture_devices(&mut self) -> Arc<Devices> {
        let Board { gpu, cdrom, spu, mdec, devices_as_saved, .. } = self;
        let capture = || {
            Arc::new(Devices {
                gpu: gpu.snapshot(),
                cdrom: cdrom.snapshot(),
                spu: spu.snapshot(),
                mdec: mdec.snapshot(),
            })
        };
        devices_as_saved.get_or_insert_with(capture).clone()
    }

    fn restore_devices(&mut self, saved: &Arc<Devices>) {
        if !self.devices_as_saved.as_ref().is_some_and(|current| Arc::ptr_eq(current, saved)) {
            self.gpu.restore(&saved.gpu);
            self.cdrom.restore(&saved.cdrom);
            self.spu.restore(&saved.spu);
            self.mdec.restore(&saved.mdec);
            self.devices_as_saved = Some(saved.clone());
        }
    }
}

impl PlayStation {
    pub(crate) fn capture(&mut self) -> State {
        let board = &mut self.board;
        let unpaged = Unpaged {
            clock: board.clock,
            cpu: self.cpu.clone(),
            cache: board.cache.clone(),
            chips: board.chips.clone(),
            bios: self.bios.clone(),
            set_aside: self.set_aside.clone(),
            call_stack: board.call_stack.clone(),
            tty: board.tty.clone(),
        };
        State {
            origin: self.origin.clone(),
            unpaged,
            stale_code: board.cache.stale_words(board.ram.bytes()),
            devices: board.capture_devices(),
            memories: board.memories().map(Ram::snapshot),
        }
    }

    pub(crate) fn return_to(&mut self, state: &State) -> Result<(), StateError> {
        if !Arc::ptr_eq(&state.origin, &self.origin) {
            return Err(StateError::WrongMachine);
        }
        let (board, saved) = (&mut self.board, &state.unpaged);
        board
            .memories()
            .into_iter()
            .zip(&state.memories)
            .try_for_each(|(memory, image)| memory.restore(image))?;
        board.clock = saved.clock;
        self.cpu.clone_from(&saved.cpu);
        board.cache.clone_from(&saved.cache);
        state.stale_code.iter().for_each(|&address| self.recompiler.forget(address));
        board.choose_disc(saved.chips.disc);
        board.chips.clone_from(&saved.chips);
        self.bios.clone_from(&saved.bios);
        self.set_aside.clone_from(&saved.set_aside);
        board.call_stack.clone_from(&saved.call_stack);
        board.tty.clone_from(&saved.tty);
        board.restore_devices(&state.devices);
        board.forget_news();
        Ok(())
    }

    pub(crate) fn duplicate(&mut self) -> PlayStation {
        let (state, board) = (self.capture(), &mut self.board);
        let memories = board.memories().map(Ram::fork);
        let board = Board::new(
            memories,
            self.origin.region,
            board.discs.clone(),
            board.has_replacement_bios,
        );
        let mut fork = PlayStation::around(board, self.origin.clone());
        fork.return_to(&state).expect("a fork has the origin and the memories of its parent");
        fork
    }

    pub(crate) fn encode(&mut self) -> Vec<u8> {
        let State { origin, unpaged, devices, memories, .. } = self.capture();
        let memories =
            std::array::from_fn(|index| memories[index].delta_from(&origin.memories[index]));
        LAYOUT.encode(&SavedState { unpaged, devices, memories })
    }

    pub(crate) fn decode(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.load(LAYOUT.decode(bytes)?)
    }

    fn load(&mut self, saved: SavedState) -> Result<(), StateError> {
        let SavedState { unpaged, devices, memories: changes } = saved;
        if !unpaged.chips.pace.is_valid(unpaged.clock) {
            return Err(StateError::Damaged("its chips disagree about the time".into()));
        }
        let mut memories = self.origin.memories.clone();
        for (memory, changes) in memories.iter_mut().zip(&changes) {
            *memory = memory.with_delta(changes)?;
        }
        let (origin, stale_code) = (self.origin.clone(), Vec::new());
        self.return_to(&State { origin, unpaged, devices, memories, stale_code })?;
        let stale_code = self.board.cache.stale_words(self.board.ram.bytes());
        stale_code.into_iter().for_each(|address| self.recompiler.forget(address));
        Ok(())
    }

    pub(crate) fn hash(&mut self) -> u64 {
        let board = &mut self.board;
        board.devices_as_saved = None;
        let now = board.device_time();
        board.cdrom.catch_up(now);
        board.spu.catch_up(now);
        let devices = [board.gpu.hash(), board.cdrom.hash(), board.spu.hash(), board.mdec.hash()];
        let callers: Vec<_> = self.set_aside.iter().map(|caller| &caller.cpu).collect();
        let plain =
            (board.clock, &self.cpu, &board.cache, &board.chips, &self.bios, callers, devices);
        let mut hasher = Xxh3::new();
        hasher.update(&postcard::to_stdvec(&plain).expect("plain data always encodes"));
        board.memories().into_iter().for_each(|memory| hasher.update(memory.bytes()));
        hasher.digest()
    }
}

#[cfg(test)]
mod tests {
    use sameframe_formats::Game;
    use sameframe_state::StateFile;

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Grown {
        #[serde(default)]
        added: [u32; 4],
        #[serde(flatten)]
        today: SavedState,
    }

    /// The registers are those that release b6c5464 shows to GDB.
    #[test]
    fn the_released_state_opens_after_a_field_is_added() {
        let file = include_bytes!("../../../../samples/states/playroom-1.state");
        let grown: Grown = LAYOUT.decode(&StateFile::parse(file).unwrap().machine).unwrap();
        assert_eq!(grown.added, [0; 4]);
        let program = include_bytes!("../../../../samples/playroom/playroom.exe");
        let game = Game::from_bytes("playroom.exe", program).unwrap();
        let mut machine = PlayStation::new(&game, &Default::default()).unwrap();
        machine.load(grown.today).unwrap();
        assert_eq!((machine.cpu.pc, machine.cpu.regs[29]), (0x8001_709c, 0x801f_fec8));
    }
}
