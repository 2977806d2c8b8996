//! The two browsers.

use clap::ValueEnum;
use deskhand_testkit::{Desktop, Process};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Browser {
    Chromium,
    Firefox,
}

impl Browser {
    pub(crate) fn open(self, desktop: &Desktop, url: &str) -> Process {
        match self {
            Self::Chromium => desktop.chromium(url),
            Self::Firefox => desktop.firefox(url),
        }
    }
}
