//! PeterLemon/PSX's drawing programs, against their own screenshots and against PCSX-ReARMed.

use std::io::Cursor;
use std::path::Path;

use sameframe_formats::Game;
use sameframe_libretro::{Core, Settings};
use sameframe_machine::{Emulator, Machine, Pads, Picture, Stop};
use sameframe_ps1::{Options, PlayStation};
use sameframe_testkit::{Trial, game, peer, test};

const VSYNCS: u64 = 10;

/// Each program's name and SHA-1, and its screenshot's.
#[rustfmt::skip]
const WITH_SCREENSHOTS: [(&str, &str, &str); 12] = [
    ("MemoryTransfer16BPP", "24a9811c369bb685543ec55ae408ee0d3734a86d", "2c69f4bdc6b398a3bd8e4b60dc2242b9fe8cd189"),
    ("MemoryTransfer24BPP", "6de83ff0004f71c0f01dc24927daf55a4a27f179", "8a0a41c515be76fef7f9212d50ab19657788f88a"),
    ("ImageLoad", "626b4206a3f01b9b6487f71e287a4d3e563e7a81", "7cad184277a4fa79dd78ec5225c5a770b12c7aa6"),
    ("RenderRectangle16BPP", "145821c953ebca68d464c22eff58ce9e825ac62d", "9382b04284347823b3b31bafcb0a28540000ad4e"),
    ("RenderTextureRectangle15BPP", "6700f7de6e6078b7d00e537d4edd5ecfa8b80a6c", "90eede36fef7d55fa0ffbef24c0cd94a4b900938"),
    ("RenderTextureRectangleCLUT4BPP", "a0a377001a11cc8325b64959bae13bc6b57f28a7", "fcf06b936123f0d74dd417289116ada839d4946d"),
    ("RenderTextureRectangleCLUT8BPP", "05133e52d74397dc3fadaed00f196a2215fceb48", "7623e5ff46f8fe3444306dc1b746874667116191"),
    ("RenderTextureRectangleMASK15BPP", "9bf25ae0595b786fd4a0e0d1d00a7b46928d1a04", "68915df6dd94a965433b4463b099931a4c1363ff"),
    ("RenderTextureWindowRectangle15BPP", "c670f8eb017836070061f48852de16edf2abba3b", "ec4a10f3d3700d873b0585e5b8ee5a155014b1c5"),
    ("RenderTextureWindowRectangleCLUT4BPP", "e025acf3cae4cf9a3bc15b8161d00a356efcd77c", "ec4a10f3d3700d873b0585e5b8ee5a155014b1c5"),
    ("RenderTextureWindowRectangleCLUT8BPP", "85f40019b2507f4bdfc3579bfca8cf61aeb4afd2", "ec4a10f3d3700d873b0585e5b8ee5a155014b1c5"),
    ("RenderTextureWindowRectangleMASK15BPP", "e9930c6a7cab757dead1f5596ca45deefb6f8358", "4dc6a3326a3a82a7c2497fafbc80d3b1bb51323f"),
];

/// The screenshots of these were taken in an emulator whose sloping edges are not the console's.
#[rustfmt::skip]
const WITH_EDGES: [(&str, &str); 11] = [
    ("RenderLine16BPP", "0588aa02081a4d7201f5284a3c3812d8b5de3c9e"),
    ("RenderPolygon16BPP", "082f65ca9b4a89043e957c75e7e01ab286dfe579"),
    ("RenderPolygonClip16BPP", "1cc12e5cc659830ff8b7f1a5bc3c6d23a93bbf68"),
    ("RenderPolygonDither16BPP", "8d13097a901b119f291c7a0b740d7664f7c39ba2"),
    ("RenderRectangleClip16BPP", "274065e94c8607d58f17af76a248106f7cd7abb3"),
    ("RenderTexturePolygon15BPP", "11bc6d8b3cc6b3e1dadf56dfd69f1b5264bf1e89"),
    ("RenderTexturePolygonCLUT4BPP", "006ae9e196ff3cb54d2b92518e5b89dcb9c0a0e7"),
    ("RenderTexturePolygonCLUT8BPP", "293647483ac6f9189e363cfdadb7932f7a0c8286"),
    ("RenderTexturePolygonMASK15BPP", "aff95fc26d5ef5e07ffe98bfbf0cbc6cc427cb16"),
    ("RenderTexturePolygonClip15BPP", "bf336d8e40d9d23cd7f47c853b5062246f498e3a"),
    ("RenderTexturePolygon15BPPDither", "98445282d0c74678a96bdf4fe65bb8e58a602064"),
];

/// How the screenshots show each 5-bit level.
const LEVELS: [u8; 32] = [
    0, 23, 47, 63, 79, 95, 103, 111, 119, 127, 135, 143, 151, 159, 167, 175, 183, 191, 199, 207,
    211, 215, 219, 223, 227, 231, 235, 239, 243, 247, 251, 255,
];

pub fn tests() -> Vec<Trial> {
    let screenshots = WITH_SCREENSHOTS.map(|(name, program, screenshot)| {
        test(
            format!("{name}_matches_its_screenshot"),
            [program, screenshot].map(game),
            move |[program, screenshot]| {
                let is_true_colour = name.ends_with("24BPP") || name == "ImageLoad";
                let shown =
                    |byte: u8| if is_true_colour { byte } else { LEVELS[usize::from(byte >> 3)] };
                // The screenshots leave out the bottom rows.
                let (expected, got) = (read_png(&screenshot), picture(&program).pixels);
                let got =
                    got.iter().map(|pixel| u32::from_be_bytes(pixel.to_be_bytes().map(shown)));
                assert!(got.take(expected.len()).eq(expected));
            },
        )
    });
    // One test, because a process can hold one core at a time.
    let needs: [_; WITH_EDGES.len() + 1] = std::array::from_fn(|at| match WITH_EDGES.get(at) {
        Some((_, program)) => game(program),
        None => peer("pcsx_rearmed_libretro.so"),
    });
    let edges = test("lines_and_polygons_match_pcsx_rearmed", needs, |[programs @ .., core]| {
        let five_bits = |picture: Picture| {
            picture.pixels.iter().map(|pixel| pixel & 0xF8_F8F8).collect::<Vec<_>>()
        };
        let differing = WITH_EDGES.iter().zip(programs).filter(|(_, program)| {
            five_bits(picture(program)) != five_bits(peer_picture(&core, program))
        });
        assert_eq!(differing.map(|((name, _), _)| *name).collect::<Vec<_>>(), [""; 0]);
    });
    screenshots.into_iter().chain([edges]).collect()
}

fn picture(program: &Path) -> Picture {
    let mut machine = PlayStation::new(&Game::open(program).unwrap(), &Options::default()).unwrap();
    while machine.vsyncs() < VSYNCS {
        assert_eq!(machine.run(u64::MAX, false), Stop::Paused);
    }
    machine.picture().unwrap()
}

fn peer_picture(core: &Path, program: &Path) -> Picture {
    let settings = Settings::new(core, program);
    let scratch = tempfile::tempdir().unwrap();
    let mut core = Core::load(&settings, scratch.path()).unwrap();
    (0..3 * VSYNCS).for_each(|_| core.run_frame(&Pads::default()).unwrap());
    core.picture().unwrap()
}

fn read_png(path: &Path) -> Vec<u32> {
    let mut decoder = png::Decoder::new(Cursor::new(std::fs::read(path).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    bytes.chunks(channels).map(|rgb| u32::from_be_bytes([0, rgb[0], rgb[1], rgb[2]])).collect()
}
