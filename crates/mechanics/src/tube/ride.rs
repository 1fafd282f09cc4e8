//! One player's turn with the tube (`$3A270`): entering, the straight parts, the helix and leaving.

use super::sine::sine;
use super::{Departure, Player, Shape, Tube};

/// From the centre to either end, in pixels.
const HALF_SPAN: i16 = 192;
/// How far into an end a player can be caught.
const MOUTH_DEPTH: i16 = 16;
const RADIUS: i32 = 104;
const MINIMUM_SPEED: u16 = 0x400;
/// The half height that the tube's y is laid out for.
const REFERENCE_HALF_HEIGHT: i16 = 19;

/// An end of the tube.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// The left end, at the top of the helix.
    #[default]
    Left,
    /// The right end, at the bottom.
    Right,
}

/// Where one player is in the tube.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ride {
    /// The distance along the helix, in 16.16 fixed point; 0 in a straight part.
    pub progress: i32,
    /// The straight part that the player was last in.
    pub side: Side,
    /// What is added to the tube's y, in pixels.
    pub y_shift: i16,
}

impl Ride {
    /// The whole part of [`Ride::progress`].
    pub fn distance(&self) -> i16 {
        (self.progress >> 16) as i16
    }
}

/// What a turn leaves for the tube's frame to do.
#[derive(Default)]
pub(super) struct Turn {
    pub departure: Option<Departure>,
    /// The player was given a mapping frame, whose art must be loaded.
    pub posed: bool,
}

/// The tube and one player.
pub(super) struct Rider<'a> {
    pub tube: &'a mut Tube,
    pub shape: Shape,
    pub index: usize,
    /// The bit of the tube's status that is taken to mean "this player is riding".
    pub riding_mask: u8,
    pub player: &'a mut Player,
}

impl Rider<'_> {
    pub fn take_turn(&mut self) -> Turn {
        let mut turn = Turn::default();
        if self.tube.status & self.riding_mask == 0 {
            let Some(side) = self.entrance() else {
                return turn;
            };
            turn.departure = self.enter(side);
        }
        turn.posed = self.carry();
        turn
    }

    fn ride(&mut self) -> &mut Ride {
        &mut self.tube.rides[self.index]
    }

    fn dx(&self) -> i16 {
        self.player.x.wrapping_sub(self.tube.x)
    }

    fn can_hold_on(&self) -> bool {
        !self.player.is(Player::AIRBORNE)
            && self.player.ground_speed.unsigned_abs() >= MINIMUM_SPEED
    }

    /// The end at which the player is caught this frame, if any.
    fn entrance(&self) -> Option<Side> {
        let (side, mouth) = if self.player.x_speed >= 0 {
            (Side::Left, -HALF_SPAN..=MOUTH_DEPTH - HALF_SPAN)
        } else {
            (Side::Right, HALF_SPAN - MOUTH_DEPTH..=HALF_SPAN)
        };
        let mirrored = self.tube.status & Tube::MIRRORED != 0;
        let caught = self.player.control == 0
            && self.can_hold_on()
            && mouth.contains(&self.dx())
            && (-16..16).contains(&self.player.y.wrapping_sub(self.tube.y))
            && (self.tube.subtype == 0 || mirrored == (side == Side::Right));
        caught.then_some(side)
    }

    fn enter(&mut self, side: Side) -> Option<Departure> {
        *self.ride() = Ride { side, ..Ride::default() };
        let player = &mut *self.player;
        let was_elsewhere = player.is(Player::ON_OBJECT) && player.standing_on != self.tube.id;
        let departure = was_elsewhere
            .then_some(Departure { from: player.standing_on, status_mask: self.riding_mask });
        player.standing_on = self.tube.id;
        player.ground_angle = 0;
        player.y_speed = 0;
        player.ground_speed = player.x_speed;
        player.status |= Player::ON_OBJECT;
        self.tube.status |= self.riding_mask;
        player.land();
        player.control = Player::NO_ANIMATION | Player::NO_WALLS;
        departure
    }

    /// Moves a riding player, and says whether they were posed.
    fn carry(&mut self) -> bool {
        // Leaving the helix starts the cases again. It cannot repeat for ever: the end that was
        // reached leads back onto the helix only in the direction away from it.
        loop {
            if !self.can_hold_on() {
                self.fall_off();
                return false;
            }
            if self.ride().progress == 0 {
                let along = self.dx().wrapping_add(HALF_SPAN);
                if !(0..2 * HALF_SPAN).contains(&along) {
                    self.release();
                    return false;
                }
                if !self.player.is(Player::ON_OBJECT) {
                    return false;
                }
                if !self.start_helix() {
                    self.pose_in_straight(along / 32);
                    return true;
                }
            }
            if self.advance_on_helix() {
                self.pose_on_helix();
                return true;
            }
        }
    }

    fn fall_off(&mut self) {
        self.player.x_speed >>= 1;
        self.player.status |= Player::AIRBORNE;
        self.release();
        let tumble = &mut self.player.tumble;
        (tumble.angle, tumble.turns_left, tumble.rate) = (0xC0, 0, 4);
    }

    fn release(&mut self) {
        self.player.status &= !(Player::ROLLING | Player::ON_OBJECT);
        self.player.stand_up();
        self.player.animation = 0;
        self.player.previous_animation = 1;
        self.player.control = 0;
        self.tube.status &= !self.riding_mask;
    }

    /// Puts a player who has passed the centre onto the helix, and says whether it did.
    fn start_helix(&mut self) -> bool {
        if self.tube.subtype == 0 {
            return false;
        }
        let (dx, shape) = (self.dx(), self.shape);
        let rightwards = self.player.ground_speed >= 0;
        let distance = match self.ride().side {
            Side::Left if dx >= 0 && rightwards => {
                self.player.set_mirrors(Player::MIRROR_X | Player::MIRROR_Y);
                dx
            }
            Side::Right if dx < 0 && !rightwards => {
                self.ride().y_shift = shape.height.wrapping_neg();
                self.player.set_mirrors(0);
                shape.length.cast_signed().wrapping_add(dx)
            }
            _ => return false,
        };
        self.ride().progress = i32::from(distance) << 16;
        true
    }

    /// Says whether the player is still on the helix afterwards.
    fn advance_on_helix(&mut self) -> bool {
        let (step, shape) = (i32::from(self.player.ground_speed) << 8, self.shape);
        let ride = self.ride();
        ride.progress = ride.progress.wrapping_add(step);
        let (side, y_shift, mirrors) = if ride.progress < 0 {
            (Side::Left, shape.height.wrapping_neg(), Player::MIRROR_X)
        } else if ride.distance().cast_unsigned() >= shape.length {
            (Side::Right, shape.height, 0)
        } else {
            return true;
        };
        *ride = Ride { progress: 0, side, y_shift };
        self.player.set_mirrors(mirrors);
        false
    }

    fn base_y(&self) -> i16 {
        self.tube.y.wrapping_add(self.tube.rides[self.index].y_shift)
    }

    /// `segment` is one of the twelve 32-pixel lengths between the ends.
    fn pose_in_straight(&mut self, segment: i16) {
        let (lip, frame) = match segment {
            0 | 11 => (4, 0x49),
            1 | 10 => (0, 0x54),
            _ if segment % 2 == 0 => (0, 0x53),
            _ => (0, 0x52),
        };
        let taller_by = i16::from(self.player.half_height) - REFERENCE_HALF_HEIGHT;
        self.player.y = self.base_y().wrapping_add(lip - taller_by);
        self.show(frame);
    }

    fn pose_on_helix(&mut self) {
        let distance = self.ride().distance();
        let angle = (distance / 2) as u8;
        let x = self.tube.x.wrapping_add(((RADIUS * i32::from(sine(angle))) >> 8) as i16);
        let y = self.base_y().wrapping_add(distance / 4);
        let player = &mut *self.player;
        player.x_speed = x.wrapping_sub(player.x) << 8;
        player.y_speed = y.wrapping_sub(player.y) << 8;
        (player.x, player.y) = (x, y);
        let facing = if player.ground_speed < 0 { angle.wrapping_neg() } else { angle };
        self.show(0x6C + (facing / 22 + 4) % 12);
    }

    fn show(&mut self, frame: u8) {
        self.player.mapping_frame = frame;
        self.player.animation = 0;
    }
}
