//! Calls of Sonic & Knuckles' routine at `$3A252`, as `examples/sonic-and-knuckles/tube-ride.toml`
//! declares it: the game's memory is turned into the library's types, and back.

use sameframe::{Error, Result};
use sameframe_mechanics::tube::{
    self as library, ArtLoader, ArtSet, Behaviour, DmaQueue, ObjectId, Shape, Side, Tumble,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

const QUEUE_START: u16 = 0xFB00;
const QUEUE_ENTRY_BYTES: u16 = 14;
/// The one other object whose status the scenario declares.
const NEIGHBOUR: ObjectId = ObjectId(0xCAE2);

/// A player's record. The fields in braces have the same name and type in the library.
macro_rules! player_record {
    ({ $($field:ident: $kind:ty),* }) => {
        #[derive(Serialize, Deserialize)]
        struct Player {
            $($field: $kind,)*
            tumble_angle: u8,
            tumble_kind: u8,
            tumble_turns_left: u8,
            tumble_rate: u8,
            character: u8,
            standing_on: u16,
        }

        impl Player {
            fn read(&self) -> library::Player {
                let mut player = library::Player::default();
                $(player.$field = self.$field;)*
                player.tumble = Tumble {
                    angle: self.tumble_angle,
                    kind: self.tumble_kind,
                    turns_left: self.tumble_turns_left,
                    rate: self.tumble_rate,
                };
                (player.character, player.standing_on) =
                    (self.character.into(), ObjectId(self.standing_on));
                player
            }

            fn write(&mut self, player: &library::Player) {
                $(self.$field = player.$field;)*
                Tumble {
                    angle: self.tumble_angle,
                    kind: self.tumble_kind,
                    turns_left: self.tumble_turns_left,
                    rate: self.tumble_rate,
                } = player.tumble;
                self.standing_on = player.standing_on.0;
            }
        }
    };
}

player_record!({
    draw_flags: u8, x: i16, y: i16, x_speed: i16, y_speed: i16, ground_speed: i16,
    half_height: u8, half_width: u8, standing_half_height: u8, standing_half_width: u8,
    animation: u8, previous_animation: u8, mapping_frame: u8, ground_angle: u8,
    status: u8, control: u8, jumping: u8
});

#[derive(Default, Serialize, Deserialize)]
struct Ride {
    progress: i32,
    side: u8,
    y_shift: i16,
}

#[derive(Default, Serialize, Deserialize)]
struct Tube {
    x: i16,
    y: i16,
    status: u8,
    subtype: u8,
    rides: [Ride; 2],
    height: i16,
    length: u16,
}

impl Tube {
    fn read(&self, id: ObjectId) -> library::Tube {
        let mut tube = library::Tube::new(id, self.x, self.y, self.subtype);
        (tube.status, tube.shape) =
            (self.status, Some(Shape { height: self.height, length: self.length }));
        tube.rides = self.rides.each_ref().map(|&Ride { progress, side, y_shift }| library::Ride {
            progress,
            side: if side == 0 { Side::Left } else { Side::Right },
            y_shift,
        });
        tube
    }

    fn write(&mut self, tube: &library::Tube) {
        self.status = tube.status;
        self.rides = tube.rides.map(|library::Ride { progress, side, y_shift }| Ride {
            progress,
            side: (side == Side::Right).into(),
            y_shift,
        });
    }
}

#[derive(Serialize, Deserialize)]
struct Art {
    last_frame: u8,
    last_tails_frame: u8,
    queue: [[u16; 7]; DmaQueue::CAPACITY],
    queue_end: u16,
    super_form: u8,
}

impl Art {
    fn read(&self) -> Result<ArtLoader> {
        let used = self.queue_end.wrapping_sub(QUEUE_START) / QUEUE_ENTRY_BYTES;
        let mut loader = ArtLoader::default();
        loader.queue = DmaQueue::from_memory(self.queue, used.into())
            .ok_or_else(|| Error::bad_input("`queue_end` is outside the DMA queue"))?;
        (loader.last_frame, loader.last_tails_frame) = (self.last_frame, self.last_tails_frame);
        loader.super_form = self.super_form != 0;
        Ok(loader)
    }

    fn write(&mut self, loader: &ArtLoader) {
        (self.last_frame, self.last_tails_frame) = (loader.last_frame, loader.last_tails_frame);
        self.queue = *loader.queue.memory();
        self.queue_end = QUEUE_START + QUEUE_ENTRY_BYTES * loader.queue.used() as u16;
    }
}

/// Runs one frame of one tube, and gives the call's outputs.
pub fn call(args: &[Json], art_set: &ArtSet, behaviour: Behaviour) -> Result<Json> {
    let (address, camera, mut tube, mut players, mut art, mut neighbour): (
        u32,
        i16,
        Tube,
        [Player; 2],
        Art,
        u8,
    ) = crate::ports::arguments("tube", args)?;
    let (mut native, mut loader) = (tube.read(ObjectId(address as u16)), art.read()?);
    let mut riders = players.each_ref().map(Player::read);

    let departures = native.update(&mut riders, art_set, &mut loader, behaviour);
    for departure in
        departures.into_iter().flatten().filter(|departure| departure.from == NEIGHBOUR)
    {
        neighbour &= !departure.status_mask;
    }

    tube.write(&native);
    if native.is_out_of_range(camera) {
        tube = Tube::default();
    }
    players.iter_mut().zip(&riders).for_each(|(record, rider)| record.write(rider));
    art.write(&loader);
    Ok(json!({"tube": tube, "players": players, "art": art, "neighbour": neighbour}))
}
