//! Camera shake: eight slots of requests, and the swing that the strongest drives.
//!
//! z is up and a turn is 65536. Arithmetic is the console's, but the sine is our own polynomial, so
//! an offset can differ from the game's in its last bits.

use sameframe_math::ee::Float;

use super::Random;

const HALF: Float = Float::from_f32(0.5);
const DAMPING: Float = Float::from_f32(0.2);
/// The distance to the target at which it swings twice as far as the eye.
const FULL_SWING_DISTANCE: Float = Float::from_f32(280.0);

/// `cameraShake`'s power, by its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    /// Amplitude 10.
    Light = 0,
    /// Amplitude 20.
    Medium = 1,
    /// Amplitude 30.
    Heavy = 2,
}

/// `cameraShake`'s cycle, by its number there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cycle {
    /// 8 frames a swing.
    #[default]
    Slow = 0,
    /// 6 frames.
    Medium = 1,
    /// 4 frames.
    Fast = 2,
}

/// `cameraShake`'s direction, by its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Up and down.
    Vertical = 0,
    /// From side to side.
    Horizontal = 1,
    /// From a random angle, turning a sixteenth each frame.
    Rotating = 2,
}

/// The arguments of `cameraShake`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShakeRequest {
    /// How far.
    pub power: Power,
    /// How fast.
    pub cycle: Cycle,
    /// How long.
    pub frames: u16,
    /// Which way.
    pub direction: Direction,
}

/// Where a camera is and what it looks at, as x, y and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera.
    pub eye: [Float; 3],
    /// What it looks at.
    pub target: [Float; 3],
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    request: ShakeRequest,
    angle: u16,
}

/// One camera's shake.
#[derive(Clone, Debug, Default)]
pub struct Shake {
    slots: [Option<Slot>; 8],
    force: Float,
    cycle: Cycle,
    angle: u16,
    rotating: bool,
    phase: i16,
    offset: Float,
}

impl Shake {
    /// Files a request, and says whether it was kept. One that is dropped draws nothing.
    pub fn request(&mut self, request: ShakeRequest, random: &mut impl Random) -> bool {
        let Some(index) = self.slot_for(request) else {
            return false;
        };
        let angle = match request.direction {
            Direction::Vertical => 0,
            Direction::Horizontal => 0x4000,
            Direction::Rotating => (random.draw() << 7) as u16 & 0xF800,
        };
        self.slots[index] = Some(Slot { request, angle });
        true
    }

    fn slot_for(&self, new: ShakeRequest) -> Option<usize> {
        for (index, slot) in self.slots.iter().enumerate() {
            let Some(Slot { request: old, .. }) = slot else { continue };
            match (new.power < old.power, new.frames < old.frames) {
                (true, true) => return None,
                (false, false) => return Some(index),
                _ => {}
            }
        }
        self.slots.iter().position(Option::is_none)
    }

    /// The requests that are running, each with the frames that it has left.
    pub fn requests(&self) -> impl Iterator<Item = ShakeRequest> {
        self.slots.iter().flatten().map(|slot| slot.request)
    }

    /// How far the last frame swung.
    pub fn offset(&self) -> Float {
        self.offset
    }

    /// Runs one camera frame.
    pub fn advance(&mut self) {
        // Reversed, because the last of equal maxima is taken and the earliest slot should win.
        let slots = self.slots.iter_mut().flatten().rev();
        if let Some(strongest) = slots.max_by_key(|slot| slot.request.power) {
            let amplitude = Float::from_i32(10 * (strongest.request.power as i32 + 1));
            if amplitude > self.force {
                self.force = amplitude;
                self.cycle = strongest.request.cycle;
                self.angle = strongest.angle;
                self.rotating = strongest.request.direction == Direction::Rotating;
            }
            if self.rotating {
                strongest.angle = strongest.angle.wrapping_add(0x1000);
                self.angle = strongest.angle;
            }
        }

        let before = self.phase;
        let period = 8 - 2 * self.cycle as i32;
        self.phase = before.wrapping_add((65536 / period) as i16);
        self.offset = self.force * sine(self.phase.cast_unsigned());
        if (before < 0) != (self.phase < 0) {
            self.force *= DAMPING;
        }
        // A guess: this is tested on every frame, so that a camera at rest stays at phase 0.
        if self.force < Float::ONE {
            (self.force, self.phase) = (Float::ZERO, 0);
        }

        for slot in &mut self.slots {
            *slot = slot.filter(|slot| slot.request.frames > 1).map(|mut slot| {
                slot.request.frames -= 1;
                slot
            });
        }
    }

    /// The view to draw from. The stored one is not changed.
    pub fn apply(&self, stored: View) -> View {
        let [dx, dy, dz] = [0, 1, 2].map(|axis| stored.target[axis] - stored.eye[axis]);
        let level_squared = dx * dx + dy * dy;
        let level = level_squared.sqrt();
        // The cosine and sine of atan2(dx, -dy).
        let heading =
            if level.is_zero() { [Float::ONE, Float::ZERO] } else { [-dy / level, dx / level] };

        let half = HALF * self.offset;
        let sideways = half * sine(self.angle);
        let up = half * sine(self.angle.wrapping_add(0x4000));
        let swing = [sideways * heading[0], sideways * heading[1], up];

        let distance = (level_squared + dz * dz).sqrt();
        let reach = Float::ONE + (distance / FULL_SWING_DISTANCE).min(Float::ONE);
        View {
            eye: [0, 1, 2].map(|axis| stored.eye[axis] + swing[axis]),
            target: [0, 1, 2].map(|axis| stored.target[axis] + swing[axis] * reach),
        }
    }
}

/// Taylor's series to the 11th power, on the quarter turn either side of 0.
fn sine(angle: u16) -> Float {
    const RADIANS_PER_UNIT: Float = Float::from_f32(std::f32::consts::TAU / 65536.0);
    let folded = match i32::from(angle.cast_signed()) {
        angle @ 0x4001.. => 0x8000 - angle,
        angle @ ..-0x4000 => -0x8000 - angle,
        angle => angle,
    };
    let x = Float::from_i32(folded) * RADIANS_PER_UNIT;
    let term = |sum, divisor| Float::ONE - x * x * sum / Float::from_i32(divisor);
    x * [110, 72, 42, 20, 6].into_iter().fold(Float::ONE, term)
}
