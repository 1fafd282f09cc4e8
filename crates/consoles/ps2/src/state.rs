//! Snapshots, saved states and the state hash.

mod format_1;

use std::sync::Arc;

use sameframe_machine::{Moment, RamDelta, RamImage, StateError};
use sameframe_state::Layout;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Ps2;
use crate::devices::Devices;
use crate::kernel::{Context, Kernel};

const LAYOUT: Layout = Layout { format_1: Some(&format_1::STATE), migrations: &[] };

/// Everything but memory.
#[derive(Serialize, Deserialize)]
pub(crate) struct Core {
    identity: u64,
    now: Moment,
    running: Context,
    kernel: Arc<Kernel>,
    devices: Arc<Devices>,
    calls: Vec<Context>,
}

/// The whole state. A file holds memory as a [`RamDelta`] from power-on.
#[derive(Serialize, Deserialize)]
pub(crate) struct State<M = RamImage> {
    pub core: Core,
    pub memory: M,
}

impl Ps2 {
    pub(crate) fn core(&self) -> Core {
        Core {
            identity: self.identity,
            now: self.bus.now,
            running: self.context(),
            kernel: self.kernel.clone(),
            devices: self.bus.devices.clone(),
            calls: self.calls.clone(),
        }
    }

    pub(crate) fn set_state(&mut self, core: &Core, memory: &RamImage) -> Result<(), StateError> {
        if core.identity != self.identity {
            return Err(StateError::WrongMachine);
        }
        self.bus.memory.ram.restore(memory)?;
        self.bus.now = core.now;
        self.cpu.clone_from(&core.running.cpu);
        self.bus.call_stack.clone_from(&core.running.call_stack);
        self.calls.clone_from(&core.calls);
        // Counting references is a good part of a short call's cost.
        if !Arc::ptr_eq(&self.kernel, &core.kernel) {
            self.kernel = core.kernel.clone();
        }
        if !Arc::ptr_eq(&self.bus.devices, &core.devices) {
            self.bus.devices = core.devices.clone();
        }
        Ok(())
    }

    pub(crate) fn encode(&mut self) -> Vec<u8> {
        let memory = self.bus.memory.ram.snapshot().delta_from(&self.power_on);
        LAYOUT.encode(&State { core: self.core(), memory })
    }

    pub(crate) fn decode(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.load(LAYOUT.decode(bytes)?)
    }

    fn load(&mut self, saved: State<RamDelta>) -> Result<(), StateError> {
        self.set_state(&saved.core, &self.power_on.with_delta(&saved.memory)?)
    }

    pub(crate) fn hash(&self) -> u64 {
        let waiting: Vec<_> = self.calls.iter().map(|context| &context.cpu).collect();
        let plain = (self.bus.now, &self.cpu, &self.kernel, &self.bus.devices, waiting);
        let plain = postcard::to_stdvec(&plain).expect("plain data always encodes");
        xxh3_64_with_seed(self.bus.memory.ram.bytes(), xxh3_64(&plain))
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
        today: State<RamDelta>,
    }

    /// The registers are those that release b6c5464 shows to GDB.
    #[test]
    fn the_released_state_opens_after_a_field_is_added() {
        let file = include_bytes!("../../../../samples/states/field-midway-1.state");
        let grown: Grown = LAYOUT.decode(&StateFile::parse(file).unwrap().machine).unwrap();
        assert_eq!(grown.added, [0; 4]);
        let program = include_bytes!("../../../../samples/field/volume1.elf");
        let mut machine = Ps2::new(&Game::from_bytes("volume1.elf", program).unwrap()).unwrap();
        machine.load(grown.today).unwrap();
        assert_eq!((machine.cpu.pc(), machine.cpu.word(29)), (0x10_0150, 0x1ff_efe0));
    }
}
