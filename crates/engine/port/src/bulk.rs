//! Bulk mode, in which an answer holds only what changed in each block, picture and list.
//!
//! A run is its offset and its length, each four bytes and little-endian, and then its bytes.

use std::borrow::Cow;
use std::ops::Range;

use sameframe_machine::Picture;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Data, data};

/// One field's changes since it was last given in this way.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Change {
    /// Of a block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<usize>,
    /// A picture's width and height.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<(u32, u32)>,
    /// Where the runs of either start and end in the answer's raw bytes.
    pub runs: (usize, usize),
    /// Of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<(usize, Json)>,
}

impl Change {
    /// Brings `data` up to date, and adds a block's runs to `changed`.
    pub fn apply(
        self,
        raw: &[u8],
        data: &mut Option<Data<'static>>,
        changed: &mut Vec<Range<usize>>,
    ) -> Result<(), String> {
        let runs = raw.get(self.runs.0..self.runs.1).ok_or("its runs lie outside the raw bytes")?;
        match (self.size, self.picture, self.count) {
            (Some(size), None, None) => patch_block(size, runs, data, changed),
            (None, Some((width, height)), None) => patch_picture(width, height, runs, data),
            (None, None, Some(count)) => patch_list(count, self.items, data),
            _ => Err(r#"it needs one of "size", "picture" and "count""#.into()),
        }
    }
}

const NOT_WHOLE: &str = "it is new or has a new size, so all of it must be sent";

fn patch_block(
    size: usize,
    runs: &[u8],
    data: &mut Option<Data<'static>>,
    changed: &mut Vec<Range<usize>>,
) -> Result<(), String> {
    match data {
        Some(Data::Bytes(Cow::Owned(block))) if block.len() == size => {
            for_each_run(runs, size, |range, bytes| {
                block[range.clone()].copy_from_slice(bytes);
                changed.push(range);
                Ok(())
            })
        }
        _ => {
            *data = Some(Data::Bytes(whole(runs, size)?.into()));
            changed.push(0..size);
            Ok(())
        }
    }
}

fn patch_picture(
    width: u32,
    height: u32,
    runs: &[u8],
    data: &mut Option<Data<'static>>,
) -> Result<(), String> {
    let size = (width as usize).saturating_mul(height as usize).saturating_mul(3);
    match data {
        Some(Data::Picture(Cow::Owned(old))) if (old.width, old.height) == (width, height) => {
            for_each_run(runs, size, |range, rgb| {
                let (0, (rgb, [])) = (range.start % 3, rgb.as_chunks()) else {
                    return Err("a run splits a pixel".into());
                };
                let pixels = old.pixels[range.start / 3..].iter_mut();
                pixels.zip(rgb).for_each(|(pixel, rgb)| *pixel = data::pixel(rgb));
                Ok(())
            })
        }
        _ => {
            let picture = data::from_rgb(width, height, &whole(runs, size)?)?;
            *data = Some(Data::Picture(Cow::Owned(picture)));
            Ok(())
        }
    }
}

fn patch_list(
    count: usize,
    items: Vec<(usize, Json)>,
    data: &mut Option<Data<'static>>,
) -> Result<(), String> {
    match data {
        Some(Data::Tree(Cow::Owned(Json::Array(list)))) if list.len() == count => {
            for (index, item) in items {
                let past_the_end = || format!("it has {count} items, so there is no item {index}");
                *list.get_mut(index).ok_or_else(past_the_end)? = item;
            }
        }
        _ if items.iter().map(|(index, _)| *index).eq(0..count) => {
            *data = Some(Data::Tree(Cow::Owned(items.into_iter().map(|(_, item)| item).collect())));
        }
        _ => return Err(NOT_WHOLE.into()),
    }
    Ok(())
}

fn whole(runs: &[u8], size: usize) -> Result<Vec<u8>, String> {
    let mut block = Vec::new();
    for_each_run(runs, size, |range, bytes| {
        (range.start == block.len()).then(|| block.extend(bytes)).ok_or_else(|| NOT_WHOLE.into())
    })?;
    (block.len() == size).then_some(block).ok_or_else(|| NOT_WHOLE.into())
}

fn for_each_run(
    mut runs: &[u8],
    size: usize,
    mut visit: impl FnMut(Range<usize>, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let mut last_end = 0;
    while !runs.is_empty() {
        let (head, rest) = runs.split_first_chunk().ok_or("a run is cut short")?;
        let head = u64::from_le_bytes(*head);
        let (start, length) = (head as u32 as usize, (head >> 32) as usize);
        let (bytes, rest) = rest.split_at_checked(length).ok_or("a run is cut short")?;
        if start < last_end || start.saturating_add(length) > size {
            return Err(format!(
                "a run of {length} bytes at {start} is out of order, or past its {size} bytes"
            ));
        }
        last_end = start + length;
        visit(start..last_end, bytes)?;
        runs = rest;
    }
    Ok(())
}

/// What the port's end last sent of one field.
#[derive(Clone, Default)]
pub(crate) struct Shadow {
    bytes: Vec<u8>,
    picture: Option<(u32, u32)>,
}

impl Shadow {
    /// Bytes are compared a chunk at a time, and a chunk that differs by grains of whole pixels.
    const GRAIN: usize = 24;
    const CHUNK: usize = 32 * Self::GRAIN;

    pub fn block(&mut self, bytes: &[u8], raw: &mut Vec<u8>) -> Change {
        Change { size: Some(bytes.len()), runs: self.update(bytes, None, raw), ..Change::default() }
    }

    pub fn picture(&mut self, picture: &Picture, raw: &mut Vec<u8>) -> Change {
        let size = Some((picture.width, picture.height));
        let runs = self.update(&data::to_rgb(picture), size, raw);
        Change { picture: size, runs, ..Change::default() }
    }

    fn update(
        &mut self,
        new: &[u8],
        picture: Option<(u32, u32)>,
        raw: &mut Vec<u8>,
    ) -> (usize, usize) {
        let is_same_shape = (self.bytes.len(), self.picture) == (new.len(), picture);
        let runs =
            if is_same_shape { self.differences(new) } else { Vec::from_iter(Some(0..new.len())) };
        self.bytes.resize(new.len(), 0);
        self.picture = picture;
        let start = raw.len();
        for run in runs {
            raw.extend((run.start as u32).to_le_bytes());
            raw.extend((run.len() as u32).to_le_bytes());
            raw.extend(&new[run.clone()]);
            self.bytes[run.clone()].copy_from_slice(&new[run]);
        }
        (start, raw.len())
    }

    fn differences(&self, new: &[u8]) -> Vec<Range<usize>> {
        let differing = |within: Range<usize>, step: usize| {
            let end = within.end;
            let pieces = within.step_by(step).map(move |at| at..end.min(at + step));
            pieces.filter(|piece| self.bytes[piece.clone()] != new[piece.clone()])
        };
        let mut runs: Vec<Range<usize>> = Vec::new();
        for grain in
            differing(0..new.len(), Self::CHUNK).flat_map(|chunk| differing(chunk, Self::GRAIN))
        {
            match runs.last_mut() {
                Some(last) if last.end == grain.start => last.end = grain.end,
                _ => runs.push(grain),
            }
        }
        runs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reference is the data itself.
    #[test]
    fn blocks_and_pictures_arrive_as_they_were_through_edits_and_changes_of_shape() {
        let mut random = fastrand::Rng::with_seed(13);
        let (mut shadow, mut held) = (Shadow::default(), None);
        let (mut bytes, mut is_picture) = (Vec::new(), false);
        for _ in 0..500 {
            if bytes.is_empty() || random.u8(..20) == 0 {
                bytes.resize(6 * random.usize(1..600), 7);
                is_picture = random.bool();
            }
            for _ in 0..random.u8(..5) {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            let picture = data::from_rgb(2, bytes.len() as u32 / 6, &bytes).unwrap();
            let mut raw = vec![0xEE; 3];
            let (change, sent) = match is_picture {
                true => (shadow.picture(&picture, &mut raw), Data::picture(&picture)),
                false => (shadow.block(&bytes, &mut raw), Data::bytes(&bytes)),
            };
            change.apply(&raw, &mut held, &mut Vec::new()).unwrap();
            assert_eq!(held.as_ref().unwrap().borrowed(), sent);
        }
    }
}
