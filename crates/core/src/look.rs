//! Makes observations.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use deskhand_protocol::{Code, Error, Observe, Page, Rect, Reply, Result, Role, Selector, Stale, State};

use crate::Budget;
use crate::call::Call;
use crate::elements::{self, Elements, Wanted};
use crate::image::{self, Geometry};
use crate::observation::{Member, Observation, Recipe};
use crate::platform::{Platform, Readable, Surface, SurfaceKind};
use crate::queue::Turn;
use crate::view::View;

const PAGE_CHARS: usize = 6_000;
/// A look that took less than this may hold the queue on its next try. A slower one is of a hung app,
/// which must not stall others.
const QUICK: Duration = Duration::from_millis(500);
/// A window that is being dragged or resized cannot be observed; it gets this long to come to rest.
const RESTLESS: Duration = Duration::from_secs(3);
/// How long the window manager may take to give the focus to the next window.
const REFOCUS: Duration = Duration::from_millis(250);

/// One observation to make.
pub(crate) struct Look<'a> {
    pub recipe: Recipe,
    pub image: bool,
    pub query: Option<&'a str>,
    pub region: Option<Rect>,
    /// The ref of a text to read, and where to start.
    pub read: Option<(&'a str, usize)>,
    /// The observation from which the reply lists only the differences.
    pub since: Option<&'a Observation>,
    /// An app excluded from screenshots is an error, rather than shown by its elements.
    pub needs_pixels: bool,
}

impl<'a> Look<'a> {
    pub fn new(recipe: Recipe, image: bool) -> Self {
        Self { recipe, image, query: None, region: None, read: None, since: None, needs_pixels: false }
    }
}

impl Call<'_> {
    pub fn observe(&self, observe: &Observe) -> Result<Reply> {
        let recipe = Recipe {
            window: Some(self.view_for(&observe.window)?.select(&observe.window)?.id),
            elements: observe.elements.unwrap_or(true),
            max_elements: observe.max_elements,
            marks: observe.marks.unwrap_or(false),
        };
        let look = Look {
            query: observe.query.as_deref(),
            region: observe.region,
            read: observe.read.as_deref().map(|reference| (reference, observe.offset.unwrap_or(0))),
            ..Look::new(recipe, observe.screenshot.unwrap_or(observe.read.is_none()))
        };
        if self.client.zoom_only_looks && look.region.is_some() {
            return self.glance(&look, None).map(|(_, reply)| reply);
        }
        self.look(&look, None, |_| false)
    }

    /// Observes, and makes that the owner's newest observation. `binds` says whether an action without
    /// an id may use it. With no `turn`, it waits for running input and starts over if more came meanwhile.
    pub fn look(
        &self,
        look: &Look,
        turn: Option<&Turn>,
        binds: impl Fn(&Observation) -> bool,
    ) -> Result<Reply> {
        if turn.is_none() {
            self.await_rest(look.recipe)?;
        }
        let (seen, reply) = self.glance(look, turn)?;
        let mut observations = self.client.observations.lock();
        if look.region.is_none() {
            observations.unzoomed = Some((seen.window.clone(), seen.geometry));
        }
        let bound = binds(&seen) && !self.client.is_cli;
        observations.record(Arc::new(seen), bound);
        Ok(reply)
    }

    /// Reactivation needs the very same pixels again, and those of a transition never come back.
    fn await_rest(&self, recipe: Recipe) -> Result<()> {
        if !self.client.reactivate && !self.admit()?.confirms_actions() {
            return Ok(());
        }
        let selector = Selector { window_id: recipe.window, ..Selector::default() };
        let view = self.view_for(&selector)?;
        self.await_stillness(&view, view.select(&selector)?.id)
    }

    /// Observes without recording.
    pub fn glance(&self, look: &Look, turn: Option<&Turn>) -> Result<(Observation, Reply)> {
        let selector = Selector { window_id: look.recipe.window, ..Selector::default() };
        let (mut exclusive, mut retried, first) = (false, false, Instant::now());
        loop {
            let own_turn = turn.is_none().then(|| self.engine.queue.enter(&self.budget)).transpose()?;
            let view = self.view_for(&selector)?;
            let epoch = self.engine.epoch();
            let _own_turn = own_turn.filter(|_| exclusive);
            let started = Instant::now();
            let window = view.select(&selector)?;
            let gathered = self.gather(look, &view, window, epoch);
            let after = self.view()?;
            // A new title would refuse the next action. Some never rest, so it earns only one more try.
            let renamed = !retried && after.by_id(window.id).is_some_and(|now| now.title != window.title);
            if !renamed && self.engine.epoch() == epoch && same_stage(&view, &after, window, look.recipe) {
                let (mut seen, reply) = gathered?;
                return self.render(look, &view, &mut seen, reply).map(|reply| (seen, reply));
            }
            if exclusive && first.elapsed() > RESTLESS {
                return Err(Error::stale(
                    Stale::DesktopChanged,
                    "The window kept moving while it was observed. Try again.",
                ));
            }
            (exclusive, retried) = (started.elapsed() < QUICK, true);
        }
    }

    /// Nothing has the focus for a moment after a window closes, and a look at what is in front waits that out.
    fn view_for(&self, selector: &Selector) -> Result<View> {
        let started = Instant::now();
        self.budget.poll(|| {
            let view = self.view()?;
            let between =
                selector.is_empty() && view.scene.focused.is_none() && view.windows().any(|it| it.on_screen);
            Ok((!between || started.elapsed() > REFOCUS).then_some(view))
        })
    }

    /// Asks the app and the window system. The reply lacks its observation as yet.
    fn gather(&self, look: &Look, view: &View, window: &Surface, epoch: u64) -> Result<(Observation, Reply)> {
        let pixels = view.screenshots(window);
        if !pixels && look.needs_pixels {
            return Err(Error::new(
                Code::ScreenshotBlocked,
                "The app in front is excluded from screenshots. Use observe for its elements.",
            ));
        }
        let recipe = Recipe {
            elements: look.recipe.elements || !pixels && look.recipe.window.is_none(),
            ..look.recipe
        };
        let family = stage(view, window, recipe);
        let geometry = self.geometry(look, view, window, &family)?;
        let (platform, budget) = (self.platform(), &self.budget);
        let wanted = self.wanted(look, view);
        let shoot = || shoot(platform, look, view, &family, &geometry, budget);
        // The app answers for its tree while its image is made.
        let (shot, elements) = std::thread::scope(|scope| {
            if !recipe.elements {
                return (shoot(), None);
            }
            let shot = scope.spawn(shoot);
            let elements = elements::read(platform, &family, &wanted, budget);
            (shot.join().unwrap_or_else(|_| Err(Error::failed("The capture failed."))), Some(elements))
        });
        let (members, png) = shot?;
        let mut notes = Vec::new();
        let pictured = look.image && members.iter().any(|member| member.frame.is_some());
        if look.image && !pictured {
            let cause =
                if pixels { "The window is not on screen" } else { "The app is excluded from screenshots" };
            notes.push(format!("{cause}, so there is no image."));
        }
        let unread = matches!(elements, Some(Err(_)));
        let elements = match elements.transpose() {
            Ok(Some(None)) => {
                notes.push("This window has no accessibility tree: work by the image's pixels.".into());
                None
            }
            Ok(elements) => elements.flatten(),
            Err(error) if pictured && error.code != Code::Cancelled => {
                notes.push(format!("Partial result: the elements could not be read. {}", error.message));
                None
            }
            Err(error) => return Err(error),
        };

        let seen = Observation {
            id: crate::random_id(16)?,
            at: SystemTime::now(),
            epoch,
            recipe: look.recipe,
            window: window.clone(),
            family: members,
            focused: view.scene.focused,
            grabbed: view.scene.grabs != Default::default(),
            displays: view.scene.displays.clone(),
            geometry,
            elements,
            unread,
        };
        Ok((seen, Reply { notes, images: Vec::from_iter(png), ..Reply::default() }))
    }

    fn wanted<'a>(&self, look: &Look<'a>, view: &View) -> Wanted<'a> {
        Wanted {
            query: look.query,
            limit: look.recipe.max_elements.unwrap_or(view.policy.file.max_elements),
            everything: look.recipe.max_elements.is_some(),
            only_menus: false,
        }
    }

    fn geometry(&self, look: &Look, view: &View, window: &Surface, family: &[Readable]) -> Result<Geometry> {
        let display = view
            .scene
            .display_of(&window.bounds)
            .ok_or_else(|| Error::new(Code::Disabled, "There is no display."))?;
        // A tooltip comes and goes, and must not shift the coordinates when it does.
        // A global menu bar would stretch the image to the display's corner.
        let solid = family
            .iter()
            .filter(|surface| !matches!(surface.kind, SurfaceKind::Tooltip | SurfaceKind::MenuBar));
        let extent = solid.fold(window.bounds, |all, surface| all.union(&surface.bounds));
        let whole =
            Geometry::fit(display, if look.recipe.window.is_some() { extent } else { display.bounds });
        let Some(region) = look.region else { return Ok(whole) };
        let last = self.client.observations.lock().unzoomed.clone();
        let base = last
            .filter(|(was, _)| was.id == window.id && was.bounds == window.bounds)
            .map_or(whole, |(_, geometry)| geometry);
        let points = base.to_points(&region);
        let points = Rect::from_edges(
            points.x.floor(),
            points.y.floor(),
            points.right().ceil(),
            points.bottom().ceil(),
        );
        if !Rect::from(base.size).encloses(&region) || points.intersection(&extent).is_none() {
            let (width, height) = (base.size.width, base.size.height);
            return Err(Error::new(
                Code::CoordInvalid,
                format!("region must show part of the window, inside its {width}x{height} image."),
            ));
        }
        Ok(Geometry::fit(display, points))
    }

    fn render(&self, look: &Look, view: &View, seen: &mut Observation, mut reply: Reply) -> Result<Reply> {
        let within = look.region.map(|_| seen.geometry.rect);
        let before = look.since.and_then(|before| before.elements.as_ref());
        let listing = seen.elements.as_mut().map(|elements| {
            elements.list(
                &self.wanted(look, view),
                within,
                &seen.geometry,
                before,
                &mut self.client.observations.lock().refs,
            )
        });
        let listing = listing.unwrap_or_default();
        reply.notes.extend(listing.notes.into_iter().filter(|_| look.read.is_none()));
        if look.image && look.recipe.marks {
            let marked = listing.elements.iter().filter(|element| elements::is_marked(element));
            let marks: Vec<_> =
                marked.filter_map(|each| Some((each.bounds?, each.reference.as_str()))).collect();
            reply.images.extend(image::png(&seen.geometry, &seen.family, &marks)?);
        }
        let observation = deskhand_protocol::Observation {
            observation_id: seen.id.clone(),
            observed_at: deskhand_store::timestamp(),
            window: view.window(&seen.window),
            capture_geometry: seen.geometry.into(),
            elements: listing.elements,
            truncated: listing.truncated || seen.unread,
            changes: listing.changes,
            page: look
                .read
                .map(|(reference, offset)| self.page(view, seen.elements.as_ref(), reference, offset))
                .transpose()?,
        };
        Ok(Reply { observation: Some(observation), ..reply })
    }

    fn page(&self, view: &View, elements: Option<&Elements>, reference: &str, offset: usize) -> Result<Page> {
        let previous = self.client.observations.lock().latest();
        let earlier = previous.as_ref().and_then(|seen| seen.elements.as_ref());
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
            Role::Textbox | Role::Terminal if entry.node.value.is_some() => self
                .platform()
                .accessibility
                .text(surface, &entry.node.handle, offset, PAGE_CHARS, &self.budget),
            _ => elements::page(self.platform(), surface, entry, offset, PAGE_CHARS, &self.budget),
        }
    }
}

/// Captures a family, and makes its image unless that must wait for the marks.
fn shoot(
    platform: &Platform,
    look: &Look,
    view: &View,
    family: &[Readable],
    geometry: &Geometry,
    budget: &Budget,
) -> Result<(Vec<Member>, Option<Vec<u8>>)> {
    let member = |surface: &Readable| {
        let frame = (surface.on_screen && view.screenshots(surface))
            .then(|| platform.capture.capture(*surface, budget));
        // Frames that are not shown serve only the guard, which refuses a coordinate without one.
        let is_needed = look.image && !matches!(surface.kind, SurfaceKind::Attached | SurfaceKind::Tooltip);
        let frame = if is_needed { frame.transpose()? } else { frame.and_then(Result::ok) };
        Ok(Member { surface: (**surface).clone(), frame })
    };
    let members = family.iter().map(member).collect::<Result<Vec<_>>>()?;
    let png = if look.image && !look.recipe.marks { image::png(geometry, &members, &[])? } else { None };
    Ok((members, png))
}

/// What an observation shows. A screenshot of a dialog shows the window behind it too.
pub(crate) fn stage<'a>(view: &'a View, window: &'a Surface, recipe: Recipe) -> Vec<Readable<'a>> {
    view.family(if recipe.window.is_some() { window } else { view.root(window) })
}

/// Whether a capture made between two views shows what both have.
fn same_stage(before: &View, after: &View, window: &Surface, recipe: Recipe) -> bool {
    let layout = |view: &View| {
        let shown = stage(view, view.by_id(window.id)?, recipe);
        Some(
            shown
                .iter()
                .map(|each| (each.id, each.bounds, each.on_screen, each.program.process))
                .collect::<Vec<_>>(),
        )
    };
    before.scene.displays == after.scene.displays
        && layout(before) == layout(after)
        && (recipe.window.is_some() || after.front().is_some_and(|front| front.id == window.id))
}
