//! The function harness, on the shop. Expected values follow from `samples/shop/shop.c`.

use std::cell::RefCell;

use sameframe::{
    Ability, Carry, CheckOptions, Event, Hello, Hooks, Input, Lender, NamedCall, Port, PortCall,
    PortReply, Result, Scenario, Settings, Value,
};
use serde_json::json;

use crate::program::Scratch;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/shop");
const PRICES: [i64; 4] = [10, 45, 120, 300];

fn file(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

fn shop(version: &str) -> Scenario {
    let mut settings = Settings::default();
    settings.version = Some(version.into());
    Scenario::load_with(file("shop.toml"), &settings).unwrap()
}

/// A folder with the first version, and `s.toml`.
fn scratch(scenario: &str) -> Scratch {
    let game = std::fs::read(file("shop1.elf")).unwrap();
    Scratch::with(&[
        ("shop1.elf", &game),
        ("s.toml", format!("game = 'shop1.elf'\n{scenario}").as_bytes()),
    ])
}

#[test]
fn a_thread_is_ticked_in_both_versions_with_offsets_and_ranges_carried() {
    let list = |text: &str, alpha: f32| Event::named("list").with_text(text).with_number(alpha);
    for (version, more) in [("first", None), ("second", Some(list("Lamp", 0.234375)))] {
        let mut run = shop(version).start().unwrap();
        (0..4).for_each(|_| assert!(run.tick().unwrap()));
        let fields = ["menu.cursor", "menu.alpha", "gold"].map(|name| run.field(name).unwrap());
        assert_eq!(fields, [1.into(), 0.9375_f32.into(), 973.into()], "{version}");
        let packet = Event::named("sendPacket").with_bytes([4, 1, 13]);
        let expected = [Some(list("Rope x0", 0.9375)), more, Some(packet)];
        assert_eq!(run.events(), expected.into_iter().flatten().collect::<Vec<_>>());
    }
}

#[test]
fn calls_take_strings_and_floats_and_stubs_hold_inside_hooks() {
    let mut run = shop("first").start().unwrap();
    assert_eq!(
        run.call("formatCount", [json!("Key"), json!(12)]).unwrap(),
        json!({"line": "Key x9", "ret": 6})
    );
    assert_eq!(run.call("easeIn", [json!(0.5)]).unwrap(), 0.75);

    let (functions, seen) = (run.functions(), RefCell::new(Vec::new()));
    let mut hooks = Hooks::new();
    hooks.replace(run.address("discount").unwrap(), |oracle| oracle.set_result(50));
    hooks.before(run.address("itemName").unwrap(), |oracle| {
        let price = functions.call(oracle, "price", [json!(3), json!(0)])?;
        seen.borrow_mut().push(price);
        Ok(())
    });
    let name = run.call_with(&NamedCall::new("itemName", [json!(1)]), &mut hooks).unwrap().result;
    assert_eq!((name, seen.take()), (json!("Rope"), vec![json!(150)]));
}

#[test]
fn nonsense_is_not_silent_and_a_budget_ends_every_call() {
    let scratch = scratch(
        "ticks = 1\nbudget = 300_000\n[[start]]\ncall = 'main'\n[stubs]\nallocate = { allocate = 16 }\n\
        breath = {}\nreadPad = {}\ndrawText = {}\nsendPacket = {}",
    );
    let call = |args: &[&str]| scratch.run(&[&["call", "shop1.elf"], args].concat());
    call(&["allocate", "12"]).expect(0, &["start-up has not run", "2097152"]);
    call(&["easeIn", "0.5"]).expect(0, &["leaves the float 0.75"]);
    call(&["descend", "-1"]).expect(2, &["the stack overflowed"]);
    call(&["descend", "1000", "--budget", "1000"]).expect(2, &["within 1000 cycles"]);
    assert_eq!(call(&["discount", "2"]).stderr, "");
    scratch.run(&["run", "s.toml"]).expect(2, &["did not return"]);
}

#[test]
fn a_field_can_be_the_register_that_a_ticks_call_leaves() {
    let text = "ticks = 3\ntick = { call = 'descend', args = ['tick'] }\n[fields]\nv = { register = 'v0', type = 'i32' }";
    scratch(text).run(&["run", "s.toml"]).expect(0, &["v = 6"]);
}

/// Buys and sells, and borrows the prices.
#[derive(Default)]
struct Trader {
    lender: Lender,
    /// What was spent, and the bag.
    state: (i64, [i64; 4]),
    saved: (i64, [i64; 4]),
    keeps_what_it_sells: bool,
}

impl Port for Trader {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.lender = hello.lender.clone();
        Ok(())
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        let (item, (spent, bag)) = (call.args[0].as_u64().unwrap() as usize, &mut self.state);
        let (cost, more) = match call.function.as_str() {
            "buy" => {
                (self.lender.call("price", [json!(item), json!(bag[item])])?.as_i64().unwrap(), 1)
            }
            _ => (-PRICES[item] / 2, -1),
        };
        if *spent + cost > 1000 || !(0..=9).contains(&(bag[item] + more)) {
            return Ok(PortReply::new(-1));
        }
        *spent += cost;
        bag[item] += if self.keeps_what_it_sells { more.max(0) } else { more };
        Ok(PortReply::new(1000 - *spent))
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        let buy = PortCall::new("buy", vec![json!(input.tick / 4 % 4)]);
        if input.tick.is_multiple_of(4) { Ok(()) } else { self.call(&buy).map(drop) }
    }

    fn field(&self, _name: &str) -> Option<Value> {
        Some((1000 - self.state.0).into())
    }

    fn can(&self, ability: Ability) -> bool {
        ability == Ability::Save
    }

    fn save(&mut self, _slot: u32) -> Result<()> {
        self.saved = self.state;
        Ok(())
    }

    fn restore(&mut self, _slot: u32) -> Result<()> {
        self.state = self.saved;
        Ok(())
    }
}

#[test]
fn a_sequence_shares_state_and_shrinks_as_one() {
    let mut options = CheckOptions::generating(30);
    options.functions = vec!["trade".into()];
    let right = shop("second").check(&mut Trader::default(), &options).unwrap();
    right.assert_same();
    assert!(right.to_string().contains("price"), "{right}");

    let mut wrong = Trader { keeps_what_it_sells: true, ..Trader::default() };
    let report = shop("first").check(&mut wrong, &options).unwrap().to_json();
    let calls = report["functions"][0]["first"]["case"]["calls"].as_array().unwrap();
    let names: Vec<_> = calls.iter().map(|call| call["fn"].as_str().unwrap()).collect();
    assert_eq!(names, ["buy", "sell", "sell"]);
}

#[test]
fn a_comparison_lists_what_was_borrowed() {
    let mut settings = Settings::default();
    (settings.version, settings.only) = (Some("first".into()), vec!["gold".into()]);
    let scenario = Scenario::load_with(file("shop.toml"), &settings).unwrap();
    let comparison = scenario.compare(&mut Trader::default()).unwrap();
    comparison.assert_same();
    assert_eq!(comparison.to_json()["borrowed"], json!([{"fn": "price", "calls": 9}]));
}

/// On each tick it borrows a function whose result is a float, without saying so.
#[derive(Default)]
struct FloatBorrower(Lender);

impl Port for FloatBorrower {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.0 = hello.lender.clone();
        Ok(())
    }

    fn step(&mut self, _: &Input) -> Result<()> {
        self.0.call("easeIn", [json!(0.5)]).map(drop)
    }

    fn field(&self, _name: &str) -> Option<Value> {
        Some(0.into())
    }
}

#[test]
fn a_comparison_passes_on_the_doubts_about_borrowed_calls() {
    let scratch = scratch(
        "ticks = 1\ntick = { call = 'descend', args = [0] }\n[fields]\nv = { register = 'v0', type = 'i32' }",
    );
    let scenario = Scenario::load(scratch.path("s.toml")).unwrap();
    let report = scenario.compare(&mut FloatBorrower::default()).unwrap().to_json();
    assert!(report["warnings"].to_string().contains("leaves the float 0.75"), "{report}");
}

/// It has the original work out `price`, under this name.
struct Cheat(&'static str, Lender);

impl Port for Cheat {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.1 = hello.lender.clone();
        Ok(())
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        self.1.call(self.0, call.args.clone()).map(PortReply::new)
    }
}

#[test]
fn the_function_under_test_cannot_be_borrowed_by_name_or_by_address() {
    let mut options = CheckOptions::generating(2);
    options.functions = vec!["price".into()];
    for name in ["price", "price + 0"] {
        let outcome = shop("first").check(&mut Cheat(name, Lender::default()), &options);
        let text = outcome.map_or_else(|error| error.to_string(), |check| check.to_string());
        assert!(text.contains("is the function that is being checked"), "{text}");
    }
}

/// `discount`, recompiled.
struct Recompiled(u128);

impl Port for Recompiled {
    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        let owned = call.registers.iter().find(|(name, _)| name == "a0").unwrap().1;
        Ok(PortReply::of_writes(&[("v0", if owned >= self.0 { 25 } else { 0 })], &[]))
    }
}

#[test]
fn a_call_with_no_signature_is_captured_and_checked_by_its_registers() {
    let (scratch, mut options) = (Scratch::with(&[]), CheckOptions::default());
    (options.files, options.functions) = (vec![scratch.path("c.jsonl")], vec!["discount".into()]);
    assert_eq!(shop("first").capture(&["discount"], &options.files[0]).unwrap(), 9);
    shop("first").check(&mut Recompiled(2), &options).unwrap().assert_same();
    let wrong = shop("first").check(&mut Recompiled(3), &options).unwrap();
    assert!(
        wrong.to_string().contains("registers.v0 is 25 in the original and 0 in the port"),
        "{wrong}"
    );
}

#[test]
fn another_build_is_checked_from_the_tick_down_to_the_innermost_call() {
    let check = shop("first").check_game(file("rebuilt.elf"), &[]).unwrap();
    assert_eq!(check.failed(), ["discount"]);
    let report = check.to_json();
    assert_eq!([&report["tick"], &report["innermost"]], [&json!(3), &json!("discount")], "{check}");
    shop("first").check_game(file("shop1.elf"), &[]).unwrap().assert_same();
}

#[test]
fn stubs_see_the_real_tick_in_a_call_that_is_followed() {
    let top = "tick = { call = 'buy', args = [0] }\nticks = 3\n";
    let scratch = scratch(&format!("{top}[stubs]\ndiscount = {{ returns = 'tick' }}"));
    scratch.run(&["capture", "s.toml", "--fn", "price", "--out", "c.jsonl"]).expect(0, &[]);
    let stubs = |line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["stubs"]["discount"].clone()
    };
    let lines = scratch.read("c.jsonl");
    let results: Vec<_> = lines.lines().map(stubs).filter(|own| !own.is_null()).collect();
    assert_eq!(results, [json!([1]), json!([2]), json!([3])]);
}

#[test]
fn offsets_are_carried_from_each_kind_of_pointer() {
    let carry = Carry::between(file("shop1.elf"), &[], file("shop2.elf")).unwrap();
    for pointer in ["[menu]", "updateMenu(0)", "drawMenu(a0)"] {
        let expected =
            [(0, 0), (4, 8), (6, 10), (8, 20), (12, 24)].map(|(old, new)| (old, Some(new)));
        assert_eq!(carry.offsets(&[pointer]).unwrap(), expected, "{pointer}");
    }
    let ask = |name| {
        Scratch::with(&[]).run(&[
            "carry",
            &file("shop1.elf"),
            &file("shop2.elf"),
            "--offsets",
            name,
        ])
    };
    ask("[menu]").expect(0, &["0x8 -> 0x14"]);
    ask("[mneu]").expect(2, &["mneu"]);
}

#[test]
fn a_stubs_writes_through_a_pointer_are_captured() {
    let top = "tick = { call = 'buy', args = [0] }\nticks = 2\n[stubs]\n";
    let write = "{ at = 'gold', type = 'u16', value = '700 + tick' }";
    // Nothing can be bought at this price, so only the stub writes.
    let scratch = scratch(&format!("{top}price = {{ returns = 9999, write = {write} }}"));
    scratch.run(&["capture", "s.toml", "--fn", "buy", "--out", "c.jsonl"]).expect(0, &["2 calls"]);
    let gold = shop("first").start().unwrap().address("gold").unwrap();
    for (line, value) in scratch.read("c.jsonl").lines().zip([701u16, 702]) {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let told = PortCall::from_json(&line).unwrap().stub_writes.remove(0);
        assert_eq!(
            (&*told.stub, told.call, told.at, &told.bytes[..]),
            ("price", 0, gold, &value.to_le_bytes()[..])
        );
        let writes = PortCall::memory_from_json(&line["result"]["writes"]).unwrap();
        assert!(writes.contains(&(gold, told.bytes)), "{line}");
    }
}

#[test]
fn another_builds_own_types_win_over_carried_ones_and_members_left_out_are_named() {
    let scratch = Scratch::with(&[]);
    let both = scratch.run(&["check", &file("shop.toml"), "--port-game", &file("rebuilt.elf")]);
    both.expect(1, &["--game-version", "(second)"]);
    assert!(!both.stderr.contains("error"), "{both:#?}");

    let carried = format!(
        "symbols = [{{ carry = '{}', structs = {{ Menu = '[menu]' }} }}]",
        file("shop1.elf")
    );
    let top = format!(
        "game = '{}'\n{carried}\ntick = {{ call = 'discount', args = [0] }}\nticks = 1",
        file("rebuilt.elf")
    );
    let fields = "[fields]\nmenu = { at = '[menu]', type = 'Menu' }";
    scratch.write("s.toml", format!("{top}\nignore = ['menu.title']\n{fields}"));
    scratch.run(&["run", "s.toml"]).expect(2, &["no paired code shows", "Menu.title"]);
    scratch.write("s.toml", format!("{top}\n{fields}"));
    scratch.run(&["run", "s.toml"]).expect(0, &["warning: no paired code shows", "Menu.title"]);
}

#[test]
fn an_integer_is_not_silently_passed_for_a_float() {
    let mut run = shop("first").start().unwrap();
    let typed = NamedCall::new("easeIn", [json!(1)]).returns("f32");
    assert_eq!(run.call_with(&typed, &mut Hooks::new()).unwrap().result, 1.0);

    let scratch = scratch("");
    let call = |args: &[&str]| scratch.run(&[&["call", "shop1.elf"], args].concat());
    call(&["easeIn", "1", "--returns", "f32"]).expect(0, &["reads a float argument"]);
    call(&["discount", "2.0"]).expect(0, &["reads an integer argument"]);
    assert_eq!(call(&["easeIn", "1.0", "--returns", "f32"]).stderr, "");
    assert_eq!(call(&["price", "1", "2"]).stderr, "");
}
