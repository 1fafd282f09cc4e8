//! The debugger behind the `gdbstub` crate's traits. The processor is chosen at run time, so one architecture
//! of plain bytes and 64-bit addresses stands for all three.

use std::convert::Infallible;
use std::io;
use std::marker::PhantomData;
use std::net::TcpStream;

use gdbstub::arch::{Arch, Registers};
use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::SingleThreadStopReason;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::reverse_exec::{
    ReplayLogPosition, ReverseCont, ReverseContOps, ReverseStep, ReverseStepOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep,
    SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps,
    SwBreakpoint, SwBreakpointOps, WatchKind,
};
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetError, TargetResult};
use sameframe_machine::{AccessKind, Address, Watch};
use sameframe_oracle::Result;

use crate::debugger::{Debugger, Halt};
use crate::monitor;
use crate::registers::Layout;

type StopReason = SingleThreadStopReason<u64>;

pub enum AnyProcessor {}

impl Arch for AnyProcessor {
    type Usize = u64;
    type Registers = RegisterBytes;
    type BreakpointKind = usize;
    type RegId = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegisterBytes {
    pc: u64,
    bytes: Vec<u8>,
}

impl Registers for RegisterBytes {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.to_vec();
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Move {
    Run,
    Step,
    RunBack,
    StepBack,
}

pub struct Game<'a> {
    debugger: Debugger,
    layout: Layout,
    next_move: Move,
    /// Each watchpoint as GDB set it, which is how it must be reported.
    watchpoints: Vec<(u64, u64, WatchKind)>,
    warn: &'a dyn Fn(&str),
}

impl<'a> Game<'a> {
    pub fn new(debugger: Debugger, warn: &'a dyn Fn(&str)) -> sameframe_oracle::Result<Self> {
        Ok(Self {
            layout: Layout::of(debugger.machine())?,
            debugger,
            next_move: Move::Run,
            watchpoints: Vec::new(),
            warn,
        })
    }

    fn plan(&mut self, next_move: Move) -> Result<(), Infallible> {
        self.next_move = next_move;
        Ok(())
    }

    fn make_move(&mut self) -> Result<Option<Halt>> {
        let (halt, is_forward) = match self.next_move {
            Move::Run => (self.debugger.run()?, true),
            Move::Step => (Some(self.debugger.step()?), true),
            Move::RunBack => (Some(self.debugger.run_back()), false),
            Move::StepBack => (Some(self.debugger.step_back()), false),
        };
        // GDB expects some CPUs to stop short of the access and others past it, whichever way they go.
        let stops_short = self.layout.target.stops_before_access;
        if matches!(halt, Some(Halt::Watchpoint(_))) && is_forward == stops_short {
            self.debugger.step_back();
        }
        Ok(halt)
    }

    fn reason(&self, halt: Halt) -> StopReason {
        match halt {
            Halt::Stepped => StopReason::DoneStep,
            Halt::Breakpoint => StopReason::SwBreak(()),
            Halt::Watchpoint(watch) => {
                let set =
                    self.watchpoints.iter().find(|&&set| watches_of(set).any(|own| own == watch));
                set.map_or(StopReason::DoneStep, |&(addr, _, kind)| StopReason::Watch {
                    tid: (),
                    kind,
                    addr,
                })
            }
            Halt::StartOfHistory => {
                StopReason::ReplayLog { tid: None, pos: ReplayLogPosition::Begin }
            }
            Halt::Exited(status) => StopReason::Exited(status as u8),
        }
    }

    fn changed(&self, result: Result<()>) -> TargetResult<(), Self> {
        result
            .inspect_err(|error| (self.warn)(&error.to_string()))
            .map_err(|_| TargetError::NonFatal)
    }

    fn update_watches(&mut self) -> TargetResult<bool, Self> {
        self.debugger.watches = self.watchpoints.iter().copied().flat_map(watches_of).collect();
        Ok(true)
    }
}

fn watches_of((start, length, kind): (u64, u64, WatchKind)) -> impl Iterator<Item = Watch> {
    let kinds: &[AccessKind] = match kind {
        WatchKind::Read => &[AccessKind::Read],
        WatchKind::Write => &[AccessKind::Write],
        WatchKind::ReadWrite => &[AccessKind::Read, AccessKind::Write],
    };
    kinds.iter().map(move |&kind| Watch {
        start: start as Address,
        length: length.min(1 << 25) as u32,
        kind,
    })
}

pub struct EventLoop<'a>(PhantomData<Game<'a>>);

impl<'a> BlockingEventLoop for EventLoop<'a> {
    type Target = Game<'a>;
    type Connection = TcpStream;
    type StopReason = StopReason;

    fn wait_for_stop_reason(
        game: &mut Game<'a>,
        connection: &mut TcpStream,
    ) -> Result<Event<StopReason>, WaitForStopReasonError<Infallible, io::Error>> {
        loop {
            // Ctrl-C, or the end of the connection.
            if ConnectionExt::peek(connection)
                .map_err(WaitForStopReasonError::Connection)?
                .is_some()
            {
                return ConnectionExt::read(connection)
                    .map(Event::IncomingData)
                    .map_err(WaitForStopReasonError::Connection);
            }
            match game.make_move() {
                Ok(None) => {}
                Ok(Some(halt)) => return Ok(Event::TargetStopped(game.reason(halt))),
                Err(error) => {
                    (game.warn)(&error.to_string());
                    return Ok(Event::TargetStopped(StopReason::Signal(Signal::SIGSEGV)));
                }
            }
        }
    }

    fn on_interrupt(_: &mut Game<'a>) -> Result<Option<StopReason>, Infallible> {
        Ok(Some(StopReason::Signal(Signal::SIGINT)))
    }
}

impl Target for Game<'_> {
    type Arch = AnyProcessor;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, AnyProcessor, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl TargetDescriptionXmlOverride for Game<'_> {
    fn target_description_xml(
        &self,
        _annex: &[u8],
        offset: u64,
        length: usize,
        out: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let xml = self.layout.description();
        let rest = xml.as_bytes().get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(length).min(out.len());
        out[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }
}

impl SingleThreadBase for Game<'_> {
    fn read_registers(&mut self, registers: &mut RegisterBytes) -> TargetResult<(), Self> {
        let machine = self.debugger.machine();
        *registers = RegisterBytes { pc: machine.pc().into(), bytes: self.layout.read(machine) };
        Ok(())
    }

    fn write_registers(&mut self, registers: &RegisterBytes) -> TargetResult<(), Self> {
        let written =
            self.debugger.present().and_then(|oracle| self.layout.write(oracle, &registers.bytes));
        self.changed(written)
    }

    fn read_addrs(&mut self, start: u64, out: &mut [u8]) -> TargetResult<usize, Self> {
        let machine = self.debugger.machine();
        let addresses = (0..).map(|offset| (start as Address).wrapping_add(offset));
        match addresses
            .zip(out.chunks_mut(1))
            .map(|(at, byte)| machine.peek(at, byte))
            .take_while(Result::is_ok)
            .count()
        {
            0 => Err(TargetError::NonFatal),
            count => Ok(count),
        }
    }

    fn write_addrs(&mut self, start: u64, bytes: &[u8]) -> TargetResult<(), Self> {
        let written =
            self.debugger.present().and_then(|oracle| oracle.write_bytes(start as Address, bytes));
        self.changed(written)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Game<'_> {
    fn resume(&mut self, _signal: Option<Signal>) -> Result<(), Infallible> {
        self.plan(Move::Run)
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_reverse_step(&mut self) -> Option<ReverseStepOps<'_, (), Self>> {
        Some(self)
    }

    fn support_reverse_cont(&mut self) -> Option<ReverseContOps<'_, (), Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Game<'_> {
    fn step(&mut self, _signal: Option<Signal>) -> Result<(), Infallible> {
        self.plan(Move::Step)
    }
}

impl ReverseStep<()> for Game<'_> {
    fn reverse_step(&mut self, (): ()) -> Result<(), Infallible> {
        self.plan(Move::StepBack)
    }
}

impl ReverseCont<()> for Game<'_> {
    fn reverse_cont(&mut self) -> Result<(), Infallible> {
        self.plan(Move::RunBack)
    }
}

impl Breakpoints for Game<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Game<'_> {
    fn add_sw_breakpoint(&mut self, at: u64, _kind: usize) -> TargetResult<bool, Self> {
        self.debugger.breakpoints.insert(at as Address);
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, at: u64, _kind: usize) -> TargetResult<bool, Self> {
        self.debugger.breakpoints.remove(&(at as Address));
        Ok(true)
    }
}

impl HwBreakpoint for Game<'_> {
    fn add_hw_breakpoint(&mut self, at: u64, kind: usize) -> TargetResult<bool, Self> {
        self.add_sw_breakpoint(at, kind)
    }

    fn remove_hw_breakpoint(&mut self, at: u64, kind: usize) -> TargetResult<bool, Self> {
        self.remove_sw_breakpoint(at, kind)
    }
}

impl HwWatchpoint for Game<'_> {
    fn add_hw_watchpoint(
        &mut self,
        at: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.watchpoints.push((at, length, kind));
        self.update_watches()
    }

    fn remove_hw_watchpoint(
        &mut self,
        at: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.watchpoints.retain(|&set| set != (at, length, kind));
        self.update_watches()
    }
}

impl MonitorCmd for Game<'_> {
    fn handle_monitor_cmd(
        &mut self,
        command: &[u8],
        mut output: ConsoleOutput<'_>,
    ) -> Result<(), Infallible> {
        let answer = monitor::answer(&self.debugger, &String::from_utf8_lossy(command));
        gdbstub::outputln!(output, "{}", answer.unwrap_or_else(|error| error.to_string()));
        Ok(())
    }
}
