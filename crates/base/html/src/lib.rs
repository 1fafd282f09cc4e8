//! Self-contained HTML pages and PNG pictures, with one look for every report.

use std::fmt::Display;

use base64::Engine;
use sameframe_machine::Picture;

/// Text as HTML shows it literally, in an element or a quoted attribute.
pub fn escape(text: impl Display) -> String {
    let mut escaped = String::new();
    for c in text.to_string().chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            // XML, which JUnit files are, has no way to write these.
            c if c.is_control() && c != '\n' && c != '\t' => escaped.push('\u{fffd}'),
            c => escaped.push(c),
        }
    }
    escaped
}

/// A whole page around `body`, which is HTML. It loads nothing and runs no script.
///
/// The style sheet has the classes `same`, `differs`, `skipped` and `quiet` for text, and `card`.
pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<main>\n{body}</main>\n</body>\n</html>\n",
        escape(title),
        include_str!("page.css")
    )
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
pub fn image(picture: &Picture, description: &str) -> String {
    let data = base64::engine::general_purpose::STANDARD.encode(png(picture));
    format!(
        "<img class=\"screen\" alt=\"{}\" src=\"data:image/png;base64,{data}\">",
        escape(description)
    )
}
