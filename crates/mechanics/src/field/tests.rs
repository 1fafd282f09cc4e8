//! Expected values are worked by hand from the behavioural description, or by its formulas in `f64`.

use std::cell::Cell;

use sameframe_math::ee::Float;

use super::*;

const POTION: Item = Item { category: 1, id: 100 };
const BOX: ItemBox = ItemBox {
    fixed_item: None,
    trapped: false,
    level: ItemLevel::Keywords { area_level: 2, item_offset: 3 },
    floor: 1,
};

/// A field whose `rand` always gives `value`, and counts in `draws`.
fn scripted(volume: Volume, value: i32, draws: &Cell<u32>) -> Field<impl Random> {
    let random = move || {
        draws.set(draws.get() + 1);
        value
    };
    Field::resume(volume, random, Noise::default())
}

/// The first `SetNoiz` of one evaluation, and the draws made.
fn evaluate(
    volume: Volume,
    place: Place,
    level: i32,
    count: u32,
    rand: i32,
) -> (Option<[i32; 3]>, u32) {
    let draws = Cell::new(0);
    let mut field = scripted(volume, rand, &draws);
    (field.place, field.inter_noiz, field.count) = (place, level, count);
    field.run_inter_noiz();
    let frames = match field.take_events().first() {
        Some(&Event::SetNoiz(frames)) => Some(frames),
        _ => None,
    };
    (frames, draws.get())
}

fn request(power: Power, frames: u16, direction: Direction) -> ShakeRequest {
    ShakeRequest { power, cycle: Cycle::Slow, frames, direction }
}

#[test]
fn each_level_sets_and_draws_as_its_volume_does() {
    use Volume::{Infection, Mutation, Outbreak, Quarantine};
    let (area, town) = (Place::Area, Place::Town(4));
    assert_eq!(evaluate(Infection, area, 1, 64, 8), (Some([12; 3]), 26));
    assert_eq!(evaluate(Mutation, area, 1, 64, 5), (None, 1));
    assert_eq!(evaluate(Infection, area, 2, 1, 0), (Some([12; 3]), 24));
    assert_eq!(evaluate(Infection, town, 3, 16, 5), (Some([9, 255, 9]), 26));
    assert_eq!(evaluate(Infection, area, 3, 64, 0), (Some([4; 3]), 26));
    assert_eq!(evaluate(Infection, area, 4, 0, 0), (None, 0));
    for later in [Mutation, Outbreak, Quarantine] {
        assert_eq!(evaluate(later, town, 3, 16, 5), (None, 0));
        assert_eq!(evaluate(later, town, 3, 64, 0), (None, 1));
        assert_eq!(evaluate(later, area, 3, 64, 5), (Some([15, 20, 9]), 28));
        assert_eq!(evaluate(later, area, 3, 128, 0), (Some([10, 15, 4]), 27));
        assert_eq!(evaluate(later, area, 4, 16, 0), (Some([255; 3]), 24));
        assert_eq!(evaluate(later, area, 5, 32, 3), (Some([13, 18, 7]), 28));
        assert_eq!(evaluate(later, area, 5, 64, 0), (Some([10, 15, 4]), 29));
        assert_eq!(evaluate(later, area, 5, 64, 3), (Some([255; 3]), 26));
    }
}

#[test]
fn level_1_clears_the_noise_in_menus_but_62_and_66_unless_riding() {
    for (menu, riding_grunty, clears) in
        [(1, false, true), (62, false, false), (66, false, false), (1, true, false)]
    {
        let mut field = Field::new(Volume::Infection);
        (field.inter_noiz, field.count) = (1, 1);
        field.activity = Activity { menu: Some(menu), riding_grunty, ..Activity::default() };
        field.run_frame();
        assert_eq!(field.take_events() == [Event::SetNoiz([0; 3])], clears, "menu {menu}");
    }
}

#[test]
fn the_noise_object_costs_216_draws_and_its_bands_are_48_lines_apart() {
    let mut next = -1;
    let mut field = Field::with_random(Volume::Infection, move || {
        next += 1;
        next
    });
    field.set_noiz([1, -1, -1]);
    let bands = field.run_frame().bands.unwrap();
    assert_eq!([bands[0], bands[7]], [Band { top: 16, height: 10 }, Band { top: 373, height: 9 }]);
    assert_eq!(field.run_frame().bands, None);
}

#[test]
fn a_ghost_fades_even_when_stopped() {
    let mut field = Field::new(Volume::Infection);
    field.set_noiz([-1, 100, -1]);
    assert_eq!(field.run_frame().ghost_alpha, 80);
    field.set_noiz([0; 3]);
    assert_eq!([(); 7].map(|()| field.run_frame().ghost_alpha), [80, 66, 53, 40, 26, 13, 0]);
}

#[test]
fn a_shake_request_is_dropped_replaces_or_takes_a_free_slot() {
    let draws = Cell::new(0);
    let mut field = scripted(Volume::Mutation, 0, &draws);
    for (power, frames) in
        [(Power::Medium, 10), (Power::Light, 9), (Power::Light, 20), (Power::Heavy, 10)]
    {
        field.camera_shake(request(power, frames, Direction::Rotating));
    }
    let kept: Vec<_> = field.area_shake.requests().map(|kept| (kept.power, kept.frames)).collect();
    assert_eq!((kept, draws.get()), (vec![(Power::Heavy, 10), (Power::Light, 20)], 3));
}

#[test]
fn a_shake_swings_and_then_dies_by_fifths() {
    let mut shake = Shake::default();
    shake.request(request(Power::Heavy, 1, Direction::Vertical), &mut || 0);
    for (frame, force) in
        (1..).zip([30., 30., 30., 30., 6., 6., 6., 6., 1.2, 1.2, 1.2, 1.2, 0., 0.])
    {
        shake.advance();
        let expected = force * (f64::from(frame) * std::f64::consts::TAU / 8.0).sin();
        assert!((f64::from(shake.offset().to_f32()) - expected).abs() < 1e-4, "frame {frame}");
    }
}

#[test]
fn only_camera_1_of_the_place_that_was_shaken_moves() {
    let point = |xyz: [f32; 3]| xyz.map(Float::from_f32);
    let stored = View { eye: point([0.0; 3]), target: point([84.0, -112.0, 0.0]) };
    let mut field = Field::new(Volume::Mutation);
    field.place = Place::Town(1);
    field.camera_shake(request(Power::Medium, 30, Direction::Horizontal));
    assert_eq!(field.run_camera(2, stored), stored);

    // A quarter of the way through its swing, 20 units across a heading of (0.8, 0.6), at 140 units.
    let shaken = field.run_camera(1, stored);
    let expected = [8.0, 6.0, 0.0, 96.0, -103.0, 0.0];
    for (value, expected) in shaken.eye.iter().chain(&shaken.target).zip(expected) {
        assert!((value.to_f32() - expected).abs() < 1e-3, "{shaken:?}");
    }
    field.place = Place::Area;
    assert_eq!(field.run_camera(1, stored), stored);
}

#[test]
fn lessons_are_absent_after_the_first_volume() {
    let lessons = |volume| Lessons::new(volume, || [vec![2], vec![3], vec![4]]);
    let first = lessons(Volume::Infection);
    assert_eq!([75, 79, 80, 83, 84].map(|menu| *first.line(menu, 0).unwrap()), [2, 2, 3, 3, 4]);
    assert_eq!(first.line(86, 0), Err(NoLesson::NotATutorial));
    let absent = BoxMenu::in_lesson(84, BOX, &lessons(Volume::Mutation)).err();
    assert_eq!(absent, Some(NoLesson::Absent { address: 192 }));
}

/// Holds the action button, and gives the frames taken, the loot and the draws made.
fn open(mut menu: BoxMenu, rand: i32) -> (usize, Loot, u32) {
    let draws = Cell::new(0);
    let mut field = scripted(Volume::Infection, rand, &draws);
    field.boxes_opened = 10_000;
    for frame in 1..100 {
        if let BoxStage::Opened(loot) = menu.run_frame(&mut field, true) {
            assert_eq!(field.boxes_opened, 10_000);
            return (frame, loot, draws.get());
        }
    }
    panic!("the box never opened");
}

#[test]
fn the_action_button_draws_for_danger_unless_the_box_is_trapped() {
    let by_button = |item_box, rand| open(BoxMenu::by_action_button(item_box), rand);
    assert_eq!(by_button(BOX, 9), (23, Loot::Entry(ItemList::Ordinary, 44), 2));
    assert_eq!(by_button(BOX, 8), (23, Loot::Entry(ItemList::Danger, 43), 2));
    let trapped = ItemBox { trapped: true, level: ItemLevel::Story(128), ..BOX };
    assert_eq!(by_button(trapped, 9), (23, Loot::Entry(ItemList::Danger, 129), 1));
    assert_eq!(
        by_button(ItemBox { fixed_item: Some(POTION), ..BOX }, 0),
        (23, Loot::Fixed(POTION), 1)
    );
}

#[test]
fn menu_84_runs_twice_as_fast_as_85_and_neither_draws_for_danger() {
    let lessons = Lessons::new(Volume::Infection, || [vec![], vec![], (0..21).collect()]);
    for (menu, line, frames) in [(84, 16, 16), (85, 20, 32)] {
        let (opened, shown) = BoxMenu::in_lesson(menu, BOX, &lessons).unwrap();
        assert_eq!(
            (*shown, open(opened, 0)),
            (line, (frames, Loot::Entry(ItemList::Ordinary, 40), 1))
        );
    }
}

fn field_with_full_bag() -> Field {
    let mut field = Field::new(Volume::Mutation);
    field.bag.slots = std::array::from_fn(|id| {
        Some(Stack { item: Item { category: 1, id: id as u16 }, count: 99 - id as u8 })
    });
    field
}

/// Offers `item`, and gives the screen after each press, made eight frames apart.
fn offer<const N: usize>(field: &mut Field, item: Item, presses: [Press; N]) -> [Screen; N] {
    let mut menu = GetItem::open(field, item);
    presses.map(|press| {
        for _ in 0..7 {
            menu.run_frame(field, Press::Nothing);
        }
        menu.run_frame(field, press)
    })
}

#[test]
fn an_item_is_added_only_once_its_message_has_waited_seven_frames() {
    let mut field = Field::new(Volume::Infection);
    let mut menu = GetItem::open(&mut field, POTION);
    let held = [(); 8].map(|()| {
        menu.run_frame(&mut field, Press::Accept);
        field.bag.count(POTION)
    });
    assert_eq!((held, field.take_events()), ([0, 0, 0, 0, 0, 0, 0, 1], vec![Event::Sound(74)]));
}

#[test]
fn a_hundredth_item_is_given_up_but_a_full_bag_takes_key_items_and_stacks() {
    let mut field = field_with_full_bag();
    let screens = offer(&mut field, Item { category: 1, id: 0 }, [Press::Accept; 3]);
    assert_eq!(screens, [Screen::Have99, Screen::GaveUp, Screen::Closed(Outcome::GaveUp)]);
    assert_eq!(field.bag, field_with_full_bag().bag);
    for (item, held) in [(Item { category: 1, id: 1 }, 99), (Item { category: 15, id: 1 }, 1)] {
        assert_eq!(offer(&mut field, item, [Press::Accept]), [Screen::Closed(Outcome::Added)]);
        assert_eq!(field.bag.count(item), held);
    }
}

#[test]
fn an_exchange_discards_a_whole_stack_and_declining_returns_to_the_list() {
    use Press::{Accept, Decline, Slot};
    let mut field = field_with_full_bag();
    assert_eq!(offer(&mut field, POTION, [Accept, Decline])[1], Screen::GaveUp);
    assert_eq!(offer(&mut field, POTION, [Accept, Accept, Decline, Accept])[3], Screen::GaveUp);
    assert_eq!(field.bag, field_with_full_bag().bag);

    let discarded = field.bag.slots[3].unwrap();
    let presses = [Accept, Accept, Decline, Decline, Slot(2), Decline, Slot(3), Accept];
    let screens = [
        Screen::OfferExchange,
        Screen::List,
        Screen::ConfirmGiveUp,
        Screen::List,
        Screen::ConfirmDiscard(2),
        Screen::List,
        Screen::ConfirmDiscard(3),
        Screen::Closed(Outcome::Exchanged(discarded)),
    ];
    assert_eq!(offer(&mut field, POTION, presses), screens);
    assert_eq!((field.bag.count(POTION), field.bag.count(discarded.item)), (1, 0));
}
