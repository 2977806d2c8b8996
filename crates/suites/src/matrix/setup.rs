//! The four things that the matrix varies, and the choice of setups that covers every pair of their values.

use std::fmt;

use clap::ValueEnum;

/// One of the things that the matrix varies.
pub trait Dimension: ValueEnum + Copy + PartialEq {
    /// The value's name in the manual, which is its doc comment.
    fn label(self) -> String {
        self.to_possible_value()
            .and_then(|value| value.get_help().map(ToString::to_string))
            .unwrap_or_default()
    }

    /// The value's name on the command line.
    fn argument(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Toolkit {
    /// GTK 3
    Gtk3,
    /// GTK 4
    Gtk4,
    /// Qt 5
    Qt5,
    /// Qt 6
    Qt6,
    /// Chromium
    Chromium,
    /// Firefox
    Firefox,
    /// LibreOffice
    Office,
    /// Swing
    Swing,
    /// Tk
    Tk,
    /// SDL
    Sdl,
    /// Flatpak
    Flatpak,
}

impl Toolkit {
    /// Tk and SDL have no accessibility tree.
    pub fn has_elements(self) -> bool {
        !matches!(self, Self::Tk | Self::Sdl)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Scale {
    /// Scale 1
    #[value(name = "1")]
    One,
    /// Scale 1.25
    #[value(name = "1.25")]
    OneAndAQuarter,
    /// Scale 1.5
    #[value(name = "1.5")]
    OneAndAHalf,
    /// Scale 2
    #[value(name = "2")]
    Two,
}

impl Scale {
    pub fn factor(self) -> f64 {
        match self {
            Self::One => 1.0,
            Self::OneAndAQuarter => 1.25,
            Self::OneAndAHalf => 1.5,
            Self::Two => 2.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum WindowManager {
    /// Openbox
    Openbox,
    /// mutter
    Mutter,
    /// KWin
    Kwin,
    /// xfwm4
    Xfwm4,
    /// i3
    I3,
}

/// How the person has set up the keyboard and the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Input {
    /// US layout
    Us,
    /// French layout
    French,
    /// IBus composing Pinyin
    Ibus,
    /// fcitx5 composing Pinyin
    Fcitx5,
    /// Left-handed mouse
    LeftHanded,
}

impl Input {
    pub fn composes(self) -> bool {
        matches!(self, Self::Ibus | Self::Fcitx5)
    }
}

impl Dimension for Toolkit {}
impl Dimension for Scale {}
impl Dimension for WindowManager {}
impl Dimension for Input {}

/// One value of each dimension. The scenario runs once in each setup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    pub toolkit: Toolkit,
    pub scale: Scale,
    pub manager: WindowManager,
    pub input: Input,
}

impl Setup {
    /// A toolkit on the private desktop as it starts.
    pub fn plain(toolkit: Toolkit) -> Self {
        Self { toolkit, scale: Scale::One, manager: WindowManager::Openbox, input: Input::Us }
    }

    /// One setup for each toolkit and window manager, in which any two values of any two dimensions meet.
    ///
    /// The scales and the inputs are laid out as two orthogonal Latin squares of order five. There are only
    /// four scales, so one of them fills the fifth place.
    pub fn pairs() -> Vec<Self> {
        let scales = [Scale::One, Scale::OneAndAQuarter, Scale::OneAndAHalf, Scale::Two, Scale::One];
        let inputs = Input::value_variants();
        let mut setups = Vec::new();
        for (row, &toolkit) in Toolkit::value_variants().iter().enumerate() {
            for (column, &manager) in WindowManager::value_variants().iter().enumerate() {
                let (scale, input) = (scales[(row + 2 * column) % 5], inputs[(row + column) % 5]);
                setups.push(Self { toolkit, scale, manager, input });
            }
        }
        setups
    }
}

/// The arguments of `scripts/matrix` that run this setup alone.
impl fmt::Display for Setup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (toolkit, scale) = (self.toolkit.argument(), self.scale.argument());
        let (manager, input) = (self.manager.argument(), self.input.argument());
        write!(out, "--toolkit {toolkit} --scale {scale} --manager {manager} --input {input}")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_pair_of_values_meets_in_some_setup() {
        let sizes = [11, 4, 5, 5];
        let values = |setup: &Setup| {
            [setup.toolkit as usize, setup.scale as usize, setup.manager as usize, setup.input as usize]
        };
        let rows: Vec<_> = Setup::pairs().iter().map(values).collect();
        for first in 0..sizes.len() {
            for second in 0..first {
                let pairs: HashSet<_> = rows.iter().map(|row| (row[first], row[second])).collect();
                assert_eq!(pairs.len(), sizes[first] * sizes[second], "dimensions {first} and {second}");
            }
        }
    }
}
