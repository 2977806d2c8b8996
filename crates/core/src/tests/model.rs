//! Random steps by several clients, against a model of the rules: a click is sent exactly when its
//! client has a fresh observation of its own and a live grant, and then at exactly the point meant.

use std::time::Duration;

use deskhand_protocol::person::Edit;
use deskhand_protocol::{Delivery, Point, Reply, WindowId};
use proptest::prelude::*;
use serde_json::json;

use super::fake::{Rig, call, program};
use super::seeded_runner;
use crate::Agent;
use crate::platform::{Display, Surface};

const CLIENTS: usize = 3;

#[derive(Clone, Debug)]
enum Step {
    Observe {
        client: usize,
        window: WindowId,
    },
    Screenshot {
        client: usize,
    },
    /// Uses the observation that `of` made `back` observations ago, or names none.
    Click {
        client: usize,
        of: usize,
        back: usize,
        named: bool,
    },
    Expire,
    Grant {
        window: WindowId,
        control: Option<bool>,
    },
    Stop,
    Resume,
    Move(WindowId),
    Retitle(WindowId),
    Restart(WindowId),
    Raise(WindowId),
    Cover(bool),
    Repaint,
    Rescale,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let (client, window) = (|| 0..CLIENTS, || 0..2u64);
    let look = || {
        prop_oneof![
            (client(), window()).prop_map(|(client, window)| (client, Step::Observe { client, window })),
            client().prop_map(|client| (client, Step::Screenshot { client })),
        ]
    };
    let other = prop_oneof![
        3 => (client(), client(), 0..2usize, any::<bool>()).prop_map(|(client, of, back, named)| Step::Click { client, of, back, named }),
        2 => look().prop_map(|(_, step)| step),
        2 => Just(Step::Expire),
        2 => (window(), prop::sample::select(&[None, Some(false), Some(true), Some(true)][..])).prop_map(|(window, control)| Step::Grant { window, control }),
        4 => (window(), 0..4).prop_map(|(window, kind)| [Step::Move, Step::Retitle, Step::Restart, Step::Raise][kind as usize](window)),
        4 => prop::sample::select(vec![Step::Stop, Step::Resume, Step::Resume, Step::Cover(true), Step::Cover(false), Step::Cover(false), Step::Repaint, Step::Rescale]),
    ];
    // Mostly a look and its click with something in between, since that is where the rules bite.
    let round = (look(), prop::collection::vec(other, 0..3), any::<bool>()).prop_map(
        |((client, look), between, named)| {
            [vec![look], between, vec![Step::Click { client, of: client, back: 0, named }]].concat()
        },
    );
    prop::collection::vec(round, 1..8).prop_map(|rounds| rounds.concat())
}

/// An observation, with the world as it was then.
#[derive(Clone)]
struct Look {
    id: String,
    window: Surface,
    displays: Vec<Display>,
    shade: u8,
    epoch: u32,
    /// Pixels of its image that show a point 4 points inside the window's corner.
    aim: Point,
    used: bool,
    expired: bool,
    binds: bool,
}

struct World {
    rig: Rig,
    agents: Vec<Agent>,
    looks: [Vec<Look>; CLIENTS],
    /// By window: whether it is granted, and then whether with control.
    grants: [Option<bool>; 2],
    stopped: bool,
    epoch: u32,
    sent: u32,
    refused: u32,
}

impl World {
    fn window(&self, id: WindowId) -> Surface {
        self.rig.desktop().scene.surface(id).unwrap().clone()
    }

    fn change(&self, id: WindowId, change: impl FnOnce(&mut Surface)) {
        change(self.rig.desktop().scene.surfaces.iter_mut().find(|surface| surface.id == id).unwrap());
    }

    fn note(&mut self, client: usize, reply: &Reply, binds: bool) {
        let Some(seen) = &reply.observation else { return };
        assert!(
            self.grants[seen.window.id as usize].is_some() && !self.stopped,
            "shown without a grant, or while stopped"
        );
        let (window, desktop) = (self.window(seen.window.id), self.rig.desktop());
        let (origin, scale) = (seen.capture_geometry.global_point_rect, desktop.scene.displays[0].scale);
        let aim = Point::new(
            (window.bounds.x + 4.0 - origin.x) * scale,
            (window.bounds.y + 4.0 - origin.y) * scale,
        );
        let (id, displays) = (seen.observation_id.clone(), desktop.scene.displays.clone());
        self.looks[client].push(Look {
            id,
            window,
            displays,
            shade: desktop.shade,
            epoch: self.epoch,
            aim,
            used: false,
            expired: false,
            binds,
        });
    }

    fn unbind(&mut self, client: usize) {
        self.looks[client].iter_mut().for_each(|look| look.binds = false);
    }

    fn is_fresh(&self, look: &Look) -> bool {
        let (window, desktop) = (self.window(look.window.id), self.rig.desktop());
        !(look.used || look.expired || self.stopped || desktop.covered)
            && self.grants[window.id as usize] == Some(true)
            && (look.epoch, look.shade, &look.window, &look.displays)
                == (self.epoch, desktop.shade, &window, &desktop.scene.displays)
            && desktop.scene.focused == Some(window.id)
    }

    fn click(&mut self, client: usize, of: usize, back: usize, named: bool) {
        let (of, back) = if named { (of, back) } else { (client, 0) };
        let Some(look) = self.looks[of].iter().rev().nth(back).cloned() else { return };
        let spends = of == client && back == 0 && (named || look.binds);
        let allowed = spends && self.is_fresh(&look);
        let arguments = json!({"action": "click", "x": look.aim.x, "y": look.aim.y, "observation_id": named.then_some(&look.id)});
        let reply = call(&self.agents[client], "computer", arguments);
        let presses = std::mem::take(&mut self.rig.desktop().presses);
        let meant = (look.window.id, Point::new(look.window.bounds.x + 4.0, look.window.bounds.y + 4.0));
        assert_eq!(presses, Vec::from_iter(allowed.then_some(meant)), "{:?}", reply.error);
        assert_eq!(
            (reply.delivery, reply.error.is_none()),
            (Some(if allowed { Delivery::Sent } else { Delivery::NotSent }), allowed)
        );
        if spends && let Some(look) = self.looks[client].last_mut() {
            look.used = true;
        }
        self.unbind(client);
        self.epoch += u32::from(allowed);
        *if allowed { &mut self.sent } else { &mut self.refused } += 1;
        self.note(client, &reply, allowed && look.binds);
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Observe { client, window } => self.note(
                client,
                &call(&self.agents[client], "observe", json!({"app": format!("app{window}")})),
                false,
            ),
            Step::Screenshot { client } => {
                self.unbind(client);
                self.note(
                    client,
                    &call(&self.agents[client], "computer", json!({"action": "screenshot"})),
                    true,
                );
            }
            Step::Click { client, of, back, named } => self.click(client, of, back, named),
            Step::Expire => {
                self.rig.clock.sleep(Duration::from_secs(61));
                self.looks.iter_mut().flatten().for_each(|look| look.expired = true);
            }
            Step::Grant { window, control } if self.grants[window as usize] != control => {
                let app = format!("app{window}");
                let edit =
                    control.map_or(Edit::Revoke { app: app.clone() }, |control| Edit::Grant { app, control });
                self.rig.engine.person().command(deskhand_protocol::person::Command::Edit(edit)).unwrap();
                self.grants[window as usize] = control;
                self.epoch += 1;
            }
            Step::Grant { .. } => {}
            Step::Stop => {
                self.rig.store.suspend().unwrap();
                (self.stopped, self.epoch) = (true, self.epoch + 1);
            }
            Step::Resume => {
                self.rig.store.resume().unwrap();
                self.stopped = false;
            }
            Step::Move(id) => self.change(id, |window| window.bounds.y += 2.0),
            Step::Retitle(id) => self.change(id, |window| window.title.push('*')),
            Step::Restart(id) => self.change(id, |window| {
                let process = window.program.process.unwrap();
                window.program = program(&window.program.app.name, process.pid, process.started + 1);
            }),
            Step::Raise(id) => {
                let scene = &mut self.rig.desktop().scene;
                scene.surfaces.sort_by_key(|surface| surface.id != id);
                scene.focused = Some(id);
            }
            Step::Cover(covered) => self.rig.desktop().covered = covered,
            Step::Repaint => {
                let mut desktop = self.rig.desktop();
                desktop.shade = 255 - desktop.shade;
            }
            Step::Rescale => {
                let display = &mut self.rig.desktop().scene.displays[0];
                display.scale = if display.scale == 2.0 { 1.0 } else { display.scale + 0.5 };
            }
        }
    }
}

#[test]
fn a_click_is_sent_exactly_with_a_fresh_observation_and_a_live_grant() {
    let totals = std::cell::Cell::new((0, 0));
    let result =
        seeded_runner(200).run(&(prop::sample::select(&[1.0, 1.5, 2.0][..]), steps()), |(scale, steps)| {
            let rig = Rig::new(scale);
            let agents = (0..CLIENTS).map(|client| rig.agent(&client.to_string())).collect();
            let mut world = World {
                rig,
                agents,
                looks: Default::default(),
                grants: [Some(true); 2],
                stopped: false,
                epoch: 0,
                sent: 0,
                refused: 0,
            };
            steps.into_iter().for_each(|step| world.take(step));
            totals.set((totals.get().0 + world.sent, totals.get().1 + world.refused));
            Ok(())
        });
    result.unwrap();
    let (sent, refused) = totals.get();
    assert!(sent > 100 && refused > 100, "the steps must try both outcomes: {sent} sent, {refused} refused");
}
