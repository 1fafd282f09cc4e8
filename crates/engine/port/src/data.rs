//! What a port gives or is given for one field, and its form in JSON.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use sameframe_machine::Picture;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::Value;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

/// A field of any kind, as a port has it.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data<'a> {
    /// One number, or [`Value::Absent`].
    Number(Value),
    /// Any field with an address, in the console's layout.
    Bytes(Cow<'a, [u8]>),
    /// A struct is an object and an array a list. An object that is not live may be null.
    Tree(Cow<'a, Json>),
    /// What the port has drawn.
    Picture(Cow<'a, Picture>),
}

impl Data<'_> {
    /// A number, a struct or a list, with the members' names that serde gives it. Serde makes a
    /// float that is not finite absent; a [`Value`] in its place stays what it is.
    ///
    /// # Panics
    ///
    /// If the value has no form in JSON, such as a map whose keys are structs.
    pub fn of(value: &impl Serialize) -> Self {
        Self::number_or_tree(serde_json::to_value(value).expect("a field must have a form in JSON"))
    }

    /// A block of bytes.
    pub fn bytes(bytes: &[u8]) -> Data<'_> {
        Data::Bytes(Cow::Borrowed(bytes))
    }

    /// A picture.
    pub fn picture(picture: &Picture) -> Data<'_> {
        Data::Picture(Cow::Borrowed(picture))
    }

    /// The reverse of [`Data::of`], for what a port is given. Bytes read as a list of numbers.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        match self {
            Self::Tree(tree) => T::deserialize(&**tree),
            Self::Bytes(bytes) => T::deserialize(json!(bytes)),
            other => T::deserialize(json!(other)),
        }
        .map_err(|error| {
            let wanted = std::any::type_name::<T>();
            Error::new(ErrorKind::Port, format!("the value does not fit a `{wanted}`: {error}"))
        })
    }

    /// The same, without a copy.
    #[doc(hidden)]
    pub fn borrowed(&self) -> Data<'_> {
        match self {
            Self::Number(value) => Data::Number(*value),
            Self::Bytes(bytes) => Data::bytes(bytes),
            Self::Tree(tree) => Data::Tree(Cow::Borrowed(tree)),
            Self::Picture(picture) => Data::picture(picture),
        }
    }

    /// Reads a field's form in the protocol.
    #[doc(hidden)]
    pub fn from_json(json: Json) -> Result<Self, String> {
        let only_entry =
            json.as_object().filter(|map| map.len() == 1).and_then(|m| m.iter().next());
        match only_entry.map(|(key, value)| (key.as_str(), value)) {
            // A struct's only member may be called `bytes`, and be "NaN".
            Some(("bytes", value @ Json::String(text))) if Value::from_json(value).is_none() => {
                Ok(Self::Bytes(decode(text)?.into()))
            }
            Some(("picture", picture)) if picture.get("rgb").is_some() => {
                Ok(Self::Picture(Cow::Owned(read_picture(picture)?)))
            }
            _ => Ok(Self::number_or_tree(json)),
        }
    }

    fn number_or_tree(json: Json) -> Self {
        Value::from_json(&json).map_or(Self::Tree(Cow::Owned(json)), Self::Number)
    }
}

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(value) => value.serialize(serializer),
            Self::Tree(tree) => tree.serialize(serializer),
            Self::Bytes(bytes) => {
                serializer.collect_map([("bytes", BASE64_STANDARD.encode(bytes))])
            }
            Self::Picture(picture) => {
                let (width, height) = (picture.width, picture.height);
                let rgb = BASE64_STANDARD.encode(to_rgb(picture));
                json!({"picture": {"width": width, "height": height, "rgb": rgb}})
                    .serialize(serializer)
            }
        }
    }
}

/// Padding may be left out, and some libraries break the text into lines.
fn decode(text: &str) -> Result<Vec<u8>, String> {
    let decode =
        |text: &str| base64::prelude::BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('='));
    decode(text).or_else(|_| decode(&text.replace(['\r', '\n'], ""))).map_err(|error| {
        format!("its text is not base64: {}", error.to_string().trim_end_matches('.'))
    })
}

fn read_picture(json: &Json) -> Result<Picture, String> {
    let side = |name: &str| json[name].as_u64().and_then(|side| u32::try_from(side).ok());
    let (Some(width), Some(height), Some(rgb)) =
        (side("width"), side("height"), json["rgb"].as_str())
    else {
        return Err(r#"a picture must be like {"width":320,"height":224,"rgb":"BASE64"}"#.into());
    };
    from_rgb(width, height, &decode(rgb)?)
}

/// A picture from three bytes a pixel.
pub(crate) fn from_rgb(width: u32, height: u32, rgb: &[u8]) -> Result<Picture, String> {
    let needed = u128::from(width) * u128::from(height) * 3;
    if needed != rgb.len() as u128 {
        let length = rgb.len();
        return Err(format!("a picture of {width}x{height} needs {needed} bytes, not {length}"));
    }
    Ok(Picture { width, height, pixels: rgb.as_chunks().0.iter().map(pixel).collect() })
}

pub(crate) fn pixel(&[red, green, blue]: &[u8; 3]) -> u32 {
    u32::from_be_bytes([0, red, green, blue])
}

pub(crate) fn to_rgb(picture: &Picture) -> Vec<u8> {
    let rgb = |pixel: &u32| [(pixel >> 16) as u8, (pixel >> 8) as u8, *pixel as u8];
    picture.pixels.iter().map(rgb).collect::<Vec<_>>().into_flattened()
}
