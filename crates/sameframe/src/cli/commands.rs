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
    ($($task:literal { $($variant:ident $module:ident)* })*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($($variant(Box<$module::Args>),)*)*
        }

        impl Command {
            pub fn run(self, output: &Output) -> Result<Exit> {
                match self {
                    $($(Self::$variant(args) => $module::run(*args, output),)*)*
                }
            }
        }

        /// Each task, with the names of its commands.
        const TASKS: &[(&str, &[&str])] = &[$(($task, &[$(stringify!($module)),*])),*];
    };
}

commands! {
    "Start" { Demo demo  Init init  Info info  Run run  Play play }
    "Look into a game" { Survey survey  Find find  Peek peek  Log log  Xrefs xrefs  Disasm disasm  Why why  Serve serve  Gdb gdb }
    "Compare a port" { Compare compare  Explore explore  Coverage coverage  Retime retime }
    "Check one function" { Call call  Capture capture  Check check }
    "Study the original" { Lint lint  Carry carry }
    "Other" { Port port  Vectors vectors  Completions completions  CoreHost core_host }
}

/// Lists a program's commands by task in its help, for which clap has no setting.
pub fn group_help(program: clap::Command) -> clap::Command {
    let (heading, literal) =
        (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let line = |name: &&str| {
        let about = program.find_subcommand(name).filter(|own| !own.is_hide_set())?.get_about()?;
        Some(format!("  {literal}{name:12}{literal:#} {about}\n"))
    };
    let section = |(task, names): &(&str, &[&str])| {
        format!(
            "{heading}{task}:{heading:#}\n{}\n",
            names.iter().filter_map(line).collect::<String>()
        )
    };
    let commands: String = TASKS.iter().map(section).collect();
    program.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{commands}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}
