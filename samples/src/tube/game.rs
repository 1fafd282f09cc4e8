//! A native port of the whole cartridge: the players' movement, both tubes and the camera.
//!
//! It follows `samples/tube/*.s` and takes only its frame table from the image. It does not draw.

use sameframe_mechanics::tube::{
    ArtLoader, ArtSet, Behaviour, Character, CharacterArt, FrameTable, ObjectId, Player, Tube,
};
use serde_json::{Value as Json, json};

const FRAME_TABLE_AT: usize = 0x1000;
const FRAMES: u8 = 120;
const RUNNER_ART_AT: u32 = 0x1200;
/// The low word of the queue's address.
const DMA_QUEUE_AT: i64 = 0x8A;

const SCREEN: (i16, i16) = (320, 224);
const LEVEL: (i16, i16) = (896, 416);
const WALL: i16 = 16;
const LEDGE_Y: i16 = 120;
const LEDGE_END: i16 = 288;
const DROP: i16 = 256;
const TUBE: (i16, i16) = (448, LEDGE_Y - 19);

const HALF_HEIGHT: i16 = 16;
const ACCELERATION: i16 = 0x30;
const FRICTION: i16 = 0x20;
const TOP_SPEED: i16 = 0x800;
const JUMP_SPEED: i16 = 0x600;
const GRAVITY: i16 = 0x40;
const TOP_FALL: i16 = 0xC00;
/// The deepest step down that is not a fall.
const STEP: i16 = 8;

const FRAME_STAND: u8 = 1;
const FRAME_RUN: u8 = 2;
const FRAME_JUMP: u8 = 4;

/// The buttons that the game reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buttons {
    /// Steers left, unless right is held too.
    pub left: bool,
    /// Steers right.
    pub right: bool,
    /// Jumps.
    pub b: bool,
    /// On the first pad, begins again.
    pub start: bool,
}

/// The game's state.
#[derive(Clone, Debug)]
pub struct Game {
    behaviour: Behaviour,
    art: ArtSet,
    loader: ArtLoader,
    level_frame: u16,
    camera: (i16, i16),
    held: [Buttons; 2],
    players: [Player; 2],
    /// The parts of a pixel in each player's x and y.
    fractions: [(u16, u16); 2],
    /// The way down, then the way up, through the same mesh.
    tubes: [Tube; 2],
}

impl Game {
    /// The game as it is at power-on.
    pub fn new(behaviour: Behaviour) -> Self {
        let frames = FrameTable::read(super::CARTRIDGE, FRAME_TABLE_AT, FRAMES)
            .expect("the bundled cartridge holds its frame table");
        let art = |vram| CharacterArt {
            frames: frames.clone(),
            address: RUNNER_ART_AT,
            second_bank: None,
            vram,
        };
        Self {
            behaviour,
            art: ArtSet { sonic: art(0x1000), tails: art(0x1100), ..ArtSet::default() },
            loader: ArtLoader::default(),
            level_frame: 0,
            camera: (0, 0),
            held: Default::default(),
            players: starting_players(),
            fractions: Default::default(),
            tubes: empty_tubes(),
        }
    }

    /// Runs one pass of the main loop.
    pub fn step(&mut self, pads: [Buttons; 2]) {
        self.loader.queue.drain(|_| {});
        self.level_frame = self.level_frame.wrapping_add(1);
        let before = std::mem::replace(&mut self.held, pads);
        if pads[0].start && !before[0].start {
            (self.players, self.tubes) = (starting_players(), empty_tubes());
            self.fractions = Default::default();
        }
        for (index, player) in self.players.iter_mut().enumerate() {
            steer(player, pads[index], pads[index].b && !before[index].b);
            travel(player, &mut self.fractions[index]);
            find_floor(player);
            if player.control & Player::NO_ANIMATION == 0 {
                animate(player);
                self.loader.load(&self.art, player.character, player.mapping_frame);
            }
        }
        for tube in &mut self.tubes {
            tube.update(&mut self.players, &self.art, &mut self.loader, self.behaviour);
        }
        self.follow_player_1();
    }

    fn follow_player_1(&mut self) {
        let player = &self.players[0];
        self.camera.0 = (player.x - SCREEN.0 / 2).clamp(0, LEVEL.0 - SCREEN.0);
        let wanted = (player.y - SCREEN.1 / 2).clamp(0, LEVEL.1 - SCREEN.1);
        self.camera.1 += (wanted - self.camera.1).clamp(-8, 8);
    }

    /// A field, by the name that [`SCENARIO`](super::SCENARIO) gives it.
    pub fn field(&self, name: &str) -> Option<i64> {
        Some(match name {
            "level_frame" => self.level_frame.into(),
            "tube_status" => self.tubes[0].status.into(),
            "up_tube_status" => self.tubes[1].status.into(),
            "camera_x" => self.camera.0.into(),
            "camera_y" => self.camera.1.into(),
            "dma_queue_end" => DMA_QUEUE_AT + 14 * self.loader.queue.used() as i64,
            _ => match name.split_once('_')? {
                ("p1", name) => self.player_field(0, name)?,
                ("p2", name) => self.player_field(1, name)?,
                _ => return None,
            },
        })
    }

    /// A list of structs or numbers, by the name that `whole.toml` gives it.
    pub fn list(&self, name: &str) -> Option<Json> {
        let position = |whole: i16, fraction: u16| i32::from(whole) << 16 | i32::from(fraction);
        let player = |(player, fractions): (&Player, (u16, u16))| {
            json!({
                "x": position(player.x, fractions.0),
                "y": position(player.y, fractions.1),
                "status": player.status,
                "control": player.control,
                "x_speed": player.x_speed,
                "y_speed": player.y_speed,
                "ground_speed": player.ground_speed,
                "frame": player.mapping_frame,
                "draw_flags": player.draw_flags,
            })
        };
        let tube = |tube: &Tube| json!({"x": tube.x, "y": tube.y, "status": tube.status});
        Some(match name {
            "players" => self.players.iter().zip(self.fractions).map(player).collect(),
            "tubes" => self.tubes.iter().map(tube).collect(),
            "camera" => json!(self.camera),
            _ => return None,
        })
    }

    fn player_field(&self, index: usize, name: &str) -> Option<i64> {
        let player = &self.players[index];
        Some(match name {
            "x" => player.x.into(),
            "y" => player.y.into(),
            "x_speed" => player.x_speed.into(),
            "y_speed" => player.y_speed.into(),
            "ground_speed" => player.ground_speed.into(),
            "frame" => player.mapping_frame.into(),
            "draw_flags" => player.draw_flags.into(),
            "control" => player.control.into(),
            "status" => player.status.into(),
            "distance" => self.tubes[0].rides[index].distance().into(),
            _ => return None,
        })
    }
}

fn starting_players() -> [Player; 2] {
    [(Character::Sonic, 72), (Character::Tails, 40)].map(|(character, x)| {
        let mut player = Player::new(character, HALF_HEIGHT as u8, 8);
        (player.x, player.y) = (x, LEDGE_Y - HALF_HEIGHT);
        player
    })
}

fn empty_tubes() -> [Tube; 2] {
    [
        Tube::new(ObjectId(1), TUBE.0, TUBE.1, 1),
        Tube::new(ObjectId(2), TUBE.0, TUBE.1 + DROP, 1).mirrored(),
    ]
}

fn steer(player: &mut Player, held: Buttons, jump: bool) {
    let steered = |speed: i16| {
        let change = match held {
            Buttons { right: true, .. } => ACCELERATION,
            Buttons { left: true, .. } => -ACCELERATION,
            _ => -speed.clamp(-FRICTION, FRICTION),
        };
        speed.wrapping_add(change).clamp(-TOP_SPEED, TOP_SPEED)
    };
    if player.is(Player::AIRBORNE) {
        player.x_speed = steered(player.x_speed);
        return;
    }
    player.ground_speed = steered(player.ground_speed);
    player.x_speed = player.ground_speed;
    if jump {
        player.status |= Player::AIRBORNE;
        player.y_speed = -JUMP_SPEED;
    }
}

fn travel(player: &mut Player, fractions: &mut (u16, u16)) {
    let advance = |whole: &mut i16, fraction: &mut u16, speed: i16| {
        let position = (i32::from(*whole) << 16 | i32::from(*fraction)) + (i32::from(speed) << 8);
        (*whole, *fraction) = ((position >> 16) as i16, position as u16);
    };
    advance(&mut player.x, &mut fractions.0, player.x_speed);
    let inside = player.x.clamp(WALL, LEVEL.0 - WALL);
    if inside != player.x {
        (player.x, player.x_speed, player.ground_speed) = (inside, 0, 0);
    }
    if player.is(Player::AIRBORNE) {
        player.y_speed = player.y_speed.wrapping_add(GRAVITY).clamp(-TOP_FALL, TOP_FALL);
        advance(&mut player.y, &mut fractions.1, player.y_speed);
    }
}

fn find_floor(player: &mut Player) {
    let over_ledge = player.x <= LEDGE_END && player.y <= LEDGE_Y;
    let standing_y = LEDGE_Y - HALF_HEIGHT + if over_ledge { 0 } else { DROP };
    let height = standing_y - player.y;
    if player.is(Player::AIRBORNE) {
        if height > 0 || player.y_speed < 0 {
            return;
        }
        player.status &= !Player::AIRBORNE;
        player.ground_speed = player.x_speed;
    } else if player.is(Player::ON_OBJECT) {
        return;
    } else if height > STEP {
        player.status |= Player::AIRBORNE;
        return;
    }
    (player.y, player.y_speed) = (standing_y, 0);
}

fn animate(player: &mut Player) {
    if player.x_speed != 0 {
        player.draw_flags = if player.x_speed < 0 { Player::MIRROR_X } else { 0 };
    }
    player.mapping_frame = if player.is(Player::AIRBORNE) {
        FRAME_JUMP
    } else if player.x_speed == 0 {
        FRAME_STAND
    } else {
        FRAME_RUN + (player.x >> 4 & 1) as u8
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tube's status and player 2's control byte on each of 250 ticks with right held.
    fn run_in(behaviour: Behaviour) -> Vec<(u8, u8)> {
        let mut game = Game::new(behaviour);
        let tick = |_| {
            game.step([Buttons { right: true, ..Buttons::default() }; 2]);
            (game.tubes[0].status, game.players[1].control)
        };
        (0..250).map(tick).collect()
    }

    // The statuses are those that the retail game shows in the same two cases.
    #[test]
    fn player_2_is_never_let_go_unless_the_fault_is_fixed() {
        let (faithful, fixed) = (run_in(Behaviour::Faithful), run_in(Behaviour::Fixed));
        assert!(faithful.contains(&(0x0A, 0x42)) && fixed.contains(&(0x18, 0x42)));
        assert_eq!((faithful[249], fixed[249]), ((0x02, 0x42), (0, 0)));
    }
}
