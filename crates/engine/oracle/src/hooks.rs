//! A user's callbacks on addresses and memory.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sameframe_machine::{Access, AccessKind, Address, Watch};
use smallvec::SmallVec;

use crate::lent::lend;
use crate::{Breakpoints, Observer, Oracle, Result, Tooling};

type CodeCallback<'a> = Box<dyn FnMut(&mut Oracle) -> Result<()> + 'a>;
type AccessCallback<'a> = Box<dyn FnMut(&mut Oracle, &Access) -> Result<()> + 'a>;

/// Names one hook or watch.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(u64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    Before,
    OnReturn,
    Instead,
}

enum Action<'a> {
    Code { timing: Timing, callback: CodeCallback<'a> },
    Access { kind: AccessKind, length: u32, callback: AccessCallback<'a> },
}

struct Hook<'a> {
    id: HookId,
    address: Address,
    /// Found at the first hit, since it takes a machine.
    canonical: Option<Address>,
    required_code: Option<(Address, Vec<u8>)>,
    hits: u64,
    action: Action<'a>,
}

impl Hook<'_> {
    #[inline]
    fn canonical(&mut self, oracle: &Oracle) -> Address {
        *self.canonical.get_or_insert_with(|| oracle.machine.canonical(self.address))
    }

    #[inline]
    fn is_resident(&self, oracle: &Oracle) -> bool {
        self.required_code.as_ref().is_none_or(|(at, code)| oracle.machine.holds(*at, code))
    }

    fn is_stub(&self) -> bool {
        matches!(self.action, Action::Code { timing: Timing::Instead, .. })
    }

    #[inline]
    fn fire(&mut self, oracle: &mut Oracle, access: Option<&Access>) -> Result<()> {
        self.hits += 1;
        match (&mut self.action, access) {
            (Action::Code { callback, .. }, _) => callback(oracle),
            (Action::Access { callback, .. }, Some(access)) => callback(oracle, access),
            (Action::Access { .. }, None) => Ok(()),
        }
    }

    /// Fires with `stubs` in force in the calls that it makes.
    fn fire_among(
        &mut self,
        stubs: &mut [&mut Hook],
        oracle: &mut Oracle,
        access: Option<&Access>,
    ) -> Result<()> {
        let replace = &mut |oracle: &mut Oracle, at| replace_with(stubs, oracle, at);
        lend(oracle, replace, |oracle| self.fire(oracle, access))
    }
}

/// A stub is not in force inside itself, so it can call the function that it stands for.
fn replace_with(stubs: &mut [&mut Hook], oracle: &mut Oracle, at: Address) -> Result<()> {
    let (mut called, mut others) = (None, SmallVec::<[&mut Hook; 16]>::new());
    for stub in stubs {
        if called.is_none() && stub.canonical(oracle) == at && stub.is_resident(oracle) {
            called = Some(stub);
        } else {
            others.push(stub);
        }
    }
    let Some(called) = called else { return Ok(()) };
    called.fire_among(&mut others, oracle, None)?;
    if oracle.is_at(at) { oracle.return_now() } else { Ok(()) }
}

fn stubs_among<'h, 'a: 'h>(
    hooks: impl IntoIterator<Item = &'h mut Hook<'a>>,
) -> SmallVec<[&'h mut Hook<'a>; 16]> {
    hooks.into_iter().filter(|hook| hook.is_stub()).collect()
}

/// Callbacks for [`Oracle::run_with`]. They can borrow the caller's own variables, and get the
/// whole oracle to read, write, call or snapshot. Addresses match through every mirror.
/// Inside a call that a hook makes, functions are still replaced, and no other hook fires.
///
/// Public, through `sameframe`.
#[derive(Default)]
pub struct Hooks<'a> {
    hooks: Vec<Hook<'a>>,
    breakpoints: OnceCell<Arc<Breakpoints>>,
    has_stubs: bool,
}

impl<'a> Hooks<'a> {
    /// No hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls back before the instruction at `address` runs.
    pub fn before(
        &mut self,
        address: u32,
        callback: impl FnMut(&mut Oracle) -> Result<()> + 'a,
    ) -> HookId {
        self.add(address, Action::Code { timing: Timing::Before, callback: Box::new(callback) })
    }

    /// Calls back when the function that starts at `function` has returned, by whatever path.
    pub fn on_return(
        &mut self,
        function: u32,
        callback: impl FnMut(&mut Oracle) -> Result<()> + 'a,
    ) -> HookId {
        self.add(function, Action::Code { timing: Timing::OnReturn, callback: Box::new(callback) })
    }

    /// Calls back instead of running `function`, then returns to its caller. See
    /// [`Oracle::argument`] and [`Oracle::set_result`].
    pub fn replace(
        &mut self,
        function: u32,
        callback: impl FnMut(&mut Oracle) -> Result<()> + 'a,
    ) -> HookId {
        self.has_stubs = true;
        self.add(function, Action::Code { timing: Timing::Instead, callback: Box::new(callback) })
    }

    /// Calls back after anything reads a byte of `range`, DMA included.
    pub fn on_read(
        &mut self,
        range: Range<u32>,
        callback: impl FnMut(&mut Oracle, &Access) -> Result<()> + 'a,
    ) -> HookId {
        self.watch(AccessKind::Read, range, Box::new(callback))
    }

    /// Calls back after anything writes a byte of `range`, DMA included.
    pub fn on_write(
        &mut self,
        range: Range<u32>,
        callback: impl FnMut(&mut Oracle, &Access) -> Result<()> + 'a,
    ) -> HookId {
        self.watch(AccessKind::Write, range, Box::new(callback))
    }

    /// Lets a hook fire only while memory at `at` holds `code`: that is, while the right overlay
    /// is resident.
    pub fn require_code(&mut self, hook: HookId, at: u32, code: &[u8]) {
        if let Some(hook) = self.hooks.iter_mut().find(|known| known.id == hook) {
            hook.required_code = Some((at, code.to_vec()));
        }
    }

    /// Removes a hook or watch.
    pub fn remove(&mut self, hook: HookId) {
        self.hooks.retain(|known| known.id != hook);
        self.breakpoints.take();
    }

    /// How often a hook has fired.
    pub fn hits(&self, hook: HookId) -> u64 {
        self.hooks.iter().find(|known| known.id == hook).map_or(0, |hook| hook.hits)
    }

    /// The addresses of the hooks and watches that have not fired: often a sign of a wrong address.
    pub fn never_fired(&self) -> Vec<u32> {
        self.hooks.iter().filter(|hook| hook.hits == 0).map(|hook| hook.address).collect()
    }

    fn watch(
        &mut self,
        kind: AccessKind,
        range: Range<u32>,
        callback: AccessCallback<'a>,
    ) -> HookId {
        let length = range.end.saturating_sub(range.start);
        self.add(range.start, Action::Access { kind, length, callback })
    }

    #[inline]
    fn fire(&mut self, index: usize, oracle: &mut Oracle, access: Option<&Access>) -> Result<()> {
        if !self.has_stubs {
            return self.hooks[index].fire(oracle, access);
        }
        let (earlier, rest) = self.hooks.split_at_mut(index);
        let (own, later) = rest.split_at_mut(1);
        own[0].fire_among(&mut stubs_among(earlier.iter_mut().chain(later)), oracle, access)
    }

    fn add(&mut self, address: Address, action: Action<'a>) -> HookId {
        let id = HookId(unique_tag());
        self.hooks.push(Hook {
            id,
            address,
            canonical: None,
            required_code: None,
            hits: 0,
            action,
        });
        self.breakpoints.take();
        id
    }
}

/// A tag for [`Tooling::await_return`] that no other observer has.
pub(crate) fn unique_tag() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Observer for Hooks<'_> {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        if self.hooks.is_empty() {
            return;
        }
        plant(self.breakpoints.get_or_init(|| {
            let mut breakpoints = Breakpoints::default();
            for hook in &self.hooks {
                match hook.action {
                    Action::Code { .. } => breakpoints.traps.push(hook.address),
                    Action::Access { kind, length, .. } => {
                        breakpoints.watches.push(Watch { start: hook.address, length, kind });
                    }
                }
            }
            Arc::new(breakpoints)
        }));
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        for index in 0..self.hooks.len() {
            let hook = &mut self.hooks[index];
            if hook.canonical(oracle) != at || !hook.is_resident(oracle) || !oracle.is_at(at) {
                continue;
            }
            match hook.action {
                Action::Code { timing: Timing::Before, .. } => self.fire(index, oracle, None)?,
                Action::Code { timing: Timing::OnReturn, .. } => oracle.await_return(hook.id.0),
                _ => {}
            }
        }
        Ok(())
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        if !self.has_stubs {
            return Ok(());
        }
        replace_with(&mut stubs_among(&mut self.hooks), oracle, at)
    }

    fn has_stubs(&self) -> bool {
        self.has_stubs
    }

    fn may_call(&self) -> bool {
        true
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        let index = self.hooks.iter().position(|hook| hook.id.0 == tag);
        index.map_or(Ok(()), |index| self.fire(index, oracle, None))
    }

    #[inline]
    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        for index in 0..self.hooks.len() {
            let hook = &mut self.hooks[index];
            let start = hook.canonical(oracle);
            if let Action::Access { kind, length, .. } = hook.action
                && kind == access.kind
                && access.overlaps(start, length)
                && hook.is_resident(oracle)
            {
                self.fire(index, oracle, Some(access))?;
            }
        }
        Ok(())
    }
}
