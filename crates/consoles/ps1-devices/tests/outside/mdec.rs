//! Decoded blocks and frames against the console's.

use std::fs::{read, read_to_string};
use std::path::Path;

use sameframe_ps1_devices::Mdec;
use sameframe_testkit::{Trial, game, test};

use crate::{decoder, dump};

const HEART: &str = "a57e7ab765aeeeb8afeb6924a92caca27a5d462e";
const SUNSET: &str = "cf049b2ff8bc293f59d91edcdae8d74f43ffddaf";

pub fn tests() -> Vec<Trial> {
    vec![
        block("4bit", 0x2000_0000, "be88fe47710ef6fcd16659f9932f5272a7137c3f"),
        block("8bit", 0x2800_0000, "44c6b4189a00685d6e785c87cc3658b0d8dce7d0"),
        frame("15bit", 0x3800_0000, 16, "5200ed3ca50b8ccee7bff393da94eda6f52c60c6"),
        frame("24bit", 0x3000_0000, 24, "6ce328efb744759ac05046de4fde3cb31469060c"),
        with_decoder("step-by-step-log", ["02adebc1e89d04e17eb16a511a7f9f461f93d7ac"; 2], port),
    ]
}

fn with_decoder(
    name: &str,
    files: [&str; 2],
    body: impl FnOnce(Mdec, &Path, &Path) + Send + 'static,
) -> Trial {
    let tables =
        ["b0b4619f77a688d44883ebf8549904aed7ca864c", "793c651eb4d63fe05ef4c02babe519fca2ac96e8"];
    let needs = [tables[0], tables[1], files[0], files[1]].map(game);
    test(
        format!("mdec/{name}_matches_the_console"),
        needs,
        |[quantisers, cosines, input, output]| {
            body(
                decoder::with_tables(&read(quantisers).unwrap(), &read(cosines).unwrap()),
                &input,
                &output,
            );
        },
    )
}

fn block(name: &str, command: u32, log: &str) -> Trial {
    with_decoder(name, [HEART, log], move |mut mdec, input, log| {
        let log = read_to_string(log).unwrap();
        let rows = log.lines().filter_map(|line| Some(line.split_once(": ")?.1));
        let bytes =
            rows.flat_map(str::split_whitespace).map(|byte| u8::from_str_radix(byte, 16).unwrap());
        assert_eq!(
            decoder::decode(&mut mdec, command, &read(input).unwrap()),
            bytes.collect::<Vec<_>>()
        );
    })
}

/// The frame is sent to VRAM in strips that are one macroblock wide.
fn frame(name: &str, command: u32, strip: usize, picture: &str) -> Trial {
    with_decoder(&format!("frame-{name}"), [SUNSET, picture], move |mut mdec, input, picture| {
        let (output, expected) =
            (decoder::decode(&mut mdec, command, &read(input).unwrap()), dump::read(picture));
        assert_eq!(output.len(), 20 * strip * 240 * 2);
        let wrong = output.as_chunks().0.iter().enumerate().filter(|&(at, &bytes)| {
            let (x, y) = (at / (strip * 240) * strip + at % strip, at / strip % 240);
            u16::from_le_bytes(bytes) & 0x7FFF != expected[y * 1024 + x]
        });
        assert_eq!(wrong.count(), 0);
    })
}

/// Replays the log's writes to the data port, and compares its reads.
fn port(mut mdec: Mdec, log: &Path, _: &Path) {
    let log = read_to_string(log).unwrap();
    let words = |arrow: &'static str| {
        let values = log.lines().filter_map(move |line| line.strip_prefix(arrow));
        values.map(|value| u32::from_str_radix(value.trim(), 16).unwrap())
    };
    mdec.write_command(0x3800_0100);
    assert_eq!(mdec.status() | 1 << 28, 0xB604_00FF);
    words("MDEC_DATA <- 0x").for_each(|word| mdec.write_command(word));
    let expected: Vec<_> = words("MDEC_DATA -> 0x").collect();
    assert_eq!(expected.len(), 512);
    assert_eq!(expected.iter().filter(|&&word| mdec.read_data() != word).count(), 0);
}
