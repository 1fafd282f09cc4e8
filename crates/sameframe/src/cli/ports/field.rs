//! The `field` port: functions of Static Fields, as `samples/field/field.toml` declares them.

use sameframe::{Error, Event, Hello, Port, PortCall, PortReply, Result};
use sameframe_math::ee::Rand;
use sameframe_mechanics::field::{
    self, Activity, BoxMenu, BoxStage, Field, ItemBox, ItemLevel, ItemList, Lessons, Loot, Noise,
    Place, Volume,
};
use serde_json::json;

use super::arguments;

/// What the sample adds to an entry of the danger list.
const DANGER_LIST: i32 = 0x100;

/// Noise, lessons and boxes: answers calls of our PS2 sample, by the rules of the scenario's version
#[derive(clap::Args)]
pub struct Options {
    /// Whose rules to follow, whatever the version: for calls that are replayed with no scenario
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=2))]
    volume: Option<u8>,
}

impl Options {
    pub fn port(self) -> Result<Box<dyn Port>> {
        Ok(Box::new(FieldPort::new(self.volume)))
    }
}

pub struct FieldPort {
    /// The sample's volume, 1 or 2, once it is known.
    number: Option<u8>,
}

impl FieldPort {
    pub fn new(number: Option<u8>) -> Self {
        Self { number }
    }

    fn volume(&self) -> Volume {
        if self.number == Some(2) { Volume::Mutation } else { Volume::Infection }
    }

    fn display(&self, call: &PortCall) -> Result<PortReply> {
        let (level, count, town, menu, in_event, riding, state, frames): (
            i32,
            u32,
            i32,
            i32,
            i32,
            i32,
            u64,
            [i32; 3],
        ) = arguments("Disp", &call.args)?;
        let mut field = Field::resume(self.volume(), Rand::from_state(state), Noise::default());
        (field.inter_noiz, field.count, field.noise.frames) = (level, count, frames);
        field.place = u8::try_from(town).map_or(Place::Area, Place::Town);
        field.activity = Activity {
            menu: menu.try_into().ok(),
            in_event: in_event != 0,
            riding_grunty: riding != 0,
            ..Activity::default()
        };
        field.run_frame();
        let events = field.take_events().into_iter().filter_map(|event| match event {
            field::Event::Sound(id) => Some(Event::new("playSound", [id])),
            field::Event::SetNoiz(frames) => Some(Event::new("SetNoiz", frames)),
            field::Event::CameraShake(it) => Some(Event::new(
                "cameraShake",
                [it.power as u16, it.cycle as u16, it.frames, it.direction as u16],
            )),
            _ => None,
        });
        let events = events.collect();
        let result = json!({"level": field.inter_noiz, "count": field.count, "rand_state": field.random.state(), "frames": field.noise.frames});
        Ok(PortReply::new(result).with_events(events))
    }

    /// The sample gives the number of rows in the menu's first line.
    fn open_lesson(&self, call: &PortCall) -> Result<PortReply> {
        let [menu]: [u16; 1] = arguments("openLesson", &call.args)?;
        let lessons = Lessons::new(self.volume(), || {
            let mut boxes = vec![0; 21];
            (boxes[16], boxes[20]) = (4, 2);
            [vec![1, 2, 2, 3, 1], vec![2, 1, 3, 2], boxes]
        });
        let line = match menu {
            ..80 => menu.saturating_sub(75),
            80..84 => menu - 80,
            84 => 16,
            _ => 20,
        };
        Ok(PortReply::new(*lessons.line(menu, line).map_err(Error::other)?))
    }

    fn open_box(&self, call: &PortCall) -> Result<PortReply> {
        let (base, floor, trapped, opened): (i16, u8, u8, u16) = arguments("openBox", &call.args)?;
        let script = call
            .stubs
            .iter()
            .find(|(name, _)| name == "rand")
            .map_or(&[][..], |(_, values)| values);
        let mut events = Vec::new();
        let rand = || {
            let value = script.get(events.len()).or(script.last()).map_or(0, |&value| value as i32);
            events.push(Event::new("rand", [0; 0]));
            value
        };
        let mut field = Field::resume(self.volume(), rand, Noise::default());
        field.boxes_opened = opened;
        let item_box = ItemBox {
            fixed_item: None,
            trapped: trapped != 0,
            level: ItemLevel::Story(base),
            floor,
        };
        let mut menu = BoxMenu::by_action_button(item_box);
        let loot = loop {
            if let BoxStage::Opened(Loot::Entry(list, entry)) = menu.run_frame(&mut field, false) {
                break entry + if list == ItemList::Danger { DANGER_LIST } else { 0 };
            }
        };
        let result = json!({"opened": field.boxes_opened, "ret": loot});
        Ok(PortReply::new(result).with_events(events))
    }
}

impl Port for FieldPort {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.number = self.number.or(hello
            .version
            .as_deref()
            .and_then(|name| name.strip_prefix("volume")?.parse().ok()));
        Ok(())
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        match call.function.as_str() {
            "Disp" => self.display(call),
            "openLesson" => self.open_lesson(call),
            "openBox" => self.open_box(call),
            other => Err(Error::bad_input(format!(
                "the field port has Disp, openLesson and openBox, and no `{other}`"
            ))),
        }
    }
}
