//! The recorded libgte calls and the GTE's console vectors are replayed by the outside tests of
//! `sameframe` and `sameframe-mips`. These need no outside data.

mod ee;
mod gte;
mod libgte;
