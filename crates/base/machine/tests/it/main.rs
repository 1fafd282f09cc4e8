//! Incremental snapshots against their plain reference, full copies of the same memory.

use sameframe_machine::{AccessKind, PAGE_SIZE, Ram, RamImage};

const SIZE: usize = 100 * PAGE_SIZE;

#[test]
fn snapshots_restore_what_full_copies_hold() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut ram = Ram::new(SIZE);
    let mut kept = vec![(ram.snapshot(), ram.bytes().to_vec())];
    for _ in 0..3000 {
        let offset = random.usize(..SIZE / 4) * 4;
        match random.u8(..20) {
            0 => kept.push((ram.snapshot(), ram.bytes().to_vec())),
            1 => {
                let (image, copy) = &kept[random.usize(..kept.len())];
                ram.restore(image).unwrap();
                assert!(ram.bytes() == copy);
            }
            2 => ram = ram.fork(),
            3 => ram.unwatched_mut(offset..SIZE.min(offset + 3000)).fill(random.u8(..)),
            _ => assert_eq!(ram.write(offset, random.u32(..).to_le_bytes()), None),
        }
    }
    let zero = RamImage::zeroed(SIZE);
    for (image, copy) in &kept {
        ram.restore(&zero.with_delta(&image.delta_from(&zero)).unwrap()).unwrap();
        assert!(ram.bytes() == copy);
    }
}

#[test]
fn a_page_rewritten_with_the_same_value_is_not_shared() {
    let mut ram = Ram::new(SIZE);
    let before = ram.snapshot();
    assert_eq!(ram.write(5, [0]), None);
    let after = ram.snapshot();
    assert_eq!(before.shared_bytes(&after, 5), 0);
    assert_eq!(before.shared_bytes(&after, PAGE_SIZE + 5), PAGE_SIZE - 5);
}

#[test]
fn a_write_that_overlaps_a_watch_gives_the_old_bytes() {
    let mut ram = Ram::new(SIZE);
    ram.watch(AccessKind::Write, 7..8);
    assert_eq!(ram.write(0, [1; 4]), None);
    assert_eq!(ram.write(4, [2; 4]), Some([0; 4]));
    assert_eq!(ram.write(6, [3; 2]), Some([2; 2]));
    ram.clear_watches();
    assert_eq!(ram.write(4, [4; 4]), None);
}

#[test]
fn code_goes_stale_only_when_its_own_bytes_change() {
    let mut ram = Ram::new(SIZE);
    let start = ram.snapshot();
    ram.mark_code(PAGE_SIZE..PAGE_SIZE + 8);
    assert_eq!(ram.write(PAGE_SIZE + 8, [1; 4]), None);
    ram.restore(&start).unwrap();
    assert!(!ram.has_stale_code());
    assert_eq!(ram.write(PAGE_SIZE + 4, [1; 4]), None);
    assert_eq!(ram.take_stale_code(), [1]);
    ram.mark_code(PAGE_SIZE..PAGE_SIZE + 8);
    ram.restore(&start).unwrap();
    assert_eq!(ram.take_stale_code(), [1]);
}
