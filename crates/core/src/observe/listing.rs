//! Turns an observation into the part of a reply that the agent reads.

use deskhand_protocol::{Error, Reply, Result, Role, Stale, State};

use super::options::Options;
use crate::call::Call;
use crate::elements::{self, Elements, Passage};
use crate::image;
use crate::observation::Observation;
use crate::view::View;

/// How much text one `read` gives.
const PAGE_CHARS: usize = 6_000;

/// Gives the elements their refs, and adds them to the reply.
pub(super) fn complete(
    call: &Call,
    options: &Options,
    view: &View,
    observation: &mut Observation,
    mut reply: Reply,
) -> Result<Reply> {
    let within = options.region.map(|_| observation.geometry.rect);
    let before = options.since.and_then(|before| before.elements.as_ref());
    let listing = match &mut observation.elements {
        Some(elements) => {
            let refs = &mut call.client.observations.lock().refs;
            elements.list(&options.wanted(view), within, &observation.geometry, before, refs)
        }
        None => Default::default(),
    };
    if options.read.is_none() {
        reply.notes.extend(listing.notes);
    }
    if options.with_image && options.subject.marks {
        let marked = listing.elements.iter().filter(|element| elements::is_marked(element));
        let marks: Vec<_> = marked.filter_map(|each| Some((each.bounds?, each.reference.as_str()))).collect();
        reply.images.extend(image::png(&observation.geometry, &observation.family, &marks)?);
    }
    let page = match options.read {
        Some((reference, offset)) => {
            let passage = passage(call, view, observation.elements.as_ref(), reference, offset)?;
            if passage.cut_short {
                reply.notes.push("This text may be partial: the window has more than could be read. Scroll, and read again.".into());
            }
            Some(passage.page)
        }
        None => None,
    };
    reply.observation = Some(deskhand_protocol::Observation {
        observation_id: observation.id.clone(),
        observed_at: deskhand_store::timestamp(),
        window: view.window(&observation.window),
        capture_geometry: observation.geometry.into(),
        elements: listing.elements,
        truncated: listing.truncated || observation.unread,
        changes: listing.changes,
        page,
    });
    Ok(reply)
}

fn passage(
    call: &Call,
    view: &View,
    elements: Option<&Elements>,
    reference: &str,
    offset: usize,
) -> Result<Passage> {
    let previous = call.client.observations.lock().latest();
    let earlier = previous.as_ref().and_then(|observation| observation.elements.as_ref());
    let entry = [elements, earlier].into_iter().flatten().find_map(|elements| elements.by_ref(reference));
    let entry = entry.ok_or_else(|| elements::unknown_ref(reference))?;
    let surface = view
        .scene
        .surface(entry.source)
        .and_then(|surface| view.readable(surface))
        .ok_or(Stale::ElementChanged)?;
    if entry.node.states.has(State::Password) {
        return Err(Error::invalid("A password field is never read."));
    }
    match entry.node.role {
        Role::Textbox | Role::Terminal if entry.node.value.is_some() => {
            let page = call.platform().accessibility.text(
                surface,
                &entry.node.handle,
                offset,
                PAGE_CHARS,
                &call.budget,
            )?;
            Ok(Passage { page, cut_short: false })
        }
        _ => elements::page(call.platform(), surface, entry, offset, PAGE_CHARS, &call.budget),
    }
}
