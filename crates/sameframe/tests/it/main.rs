//! The program and the library, as users meet them.

mod carry;
mod compare;
mod cores;
mod explore;
mod field;
mod functions;
mod harness;
mod info;
mod init;
mod inspect;
mod layers;
mod library;
mod limits;
mod lint;
mod old_states;
mod outputs;
mod pipe;
mod play;
mod playroom;
mod program;
mod public_api;
mod scenarios;
mod serve;
mod timing;
mod tube;
mod why;
