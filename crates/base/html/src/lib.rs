//! Self-contained HTML pages and PNG pictures, with one look for every report.

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sameframe_machine::Picture;

const CONTENT_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A whole page around `body`. It loads nothing and runs no script.
///
/// The style sheet has the classes `same`, `differs`, `skipped` and `quiet` for text, and `card`.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main { (body) } }
        }
    };
    page.into_string()
}

/// A page that shows a terminal report as it is.
pub fn text_page(title: &str, text: &str) -> String {
    page(title, html! { h1 { (title) } pre.wrapped { (text) } })
}

/// The bytes of a PNG file. An empty picture gives one black pixel, since a PNG cannot be empty.
pub fn png(picture: &Picture) -> Vec<u8> {
    let black = Picture { width: 1, height: 1, pixels: vec![0] };
    let picture = if picture.pixels.is_empty() { &black } else { picture };
    let rgb: Vec<u8> =
        picture.pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&rgb));
    written.expect("a picture has as many pixels as its size says");
    file
}

/// An `<img>` that holds the picture.
pub fn image(picture: &Picture, description: &str) -> Markup {
    let data = base64::engine::general_purpose::STANDARD.encode(png(picture));
    html! { img.screen alt=(description) src={ "data:image/png;base64," (data) }; }
}
