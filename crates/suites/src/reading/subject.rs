//! The windows that are read.

use std::any::Any;

use clap::ValueEnum;
use deskhand_testkit::Desktop;

use crate::browser::Browser;
use crate::matrix::Toolkit;
use crate::matrix::form::Form;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Subject {
    Gtk3Factory,
    Gtk4Factory,
    Mousepad,
    Featherpad,
    Qt6,
    Swing,
    Chromium,
    Firefox,
    Writer,
}

/// A subject that runs until this is dropped.
pub struct Opened {
    /// Text that the window's title holds.
    pub title: &'static str,
    /// Text that the window shows once it is ready.
    pub sign: &'static str,
    _app: Box<dyn Any>,
}

impl Subject {
    pub(super) fn open(self, desktop: &Desktop) -> Opened {
        let opened = |title, sign, app: Box<dyn Any>| Opened { title, sign, _app: app };
        let editor = |program| {
            desktop.write("minutes.txt", paragraphs(120).join("\n"));
            opened("minutes.txt", "Item 1 ", Box::new(desktop.launch(program, &["minutes.txt"])))
        };
        let form = |toolkit| opened("Matrix form", "Urgent", Box::new(Form::open(desktop, toolkit)));
        let page = |browser: Browser| {
            let file = desktop.write("article.html", include_str!("article.html"));
            let process = browser.open(desktop, &format!("file://{}", file.display()));
            opened("Harbour news", "Subscribe", Box::new(process))
        };
        match self {
            Self::Gtk3Factory => opened("", "Page 1", Box::new(desktop.launch("gtk3-widget-factory", &[]))),
            Self::Gtk4Factory => opened("", "Page 1", Box::new(desktop.launch("gtk4-widget-factory", &[]))),
            Self::Mousepad => editor("mousepad"),
            Self::Featherpad => editor("featherpad"),
            Self::Qt6 => form(Toolkit::Qt6),
            Self::Swing => form(Toolkit::Swing),
            Self::Chromium => page(Browser::Chromium),
            Self::Firefox => page(Browser::Firefox),
            Self::Writer => {
                let body: String =
                    paragraphs(120).iter().map(|text| format!("<text:p>{text}</text:p>")).collect();
                desktop.write("minutes.fodt", include_str!("minutes.fodt").replace("$BODY", &body));
                opened("minutes.fodt", "Item 1 ", Box::new(desktop.office("writer", &["minutes.fodt"])))
            }
        }
    }
}

/// Several pages of text, in which no two paragraphs start or end alike.
fn paragraphs(count: usize) -> Vec<String> {
    let paragraph =
        |number| format!("Item {number} was about the café's größte Tür, and it closed with vote {number}.");
    (1..=count).map(paragraph).collect()
}
