//! Giving, setting, saving and restoring.

use std::path::Path;
use std::process::Command;

use sameframe_machine::Button;
use sameframe_port::{Ability, Data, Port};
use sameframe_testkit::{Trial, program, test};
use serde_json::json;

use crate::world::{FIELDS, World};
use crate::{Built, agree, hello, input, served, spawn, start};

const FORK: &str = "-std=c99 -DSAMEFRAME_SAVE_BY_FORK";

pub fn tests() -> Vec<Trial> {
    let cc = || [program("cc")];
    vec![
        test("serve_takes_what_is_given_and_saves_by_cloning", [], |[]| {
            takes_what_is_given(&served());
            branches(&served());
        }),
        test("the_header_takes_what_is_given_and_saves_blocks", cc(), |[cc]| {
            let built = Built::new(&cc, "-std=c99");
            takes_what_is_given(&built.command(""));
            branches(&built.command("blocks"));
            assert!(
                start(&built.command("")).save(0).unwrap_err().to_string().contains("cannot save")
            );
        }),
        test("the_header_saves_by_forking", cc(), |[cc]| {
            let built = Built::new(&cc, FORK);
            branches(&built.command(""));
            a_crash_is_seen_and_replays(&built);
        }),
        test("the_header_sets_fields_and_their_parts", cc(), |[cc]| sets(&cc)),
    ]
}

fn takes_what_is_given(command: &str) {
    let (mut port, mut world, mut hello) = (spawn(command), World::new(), hello(&FIELDS));
    hello.given = vec!["clock".into()];
    port.start(&hello).unwrap();
    for tick in 1..6 {
        port.foresee(tick, &mut |tick| Some(input(tick).pads));
        port.announce(&input(tick)).unwrap();
        let clock = Data::of(&(3 - tick as i64));
        port.give("clock", clock.clone()).unwrap();
        world.give("clock", clock).unwrap();
        agree(&mut port, &mut world, [tick]);
    }
}

fn branches(command: &str) {
    let mut random = fastrand::Rng::with_seed(15);
    let (mut port, mut world, mut tick) = (start(command), World::new(), 0);
    assert!(port.can(Ability::Save));
    assert!(port.restore(9).unwrap_err().to_string().contains("nothing was saved"));
    let mut slots = std::collections::HashMap::new();
    for _ in 0..120 {
        let slot = random.u32(..6);
        if let Some((saved, then)) = slots.get(&slot).filter(|_| random.bool()) {
            port.foresee(tick + 1, &mut |next| (next < tick + 4).then(|| input(next).pads));
            port.restore(slot).unwrap();
            (world, tick) = (World::clone(saved), *then);
        } else {
            port.save(slot).unwrap();
            slots.insert(slot, (world.clone(), tick));
        }
        let end = tick + random.u64(..4);
        agree(&mut port, &mut world, tick + 1..=end);
        tick = end;
    }
}

/// The sleeping copies hold the output open, which must not make a crash look like a hang.
fn a_crash_is_seen_and_replays(built: &Built) {
    let mut port = spawn(&format!("exec {}", built.command("")));
    port.save_requests(&built.path("requests")).unwrap();
    port.start(&hello(&["score"])).unwrap();
    port.save(1).unwrap();
    port.step(&input(5)).unwrap();
    port.restore(1).unwrap();
    port.step(&input(2)).unwrap();
    let mut fatal = input(3);
    fatal.pads[1].buttons = [Button::Start].into_iter().collect();
    let message = port.step(&fatal).unwrap_err().to_string();
    assert!(message.contains("SIGABRT"), "{message}");
    port.finish().unwrap();

    let requests = std::fs::File::open(built.path("requests")).unwrap();
    let output = Command::new(built.path("world")).stdin(requests).output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    let answers: Vec<serde_json::Value> =
        answers.lines().map(|line| line.parse().unwrap()).collect();
    let scores: Vec<_> = answers.iter().map(|answer| answer["fields"]["score"].as_i64()).collect();
    assert_eq!((scores, output.status.code()), (vec![None, None, Some(5), None, Some(2)], None));
}

fn sets(cc: &Path) {
    let built = Built::new(cc, "-std=c99");
    let (mut port, mut world) = (start(&built.command("")), World::new());
    (1..50).for_each(|tick| world.step(&input(tick)).unwrap());
    for name in ["toys", "ram", "records"] {
        port.set(name, world.data(name).unwrap()).unwrap();
    }
    port.set("toys[0].trail[0].x", Data::of(&-7)).unwrap();
    port.set("records[0x3]", Data::bytes(&[1, 2, 3])).unwrap();
    port.set("ram[4999]", Data::of(&250)).unwrap();
    port.step(&input(50)).unwrap();
    world.step(&input(50)).unwrap();
    let both = |name| {
        [port.data(name), world.data(name)]
            .map(|data| data.unwrap().parse::<serde_json::Value>().unwrap())
    };
    let ([toys, mut toys_wanted], [records, mut records_wanted], [ram, mut ram_wanted]) =
        (both("toys"), both("records"), both("ram"));
    toys_wanted[0]["trail"][0]["x"] = json!(-7);
    (3..6).for_each(|at| records_wanted[at] = json!(at - 2));
    ram_wanted[4999] = json!(250);
    assert_eq!((toys, records, ram), (toys_wanted, records_wanted, ram_wanted));

    for (name, data, words) in [
        ("score", Data::of(&1), "not named before"),
        ("screen", Data::of(&1), "not named before"),
        ("toys[3].id", Data::of(&1), "no such element"),
        ("toys[0].i", Data::of(&1), "no such member"),
        ("toys", Data::of(&[(); 4]), "longer than"),
        ("toys[0]", Data::bytes(&[1]), "needs its members"),
        ("ram", Data::bytes(&[1]), "another length"),
        ("ram[4999]", Data::bytes(&[1, 2]), "another length"),
        ("ram[5000]", Data::of(&1), "no such offset"),
    ] {
        let message = port.set(name, data).unwrap_err().to_string();
        assert!(message.contains(words) && message.contains(name), "{message}");
    }
}
