//! What answers in the IOP's place: SIF commands, and just enough of the file server to print.
//!
//! An answer is ready at once. It goes into the program's receive buffer, and the program's own
//! interrupt handler takes it from there, as on a console. Packets follow ps2sdk's headers.

use std::collections::{BTreeMap, VecDeque};

use sameframe_machine::{Address, CallFrame, FrameKind};
use serde::{Deserialize, Serialize};

use super::{A0, Context, FAILED, GP, MAX_OBJECTS, RA, SP, Service, landmark, words};
use crate::fault::GuestError;

/// The DMA channel from the IOP.
pub(super) const ANSWER_CHANNEL: u32 = 5;
const HANDLER_STACK: std::ops::Range<Address> = 0x8_8000..0x9_0000;

const CHANGE_ADDRESS: u32 = 0x8000_0000;
const SET_REGISTER: u32 = 0x8000_0001;
const INITIALISE: u32 = 0x8000_0002;
const RESET: u32 = 0x8000_0003;
const RPC_END: u32 = 0x8000_0008;
const RPC_BIND: u32 = 0x8000_0009;
const RPC_CALL: u32 = 0x8000_000a;

/// The transfer attribute that marks a command, as opposed to its data.
const INTERRUPTS_IOP: u32 = 4;
/// Where the IOP says that it takes data. Nothing is kept there.
const IOP_BUFFER: Address = 0x1_9600;
const IOP_ADDRESS_REGISTER: u32 = 2;
const IOP_FLAGS_REGISTER: u32 = 4;
const IOP_HAS_BOOTED: u32 = 0x7_0000;

/// The server and function that the C library asks for the date, and an answer that never changes.
const READ_CLOCK: (u32, u32) = (0x8000_0593, 1);
const FIRST_OF_JANUARY_2001: [u32; 3] = [1, 0, 0x0101_0100];

const FILE_SERVER: u32 = 0x8000_0001;
const NO_SUCH_FILE: u32 = -2i32 as u32;
const BAD_DESCRIPTOR: u32 = -9i32 as u32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Iop {
    registers: BTreeMap<u32, u32>,
    receive_buffer: Address,
    answers: VecDeque<Vec<u32>>,
}

impl Service<'_> {
    pub(super) fn link_call(&mut self, name: &str, a: u32, b: u32) -> Result<u32, GuestError> {
        let registers = &mut self.kernel.iop.registers;
        Ok(match (name, a) {
            ("SifGetReg", IOP_ADDRESS_REGISTER) => IOP_BUFFER,
            ("SifGetReg", IOP_FLAGS_REGISTER) => IOP_HAS_BOOTED,
            ("SifGetReg", _) => registers.get(&(a & 0x8000_001f)).copied().unwrap_or(0),
            ("SifSetReg", _) => registers.insert(a & 0x8000_001f, b).unwrap_or(0),
            // Every transfer has finished.
            ("SifDmaStat", _) => FAILED,
            ("SifSetDma", _) => {
                let mut data = Vec::new();
                for index in 0..b.min(32) {
                    let [from, _, size, attributes] =
                        self.read_words(a.wrapping_add(16 * index))?;
                    let bytes = self.read(from, size)?;
                    if attributes & INTERRUPTS_IOP == 0 {
                        data = bytes;
                    } else {
                        self.command(words(&bytes), &data)?;
                    }
                }
                1
            }
            _ => 0,
        })
    }

    fn command(&mut self, packet: [u32; 14], data: &[u8]) -> Result<(), GuestError> {
        let [_, _, command, option, record, address, id, client, subject, ..] = packet;
        let end = |server| {
            vec![64, 0, RPC_END, 0, record, address, id, client, command, server, IOP_BUFFER, 0]
        };
        let answer = match command {
            INITIALISE if option != 0 => vec![24, 0, SET_REGISTER, 0, 0, 1],
            INITIALISE | CHANGE_ADDRESS => {
                self.kernel.iop.receive_buffer = record;
                return Ok(());
            }
            SET_REGISTER | RESET => return Ok(()),
            // A server's number stands in for its address.
            RPC_BIND => end(subject),
            RPC_CALL => {
                let [.., result_buffer, result_size, _, server] = packet;
                let result = match (server, subject) {
                    READ_CLOCK => FIRST_OF_JANUARY_2001.to_vec(),
                    _ => vec![self.remote_call(server, subject, data)?],
                };
                let wanted = result.len().min(result_size as usize / 4);
                self.write_words(result_buffer, &result[..wanted])?;
                end(server)
            }
            _ => return Err(GuestError::not_modelled(&format!("the IOP's command {command:#x}"))),
        };
        if self.kernel.iop.answers.len() < MAX_OBJECTS as usize {
            self.kernel.iop.answers.push_back(answer);
        }
        Ok(())
    }

    fn remote_call(&mut self, server: u32, function: u32, data: &[u8]) -> Result<u32, GuestError> {
        match (server, function, words(data)) {
            // open, dopen and getstat
            (FILE_SERVER, 0 | 9 | 12, _) => {
                let path = data.get(if function == 9 { 0 } else { 4 }..).unwrap_or_default();
                let path = path.split(|&byte| byte == 0).next().unwrap_or_default();
                if path.starts_with(b"tty") {
                    return Ok(1);
                }
                let path = path.escape_ascii();
                self.bus.not_modelled(0, || format!("there are no files, so {path} was not found"));
                Ok(NO_SUCH_FILE)
            }
            // close
            (FILE_SERVER, 1, _) => Ok(0),
            // write, to a standard stream
            (FILE_SERVER, 3, [..=2, text, size]) => {
                let text = self.read(text, size)?;
                self.print(&text);
                Ok(size)
            }
            // read, write and lseek, of a file that could not be opened
            (FILE_SERVER, 2..=4, _) => Ok(BAD_DESCRIPTOR),
            _ => Err(GuestError::not_modelled(&format!(
                "function {function} of the IOP's server {server:#x}"
            ))),
        }
    }

    /// Enters the program's handler with the oldest answer, and says whether there was one.
    pub(super) fn deliver_answer(&mut self) -> Result<bool, GuestError> {
        let mut handlers = self.kernel.handlers.values().copied();
        let handler = handlers.rfind(|handler| handler.is_dma && handler.cause == ANSWER_CHANNEL);
        let Some(handler) = handler.filter(|_| self.kernel.enabled[1] >> ANSWER_CHANNEL & 1 != 0)
        else {
            return Ok(false);
        };
        let Some(answer) = self.kernel.iop.answers.pop_front() else { return Ok(false) };
        self.write_words(self.kernel.iop.receive_buffer, &answer)?;
        self.kernel.interrupted = Some(Context::of(self.cpu, self.bus));
        self.hand_over(HANDLER_STACK.start, HANDLER_STACK.len() as u32);
        self.bus.call_stack.enter(CallFrame {
            site: self.cpu.pc(),
            entry: handler.function,
            return_to: landmark::HANDLER_END,
            stack_pointer: self.cpu.word(SP),
            kind: FrameKind::Exception,
        });
        self.cpu.set_word(A0, ANSWER_CHANNEL);
        self.cpu.set_word(A0 + 1, handler.argument);
        self.cpu.set_word(GP, handler.global_pointer);
        self.cpu.set_word(SP, HANDLER_STACK.end);
        self.cpu.set_word(RA, landmark::HANDLER_END);
        self.cpu.set_pc(handler.function);
        Ok(true)
    }
}
