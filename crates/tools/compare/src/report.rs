//! A comparison as people read it: in a terminal, and as a page.

mod difference;
mod html;
mod plot;
mod text;

pub use html::{Section, report_page};
pub(crate) use plot::Series;
