//! The pad service, and the vertical-blank handler that it shares with the card service.
//!
//! It talks to the pads directly, not through the serial port, and counts the time that the port would take.

use super::continuation::Then;
use super::exceptions::{self, Link};
use super::layout::{HIDDEN_PAD_BUFFERS, PAD_ACKNOWLEDGE_CODE};
use super::{Flow, Kernel, Service, cards, root_counters};
use crate::interrupts::Irq;
use sameframe_machine::Device;
use serde::{Deserialize, Serialize};

const PRIORITY: u32 = 2;
const BUFFER_BYTES: u32 = 0x22;
const NO_PAD: u8 = 0xFF;
const DIGITAL_ID: u8 = 0x41;
/// Eight bits at 250 kHz, and the pad's acknowledgement.
const CYCLES_PER_BYTE: u64 = 1088 + crate::sio::PAD_ACK_DELAY;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pads {
    buffers: [u32; 2],
    /// What to send to each pad, for programs that have patched that in.
    outputs: [u32; 2],
    /// Where `PAD_init2` asked for both pads' buttons.
    buttons: u32,
    pub are_enabled: bool,
    acknowledges_vblank: bool,
}

fn initialise(k: &mut Kernel, [first, first_size, second, second_size]: [u32; 4]) {
    for (buffer, size) in [(first, first_size), (second, second_size)] {
        k.fill(buffer, if buffer == 0 { 0 } else { size }, 0);
    }
    let pads = &mut k.state.pads;
    (pads.buffers, pads.outputs, pads.buttons, pads.are_enabled) =
        ([first, second], [0; 2], 0, true);
}

pub fn init_pad(k: &mut Kernel) -> Flow {
    let arguments = k.arguments();
    initialise(k, arguments);
    Flow::Return(1)
}

pub fn start(k: &mut Kernel) -> Flow {
    exceptions::acknowledge(k, Irq::VBlank.bit());
    start_handler(k)
}

pub fn start_handler(k: &mut Kernel) -> Flow {
    Link::PadsAndCards.enqueue(k, PRIORITY);
    exceptions::unmask(k, Irq::VBlank.bit());
    exceptions::allow_interrupts(k, true);
    k.state.pads.acknowledges_vblank = true;
    k.state.interrupts.passed_on[root_counters::VBLANK] = true;
    Flow::Return(1)
}

/// The two services have one handler, so stopping either stops both.
pub fn stop(k: &mut Kernel) -> Flow {
    exceptions::dequeue(k, PRIORITY, Link::PadsAndCards.address());
    exceptions::allow_interrupts(k, true);
    k.state.interrupts.passed_on[root_counters::VBLANK] = false;
    Flow::Return(1)
}

pub fn pad_init(k: &mut Kernel) -> Flow {
    let [kind, buttons] = k.arguments();
    if !matches!(kind, 0x2000_0000 | 0x2000_0001) {
        return Flow::Return(0);
    }
    initialise(
        k,
        [HIDDEN_PAD_BUFFERS, BUFFER_BYTES, HIDDEN_PAD_BUFFERS + BUFFER_BYTES, BUFFER_BYTES],
    );
    k.state.pads.buttons = buttons;
    start(k);
    Flow::Return(2)
}

/// Both pads' buttons in one word. Like Sony's, it takes a pad in analog mode for no pad.
pub fn pad_dr(k: &mut Kernel) -> Flow {
    let [first, second] = [0, BUFFER_BYTES].map(|offset| {
        match k.words(HIDDEN_PAD_BUFFERS + offset).map(u32::to_le_bytes) {
            [[0, DIGITAL_ID, high, low]] => u32::from(u16::from_be_bytes([high, low])),
            _ => 0xFFFF,
        }
    });
    let buttons = second << 16 | first;
    if k.state.pads.buttons != 0 {
        k.set_word(k.state.pads.buttons, buttons);
    }
    Flow::Return(buttons)
}

pub fn change_clear_pad(k: &mut Kernel) -> Flow {
    let acknowledges = k.argument(0) != 0;
    Flow::truth(std::mem::replace(&mut k.state.pads.acknowledges_vblank, acknowledges))
}

pub fn set_enabled(k: &mut Kernel, enabled: bool) -> Flow {
    k.state.pads.are_enabled = enabled;
    Flow::Proceed
}

pub fn set_pad_output(k: &mut Kernel) -> Flow {
    let [first, _, second] = k.arguments();
    k.state.pads.outputs = [first, second];
    Flow::Proceed
}

/// The verifier of the vertical blank.
pub fn interrupt(k: &mut Kernel) -> Flow {
    if exceptions::pending(k) & Irq::VBlank.bit() == 0 {
        return Flow::Return(0);
    }
    if k.state.pads.are_enabled {
        k.board.log_device_at(k.service.address(), Device::Pad, 0, &[]);
        (0..2).for_each(|port| poll(k, port));
        if k.state.pads.buttons != 0 {
            pad_dr(k);
        }
    }
    // A card command's own event lasts until the next blank.
    if k.state.cards.is_started {
        cards::forget_outcome(k, cards::HARDWARE);
    }
    if k.state.cards.is_busy() {
        return k.call(Service::SERVE_CARDS.address(), &[], Then::CardsServed);
    }
    acknowledge_vblank(k)
}

pub fn acknowledge_vblank(k: &mut Kernel) -> Flow {
    if k.state.pads.acknowledges_vblank && k.word(PAD_ACKNOWLEDGE_CODE) != 0 {
        exceptions::acknowledge(k, Irq::VBlank.bit());
    }
    Flow::Return(0)
}

fn poll(k: &mut Kernel, port: usize) {
    let (buffer, output) = (k.state.pads.buffers[port], k.state.pads.outputs[port]);
    if buffer == 0 {
        return;
    }
    // The pad's address.
    k.spend(CYCLES_PER_BYTE);
    if !k.board.chips.sio.pads[port].is_present() {
        return k.set_byte(buffer, NO_PAD);
    }
    // The first byte of the output says whether to send the others.
    let sends = output != 0 && k.byte(output) != 0;
    let mut report = vec![0];
    for index in 0..BUFFER_BYTES as u8 {
        let sent = match index {
            0 => crate::pad::READ,
            2.. if sends => k.byte(output.wrapping_add(u32::from(index) - 1)),
            _ => 0,
        };
        let (answer, more) = k.board.chips.sio.pads[port].exchange(index, sent);
        // The fixed byte after the ID is not kept.
        report.extend((index != 1).then_some(answer));
        k.spend(CYCLES_PER_BYTE);
        if !more {
            break;
        }
    }
    k.set_bytes(buffer, &report);
}
