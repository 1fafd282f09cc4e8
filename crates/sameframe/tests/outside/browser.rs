//! The HTML report, as a real browser parses it.

use std::process::Command;

use sameframe_samples::tube;
use sameframe_testkit::{Trial, program, test};

use crate::program::Scratch;

pub fn tests() -> Vec<Trial> {
    vec![test(
        "a_browser_shows_the_report_and_keeps_names_as_text",
        [program("chromium")],
        |[chromium]| {
            let scratch = Scratch::with(&tube::FILES);
            scratch.write("fixed.bin", tube::FIXED_CARTRIDGE);
            scratch.write(
                "tube.toml",
                tube::SCENARIO.replace("\ntube_status =", "\n'<b id=x>status</b>' ="),
            );
            scratch
                .run(&[
                    "compare",
                    "tube.toml",
                    "--port-game",
                    "fixed.bin",
                    "--ticks",
                    "100",
                    "--report",
                    "r.html",
                ])
                .expect(1, &[]);

            let mut browser = Command::new(chromium);
            browser.args([
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-sync",
                "--dump-dom",
            ]);
            browser.args(["--disable-background-networking", "--disable-component-update"]);
            // Chromium refuses to start as root with its sandbox on.
            if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
                browser.arg("--no-sandbox");
            }
            browser
                .arg(format!("--user-data-dir={}", scratch.path("profile").display()))
                .arg(scratch.path("r.html"));
            let page = String::from_utf8(browser.output().unwrap().stdout).unwrap();
            assert!(
                page.contains("Differs on tick 48: &lt;b id=x&gt;status&lt;/b&gt;")
                    && !page.contains("<b id="),
                "{page:.2000}"
            );
            assert!(page.contains("src=\"data:image/png;base64,") && page.contains("bset d6"));
            let plots = page.matches("<svg").count();
            assert!(plots > 0 && plots == page.matches("differs from tick").count());
            assert!(page.split_once("The same on every tick").unwrap().1.contains("level_frame"));
        },
    )]
}
