//! The commands that put one question to a run. Their options and answers are in `sameframe-inspect`.

use std::path::Path;

use sameframe::Result;
use sameframe_inspect::{Ask, Playback};

use crate::output::{Exit, Output};
use crate::target::Overrides;

fn ask(target: &Path, question: &impl Ask, overrides: &Overrides, output: &Output) -> Result<Exit> {
    let scenario = overrides.load(target)?;
    let mut progress = output.progress(scenario.name(), None);
    let answer = question.ask(&mut Playback::new(&scenario, move |tick| progress.set(tick))?)?;
    output.warn(&answer.warnings);
    output.text(&answer.text);
    answer.json.iter().filter(|_| output.json).for_each(|line| output.result(line, ""));
    Ok(Exit::Done)
}

macro_rules! questions {
    ($($module:ident $question:ident $example:literal)*) => {$(
        pub mod $module {
            use sameframe_inspect::$module::$question;

            use super::*;

            #[derive(clap::Args)]
            #[command(about = sameframe_inspect::about::<$question>(), long_about = None, after_help = concat!("Example:\n  ", $example))]
            pub struct Args {
                /// A game or a scenario
                target: std::path::PathBuf,
                #[command(flatten)]
                question: $question,
                #[command(flatten)]
                overrides: Overrides,
            }

            pub fn run(args: Args, output: &Output) -> Result<Exit> {
                ask(&args.target, &args.question, &args.overrides, output)
            }
        }
    )*};
}

questions! {
    survey Survey "sameframe survey game.cue --out game.sym"
    find Find "sameframe find run.toml --rises right --falls left\n  sameframe find run.toml --equals 3@100 --equals 2@900"
    peek Peek "sameframe peek game.bin 0xFFD000..0xFFD040 --tick 900\n  sameframe peek run.toml x --history"
    log Log "sameframe log run.toml --calls play_sound\n  sameframe log game.cue --device gpu --tick 900"
    xrefs Xrefs "sameframe xrefs run.toml Update\n  sameframe xrefs game.bin 0xFFD000 --stride 64 --count 128"
    why Why "sameframe why run.toml --field x --tick 48\n  sameframe why game.bin --at 0xFFD008 --type i16 --tick 900"
    disasm Disasm "sameframe disasm game.bin 0x3A252\n  sameframe disasm run.toml Update..Update+0x40 --tick 100"
}
