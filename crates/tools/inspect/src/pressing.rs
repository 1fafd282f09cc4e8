//! Playing a game that has no script: holding a button, and getting past its title screen.

use sameframe_formats::PadScript;
use sameframe_machine::{Button, Pad, PadFamily, Pads};
use sameframe_oracle::Tooling;
use sameframe_scenario::{Advance, Session};

/// How many times a game is pressed on before it is given up.
pub(crate) const ATTEMPTS: usize = 12;
const TAP_TICKS: u64 = 6;
const WAIT_TICKS: u64 = 180;
/// A tick that takes longer is a load or another screen.
const MAX_TICK_SECONDS: u64 = 10;

fn first_pad(buttons: &[Button]) -> Pads {
    [Pad::holding(buttons), Pad::default()]
}

/// Plays ticks with a button held on the first pad. Returns false if the game ends, crashes or leaves its loop.
pub(crate) fn hold(session: &mut Session, button: Option<Button>, ticks: u64) -> bool {
    play(session, &first_pad(button.as_slice()), ticks)
}

fn play(session: &mut Session, pads: &Pads, ticks: u64) -> bool {
    let limit = MAX_TICK_SECONDS * session.oracle().machine().info().cycles_per_second;
    (0..ticks).all(|_| {
        let advance = session.advance(Some(pads), &mut (), Some(limit));
        matches!(advance, Ok(Advance::TickEnded | Advance::Stopped))
    })
}

/// Taps one of the buttons by which games leave a screen, and waits. All that is pressed is added to `script`.
///
/// The first attempt only waits. Start is every other one, so that a game which it pauses is soon running again.
pub(crate) fn press_on(session: &mut Session, attempt: usize, script: &mut PadScript) -> bool {
    let [first, second] = match session.original().console().description().pad {
        PadFamily::ThreeOrSixButtons => [Button::A, Button::C],
        PadFamily::ShapesAndSticks => [Button::Cross, Button::Circle],
    };
    let button = match attempt % 4 {
        _ if attempt == 0 => None,
        2 => Some(first),
        0 => Some(second),
        _ => Some(Button::Start),
    };
    [(first_pad(button.as_slice()), TAP_TICKS), (Pads::default(), WAIT_TICKS)].into_iter().all(
        |(pads, ticks)| {
            script.push(ticks, pads);
            play(session, &pads, ticks)
        },
    )
}
