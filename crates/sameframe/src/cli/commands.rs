//! The commands. Each module has its `Args`, whose documentation is its help, and its `run`.

use sameframe::Result;

use self::ask::{disasm, find, log, peek, survey, why, xrefs};
use crate::output::{Exit, Output};

mod ask;
mod call;
mod capture;
pub mod carry;
mod check;
mod compare;
mod completions;
mod core_host;
mod coverage;
mod demo;
mod explore;
mod gdb;
mod info;
mod init;
mod lint;
#[cfg_attr(not(feature = "window"), path = "commands/no_window.rs")]
mod play;
mod port;
mod retime;
mod run;
mod serve;
mod vectors;

macro_rules! commands {
    ($($variant:ident $module:ident)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant(Box<$module::Args>),)*
        }

        impl Command {
            pub fn run(self, output: &Output) -> Result<Exit> {
                match self {
                    $(Self::$variant(args) => $module::run(*args, output),)*
                }
            }
        }
    };
}

commands! {
    Demo demo
    Init init
    Info info
    Survey survey
    Find find
    Peek peek
    Log log
    Xrefs xrefs
    Disasm disasm
    Serve serve
    Run run
    Compare compare
    Explore explore
    Coverage coverage
    Why why
    Call call
    Capture capture
    Check check
    Lint lint
    Carry carry
    Retime retime
    Port port
    Play play
    Gdb gdb
    Vectors vectors
    Completions completions
    CoreHost core_host
}
