//! One of the fake desktop's clipboards.

use std::sync::Arc;

use crate::ClipboardBackup;
use crate::platform::{Content, Format, Holding, Offer, Source};

#[derive(Default)]
pub struct FakeBoard {
    pub serial: u64,
    owner: Owner,
    /// What the host was last told to keep.
    pub backup: Option<ClipboardBackup>,
    /// Whether the app that copied fails to hand its content over.
    pub is_stuck: bool,
}

#[derive(Default)]
enum Owner {
    #[default]
    Nobody,
    App(u32, Arc<Content>),
    Deskhand(Offer),
}

pub fn content(text: &str, is_secret: bool) -> Arc<Content> {
    Arc::new(Content { formats: vec![Format { bytes: text.into(), ..Format::default() }], is_secret })
}

impl FakeBoard {
    pub fn copy(&mut self, pid: u32, text: &str, is_secret: bool) {
        self.set(Owner::App(pid, content(text, is_secret)));
    }

    pub fn clear(&mut self) {
        self.set(Owner::Nobody);
    }

    pub fn offer(&mut self, offer: Offer) {
        self.set(Owner::Deskhand(offer));
    }

    fn set(&mut self, owner: Owner) {
        self.serial += 1;
        self.owner = owner;
    }

    /// `names_processes` tells an X11 clipboard from a Mac's.
    pub fn holding(&self, names_processes: bool) -> Holding {
        let source = match self.owner {
            Owner::Nobody => Source::Empty,
            Owner::App(pid, _) if names_processes => Source::Process(pid),
            Owner::App(..) => Source::Unknown,
            Owner::Deskhand(_) => Source::Deskhand,
        };
        Holding { serial: self.serial, source }
    }

    pub fn content_for(&self, pid: u32, names_processes: bool) -> Option<Arc<Content>> {
        match &self.owner {
            Owner::Nobody => None,
            Owner::App(_, content) => Some(content.clone()),
            Owner::Deskhand(offer) => {
                let is_driven =
                    if names_processes { offer.driven.contains(&pid) } else { !offer.driven.is_empty() };
                if is_driven { offer.for_driven.clone() } else { offer.for_others.clone() }
            }
        }
    }
}
