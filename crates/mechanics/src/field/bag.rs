//! The party's items: 40 stacks of up to 99, and key items, which take no slot.

use std::collections::BTreeMap;

/// A kind of item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// [`Item::KEY_CATEGORY`] or another.
    pub category: u8,
    /// Its number within the category.
    pub id: u16,
}

impl Item {
    /// The category of key items.
    pub const KEY_CATEGORY: u8 = 15;
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Which item.
    pub item: Item,
    /// How many.
    pub count: u8,
}

/// Why an item was not added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// 99 are held already.
    Have99,
    /// It needs a slot and none is free.
    Full,
}

/// The bag.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bag {
    /// The ordinary items.
    pub slots: [Option<Stack>; 40],
    /// How many of each key item are held, by id.
    pub key_items: BTreeMap<u16, u8>,
}

impl Default for Bag {
    fn default() -> Self {
        Self { slots: [None; 40], key_items: BTreeMap::new() }
    }
}

impl Bag {
    /// How many are held.
    pub fn count(&self, item: Item) -> u8 {
        if item.category == Item::KEY_CATEGORY {
            return self.key_items.get(&item.id).copied().unwrap_or(0);
        }
        self.slots.iter().flatten().find(|stack| stack.item == item).map_or(0, |stack| stack.count)
    }

    /// Adds one, to its stack or else to the first free slot.
    pub fn add(&mut self, item: Item) -> Result<(), Refusal> {
        if self.count(item) >= 99 {
            return Err(Refusal::Have99);
        }
        if item.category == Item::KEY_CATEGORY {
            *self.key_items.entry(item.id).or_default() += 1;
        } else if let Some(stack) = self.slots.iter_mut().flatten().find(|stack| stack.item == item)
        {
            stack.count += 1;
        } else {
            let free = self.slots.iter_mut().find(|slot| slot.is_none()).ok_or(Refusal::Full)?;
            *free = Some(Stack { item, count: 1 });
        }
        Ok(())
    }
}
