//! What the static checks share: the code as a graph, and what each routine does to registers.
//!
//! Each routine is summarised by what it leaves in each byte of each register ([`summary`]).
//!
//! Left out: whether a path can really be taken, and registers saved other than on the stack, in
//! another register or at a fixed address.

pub(crate) mod code;
pub(crate) mod constants;
pub(crate) mod lanes;
pub(crate) mod loops;
pub(crate) mod lowering;
pub(crate) mod search;
pub(crate) mod state;
pub(crate) mod summary;
