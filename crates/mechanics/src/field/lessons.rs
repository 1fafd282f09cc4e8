//! The tutorial menus, 75 to 85, which take their lines from events 2 to 4's message tables.
//!
//! On Mutation those tables are null, and the game would show whatever memory holds. The port
//! reports that there is no lesson. Outbreak and Quarantine are taken to be as Mutation.

use std::fmt;

use super::Volume;

const FIRST_EVENT: u8 = 2;
const RECORD_BYTES: u32 = 12;

/// Why a line cannot be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoLesson {
    /// The menu is not a tutorial.
    NotATutorial,
    /// The volume has no lessons.
    Absent {
        /// Where the original would read the record, through a null pointer.
        address: u32,
    },
    /// The event's table is shorter than that.
    NoSuchLine,
}

impl fmt::Display for NoLesson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotATutorial => f.write_str("no lesson: only menus 75 to 85 are tutorials"),
            Self::Absent { address } => write!(
                f,
                "no lesson: this volume has none, and the original reads {address:#x} through null"
            ),
            Self::NoSuchLine => f.write_str("no lesson: the event has no such line"),
        }
    }
}

impl std::error::Error for NoLesson {}

/// The lessons' lines, in whatever form the caller keeps them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lessons<Line> {
    tables: Option<[Vec<Line>; 3]>,
}

impl<Line> Lessons<Line> {
    /// `tables` gives the lines of events 2, 3 and 4, and is called only for the first volume.
    pub fn new(volume: Volume, tables: impl FnOnce() -> [Vec<Line>; 3]) -> Self {
        Self { tables: (volume == Volume::Infection).then(tables) }
    }

    /// Whether this volume has them.
    pub fn are_present(&self) -> bool {
        self.tables.is_some()
    }

    /// Line `number` of the event that `menu` teaches from.
    pub fn line(&self, menu: u16, number: u16) -> Result<&Line, NoLesson> {
        let event = match menu {
            75..=79 => 2,
            80..=83 => 3,
            84..=85 => 4,
            _ => return Err(NoLesson::NotATutorial),
        };
        let absent = NoLesson::Absent { address: RECORD_BYTES * u32::from(number) };
        let table = &self.tables.as_ref().ok_or(absent)?[usize::from(event - FIRST_EVENT)];
        table.get(usize::from(number)).ok_or(NoLesson::NoSuchLine)
    }
}
