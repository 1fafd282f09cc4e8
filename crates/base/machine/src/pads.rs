//! What the players hold, in one vocabulary for every console.

use serde::{Deserialize, Serialize};

macro_rules! buttons {
    ($($variant:ident $name:literal)*; $($disc:ident $disc_name:literal)*) => {
        /// A button of any console's pad, or one of [`Button::DISCS`]. A console ignores those that it lacks.
        ///
        /// Public, through `sameframe`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Button {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            $(#[doc = concat!("`", $disc_name, "`")] $disc,)*
        }

        impl Button {
            /// Every button of a pad, in the order in which they are written.
            pub const ALL: &[Button] = &[$(Self::$variant),*];

            /// While one of these is held on the first pad, the drive's lid is open. It closes on that disc.
            pub const DISCS: &[Button] = &[$(Self::$disc),*];

            /// Its name in pad scripts and on the port protocol.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    $(Self::$disc => $disc_name,)*
                }
            }
        }
    };
}

buttons! {
    Up "up" Down "down" Left "left" Right "right" Start "start"
    A "a" B "b" C "c" X "x" Y "y" Z "z" Mode "mode"
    Cross "cross" Circle "circle" Square "square" Triangle "triangle"
    L1 "l1" R1 "r1" L2 "l2" R2 "r2" L3 "l3" R3 "r3" Select "select" Analog "analog";
    Disc1 "disc1" Disc2 "disc2" Disc3 "disc3" Disc4 "disc4" Disc5 "disc5"
}

impl Button {
    /// The button of this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::with_discs().find(|button| button.name().eq_ignore_ascii_case(name))
    }

    fn with_discs() -> impl Iterator<Item = Self> {
        Self::ALL.iter().chain(Self::DISCS).copied()
    }
}

/// A set of buttons.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buttons(u32);

impl Buttons {
    /// Whether `button` is held.
    pub fn contains(self, button: Button) -> bool {
        self.0 >> button as u32 & 1 != 0
    }

    /// Holds `button` too.
    pub fn insert(&mut self, button: Button) {
        self.0 |= 1 << button as u32;
    }

    /// Whether nothing is held.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The buttons held.
    pub fn iter(self) -> impl Iterator<Item = Button> {
        Button::with_discs().filter(move |&button| self.contains(button))
    }
}

impl FromIterator<Button> for Buttons {
    fn from_iter<I: IntoIterator<Item = Button>>(buttons: I) -> Self {
        let mut set = Self::default();
        buttons.into_iter().for_each(|button| set.insert(button));
        set
    }
}

/// One pad.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pad {
    /// The buttons held.
    pub buttons: Buttons,
    /// The axes of [`Pad::STICK_NAMES`] as the console reads them: 0 is left or up, 255 right or
    /// down.
    pub sticks: [u8; 4],
}

impl Pad {
    /// The axes' names, in the order of [`Pad::sticks`].
    pub const STICK_NAMES: [&str; 4] = ["lx", "ly", "rx", "ry"];

    /// An axis at rest.
    pub const CENTRE: u8 = 128;

    /// A pad with these buttons held and the sticks at rest.
    pub fn holding(buttons: &[Button]) -> Self {
        Self { buttons: buttons.iter().copied().collect(), ..Self::default() }
    }
}

impl Default for Pad {
    fn default() -> Self {
        Self { buttons: Buttons::default(), sticks: [Self::CENTRE; 4] }
    }
}

/// The pads in the first and second port.
///
/// Public, through `sameframe`.
pub type Pads = [Pad; 2];
