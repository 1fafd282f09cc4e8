//! Threads and semaphores. The ready thread with the lowest priority number runs until it waits
//! or a call readies a better one; among equals, the one that has been ready longest.

use std::collections::BTreeMap;

use sameframe_machine::{Address, CallStack};
use sameframe_mips::r5900::Cpu;
use serde::{Deserialize, Serialize};

use super::{A0, Context, FAILED, GP, RA, SP, Service, V0, landmark, register};
use crate::fault::GuestError;

const MAIN_THREAD: u32 = 1;
const PRIORITIES: u32 = 128;

/// The kernel keeps a thread's registers at the top of its stack.
pub(super) fn initial_stack_pointer(stack: Address, size: u32) -> Address {
    stack.wrapping_add(size).wrapping_sub(0x2a0)
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Activity {
    #[default]
    Dormant,
    Ready,
    Asleep,
    /// On this semaphore.
    Waiting(u32),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Thread {
    /// Entry, stack, stack size, `$gp` and first priority, as `CreateThread` got them.
    parameters: [u32; 5],
    priority: u32,
    activity: Activity,
    is_suspended: bool,
    wakeups: u32,
    /// Its place in whichever queue it is in.
    ticket: u64,
    /// `None` while it runs or is dormant.
    context: Option<Context>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Semaphore {
    count: u32,
    /// As `CreateSema` got them.
    parameters: [u32; 6],
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scheduler {
    threads: BTreeMap<u32, Thread>,
    semaphores: BTreeMap<u32, Semaphore>,
    running: u32,
    tickets: u64,
}

impl Scheduler {
    pub(super) fn new() -> Self {
        let main = Thread { activity: Activity::Ready, ..Thread::default() };
        let threads = BTreeMap::from([(MAIN_THREAD, main)]);
        Self { threads, semaphores: BTreeMap::new(), running: MAIN_THREAD, tickets: 0 }
    }

    /// Puts a thread at the back of the queue for `activity`.
    fn enqueue(&mut self, id: u32, activity: Activity) -> Option<u32> {
        let thread = self.threads.get_mut(&id)?;
        self.tickets = self.tickets.wrapping_add(1);
        (thread.activity, thread.ticket) = (activity, self.tickets);
        Some(id)
    }

    fn queue(&self, activity: Activity) -> impl Iterator<Item = (u32, &Thread)> {
        let all = self.threads.iter().map(|(&id, thread)| (id, thread));
        all.filter(move |(_, thread)| thread.activity == activity)
    }

    fn best(&self, allowed: impl Fn(&Thread) -> bool) -> Option<u32> {
        let ready = self.queue(Activity::Ready).filter(|(_, t)| !t.is_suspended && allowed(t));
        ready.min_by_key(|(_, thread)| (thread.priority, thread.ticket)).map(|(id, _)| id)
    }

    fn first_waiter(&self, semaphore: u32) -> Option<u32> {
        self.queue(Activity::Waiting(semaphore)).min_by_key(|(_, t)| t.ticket).map(|(id, _)| id)
    }

    /// Ends a wait, making its call fail.
    fn release(&mut self, id: u32) -> Option<u32> {
        let thread = self.threads.get_mut(&id)?;
        matches!(thread.activity, Activity::Asleep | Activity::Waiting(_)).then_some(())?;
        thread.context.as_mut()?.cpu.set_word(V0, FAILED);
        self.enqueue(id, Activity::Ready)
    }

    fn start(&mut self, id: u32, argument: u32) -> Option<u32> {
        let thread = self.threads.get_mut(&id).filter(|t| t.activity == Activity::Dormant)?;
        let [entry, stack, size, global_pointer, priority] = thread.parameters;
        let mut cpu = Cpu::new(entry);
        cpu.set_word(A0, argument);
        cpu.set_word(GP, global_pointer);
        cpu.set_word(SP, initial_stack_pointer(stack, size));
        cpu.set_word(RA, landmark::THREAD_END);
        let context = Some(Context { cpu, call_stack: CallStack::default() });
        *thread = Thread { parameters: thread.parameters, priority, context, ..Thread::default() };
        self.enqueue(id, Activity::Ready)
    }

    /// The calls that touch no memory. The inner `None` is a call that fails.
    fn call(&mut self, name: &str, a: u32, b: u32) -> Option<Option<u32>> {
        let (running, id) = (self.running, if a == 0 { self.running } else { a });
        Some(match name {
            "GetThreadId" => Some(running),
            "StartThread" => self.start(a, b),
            "ExitThread" => self.enqueue(running, Activity::Dormant),
            "ExitDeleteThread" => self.threads.remove(&running).map(|_| running),
            "TerminateThread" => self.enqueue(a, Activity::Dormant),
            "DeleteThread" => {
                let is_dormant = self.queue(Activity::Dormant).any(|(id, _)| id == a);
                is_dormant.then(|| self.threads.remove(&a)).map(|_| a)
            }
            "ChangeThreadPriority" => self.change_priority(id, b),
            "RotateThreadReadyQueue" => {
                self.best(|thread| thread.priority == a)
                    .map(|id| self.enqueue(id, Activity::Ready));
                Some(a)
            }
            "ReleaseWaitThread" => self.release(a),
            "SleepThread" => self.sleep(),
            "WakeupThread" => self.wake(a),
            "CancelWakeupThread" => {
                self.threads.get_mut(&id).map(|t| std::mem::take(&mut t.wakeups))
            }
            "SuspendThread" | "ResumeThread" => self.threads.get_mut(&id).map(|thread| {
                thread.is_suspended = name == "SuspendThread";
                id
            }),
            "DeleteSema" => self.semaphores.remove(&a).map(|_| {
                while self.first_waiter(a).and_then(|id| self.release(id)).is_some() {}
                a
            }),
            "SignalSema" => self.signal(a),
            "WaitSema" | "PollSema" => self.take(a, name == "WaitSema"),
            _ => return None,
        })
    }

    fn change_priority(&mut self, id: u32, priority: u32) -> Option<u32> {
        let thread = self.threads.get_mut(&id).filter(|_| priority < PRIORITIES)?;
        let (old, activity) = (std::mem::replace(&mut thread.priority, priority), thread.activity);
        self.enqueue(id, activity).map(|_| old)
    }

    fn sleep(&mut self) -> Option<u32> {
        let thread = self.threads.get_mut(&self.running)?;
        let Some(left) = thread.wakeups.checked_sub(1) else {
            return self.enqueue(self.running, Activity::Asleep);
        };
        thread.wakeups = left;
        Some(self.running)
    }

    fn wake(&mut self, id: u32) -> Option<u32> {
        let thread = self.threads.get_mut(&id)?;
        if thread.activity == Activity::Asleep {
            return self.enqueue(id, Activity::Ready);
        }
        thread.wakeups = thread.wakeups.saturating_add(1);
        Some(id)
    }

    fn signal(&mut self, id: u32) -> Option<u32> {
        if let Some(waiter) = self.first_waiter(id) {
            return self.enqueue(waiter, Activity::Ready).map(|_| id);
        }
        let semaphore = self.semaphores.get_mut(&id)?;
        semaphore.count = semaphore.count.saturating_add(1);
        Some(id)
    }

    fn take(&mut self, id: u32, may_wait: bool) -> Option<u32> {
        let semaphore = self.semaphores.get_mut(&id)?;
        match semaphore.count.checked_sub(1) {
            Some(left) => semaphore.count = left,
            None if may_wait => _ = self.enqueue(self.running, Activity::Waiting(id)),
            None => return None,
        }
        Some(id)
    }

    /// An `ee_thread_status_t`.
    fn thread_status(&self, id: u32) -> Option<Vec<u32>> {
        let id = if id == 0 { self.running } else { id };
        let thread = self.threads.get(&id)?;
        let (status, wait) = match thread.activity {
            Activity::Dormant => (0x10, [0, 0]),
            Activity::Ready if thread.is_suspended => (0, [0, 0]),
            Activity::Ready => (if id == self.running { 1 } else { 2 }, [0, 0]),
            Activity::Asleep => (4, [1, 0]),
            Activity::Waiting(semaphore) => (4, [2, semaphore]),
        };
        let status = status | u32::from(thread.is_suspended) << 3;
        Some(
            [&[status][..], &thread.parameters, &[thread.priority, 0, 0], &wait, &[thread.wakeups]]
                .concat(),
        )
    }

    /// An `ee_sema_t`.
    fn semaphore_status(&self, id: u32) -> Option<Vec<u32>> {
        let Semaphore { count, mut parameters } = *self.semaphores.get(&id)?;
        (parameters[0], parameters[3]) = (count, self.queue(Activity::Waiting(id)).count() as u32);
        Some(parameters.to_vec())
    }
}

impl Service<'_> {
    /// `None` if the call is not about threads or semaphores.
    pub(super) fn thread_call(
        &mut self,
        name: &str,
        a: u32,
        b: u32,
    ) -> Result<Option<u32>, GuestError> {
        Ok(Some(match name {
            "CreateThread" => {
                let parameters: [u32; 5] = self.read_words(a.wrapping_add(4))?;
                self.hand_over(parameters[1], parameters[2]);
                let thread = Thread { parameters, priority: parameters[4], ..Thread::default() };
                register(&mut self.kernel.scheduler.threads, thread)
            }
            "CreateSema" => {
                let parameters: [u32; 6] = self.read_words(a)?;
                let semaphore = Semaphore { count: parameters[2], parameters };
                register(&mut self.kernel.scheduler.semaphores, semaphore)
            }
            "ReferThreadStatus" | "ReferSemaStatus" => {
                let (scheduler, of_thread) = (&self.kernel.scheduler, name == "ReferThreadStatus");
                let status = if of_thread {
                    scheduler.thread_status(a)
                } else {
                    scheduler.semaphore_status(a)
                };
                let Some(status) = status else { return Ok(Some(FAILED)) };
                if b != 0 {
                    self.write_words(b, &status)?;
                }
                if of_thread { status[0] } else { a }
            }
            _ => return Ok(self.kernel.scheduler.call(name, a, b).map(|r| r.unwrap_or(FAILED))),
        }))
    }

    /// Goes on with the thread that should run now.
    pub(super) fn dispatch(&mut self, may_switch: bool) -> Result<(), GuestError> {
        let scheduler = &mut self.kernel.scheduler;
        let has_ended =
            |id| scheduler.threads.get(&id).is_none_or(|t| t.activity == Activity::Dormant);
        let (leaves_nothing, program_is_over) =
            (has_ended(scheduler.running), has_ended(MAIN_THREAD));
        if !may_switch {
            let waits = !leaves_nothing
                && scheduler.queue(Activity::Ready).all(|(id, _)| id != scheduler.running);
            let message = "the function waits for another thread or an interrupt, which a call does \
                           not run; stub the function that waits";
            return if waits { Err(GuestError::new(message)) } else { Ok(()) };
        }
        let Some(next) = scheduler.best(|_| true) else {
            if !program_is_over {
                return Err(GuestError::new(
                    "every thread waits, for an interrupt that is not modelled",
                ));
            }
            self.exit(0);
            return Ok(());
        };
        if let Some(resumed) = scheduler.threads.get_mut(&next).and_then(|t| t.context.take()) {
            if let Some(left) =
                scheduler.threads.get_mut(&scheduler.running).filter(|_| !leaves_nothing)
            {
                left.context = Some(Context::of(self.cpu, self.bus));
            }
            scheduler.running = next;
            resumed.resume(self.cpu, self.bus);
        }
        Ok(())
    }
}
