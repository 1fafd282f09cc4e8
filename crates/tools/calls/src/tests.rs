//! Checks of the counter cartridge's `clamp`, which gives the lesser of `d0` and 5.

use sameframe_oracle::Result;
use sameframe_port::{Port, PortCall, PortReply};
use sameframe_scenario::{Scenario, Settings};
use sameframe_testkit::counter;

use crate::{CheckOptions, check};

struct Clamp(fn(i64) -> i64);

impl Port for Clamp {
    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        Ok(PortReply::new(self.0(call.args[0].as_i64().unwrap())))
    }
}

/// The text report of 200 generated calls. `result` adds keys to the result's type.
fn report(result: &str, more: &str, port: fn(i64) -> i64) -> String {
    let function = format!(
        "[functions.clamp]\nargs = [{{ type = 'i16', register = 'd0' }}]\nreturns = {{ type = 'i16'{result} }}\n{more}"
    );
    let folder = counter::folder("", &function);
    let scenario = Scenario::load(&folder.path().join("s.toml"), &Settings::default()).unwrap();
    let options = CheckOptions::generating(200);
    let text =
        check(Some(&scenario), "", &mut Clamp(port), &options, &mut || {}).unwrap().to_string();
    text.split_once("s.toml: ").unwrap().1.into()
}

#[test]
fn a_true_port_passes_with_the_branch_gone_both_ways() {
    let wanted = "200 cases, 0 failed\n  clamp  passed 200; 1 of 1 branches went both ways";
    assert_eq!(report("", "", |n| n.min(5)), wanted);
}

#[test]
fn a_wrong_bound_shrinks_to_the_first_input_that_shows_it() {
    let text = report("", "", |n| n.min(6));
    let wanted = "args [6]\n    result is 5 in the original and 6 in the port\n    Written by 0x306 clamp+0x6: moveq #5,d0";
    assert!(text.contains(wanted), "{text}");
}

#[test]
fn a_result_has_angles_and_accepted_differences() {
    assert!(report(", angle = 256", "", |n| n.min(5) + 256).starts_with("200 cases, 0 failed"));
    let accept = "[[accept]]\nfunction = 'clamp'\nreason = 'a kinder limit'\nwithin = 1";
    let text = report("", accept, |n| n.min(6));
    assert!(
        text.starts_with("200 cases, 0 failed") && text.contains("by up to 1 (a kinder limit)"),
        "{text}"
    );
    assert!(report("", accept, |n| n.min(7)).contains("has grown: 2 apart"));
}
