//! When each device next needs attention. The CPU runs undisturbed until the earliest.

use crate::board::Board;
use crate::dma::CHANNELS;
use crate::interrupts::Irq;
use sameframe_machine::NoticeKind;
use sameframe_ps1_devices::NEVER;
use serde::{Deserialize, Serialize};

/// Events that fall on the same cycle happen in this order.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    VBlank,
    Cdrom,
    Spu,
    Sio,
    Timer(usize),
    Dma(usize),
}

const EVENTS: usize = 7 + CHANNELS;

impl Event {
    fn index(self) -> usize {
        match self {
            Event::VBlank => 0,
            Event::Cdrom => 1,
            Event::Spu => 2,
            Event::Sio => 3,
            Event::Timer(number) => 4 + number,
            Event::Dma(channel) => 7 + channel,
        }
    }

    fn at(index: usize) -> Self {
        match index {
            0..4 => [Event::VBlank, Event::Cdrom, Event::Spu, Event::Sio][index],
            4..7 => Event::Timer(index - 4),
            _ => Event::Dma(index - 7),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schedule {
    due: [u64; EVENTS],
    earliest: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        Schedule { due: [NEVER; EVENTS], earliest: NEVER }
    }
}

impl Schedule {
    #[inline]
    pub fn next(&self) -> u64 {
        self.earliest
    }

    pub fn due(&self, event: Event) -> u64 {
        self.due[event.index()]
    }

    pub fn is_pending(&self, event: Event) -> bool {
        self.due[event.index()] != NEVER
    }

    fn set(&mut self, event: Event, at: u64) {
        if std::mem::replace(&mut self.due[event.index()], at) != at {
            self.earliest = self.due.iter().copied().fold(NEVER, u64::min);
        }
    }

    fn take_earliest(&mut self) -> Event {
        let event = Event::at(self.due.iter().position(|&at| at == self.earliest).unwrap_or(0));
        self.set(event, NEVER);
        event
    }
}

impl Board {
    pub fn schedule(&mut self, event: Event, at: u64) {
        self.chips.schedule.set(event, at);
        self.deadline = self.deadline.min(at);
    }

    pub fn raise(&mut self, irq: Irq) {
        self.chips.interrupts.status |= irq.bit();
        self.deadline = 0;
    }

    #[inline]
    pub fn run_due_events(&mut self) {
        while self.chips.schedule.next() <= self.clock {
            let (due, event) = (self.chips.schedule.next(), self.chips.schedule.take_earliest());
            self.run_event(event, due);
        }
    }

    fn run_event(&mut self, event: Event, due: u64) {
        self.devices_as_saved = None;
        match event {
            Event::VBlank if self.put_off_vblank(due) => {}
            Event::VBlank => {
                self.chips.vsyncs += 1;
                self.raise(Irq::VBlank);
                self.schedule_video();
            }
            Event::Cdrom => {
                self.cdrom.catch_up(self.clock);
                self.spu.catch_up(self.clock);
                self.spu.feed_cd(&mut self.cdrom);
                self.poll_cdrom();
                self.poll_spu();
            }
            Event::Spu => {
                self.spu.catch_up(self.clock);
                self.poll_spu();
            }
            Event::Sio => {
                if self.chips.sio.finish_phase(&mut self.cards) {
                    self.raise(Irq::Controller);
                }
                self.schedule(Event::Sio, self.chips.sio.next_event);
            }
            Event::Timer(number) => self.update_timer(number),
            Event::Dma(channel) => self.continue_dma(channel),
        }
    }

    /// Plans all that follows the beam. Doing so every frame also bounds the work of reading a timer.
    pub fn schedule_video(&mut self) {
        self.schedule(Event::VBlank, self.gpu.beam().next_vblank(self.clock));
        (0..3).for_each(|number| self.update_timer(number));
    }

    pub fn update_timer(&mut self, number: usize) {
        if self.chips.timers[number].advance(&self.gpu, self.clock) {
            self.raise(Irq::TIMERS[number]);
        }
        self.schedule_later(Event::Timer(number), self.chips.timers[number].next_event(&self.gpu));
    }

    /// Passes on what an access or event has stirred in the drive.
    pub fn poll_cdrom(&mut self) {
        if self.cdrom.take_irq() {
            self.raise(Irq::Cdrom);
        }
        if let Some(problem) = self.cdrom.take_problem() {
            self.note(NoticeKind::NotModelled, crate::io::CDROM, || problem);
        }
        self.schedule_later(Event::Cdrom, self.cdrom.next_event());
    }

    pub fn poll_spu(&mut self) {
        if self.spu.take_irq() {
            self.raise(Irq::Spu);
        }
        self.schedule_later(Event::Spu, self.spu.next_event());
    }

    pub fn poll_gpu(&mut self) {
        if self.gpu.take_irq() {
            self.raise(Irq::Gpu);
        }
    }

    /// Time moves on between two events of a device, whatever state it is in.
    fn schedule_later(&mut self, event: Event, at: u64) {
        self.schedule(event, at.max(self.clock + 1));
    }
}
