//! Commands and writes to the graphics and sound chips, as events.

use std::ops::RangeInclusive;

use sameframe_machine::{Access, AccessKind, Address, Device, DeviceEvent, Moment, Sender};
use sameframe_oracle::{Result, Write, Writer};
use sameframe_types::suggestion;
use sameframe_why::{Explanation, Inquiry};

use crate::Place;
use crate::expression::{Context, Expr, Scope};
use crate::spec::DeviceEventSpec;

/// What a scenario wants to hear of one device.
#[derive(Clone, Debug)]
pub(crate) struct LoggedDevice {
    pub name: String,
    pub place: Place,
    pub device: Device,
    only: Vec<RangeInclusive<i64>>,
    when: Option<Expr>,
}

impl LoggedDevice {
    pub fn bind(spec: &DeviceEventSpec, scope: &Scope) -> Result<Self> {
        let console = scope.original().map(|original| original.console());
        let devices = console.map_or(&[][..], |console| console.description().devices);
        let wanted = &spec.device.value;
        let device = devices.iter().find(|device| device.name().eq_ignore_ascii_case(wanted));
        let unknown = || match devices {
            [] => "only sameframe's own Mega Drive and PlayStation can log their devices".into(),
            _ => {
                let hint = suggestion(wanted, devices.iter().map(|device| device.name()));
                format!("this console has no device `{wanted}`; {hint}")
            }
        };
        Ok(Self {
            name: spec.name.clone(),
            place: spec.place.clone(),
            device: *device.ok_or_else(|| spec.device.place.error(unknown()))?,
            only: spec.only.clone(),
            when: scope.optional_value(&spec.when)?,
        })
    }

    pub fn matches(&self, event: &DeviceEvent, context: Context) -> bool {
        // The YM2612's first argument is the part that holds the register.
        let register = || event.args[usize::from(self.device == Device::Ym2612)].into();
        event.device == self.device
            && (self.only.is_empty() || self.only.iter().any(|range| range.contains(&register())))
            && self.when.as_ref().is_none_or(|when| when.holds(context))
    }
}

/// Who made what the step that ended at `moment` sent: the last to write to its packet, if it has one.
pub(crate) fn explain_contents(
    inquiry: &mut Inquiry,
    sender: Sender,
    moment: Moment,
) -> Explanation {
    let packet = sender.packet.map(|packet| (packet.start, packet.length));
    explain_last_write(inquiry, packet, moment)
        .unwrap_or_else(|| explain_sender(inquiry, sender, moment))
}

/// Who linked a packet into the list that was sent in the step which ended at `moment`.
pub(crate) fn explain_link(
    inquiry: &mut Inquiry,
    sender: Sender,
    moment: Moment,
) -> Option<Explanation> {
    // The header's fourth byte is the packet's length.
    explain_last_write(inquiry, sender.packet?.header.map(|header| (header, 3)), moment)
}

fn explain_last_write(
    inquiry: &mut Inquiry,
    bytes: Option<(Address, u32)>,
    before: Moment,
) -> Option<Explanation> {
    let (at, length) = bytes?;
    let write = inquiry.past().last_write(at, length, 0..before)?;
    Some(inquiry.write(&write, at, length))
}

fn explain_sender(inquiry: &mut Inquiry, sender: Sender, moment: Moment) -> Explanation {
    let Sender { pc, source, port, .. } = sender;
    let access =
        Access { kind: AccessKind::Write, address: port, width: 1, old: 0, new: 0, pc, source };
    inquiry.write(&Write { moment, writer: Writer::Guest(access) }, port, 1)
}
