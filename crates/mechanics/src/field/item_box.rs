//! Opening an item box: by the action button (menu 32) or in a lesson (menus 84 and 85).

use super::{Field, Item, Lessons, NoLesson, Random};

const OPENING_STEPS: u8 = 22;
/// The first step after a lesson's line on which the action button counts.
const FIRST_ACCEPTING_STEP: u8 = 10;
const LAST_ENTRY: i32 = 129;
const MAX_BOXES: u16 = 10_000;

/// How good an area's items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemLevel {
    /// A story area's own item level.
    Story(i16),
    /// An area made from keywords.
    Keywords {
        /// The area's level, from 1.
        area_level: u8,
        /// The keywords' item offset.
        item_offset: i16,
    },
}

impl ItemLevel {
    fn base(self) -> i32 {
        match self {
            Self::Story(level) => level.into(),
            Self::Keywords { area_level, item_offset } => {
                (i32::from(area_level) - 1) * 25 + 10 + i32::from(item_offset)
            }
        }
    }
}

/// A box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemBox {
    /// Its item, if that is not left to chance.
    pub fixed_item: Option<Item>,
    /// Whether it was trapped.
    pub trapped: bool,
    /// The area's item level.
    pub level: ItemLevel,
    /// The dungeon's floor.
    pub floor: u8,
}

/// The game's two lists of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemList {
    /// The usual one.
    Ordinary,
    /// The one for trapped boxes, and for one box in eight.
    Danger,
}

/// What a box held. The lists are the caller's data: look the item up, and give it to
/// [`GetItem::open`](super::GetItem::open).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loot {
    /// The box's own item.
    Fixed(Item),
    /// An entry of a list, 129 at most.
    Entry(ItemList, i32),
}

/// How far the opening has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxStage {
    /// The lesson's line is showing, and waits for the action button.
    Teaching,
    /// The lid is moving.
    Opening,
    /// The world is frozen for the frame before the item is picked.
    Frozen,
    /// Menu 29 follows, with this.
    Opened(Loot),
}

/// Menu 32, 84 or 85.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoxMenu {
    item_box: ItemBox,
    is_lesson: bool,
    steps_per_frame: u8,
    stage: BoxStage,
    steps: u8,
}

impl BoxMenu {
    /// Opens menu 32.
    pub fn by_action_button(item_box: ItemBox) -> Self {
        Self { item_box, is_lesson: false, steps_per_frame: 1, stage: BoxStage::Opening, steps: 0 }
    }

    /// Opens menu 84 or 85, and gives the line that it shows.
    pub fn in_lesson<Line>(
        menu: u16,
        item_box: ItemBox,
        lessons: &Lessons<Line>,
    ) -> Result<(Self, &Line), NoLesson> {
        let (line, steps_per_frame) = match menu {
            84 => (16, 2),
            85 => (20, 1),
            _ => return Err(NoLesson::NotATutorial),
        };
        let stage = BoxStage::Teaching;
        let opened = Self { item_box, is_lesson: true, steps_per_frame, stage, steps: 0 };
        Ok((opened, lessons.line(menu, line)?))
    }

    /// Runs one frame, and gives the stage afterwards. Both of menu 84's steps see the button.
    pub fn run_frame(&mut self, field: &mut Field<impl Random>, action_pressed: bool) -> BoxStage {
        for _ in 0..self.steps_per_frame {
            self.steps = self.steps.saturating_add(1);
            let lid_is_open = self.steps >= OPENING_STEPS;
            self.stage = match self.stage {
                BoxStage::Teaching if action_pressed && self.steps >= FIRST_ACCEPTING_STEP => {
                    self.steps = 0;
                    BoxStage::Opening
                }
                BoxStage::Opening if lid_is_open && self.is_lesson => self.take(field, false),
                BoxStage::Opening if lid_is_open => BoxStage::Frozen,
                BoxStage::Frozen => {
                    let danger = self.item_box.trapped || field.random.draw() & 7 == 0;
                    self.take(field, danger)
                }
                stage => stage,
            };
        }
        self.stage
    }

    fn take(&self, field: &mut Field<impl Random>, danger: bool) -> BoxStage {
        let ItemBox { fixed_item, level, floor, .. } = self.item_box;
        field.boxes_opened = field.boxes_opened.saturating_add(1).min(MAX_BOXES);
        BoxStage::Opened(match fixed_item {
            Some(item) => Loot::Fixed(item),
            None => {
                let entry = level.base() + i32::from(floor) + 1 + field.random.draw() % 5;
                let list = if danger { ItemList::Danger } else { ItemList::Ordinary };
                Loot::Entry(list, entry.min(LAST_ENTRY))
            }
        })
    }
}
