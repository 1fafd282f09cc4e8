//! DWARF's line programs.

use std::collections::{HashMap, HashSet};

use gimli::LineProgramHeader;
use sameframe_formats::Result;

use super::{Reader, Unit, damaged, each_unit, text};
use crate::lines::{FileId, LineTable};

pub(crate) fn read_lines(elf: &[u8]) -> LineTable {
    // Type units share their compilation unit's program.
    let (mut table, mut seen) = (LineTable::default(), HashSet::new());
    let outcome = each_unit(elf, |unit, _| {
        let Some(offset) = unit.line_program.as_ref().map(|program| program.header().offset().0)
        else {
            return Ok(());
        };
        if !seen.insert(offset) {
            return Ok(());
        }
        read_program(unit, &mut table).map_err(|error| error.at(format!(".debug_line+{offset:#x}")))
    });
    table.damage = outcome.err();
    table
}

fn read_program(unit: Unit, table: &mut LineTable) -> Result<()> {
    let Some(program) = unit.line_program.clone() else { return Ok(()) };
    let (mut rows, mut files) = (program.rows(), HashMap::new());
    let (mut open, mut sequence_start) = (None::<(u32, FileId, u32)>, None);
    while let Some((header, row)) = rows.next_row().map_err(damaged)? {
        let address = row.address() as u32;
        // The linker leaves the functions that it discarded at 0.
        let is_kept = *sequence_start.get_or_insert(address) != 0;
        if let Some((start, file, line)) = open.take().filter(|_| is_kept) {
            table.add(start..address, file, line)?;
        }
        if row.end_sequence() {
            sequence_start = None;
            continue;
        }
        let file = match files.get(&row.file_index()) {
            Some(&known) => known,
            None => table.file(&file_name(unit, header, row.file_index())?, None),
        };
        files.insert(row.file_index(), file);
        open = Some((address, file, row.line().map_or(0, |line| line.get() as u32)));
    }
    Ok(())
}

/// The path as the compiler was given it, without the folder that it ran in.
fn file_name<'a>(
    unit: Unit<'a>,
    header: &LineProgramHeader<Reader<'a>>,
    index: u64,
) -> Result<String> {
    let file = header.file(index).ok_or_else(|| damaged(format!("there is no file {index}")))?;
    let name = text(unit, file.path_name()).map_err(damaged)?;
    let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    match file.directory(header).filter(|_| file.directory_index() != 0 && !is_absolute) {
        Some(folder) => Ok(format!("{}/{name}", text(unit, folder).map_err(damaged)?)),
        None => Ok(name),
    }
}
