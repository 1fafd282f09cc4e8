use super::*;

/// Each case changes the house, and expects an error on the line that it changed.
#[test]
fn errors_point_at_the_line() {
    for (right, wrong, says) in [
        ("name = \"The house and yard\"", "name = The house", "string"),
        ("character = \"toddler\"", "character = \"cat\"", "\"dog\""),
        ("character = \"toddler\"", "character = { run = 900 }", "between 1 and 64"),
        ("\"#ppwnnnnnnn###############\", #  2048", "\"#ppwn?nnnnn###############\",", "`?`"),
        ("\"####NN####################\"", "\"####NN#\"", "7 cells"),
        ("portals = [\"yard\"]", "portals = [\"yrad\"]", "no room named `yrad`"),
        ("template = \"cactus\"", "template = \"cacti\"", "`cactus`"),
        ("at = [1792, 0, 9984]", "at = [1792, 0, 9984, 1]", "expected 3 numbers, found 4"),
        ("at = [1792, 0, 9984]", "at = [100, 0, 100]", "in no room"),
        ("at = [5120, 0, 4096]", "at = [5120, 900, 4096]", "y grows downward"),
        ("[0, 4096, 0, 0]", "[0, 1, 0, 0]", "4096 long"),
        ("[3547, 0, 2048,", "[-3547, 0, 2048,", "no rotation"),
        ("floor = -768", "floor = -700", "multiple of 128"),
        ("floor = -1536", "floor = -1024", "overlaps"),
        ("damage = 10", "damaged = 10", "unknown field `damaged`"),
        ("speed = 32", "speed = 3", "between 31"),
        ("step = [0, 60, 0]", "step = [60, 0, 0]", "needs a step"),
        (", path = [[4608, 0, 13824], [8192, 0, 13824]]", " ", "need a path"),
        ("low = [-180, -360, -180]", "low = [-180, 360, -180]", "`low` is beyond"),
    ] {
        let offset = Level::HOUSE_TOML.find(right).expect(right);
        let line = Level::HOUSE_TOML[..offset].matches('\n').count() + 1;
        let error =
            Level::from_toml(&Level::HOUSE_TOML.replacen(right, wrong, 1)).expect_err(wrong);
        assert_eq!(error.line(), Some(line), "{error}");
        assert!(error.to_string().contains(says), "{error}");
    }
}

#[test]
fn a_level_made_in_code_is_checked_too() {
    let mut level = Level::house();
    level.objects[2].template = "bal".into();
    let error = Game::new(level).unwrap_err().to_string();
    assert!(error.starts_with("objects.2.template: there is no template named `bal`"), "{error}");
    assert!(Level::from_toml("").is_err());
}

/// Overflow checks are on in tests, so this holds the checker's bounds to their promise.
#[test]
fn a_level_with_extreme_numbers_is_refused_or_plays() {
    let text = Level::HOUSE_TOML;
    let starts_number = |&(at, _): &(usize, &str)| matches!(&text[at - 1..at], " " | "[" | "-");
    let starts: Vec<_> = text.match_indices(char::is_numeric).filter(starts_number).collect();
    let extremes = [0, 1, 1024, 4096, 16384, 32767, 999_936, i32::MAX];
    let mut random = fastrand::Rng::with_seed(4);
    let mut played = 0;
    for _ in 0..250 {
        let (start, _) = starts[random.usize(..starts.len())];
        let rest = text[start..].trim_start_matches(char::is_numeric);
        let changed = format!("{}{}{rest}", &text[..start], random.choice(extremes).unwrap());
        let Ok(level) = Level::from_toml(&changed) else { continue };
        let mut game = Game::new(level).unwrap();
        for object in 0..game.objects().len() {
            if game
                .teleport(game.objects()[object].home.position - Vector::new(0, 0, 900), Angle(0))
            {
                hold(&mut game, 8, "up");
                hold(&mut game, 12, "up cross");
            }
        }
        played += 1;
    }
    assert!(played > 50, "{played}");
}

#[test]
fn the_manuals_example_is_a_valid_level() {
    let manual = include_str!("../../../../../docs/playroom.md");
    let (_, rest) = manual.split_once("```toml\n").unwrap();
    let level = Level::from_toml(rest.split_once("```").unwrap().0).unwrap();
    assert_eq!(Game::new(level).unwrap().grid().size(), (5, 4));
}
