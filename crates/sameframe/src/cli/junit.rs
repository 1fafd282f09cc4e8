//! A suite's results as JUnit XML, in the form that Jenkins' `junit-10.xsd` allows.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use sameframe::{Error, Result};

use crate::output::Exit;
use crate::suite::JobResult;

pub fn report(results: &[(JobResult, Duration)]) -> Result<String> {
    let time = results.iter().map(|(_, time)| *time).sum();
    let mut suite = TestSuite::new("sameframe");
    suite.set_time(time);
    suite.add_test_cases(results.iter().map(|(result, time)| test_case(result, *time)));
    let mut report = Report::new("sameframe");
    report.set_time(time).add_test_suite(suite);
    let xml = report.to_string().map_err(Error::other)?;
    // The library also counts skipped cases on the root element, where the schema does not allow it.
    Ok(xml.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1))
}

fn test_case(result: &JobResult, time: Duration) -> TestCase {
    let mut status = match result.exit {
        Exit::Done => TestCaseStatus::success(),
        Exit::Differs => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Exit::Failed => TestCaseStatus::non_success(NonSuccessKind::Error),
        Exit::NothingChecked => TestCaseStatus::skipped(),
    };
    status.set_message(xml_text(&result.summary)).set_description(xml_text(&result.details));
    let mut case = TestCase::new(xml_text(&result.name), status);
    case.set_classname("sameframe").set_time(time);
    // A case that passed has no message, and what it covered must still be seen.
    if result.exit == Exit::Done {
        case.set_system_out(xml_text(&result.details));
    }
    case
}

/// XML cannot hold every character. The library lets U+FFFE and U+FFFF through, and drops tabs.
fn xml_text(text: &str) -> String {
    let allowed = |c: char| match c {
        '\n' => c,
        '\t' => ' ',
        _ if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(allowed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report_of(exit: Exit, text: &str) -> String {
        let text = || text.to_owned();
        let result = JobResult {
            name: text(),
            exit,
            is_excused: false,
            is_partial: false,
            summary: text(),
            details: text(),
        };
        report(&[(result, Duration::from_millis(1500))]).unwrap()
    }

    /// The attributes are those that Jenkins' `junit-10.xsd` lists for the two elements.
    #[test]
    fn the_totals_have_times_and_only_what_the_schema_allows() {
        let xml = report_of(Exit::NothingChecked, "a");
        for element in [
            r#"<testsuites name="sameframe" tests="1" failures="0" errors="0" time="1.500">"#,
            r#"<testsuite name="sameframe" tests="1" skipped="1" errors="0" failures="0" time="1.500">"#,
        ] {
            assert!(xml.contains(element), "{xml}");
        }
    }

    /// XML 1.0, section 2.2, has the characters that a document may hold.
    #[test]
    fn any_text_stays_text() {
        let xml = report_of(Exit::Failed, "<a>\0\x1B]b\u{FFFE}\u{FFFF}]]>");
        assert_eq!(xml.matches("&lt;a&gt;\u{FFFD}\u{FFFD}]b\u{FFFD}\u{FFFD}]]&gt;").count(), 3);
    }
}
