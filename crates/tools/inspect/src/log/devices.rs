//! What a game tells its chips, and for a command that DMA sent, who put it in the list.

use std::collections::HashMap;
use std::sync::Arc;

use sameframe_machine::{Access, AccessKind, Address, Device, DeviceEvent, RegionKind, Watch};
use sameframe_oracle::{Breakpoints, Error, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_types::suggestion;
use sameframe_why::Hex;
use serde::Serialize;
use serde_json::json;

use super::{Entry, Logger, MAX_ENTRIES};
use crate::place::Named;

const SOUND: [Device; 3] = [Device::Spu, Device::Psg, Device::Ym2612];

/// An instruction, and the call that it was in.
type Writer = (Address, Option<Address>);

pub(super) struct DeviceLog {
    breakpoints: Arc<Breakpoints>,
    /// For each word of RAM, the last to write to its first byte.
    writers: HashMap<Address, Writer>,
    events: Vec<(DeviceEvent, Writer)>,
    count: usize,
}

#[derive(Serialize)]
struct Sent<'a> {
    tick: u64,
    device: &'static str,
    args: &'a [i32],
    packet: Option<Hex>,
    /// What sent it; or what linked its packet into the list, or else wrote it.
    writer: Named,
    caller: Option<Named>,
}

impl DeviceLog {
    pub fn new(session: &Session, name: &str) -> Result<Self> {
        let known = session.original().console().description().devices;
        let is_named = |device: &Device| {
            device.name().eq_ignore_ascii_case(name)
                || (name.eq_ignore_ascii_case("sound") && SOUND.contains(device))
        };
        let devices: Vec<_> = known.iter().copied().filter(is_named).collect();
        if devices.is_empty() {
            return Err(Error::bad_input(format!(
                "this console has no device `{name}`; {}",
                suggestion(name, known.iter().map(|device| device.name()))
            )));
        }
        let regions = session.oracle().machine().regions().into_iter();
        let ram = regions
            .filter(|region| region.kind == RegionKind::Ram && devices.contains(&Device::Gpu));
        let watches = ram
            .map(|ram| Watch { start: ram.start, length: ram.length, kind: AccessKind::Write })
            .collect();
        let breakpoints = Arc::new(Breakpoints {
            watches,
            devices: devices.into_iter().collect(),
            ..Breakpoints::default()
        });
        Ok(Self { breakpoints, writers: HashMap::new(), events: Vec::new(), count: 0 })
    }
}

fn innermost_call(oracle: &Oracle) -> Option<Address> {
    oracle.machine().call_stack().frames().last().map(|frame| frame.site)
}

impl Observer for DeviceLog {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        if access.kind == AccessKind::Write && access.address.is_multiple_of(4) {
            self.writers.insert(access.address, (access.pc, innermost_call(oracle)));
        }
        Ok(())
    }

    fn device_event(&mut self, oracle: &mut Oracle, event: &DeviceEvent) -> Result<()> {
        if self.breakpoints.devices.contains(event.device) {
            let words = event
                .sender
                .packet
                .into_iter()
                .flat_map(|packet| packet.header.into_iter().chain([packet.start]));
            let writer = words.into_iter().find_map(|at| self.writers.get(&at).copied());
            let writer = writer.unwrap_or((event.sender.pc, innermost_call(oracle)));
            self.events.extend((self.events.len() < MAX_ENTRIES).then(|| (event.clone(), writer)));
            self.count += 1;
        }
        Ok(())
    }
}

impl Logger for DeviceLog {
    /// A list is built a frame or two before it is drawn.
    const LEAD_TICKS: u64 = 6;

    fn end_tick(
        &mut self,
        session: &Session,
        tick: u64,
        room: usize,
        entries: &mut Vec<Entry>,
    ) -> usize {
        entries.extend(self.events.drain(..).take(room).map(|(event, (pc, call))| {
            let sent = Sent {
                tick,
                device: event.device.name(),
                args: &event.args,
                packet: event
                    .sender
                    .packet
                    .map(|packet| Hex(packet.header.unwrap_or(packet.start))),
                writer: Named::new(session, pc),
                caller: call.map(|site| Named::new(session, site)),
            };
            let number = |(index, value): (usize, &i32)| {
                if index == 0 { format!("{value:#04x}") } else { value.to_string() }
            };
            let args: Vec<_> = sent.args.iter().enumerate().map(number).collect();
            let caller =
                sent.caller.as_ref().map_or(String::new(), |caller| format!(" < {caller}"));
            Entry {
                text: format!(
                    "{tick:>6}  {}({}), by {}{caller}",
                    sent.device,
                    args.join(" "),
                    sent.writer
                ),
                json: json!(sent),
            }
        }));
        std::mem::take(&mut self.count)
    }
}
