//! The pads and cards in a PlayStation movie's `SyncSettings.json`, as BizHawk's two cores write them.

use serde_json::Value;

use super::{Movie, MoviePad};
use crate::error::quoted;

/// Octoshock's devices, by their numbers.
const OCTOSHOCK_DEVICES: [&str; 5] = ["none", "gamepad", "dualshock", "dualanalog", "negcon"];
/// Octoshock lists four devices for each port, as a multitap has.
const DEVICES_PER_PORT: usize = 4;

#[derive(Default)]
struct Port<'a> {
    device: Option<&'a str>,
    has_card: Option<bool>,
    has_multitap: bool,
}

/// Puts what the settings say in `movie`, and gives warnings of what cannot be played.
pub(super) fn apply(json: &str, movie: &mut Movie) -> Vec<String> {
    let Ok(root) = serde_json::from_str::<Value>(json) else {
        return vec!["its SyncSettings.json is damaged, so its memory cards are not known".into()];
    };
    let mut warnings = Vec::new();
    for index in 0..2 {
        let settings = &root["o"];
        let port = octoshock(settings, index).or(nymashock(settings, index)).unwrap_or_default();
        movie.cards[index] = port.has_card;
        let mut not_modelled = |what: &str| {
            warnings.push(format!("it has {what} in port {}, which is not modelled", index + 1));
        };
        match port.device {
            Some("none") => movie.pads[index] = Some(MoviePad::Absent),
            Some("gamepad") => movie.pads[index] = Some(MoviePad::Digital),
            Some("dualshock") => movie.pads[index] = Some(MoviePad::DualShock),
            Some(other) => not_modelled(&format!("the device {}", quoted(other))),
            None => {}
        }
        movie.multitaps[index] = port.has_multitap;
    }
    warnings
}

fn octoshock(settings: &Value, port: usize) -> Option<Port<'_>> {
    let config = settings.get("FIOConfig")?;
    let number = config["Devices8"][port * DEVICES_PER_PORT].as_u64();
    Some(Port {
        device: number.map(|number| *OCTOSHOCK_DEVICES.get(number as usize).unwrap_or(&"unknown")),
        has_card: config["Memcards"][port].as_bool(),
        has_multitap: config["Multitaps"][port] == true,
    })
}

/// Only what differs from the defaults is listed, and by default only the first slot has a card.
fn nymashock(settings: &Value, port: usize) -> Option<Port<'_>> {
    let values = settings.get("MednafenValues")?;
    let is_on = |key: String| values[key].as_str().map(|value| value != "0");
    Some(Port {
        device: settings["PortDevices"][port.to_string()].as_str(),
        has_card: is_on(format!("psx.input.port{}.memcard", port + 1)).or(Some(port == 0)),
        has_multitap: is_on(format!("psx.input.pport{}.multitap", port + 1)) == Some(true),
    })
}
