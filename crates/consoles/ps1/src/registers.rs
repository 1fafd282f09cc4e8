//! The general registers that the calling convention gives a meaning to.

pub(crate) const ZERO: usize = 0;
pub(crate) const AT: usize = 1;
pub(crate) const V0: usize = 2;
pub(crate) const V1: usize = 3;
pub(crate) const A0: usize = 4;
pub(crate) const A1: usize = 5;
pub(crate) const T0: usize = 8;
pub(crate) const T1: usize = 9;
pub(crate) const T2: usize = 10;
pub(crate) const S0: usize = 16;
pub(crate) const T8: usize = 24;
pub(crate) const K0: usize = 26;
pub(crate) const GP: usize = 28;
pub(crate) const SP: usize = 29;
pub(crate) const FP: usize = 30;
pub(crate) const RA: usize = 31;
