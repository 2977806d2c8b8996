//! A synthetic desktop that records what reaches it.

use std::sync::Arc;
use std::time::Duration;

use deskhand_protocol::keys::Chord;
use deskhand_protocol::wire::{AgentHello, Owner};
use deskhand_protocol::{App, Error, Page, Permission, Point, Rect, Reply, Result, Size, WindowId};
use parking_lot::Mutex;
use serde_json::Value;

use crate::platform::*;
use crate::{Agent, Budget, Cancel, Engine, Store};

#[derive(Default)]
pub struct Desktop {
    pub scene: Scene,
    /// Whether something outside the scene lies over everything.
    pub covered: bool,
    /// The grey of every window.
    pub shade: u8,
    /// Each press, with the window that got it.
    pub presses: Vec<(WindowId, Point)>,
    pub scenes: usize,
    pub captures: usize,
    pub deaf: bool,
    /// Frames left of a transition, each of which brightens the windows.
    pub fading: u8,
    pub missing_permission: bool,
    pointer: Point,
}

pub struct Fake(pub Mutex<Desktop>);

pub struct Rig {
    pub engine: Arc<Engine>,
    pub fake: Arc<Fake>,
    pub store: Store,
    _home: tempfile::TempDir,
}

pub fn program(name: &str, pid: u32, started: u64) -> Arc<Program> {
    let app = App { name: name.into(), pid: Some(pid), ..App::default() };
    Arc::new(Program { app, process: Some(Process { pid, started }), executable: None })
}

impl Rig {
    /// Windows 0 and 1, of the granted apps `app0` and `app1`, on a display left of and above the origin.
    pub fn new(scale: f64) -> Self {
        let window = |id: u32| Surface {
            id: id.into(),
            kind: SurfaceKind::Window,
            program: program(&format!("app{id}"), u32::MAX - id, 0),
            parent: None,
            title: String::new(),
            bounds: Rect::new(-100 + 8 * id as i32, -60, 40, 30),
            on_screen: true,
            shows_other_apps: false,
        };
        let displays = vec![Display { id: 1, bounds: Rect::new(-120, -80, 120, 80), scale }];
        let scene =
            Scene { displays, surfaces: vec![window(0), window(1)], focused: Some(0), ..Scene::default() };
        let fake = Arc::new(Fake(Mutex::new(Desktop { scene, ..Desktop::default() })));
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), "allowed_apps = ['app0', 'app1']").unwrap();
        let store = Store::new(home.path().join("config.toml"), home.path().join("state"));
        Self {
            engine: Engine::new(Platform::from_one(fake.clone()), store.clone(), Box::new(())),
            fake,
            store,
            _home: home,
        }
    }

    pub fn agent(&self, name: &str) -> Agent {
        let hello = AgentHello {
            owner: Owner::Connection,
            name: name.into(),
            grants: Vec::new(),
            reactivate: false,
            zoom_only_looks: false,
        };
        self.engine.agent(hello, None)
    }

    /// Lets time pass for one owner's observation.
    pub fn age(&self, owner: &str, time: Duration) {
        for client in self.engine.clients.all().iter().filter(|client| client.name == owner) {
            client.observations.lock().age(time);
        }
    }
}

pub fn call(agent: &Agent, tool: &str, arguments: Value) -> Reply {
    agent.call(tool, arguments, &Cancel::default())
}

impl Desktop {
    fn under(&self, point: Point) -> Option<WindowId> {
        self.scene
            .surfaces
            .iter()
            .find(|surface| !self.covered && surface.bounds.contains(point))
            .map(|surface| surface.id)
    }
}

impl Session for Fake {
    fn is_locked(&self, _: &Budget) -> Result<bool> {
        Ok(false)
    }

    fn must_stay_running(&self) -> bool {
        false
    }

    fn permissions(&self) -> Result<Vec<Permission>> {
        let granted = !self.0.lock().missing_permission;
        Ok(vec![Permission {
            name: "Capture".into(),
            granted,
            required: true,
            remedy: "Allow Terminal.".into(),
            settings_url: None,
        }])
    }
}

impl Windows for Fake {
    fn scene(&self, _: &Budget) -> Result<Arc<Scene>> {
        let mut desktop = self.0.lock();
        desktop.scenes += 1;
        Ok(Arc::new(desktop.scene.clone()))
    }

    fn recipient(&self, point: Point, _: &Scene, _: &Budget) -> Result<Option<WindowId>> {
        Ok(self.0.lock().under(point))
    }

    fn caught_up(&self, _: &Surface, _: &Budget) -> Result<bool> {
        Ok(true)
    }

    fn activity(&self, _: &[&Surface], seen: u64, wait: Duration, _: &Budget) -> Result<u64> {
        let mut desktop = self.0.lock();
        let frames = u8::from(desktop.fading > 0 && !wait.is_zero());
        desktop.fading -= frames;
        desktop.shade += frames;
        Ok(seen + u64::from(frames))
    }

    fn arrange(&self, _: Permit<(Surface, WindowRequest)>, _: &Budget) -> Result<Outcome> {
        Ok(Outcome::Done)
    }
}

impl Capture for Fake {
    fn capture(&self, surface: Readable<'_>, _: &Budget) -> Result<Frame> {
        let mut desktop = self.0.lock();
        desktop.captures += 1;
        let side = |points: f64| (points * desktop.scene.displays[0].scale) as u32;
        let size = Size { width: side(surface.bounds.width), height: side(surface.bounds.height) };
        Ok(Frame {
            size,
            pixels: Box::new(vec![desktop.shade; (size.width * size.height * 4) as usize]),
            has_alpha: false,
        })
    }
}

impl Apps for Fake {
    fn installed(&self, _: &Budget) -> Result<Vec<Installed>> {
        Ok(Vec::new())
    }
    fn launch(&self, _: Permit<Installed>, _: &Budget) -> Result<()> {
        Ok(())
    }
}

impl Input for Fake {
    fn pointer(&self, _: &Budget) -> Result<Point> {
        Ok(self.0.lock().pointer)
    }
    fn chord_use(&self, _: &Chord, _: &Budget) -> Result<ChordUse> {
        Ok(ChordUse::App)
    }
    fn send(&self, permit: InputPermit, _: &Budget) -> Result<Outcome> {
        let now = permit.precondition().clone();
        let Some(InputRun::Events { events, .. }) = permit.redeem(&now)? else { return Ok(Outcome::Done) };
        let mut desktop = self.0.lock();
        for event in events {
            match event {
                Event::Move(point) => desktop.pointer = point,
                Event::Button { down: true, .. } => {
                    let press = (desktop.under(desktop.pointer).unwrap_or(WindowId::MAX), desktop.pointer);
                    desktop.presses.push(press);
                }
                _ => {}
            }
        }
        Ok(Outcome::Done)
    }

    fn release(&self, _: &[Held]) -> Result<()> {
        Ok(())
    }
}

impl Listener for Fake {
    fn listen(&self, _: &Chord, _: Sink) -> Result<()> {
        Ok(())
    }
    fn heartbeat(&self, _: &Budget) -> Result<()> {
        if self.0.lock().deaf { Err(Error::failed("No beat.")) } else { Ok(()) }
    }
}

impl Clipboard for Fake {
    fn abilities(&self) -> ClipboardAbilities {
        ClipboardAbilities { tells_readers_apart: true, keeps_offer_after_exit: false }
    }
    fn holding(&self, _: Board, _: &Budget) -> Result<Holding> {
        Ok(Holding { serial: 0, source: Source::Empty })
    }
    fn save(&self, _: Board, _: &Budget) -> Result<Content> {
        Ok(Content::default())
    }
    fn offer(&self, _: Board, _: Offer, _: u64, _: &Budget) -> Result<Option<u64>> {
        Ok(None)
    }
    fn empty_pastes(&self) -> u64 {
        0
    }
    fn text(&self, _: &Budget) -> Result<Option<String>> {
        Ok(None)
    }
    fn set_text(&self, _: Permit<String>, _: &Budget) -> Result<()> {
        Ok(())
    }
}

impl Accessibility for Fake {
    fn tree(&self, _: Readable<'_>, _: Scope, _: &Budget) -> Result<Result<Tree, NoTree>> {
        Ok(Err(NoTree::NotOffered))
    }
    fn nodes(&self, _: Readable<'_>, _: &[Handle], _: &Budget) -> Result<Vec<Option<Node>>> {
        Ok(Vec::new())
    }
    fn focused(&self, _: Readable<'_>, _: &Budget) -> Result<Option<Node>> {
        Ok(None)
    }
    fn text(&self, _: Readable<'_>, _: &Handle, _: usize, _: usize, _: &Budget) -> Result<Page> {
        Ok(Page::default())
    }
    fn hit_test(&self, _: Readable<'_>, _: &Handle, _: Point, _: &Budget) -> Result<Option<Hit>> {
        Ok(None)
    }
    fn traits(&self, _: &Surface, _: &Budget) -> AppTraits {
        AppTraits::default()
    }
    fn perform(&self, _: Permit<ElementRequest>, _: &Budget) -> Result<Outcome> {
        Ok(Outcome::Declined)
    }
}
