//! Keeping stubs in force inside the calls that a hook makes.
//!
//! A hook is given only the oracle, while the stubs around it belong to the observers that are
//! calling it. So those lend their stubs to this thread for as long as the hook runs.

use std::cell::RefCell;
use std::ptr::NonNull;

use sameframe_machine::Address;

use crate::{Oracle, Result};

/// Replaces the function at an address, if that is one of its own.
type Replace<'a> = dyn FnMut(&mut Oracle, Address) -> Result<()> + 'a;

struct Loan {
    /// Only compared, since a hook may run a second oracle.
    oracle: *const Oracle,
    /// `None` while it is being called.
    replace: Option<NonNull<Replace<'static>>>,
}

thread_local! {
    static LOANS: RefCell<Vec<Loan>> = const { RefCell::new(Vec::new()) };
}

/// Ends the newest loan, even on a panic.
struct EndOfLoan;

impl Drop for EndOfLoan {
    fn drop(&mut self) {
        LOANS.with_borrow_mut(Vec::pop);
    }
}

/// Does `work`, during which `replace` is asked at every stop of `oracle`.
#[allow(unsafe_code)]
pub(crate) fn lend<T>(
    oracle: &mut Oracle,
    replace: &mut Replace,
    work: impl FnOnce(&mut Oracle) -> T,
) -> T {
    // SAFETY: only the lifetime changes, and the pointer is dropped before this function returns.
    let replace = unsafe {
        std::mem::transmute::<NonNull<Replace<'_>>, NonNull<Replace<'static>>>(replace.into())
    };
    LOANS.with_borrow_mut(|loans| loans.push(Loan { oracle, replace: Some(replace) }));
    let _end = EndOfLoan;
    work(oracle)
}

/// Offers the arrival at `at` to each loan, oldest first, until one has replaced the function.
#[allow(unsafe_code)]
pub(crate) fn replace(oracle: &mut Oracle, at: Address) -> Result<()> {
    for index in 0..LOANS.with_borrow(Vec::len) {
        let taken = LOANS.with_borrow_mut(|loans| {
            let is_ours = std::ptr::eq(loans[index].oracle, oracle) && oracle.is_at(at);
            loans[index].replace.take_if(|_| is_ours)
        });
        let Some(mut replace) = taken else { continue };
        // SAFETY: the loan is in the list, so `lend` still holds the exclusive reference that this
        // came from, on this thread, and does not use it. Taking it out keeps a second from being made.
        let replaced = unsafe { replace.as_mut() }(oracle, at);
        LOANS.with_borrow_mut(|loans| loans[index].replace = Some(replace));
        replaced?;
    }
    Ok(())
}
