//! SIO0, the serial port of the pads and memory cards (psx-spx, "Serial Interfaces").
//!
//! Left out: parity, the baud-rate timer in the status word, and all of the receive FIFO
//! but its newest byte.

use crate::card::{Card, CardData};
use crate::multitap::Multitap;
use crate::pad::{Controller, Pad};
use sameframe_machine::Pads;
use sameframe_ps1_devices::NEVER;
use serde::{Deserialize, Serialize};

const TX_ENABLE: u16 = 1 << 0;
const SELECT: u16 = 1 << 1;
const RX_ONCE: u16 = 1 << 2;
const ACKNOWLEDGE: u16 = 1 << 4;
const RESET: u16 = 1 << 6;
const TX_IRQ: u16 = 1 << 10;
const RX_IRQ: u16 = 1 << 11;
const ACK_IRQ: u16 = 1 << 12;
const SECOND_PORT: u16 = 1 << 13;

/// From a byte's last bit to /ACK. Drivers clear the old interrupt about 100 cycles after sending and
/// give up after about 100 µs; the figures are guesses between those bounds.
pub(crate) const PAD_ACK_DELAY: u64 = 450;
const CARD_ACK_DELAY: u64 = 200;
/// /ACK stays low for at least 2 µs.
const ACK_LENGTH: u64 = 100;

/// Who is answering since the port was selected.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Talker {
    AwaitingAddress,
    Pad {
        index: u8,
    },
    Card {
        index: u8,
    },
    Nobody,
    /// The pad in a multitap's second slot.
    SecondPad {
        index: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Phase {
    Idle,
    Sending(u8),
    AwaitingAck,
    Acknowledging,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sio {
    pub pads: [Pad; 2],
    #[serde(default)]
    multitaps: [Option<Multitap>; 2],
    pub cards: [Card; 2],
    mode: u16,
    control: u16,
    baud: u16,
    queued: Option<u8>,
    received: Option<u8>,
    requesting: bool,
    talker: Talker,
    phase: Phase,
    /// When the phase ends.
    pub next_event: u64,
}

impl Sio {
    pub fn new(pads: [Pad; 2], cards: [Card; 2]) -> Self {
        Sio {
            pads,
            multitaps: [None, None],
            cards,
            mode: 0,
            control: 0,
            baud: 0,
            queued: None,
            received: None,
            requesting: false,
            talker: Talker::AwaitingAddress,
            phase: Phase::Idle,
            next_event: NEVER,
        }
    }

    pub fn plug_in(&mut self, pads: [Controller; 2], multitaps: [bool; 2]) {
        self.pads = pads.map(Pad::new);
        let second_slots = [
            if pads[1] == Controller::None { pads[0] } else { Controller::None },
            Controller::None,
        ];
        self.multitaps =
            [0, 1].map(|port| multitaps[port].then(|| Multitap::new(second_slots[port])));
    }

    pub fn set_input(&mut self, input: &Pads) {
        self.pads.iter_mut().zip(input).for_each(|(pad, input)| pad.set_input(input));
        if let Some(multitap) = &mut self.multitaps[0] {
            multitap.second.set_input(&input[1]);
        }
    }

    /// The word at `offset`, with no side effect.
    pub fn peek(&self, offset: u32) -> u32 {
        match offset {
            0 => u32::from(self.received.unwrap_or(0xFF)),
            4 => {
                let has_room = self.queued.is_none();
                let idle = has_room && !matches!(self.phase, Phase::Sending(_));
                u32::from(has_room)
                    | u32::from(self.received.is_some()) << 1
                    | u32::from(idle) << 2
                    | u32::from(self.phase == Phase::Acknowledging) << 7
                    | u32::from(self.requesting) << 9
            }
            8 => u32::from(self.mode) | u32::from(self.control) << 16,
            _ => u32::from(self.baud) << 16,
        }
    }

    pub fn would_address_first_pad(&self, byte: u8) -> bool {
        byte == 0x01
            && matches!(self.talker, Talker::AwaitingAddress)
            && self.control & (SELECT | SECOND_PORT) == SELECT
    }

    pub fn consume_received(&mut self) {
        self.received = None;
    }

    pub fn write(&mut self, now: u64, offset: u32, value: u16) {
        match offset {
            0x0 => self.queued = Some(value as u8),
            0x8 => self.mode = value & 0x13F,
            0xA => self.write_control(value),
            0xE => self.baud = value,
            _ => {}
        }
        self.send_queued(now);
    }

    fn write_control(&mut self, value: u16) {
        if value & RESET != 0 {
            let (baud, multitaps) = (self.baud, std::mem::take(&mut self.multitaps));
            *self = Sio { baud, multitaps, ..Sio::new(self.pads.clone(), self.cards.clone()) };
            return;
        }
        if value & ACKNOWLEDGE != 0 {
            self.requesting = false;
        }
        if (value ^ self.control) & (SELECT | SECOND_PORT) != 0 {
            self.talker = Talker::AwaitingAddress;
            if !matches!(self.phase, Phase::Sending(_)) {
                self.enter(Phase::Idle, NEVER);
            }
        }
        self.control = value & 0x3FFF & !ACKNOWLEDGE;
    }

    fn enter(&mut self, phase: Phase, until: u64) {
        (self.phase, self.next_event) = (phase, until);
    }

    fn send_queued(&mut self, now: u64) {
        if self.control & TX_ENABLE != 0
            && !matches!(self.phase, Phase::Sending(_))
            && let Some(byte) = self.queued.take()
        {
            let factor = [1, 1, 16, 64][usize::from(self.mode & 3)];
            self.enter(
                Phase::Sending(byte),
                now + 8 * ((u64::from(self.baud) * factor) & !1).max(1),
            );
        }
    }

    /// Ends the current phase, and says whether that raised an interrupt.
    pub fn finish_phase(&mut self, data: &mut CardData) -> bool {
        let (now, phase) = (self.next_event, self.phase);
        self.enter(Phase::Idle, NEVER);
        let causes = match phase {
            Phase::Sending(byte) => {
                let (answer, ack_delay) = self.exchange(byte, data);
                if self.control & (SELECT | RX_ONCE) != 0 {
                    self.received = Some(answer);
                    self.control &= !RX_ONCE;
                }
                if let Some(delay) = ack_delay {
                    self.enter(Phase::AwaitingAck, now + delay);
                }
                self.send_queued(now);
                TX_IRQ | RX_IRQ
            }
            Phase::AwaitingAck => {
                self.enter(Phase::Acknowledging, now + ACK_LENGTH);
                ACK_IRQ
            }
            Phase::Acknowledging | Phase::Idle => 0,
        };
        self.control & causes != 0 && !std::mem::replace(&mut self.requesting, true)
    }

    /// The answer to a byte, and how much later /ACK follows, if it does.
    fn exchange(&mut self, sent: u8, data: &mut CardData) -> (u8, Option<u64>) {
        if self.control & SELECT == 0 {
            return (0xFF, None);
        }
        let port = usize::from(self.control & SECOND_PORT != 0);
        let (pad, card) = (&mut self.pads[port], &mut self.cards[port]);
        let ((answer, more), next) = match (self.talker, &mut self.multitaps[port]) {
            (Talker::AwaitingAddress, _) if sent == 0x01 => {
                ((0xFF, pad.is_present()), Talker::Pad { index: 0 })
            }
            (Talker::AwaitingAddress, Some(multitap)) if sent == 0x02 => {
                ((0xFF, multitap.second.is_present()), Talker::SecondPad { index: 0 })
            }
            (Talker::AwaitingAddress, _) if sent == 0x81 => {
                ((0xFF, card.is_present), Talker::Card { index: 0 })
            }
            (Talker::Pad { index }, Some(multitap)) => {
                (multitap.exchange(pad, index, sent), Talker::Pad { index: index.wrapping_add(1) })
            }
            (Talker::SecondPad { index }, Some(multitap)) => (
                multitap.second.exchange(index, sent),
                Talker::SecondPad { index: index.wrapping_add(1) },
            ),
            (Talker::Pad { index }, None) => {
                (pad.exchange(index, sent), Talker::Pad { index: index.wrapping_add(1) })
            }
            (Talker::Card { index }, _) => (
                card.exchange(index, sent, port, data),
                Talker::Card { index: index.wrapping_add(1) },
            ),
            _ => ((0xFF, false), Talker::Nobody),
        };
        self.talker = if more { next } else { Talker::Nobody };
        let delay =
            if matches!(next, Talker::Card { .. }) { CARD_ACK_DELAY } else { PAD_ACK_DELAY };
        (answer, more.then_some(delay))
    }
}
