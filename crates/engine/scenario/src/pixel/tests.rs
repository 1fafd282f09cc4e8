//! Expected values follow from `display.c` and `draw.c` of the playroom sample.

use std::path::Path;

use sameframe_machine::Drawn;
use sameframe_oracle::Tooling;

use crate::{Scenario, Session, Settings};

fn playroom(more: &str) -> Result<Session, String> {
    let file = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../samples/playroom/s.toml"));
    let text =
        format!("game = 'playroom.exe'\nsymbols = ['playroom.sym']\ntick = 'frame_done'\n{more}");
    let scenarios = Scenario::parse_all(file, &text, &Settings::default());
    scenarios.and_then(|all| Session::start(&all[0])).map_err(|error| error.to_string())
}

#[test]
fn a_pixel_names_the_quad_of_its_colour_and_the_routine_that_queued_it() {
    let mut session = playroom("").unwrap();
    session.play(5).unwrap();
    let hash = session.oracle_mut().state_hash();
    let picture = session.oracle_mut().picture().unwrap();
    let source = session.explain_pixel(160, 130).unwrap();
    let Drawn::Command(quad) = &source.drawn else { panic!("{source}") };
    let channels = picture.pixels[130 * 320 + 160].to_be_bytes().map(|byte| i32::from(byte >> 3));
    assert_eq!(
        quad.args[1..4].iter().map(|channel| channel >> 3).collect::<Vec<_>>(),
        channels[1..]
    );
    let text = source.to_string();
    for words in ["0x28: quad", " quads", "queued on tick 5", "draw_scene"] {
        assert!(text.contains(words), "{text}");
    }
    assert!(session.explain_pixel(320, 0).is_none());
    assert_eq!(session.oracle_mut().state_hash(), hash);
}

#[test]
fn device_events_lie_in_order_among_calls_and_name_their_makers() {
    let events = "[events]\nshow = { device = 'display', only = 5 }\npresent = 'present_frame'\n\
                  gpu = { device = 'gpu', only = [2, [0x20, 0x3F]], when = 'tick > 1' }";
    let (mut session, mut plain) = (playroom(events).unwrap(), playroom("").unwrap());
    session.play(2).unwrap();
    plain.play(2).unwrap();
    let events: Vec<_> = session.events().iter().map(ToString::to_string).collect();
    assert_eq!(events[..2], ["present()", "gpu(2 40 56 88 0 256 320 240)"]);
    assert!(events[2].starts_with("gpu(40 "));
    assert_eq!(events.last().unwrap(), &format!("show(5 {})", 256 << 10));
    let [fill, quad] = [1, 2].map(|event| session.explain_event(event).lines(9).join("\n"));
    assert!(fill.contains("present_frame") && !fill.contains("draw_scene"), "{fill}");
    assert!(quad.contains("draw_scene"), "{quad}");
    assert_eq!(session.oracle_mut().state_hash(), plain.oracle_mut().state_hash());
}

#[test]
fn a_device_of_another_console_is_refused() {
    let error = playroom("[events]\nfm = { device = 'ym2612' }").err().unwrap();
    assert!(error.contains("line 5: this console has no device `ym2612`"), "{error}");
}

#[test]
fn a_stall_or_loan_at_a_ticks_end_is_replayed_and_ends_no_tick_twice() {
    let (mut session, mut plain) = (playroom("").unwrap(), playroom("").unwrap());
    session.play(2).unwrap();
    session.oracle_mut().stall(1_000_000).unwrap();
    session.play(3).unwrap();
    session.oracle_mut().lend(9_000_000).unwrap();
    session.play(5).unwrap();
    plain.play(5).unwrap();
    assert!(session.oracle().vsyncs() > plain.oracle().vsyncs());
    assert_eq!(session.oracle_mut().picture(), plain.oracle_mut().picture());
    let mut past = session.oracle_mut().past();
    past.seek(0);
    past.run_through(u64::MAX, |_, _| {});
    assert_eq!(past.machine_mut().state_hash(), session.oracle_mut().state_hash());
}
