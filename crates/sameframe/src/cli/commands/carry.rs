//! `sameframe carry`.

use std::path::PathBuf;

use sameframe::{Carry, Error, Result};
use sameframe_formats::declare_outputs;

use crate::output::{Exit, Output};

/// Find one version's functions and data in another that has no symbols
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe carry us.elf jp.elf --out jp.sym\n  \
                        sameframe carry s3.bin sk.bin --symbols s3.lst --show Obj_Monitor")]
pub struct Args {
    /// The version whose symbols are known
    old: PathBuf,
    /// The version to find them in
    new: PathBuf,
    /// OLD's symbols, in any known format. An ELF's own are used too
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// Write the symbols that were found, in splat's format
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Carry an address, such as Update+0x40, or a range inside one function, START..END
    #[arg(long, value_name = "WHERE")]
    at: Vec<String>,
    /// Print a function beside its new version
    #[arg(long, value_name = "FUNCTION")]
    show: Vec<String>,
    /// Carry the offsets of the struct that these lead to, such as player or '[menu],Update(0)'
    #[arg(long, value_name = "POINTERS")]
    offsets: Vec<String>,
    /// List every symbol
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_outputs(&args.out)?;
    let carry = Carry::between(&args.old, &args.symbols, &args.new)?;
    output.warn(carry.warnings());
    let questions = [&args.at[..], &args.show, &args.offsets];
    if !carry.has_symbols() && questions.iter().all(|asked| asked.is_empty()) {
        return Err(Error::bad_input(format!(
            "{} has no symbols to carry; give them with --symbols",
            args.old.display()
        )));
    }
    let (object, text) = carry.report(questions, args.all)?;
    if let Some(out) = &args.out {
        carry.write_symbols(out)?;
    }
    output.result(&object, text);
    Ok(Exit::Done)
}
