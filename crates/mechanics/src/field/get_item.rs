//! Menu 29, which announces an item and finds it a place, and menu 30, which makes room for it.

use super::{Event, Field, Item, Random, Refusal, Stack};

const ANNOUNCE_SOUND: u16 = 74;
/// Frames for which a plain message ignores presses.
const MESSAGE_WAIT: u8 = 7;

/// What the player does on one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Press {
    /// Nothing.
    #[default]
    Nothing,
    /// Dismisses a message, or answers OK.
    Accept,
    /// Answers Cancel, or backs out of the list.
    Decline,
    /// Chooses this slot of the bag from the list.
    Slot(usize),
}

/// How it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// One was added.
    Added,
    /// One was added in place of this whole stack.
    Exchanged(Stack),
    /// The bag is unchanged.
    GaveUp,
}

/// What is on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    /// The message that names the item.
    Announcement,
    /// The message that 99 are held.
    Have99,
    /// The message that the item was given up. That it also follows a declined exchange is a guess.
    GaveUp,
    /// The question whether to exchange something for it.
    OfferExchange,
    /// Menu 30's list of the bag.
    List,
    /// The question whether to discard this slot's stack.
    ConfirmDiscard(usize),
    /// The question whether to give the item up.
    ConfirmGiveUp,
    /// The menus have closed.
    Closed(Outcome),
}

/// Menus 29 and 30.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GetItem {
    item: Item,
    screen: Screen,
    frames_shown: u8,
}

impl GetItem {
    /// Opens menu 29 and plays its sound.
    pub fn open(field: &mut Field<impl Random>, item: Item) -> Self {
        field.events.push(Event::Sound(ANNOUNCE_SOUND));
        Self { item, screen: Screen::Announcement, frames_shown: 0 }
    }

    /// The item on offer.
    pub fn item(&self) -> Item {
        self.item
    }

    /// What is on the screen.
    pub fn screen(&self) -> Screen {
        self.screen
    }

    /// Runs one frame, and gives the screen afterwards.
    pub fn run_frame(&mut self, field: &mut Field<impl Random>, press: Press) -> Screen {
        let bag = &mut field.bag;
        let dismissed = press == Press::Accept && self.frames_shown >= MESSAGE_WAIT;
        let next = match (self.screen, press) {
            (Screen::Announcement, _) if dismissed => match bag.add(self.item) {
                Ok(()) => Screen::Closed(Outcome::Added),
                Err(Refusal::Have99) => Screen::Have99,
                Err(Refusal::Full) => Screen::OfferExchange,
            },
            (Screen::Have99, _) if dismissed => Screen::GaveUp,
            (Screen::GaveUp, _) if dismissed => Screen::Closed(Outcome::GaveUp),
            (Screen::OfferExchange, Press::Decline) | (Screen::ConfirmGiveUp, Press::Accept) => {
                Screen::GaveUp
            }
            (Screen::OfferExchange, Press::Accept)
            | (Screen::ConfirmDiscard(_) | Screen::ConfirmGiveUp, Press::Decline) => Screen::List,
            (Screen::List, Press::Decline) => Screen::ConfirmGiveUp,
            (Screen::List, Press::Slot(slot)) if slot < bag.slots.len() => {
                Screen::ConfirmDiscard(slot)
            }
            (Screen::ConfirmDiscard(slot), Press::Accept) => {
                let discarded = bag.slots[slot].replace(Stack { item: self.item, count: 1 });
                Screen::Closed(discarded.map_or(Outcome::Added, Outcome::Exchanged))
            }
            (screen, _) => screen,
        };
        self.frames_shown =
            if next == self.screen { self.frames_shown.saturating_add(1) } else { 0 };
        self.screen = next;
        next
    }
}
