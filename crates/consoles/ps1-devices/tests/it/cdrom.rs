//! The CD-ROM drive's ports. Expected values are from psx-spx, "CDROM Drive", unless a test says
//! otherwise.

use sameframe_ps1_devices::{CPU_HZ, Cdrom, NEVER, Spu};

use crate::disc::{self, disc, time};
use crate::through_a_file;

/// A program that answers each interrupt at once.
struct Driver {
    cdrom: Cdrom,
    spu: Spu,
    now: u64,
}

impl Driver {
    fn new(mode: u8) -> Self {
        let mut driver = Self { cdrom: Cdrom::new(Some(disc())), spu: Spu::new(), now: 0 };
        assert_eq!(driver.command(0x0E, &[mode]), [3, 0x02]);
        driver
    }

    fn write(&mut self, bank: u8, port: u32, value: u8) {
        self.cdrom.write(self.now, 0, bank);
        self.cdrom.write(self.now, port, value);
    }

    /// Waits for a reply, and returns its interrupt number and then its bytes.
    fn reply(&mut self) -> Vec<u8> {
        while !self.cdrom.take_irq() {
            assert_ne!(self.cdrom.next_event(), NEVER);
            self.now = self.cdrom.next_event();
            self.cdrom.catch_up(self.now);
            self.spu.feed_cd(&mut self.cdrom);
        }
        self.cdrom.write(self.now, 0, 1);
        let mut reply = vec![self.cdrom.read(self.now, 3) & 7];
        while self.cdrom.read(self.now, 0) & 0x20 != 0 {
            reply.push(self.cdrom.read(self.now, 1));
        }
        self.write(1, 3, 0x1F);
        reply
    }

    fn command(&mut self, code: u8, parameters: &[u8]) -> Vec<u8> {
        parameters.iter().for_each(|&parameter| self.write(0, 2, parameter));
        self.write(0, 1, code);
        self.reply()
    }

    fn command_at(&mut self, code: u8, sector: u32) {
        assert_eq!([self.command(0x02, &time(sector))[0], self.command(code, &[])[0]], [3, 3]);
    }

    fn sector<const N: usize>(&mut self) -> [u8; N] {
        assert_eq!(self.reply(), [1, 0x22]);
        self.write(0, 3, 0x80);
        let mut data = [0; N];
        self.cdrom.read_dma(self.now, &mut data);
        data
    }

    /// A sample from the SPU's left and right capture buffers.
    fn captured(&mut self) -> [i16; 2] {
        let mut bytes = [0; 0x402];
        self.spu.write(self.now, 0x1A6, 0);
        self.spu.read_dma(self.now, &mut bytes);
        [0, 0x400].map(|at| i16::from_le_bytes([bytes[at], bytes[at + 1]]))
    }
}

#[test]
fn sectors_come_in_order_75_or_150_times_a_second() {
    for (mode, rate) in [(0x00, 75), (0x80, 150)] {
        let mut driver = Driver::new(mode);
        driver.command_at(0x06, 10);
        assert_eq!(driver.command(0x01, &[]), [3, 0x42]);
        assert_eq!(driver.sector(), [10; 2048]);
        assert_eq!(driver.cdrom.peek(0) & 0x40, 0);
        let first = driver.now;
        assert_eq!((driver.sector(), driver.now - first), ([11], CPU_HZ / rate));
        assert_eq!([driver.command(0x09, &[]), driver.reply()], [[3, 0x22], [2, 0x02]]);
        assert_eq!(driver.cdrom.next_event(), NEVER);
    }
}

/// PSXSDK, as the 240p Test Suite links it, polls in a loop of 16 cycles while the kernel's handler is in place.
#[test]
fn a_loop_can_see_a_reply_before_its_interrupt() {
    let mut driver = Driver::new(0);
    driver.write(0, 1, 0x01);
    driver.cdrom.write(driver.now, 0, 1);
    let due = driver.cdrom.next_event();
    assert_eq!((driver.cdrom.read(due + 16, 3) & 7, driver.cdrom.take_irq()), (3, false));
    assert_eq!(driver.reply(), [3, 0x02]);
}

#[test]
fn a_whole_sector_can_be_read_in_two_parts() {
    let mut driver = Driver::new(0xA0);
    driver.command_at(0x06, 16);
    assert_eq!(driver.sector(), [0x00, 0x02, 0x16, 2, 0, 0, 8, 0, 0, 0, 8, 0]);
    driver.write(0, 3, 0x80);
    assert_eq!(driver.cdrom.read(driver.now, 2), 16);
    assert_eq!(driver.sector(), [0x00, 0x02, 0x17]);
}

/// psx-spx, "Sector Buffer Test Cases".
#[test]
fn a_slow_reader_gets_the_oldest_sector_and_then_the_newest() {
    let mut driver = Driver::new(0);
    driver.command_at(0x06, 0);
    assert_eq!(driver.sector(), [0]);
    driver.now += CPU_HZ / 75 * 6 + 1000;
    driver.cdrom.catch_up(driver.now);
    assert_eq!([(); 3].map(|()| driver.sector()), [[1], [6], [7]]);
}

#[test]
fn the_filter_sends_one_xa_channel_to_the_spu_and_data_to_the_cpu() {
    for (channel, sample) in [(0, 0), (1, disc::XA_SAMPLE)] {
        let mut driver = Driver::new(0xC8);
        driver.command(0x0D, &[1, channel]);
        driver.command_at(0x1B, disc::XA_START.into());
        assert_eq!([(); 3].map(|()| driver.sector()), [[101], [104], [107]]);
        // The documented resampler has a gain of 0.906.
        assert!(
            driver.captured().iter().all(|&got| got.abs_diff(sample / 32 * 29) < 16),
            "{:?}",
            driver.captured()
        );
    }
}

#[test]
fn audio_plays_with_reports_and_pauses_at_the_end_of_its_track() {
    let mut driver = Driver::new(0x06);
    assert_eq!(driver.command(0x13, &[]), [3, 0x02, 0x01, 0x03]);
    assert_eq!(
        [2, 0, 4].map(|track| driver.command(0x14, &[track])),
        [&[3, 2, 0, 5][..], &[3, 2, 0, 8], &[5, 3, 0x10]]
    );
    driver.command(0x03, &[2]);
    assert_eq!(driver.reply(), [1, 0x82, 2, 1, 0x00, 0x05, 0x00, 0xD0, 0x87]);
    assert_eq!(driver.reply()[..7], [1, 0x82, 2, 1, 0x00, 0x80, 0x10]);
    assert_eq!(driver.captured(), disc::AUDIO_SAMPLE);
    assert_eq!(
        std::iter::repeat_with(|| driver.reply()).find(|reply| reply[0] != 1).unwrap(),
        [4, 0x02]
    );
    assert_eq!(driver.command(0x11, &[]), [3, 2, 1, 0x00, 0x01, 0x49, 0x00, 0x06, 0x49]);
    driver.command(0x0E, &[0]);
    driver.command(0x03, &[]);
    assert_eq!(driver.reply(), [4, 0x00]);
}

/// Which commands fail is from the console's log for ps1-tests' cdrom/getloc.
#[test]
fn positions_are_known_after_a_seek_that_works() {
    let mut driver = Driver::new(0);
    assert_eq!(driver.command(0x10, &[]), [5, 0x03, 0x80]);
    for (sector, track, frame) in
        [(16, 0x01, 0x16), (disc::DAMAGED.into(), 0x01, 0x29), (525, 0xAA, 0x00)]
    {
        driver.command_at(0x16, sector);
        assert_eq!(driver.reply(), [2, 0x02]);
        let position = driver.command(0x11, &[]);
        assert_eq!((position[1], position[8]), (track, frame));
    }
    driver.command_at(0x15, 16);
    driver.reply();
    assert_eq!(driver.command(0x10, &[])[..5], [3, 0x00, 0x02, 0x16, 2]);
    driver.command(0x02, &[0x74, 0x30, 0]);
    assert_eq!([driver.command(0x15, &[]), driver.reply()], [&[3, 0x02][..], &[5, 0x04, 0x04]]);
    assert_eq!([0x10, 0x11].map(|code| driver.command(code, &[])[0]), [5, 5]);
}

/// The console's log for ps1-tests' cdrom/getloc has this seek succeed.
#[test]
fn the_lead_out_reaches_the_rim_and_a_seek_there_takes_most_of_a_second() {
    let mut driver = Driver::new(0);
    driver.command(0x02, &[0x74, 0, 0]);
    assert_eq!([driver.command(0x16, &[]), driver.reply()], [[3, 0x02], [2, 0x02]]);
    assert!((CPU_HZ * 3 / 4..CPU_HZ).contains(&driver.now));
    assert_eq!(driver.command(0x11, &[])[6..], [0x74, 0, 0]);
}

#[test]
fn a_read_from_a_pause_seeks_first_and_cannot_be_paused_meanwhile() {
    let mut driver = Driver::new(0);
    driver.command(0x06, &[]);
    assert_eq!(
        [driver.command(0x01, &[]), driver.command(0x09, &[])],
        [&[3, 0x42][..], &[5, 0x43, 0x80]]
    );
    assert_eq!(driver.sector(), [0]);
}

#[test]
fn a_change_of_speed_delays_the_first_sector_unless_it_is_taken_back() {
    for (modes, milliseconds) in [(&[0x80][..], 600..750), (&[0x80, 0], 10..50)] {
        let mut driver = Driver::new(0);
        modes.iter().for_each(|&mode| _ = driver.command(0x0E, &[mode]));
        driver.command_at(0x06, 3);
        assert_eq!(driver.sector(), [3]);
        assert!(milliseconds.contains(&(driver.now * 1000 / CPU_HZ)), "{}", driver.now);
    }
}

#[test]
fn a_sector_that_arrives_while_a_command_is_pending_waits_for_its_reply() {
    let mut driver = Driver::new(0);
    driver.command_at(0x06, 0);
    assert_eq!(driver.sector(), [0]);
    driver.now += CPU_HZ / 75 - 1000;
    assert_eq!(driver.command(0x01, &[]), [3, 0x22]);
    assert_eq!(driver.sector(), [1]);
}

#[test]
fn bad_commands_get_their_error_codes() {
    let mut driver = Driver::new(0);
    let cases: [(u8, &[u8], u8); 5] = [
        (0x17, &[], 0x40),
        (0x01, &[0], 0x20),
        (0x02, &[0, 0x60, 0], 0x10),
        (0x07, &[], 0x20),
        (0x04, &[], 0x80),
    ];
    for (code, parameters, error) in cases {
        assert_eq!(driver.command(code, parameters), [5, 0x03, error]);
    }
    assert_eq!(driver.cdrom.take_problem(), None);
    driver.command(0x19, &[0x60, 0, 0]);
    assert!(driver.cdrom.take_problem().unwrap().contains("19h,60h"));
}

#[test]
fn a_game_sees_the_disc_being_changed() {
    let mut driver = Driver::new(0);
    driver.command(0x1A, &[]);
    assert_eq!(driver.reply(), *b"\x02\x02\0\x20\0SCEA");
    driver.cdrom.set_lid(driver.now, true);
    assert_eq!([driver.reply(), driver.command(0x1A, &[])], [[5, 0x01, 0x08], [5, 0x11, 0x80]]);
    driver.cdrom.insert(None);
    driver.cdrom.set_lid(driver.now, false);
    assert_eq!([(); 2].map(|()| driver.command(0x01, &[])[1]), [0x10, 0x00]);
    driver.command(0x1A, &[]);
    assert_eq!(driver.reply(), [5, 0x08, 0x40, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn random_traffic_ends_alike_however_often_the_drive_is_caught_up_and_saved() {
    let [rarely, often] = [false, true].map(|often| {
        let (mut random, mut driver, mut seen) =
            (fastrand::Rng::with_seed(5), Driver::new(0), Vec::new());
        for _ in 0..30_000 {
            let wait = random.u64(..4_000_000) >> random.u32(..8);
            if often {
                driver.cdrom.catch_up(driver.now + wait / 2);
                driver.cdrom.restore(&through_a_file(&driver.cdrom.snapshot()));
            }
            driver.now += wait;
            match random.u8(..100) {
                0 => driver.cdrom.set_lid(driver.now, random.u8(..8) == 0),
                1..10 => driver.write(random.u8(..), random.u32(..4), random.u8(..)),
                10..20 => seen.push(driver.cdrom.read(driver.now, random.u32(..4))),
                20..60 => driver.write(1, 3, 0x5F),
                _ => {
                    let code = random.u8(..0x20);
                    let parameters = match code {
                        0x02 => time(random.u32(..550)).to_vec(),
                        0x0D | 0x1D => vec![1, random.u8(..3)],
                        0x0E | 0x19 => vec![random.u8(..)],
                        0x12 | 0x14 => vec![random.u8(..4)],
                        _ => Vec::new(),
                    };
                    parameters.into_iter().for_each(|parameter| driver.write(0, 2, parameter));
                    driver.write(0, 1, code);
                }
            }
        }
        (seen, driver.cdrom.hash())
    });
    assert_eq!(rarely, often);
}
