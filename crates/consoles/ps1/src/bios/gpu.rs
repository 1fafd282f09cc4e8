//! The kernel's few GPU routines.

use super::{Flow, Kernel};
use crate::dma;
use crate::io::{DICR, DMA, DPCR, GP0, GP1};

/// The GPU channel's address, block and control registers start here.
const CHANNEL: u32 = DMA + 0x10 * dma::GPU as u32;
const DMA_OFF: u32 = 0x0400_0000;
const DMA_TO_GPU: u32 = 0x0400_0002;
const UPLOAD: u32 = 0xA000_0000;

/// Waits for DMA and drawing to end, and then runs `act`.
pub fn when_idle(k: &mut Kernel, act: fn(&mut Kernel)) -> Flow {
    if k.field(CHANNEL, 8) & dma::BUSY != 0 {
        return Flow::WAIT;
    }
    if k.board.gpu.busy_until() > k.board.clock {
        return Flow::Retry(k.board.gpu.busy_until());
    }
    if k.word(GP1) >> 29 & 3 != 0 {
        k.set_word(GP1, DMA_OFF);
    }
    act(k);
    Flow::Return(0)
}

/// Writes the first argument to a port.
pub fn send(k: &mut Kernel, port: u32) -> Flow {
    let command = k.argument(0);
    k.set_word(port, command);
    Flow::Proceed
}

fn send_words(k: &mut Kernel, address: u32, count: u32) {
    for word in k.bytes(address, count.saturating_mul(4)).as_chunks().0 {
        k.set_word(GP0, u32::from_le_bytes(*word));
    }
}

pub fn send_packet(k: &mut Kernel) {
    let [address, count] = k.arguments();
    send_words(k, address, (count as i32).max(0) as u32);
}

/// Sends the command for the rectangle in the arguments. Returns its pixels' address and number.
fn begin_upload(k: &mut Kernel) -> (u32, u32) {
    let [x, y, width, height, address] = k.arguments();
    for word in [UPLOAD, y << 16 | x & 0xFFFF, height << 16 | width & 0xFFFF] {
        k.set_word(GP0, word);
    }
    (address, width.wrapping_mul(height))
}

pub fn upload(k: &mut Kernel) {
    let (address, pixels) = begin_upload(k);
    send_words(k, address, pixels / 2);
}

fn start_dma(k: &mut Kernel, registers: [u32; 3]) {
    k.set_word(GP1, DMA_TO_GPU);
    k.update_word(DPCR, |enables| enables | 0x800);
    (0..).step_by(4).zip(registers).for_each(|(offset, value)| k.set_field(CHANNEL, offset, value));
}

pub fn upload_by_dma(k: &mut Kernel) {
    let (address, pixels) = begin_upload(k);
    start_dma(k, [address, (pixels / 32) << 16 | 0x10, 0x0100_0201]);
}

pub fn send_linked_list(k: &mut Kernel) {
    let address = k.argument(0);
    k.set_word(DICR, 0);
    start_dma(k, [address, 0, 0x0100_0401]);
}

pub fn abort_dma(k: &mut Kernel) -> Flow {
    k.set_field(CHANNEL, 8, 0x401);
    [DMA_OFF, 0x0200_0000, 0x0100_0000].into_iter().for_each(|command| k.set_word(GP1, command));
    Flow::Return(GP1)
}
