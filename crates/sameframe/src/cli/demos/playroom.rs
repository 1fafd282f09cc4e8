//! `sameframe demo playroom`: the port as it should be, then three mistakes that were really made
//! in porting the game that it follows.

use sameframe::{Result, Status};
use sameframe_compare::Comparison;
use sameframe_math::{Angle, ONE, Vector, libgte};
use sameframe_mechanics::playroom::arithmetic::{scale, unit};
use sameframe_mechanics::playroom::{Orientation, Original, Pose, Rules};
use sameframe_samples::playroom::FILES;

use super::Stage;
use crate::ports::playroom::{PlayroomPort, start};

/// Arms the elevator whenever it is ridden, where the original does so on a landing.
struct ElevatorRearms;

impl Rules for ElevatorRearms {
    fn arms_ridden_mover(&self, _just_landed: bool) -> bool {
        true
    }
}

/// Turns a spinner inside its placement's matrix, where the original adds to its angles.
struct SpinsInWrongOrder;

impl Rules for SpinsInWrongOrder {
    fn spin(&self, placed: Orientation, turned: Orientation) -> Orientation {
        // For an upright placement the two orders are the same turn.
        if (placed.pitch, placed.roll) == (Angle::ZERO, Angle::ZERO) {
            return Original.spin(placed, turned);
        }
        let [placed, turned] = [placed, turned].map(|angles| Pose::new(Vector::ZERO, angles));
        Orientation::from_matrix(&libgte::mul_matrix0(placed.matrix(), turned.matrix()))
    }
}

/// Takes the way to be exactly 4096 long, where the original measures it.
struct SlidesAt4096;

impl Rules for SlidesAt4096 {
    fn slide(&self, tangent: Vector, _way: Vector) -> Vector {
        unit(scale(tangent, ONE))
    }
}

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.unpack(&FILES)?;
    let mut act = |name, title, rules, is_expected: fn(&Comparison) -> bool| {
        stage.announce(title);
        let mut port = PlayroomPort { game: start(None)?, rules };
        stage.compare(name, "playroom.toml", &mut port, is_expected)
    };
    act(
        "playroom-same",
        "The playroom, our own PlayStation game, against its port on a tour of the house",
        &Original,
        |comparison| comparison.status == Status::Same,
    )?;
    act(
        "playroom-elevator",
        "A port whose elevator is armed again while it is ridden",
        &ElevatorRearms,
        |comparison| {
            blames(comparison, "elevator_y", "mover_think")
                && says_why_not(comparison, "mover_think")
        },
    )?;
    act(
        "playroom-spinner",
        "A port that turns the tipped spinner in the wrong order",
        &SpinsInWrongOrder,
        |comparison| blames(comparison, "spinning_toy_heading", "spinner_think"),
    )?;
    act(
        "playroom-slide",
        "A port that scales a slide along a wall to 4096",
        &SlidesAt4096,
        |comparison| blames(comparison, "way_", "slide_along_wall"),
    )
}

/// Whether the first difference is in a field of this prefix, last written inside `function`.
fn blames(comparison: &Comparison, field: &str, function: &str) -> bool {
    comparison.first.as_ref().is_some_and(|first| {
        let writer = first.explanation.writer.as_ref();
        first.field.starts_with(field) && writer.is_some_and(|site| is_in(site, function))
    })
}

fn says_why_not(comparison: &Comparison, function: &str) -> bool {
    let why_not = comparison.first.as_ref().and_then(|first| first.explanation.why_not.as_ref());
    why_not.is_some_and(|why_not| is_in(&why_not.branch, function))
}

fn is_in(site: &sameframe_why::Site, function: &str) -> bool {
    site.symbol.as_deref().and_then(|symbol| symbol.split('+').next()) == Some(function)
}
