//! Makes a recording's decisions again.
//!
//! Today's code may ask in another order than the recorded code did, or ask more. So a call first gets the
//! answers that the same decision got, in their order, and otherwise the last answer before it.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_core::platform::{Scene, Scope, Windows};
use deskhand_core::{Budget, Clock};
use deskhand_protocol::{Cancel, Result};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value as Json;

use super::anonymous::Anonymizer;
use super::decision::{Decision, Describe};
use super::line::{self, BEGIN, Line};
use super::seam::{Answer, Intercept, Seam};
use crate::mac::Mac;
use crate::raw::System;

/// Longer than any decision took on the Mac.
const NO_HURRY: Duration = Duration::from_secs(3600);

/// What a replay found.
#[derive(Debug, Default)]
pub struct Replay {
    /// How the desktop changed, which calls failed, and where today's code decides otherwise.
    pub story: Vec<String>,
    pub compared: usize,
    pub differences: usize,
}

struct Player {
    clock: Clock,
    answers: Mutex<Answers>,
    anonymizer: Mutex<Anonymizer>,
}

#[derive(Default)]
struct Answers {
    of_decision: HashMap<String, VecDeque<Line>>,
    latest: HashMap<String, Line>,
}

impl Intercept for Player {
    fn call<T: Answer>(
        &self,
        name: &str,
        with: Json,
        _: impl FnOnce(&dyn System) -> T,
        _: impl FnOnce(&T, &mut Anonymizer) -> T,
    ) -> Option<T> {
        let (key, mut answers) = (Line::key(name, &with), self.answers.lock());
        let own = answers.of_decision.get_mut(&key).and_then(VecDeque::pop_front);
        let line = own.or_else(|| answers.latest.get(&key).cloned())?;
        // How long a failure took tells a busy app from one without accessibility.
        self.clock.sleep(Duration::from_micros(line.took));
        T::deserialize(line.answer()).ok()
    }

    fn anonymizer(&self) -> MutexGuard<'_, Anonymizer> {
        self.anonymizer.lock()
    }
}

struct Run {
    player: Arc<Player>,
    mac: Mac,
    started: Instant,
    scene: Arc<Scene>,
    /// The last scene that the story has told.
    told: Vec<String>,
    replay: Replay,
}

pub fn replay(file: &Path) -> Result<Replay> {
    let clock = Clock::simulated();
    let player =
        Arc::new(Player { clock: clock.clone(), answers: Mutex::default(), anonymizer: Mutex::default() });
    let mac = Mac::new(Arc::new(Seam(player.clone())));
    let mut run = Run {
        player,
        mac,
        started: clock.now(),
        scene: Arc::default(),
        told: Vec::new(),
        replay: Replay::default(),
    };
    let mut begun: HashMap<usize, Vec<Line>> = HashMap::new();
    for (index, line) in line::read(file)?.into_iter().enumerate() {
        if line.call == BEGIN {
            begun.insert(line.thread, Vec::new());
        } else if let Ok(decision) = serde_json::from_value(line.with.clone()) {
            run.decide(decision, index + 1, &line, begun.remove(&line.thread).unwrap_or_default());
        } else {
            run.note(&line);
            if let Some(calls) = begun.get_mut(&line.thread) {
                calls.push(line.clone());
            }
            run.player.answers.lock().latest.insert(Line::key(&line.call, &line.with), line);
        }
    }
    Ok(run.replay)
}

impl Run {
    fn tell(&mut self, line: &Line, what: String) {
        self.replay.story.push(format!("{:8.3} s  {what}", line.at as f64 / 1e6));
    }

    fn note(&mut self, line: &Line) {
        // Elements lack attributes all the time, which is no news.
        let is_failure = line.answer().get("Err").is_some() && line.call != "ask";
        let is_slow = line.took > 500_000;
        if line.call == "os_version" || is_failure || is_slow {
            let answer: String = line.answer().to_string().chars().take(120).collect();
            self.tell(line, format!("{} gave {answer} in {} ms", line.call, line.took / 1000));
        }
    }

    fn decide(&mut self, decision: Decision, number: usize, line: &Line, calls: Vec<Line>) {
        let mut of_decision: HashMap<_, VecDeque<_>> = HashMap::new();
        for call in calls {
            of_decision.entry(Line::key(&call.call, &call.with)).or_default().push_back(call);
        }
        self.player.answers.lock().of_decision = of_decision;
        let clock = &self.player.clock;
        clock.sleep(Duration::from_micros(line.at).saturating_sub(clock.since(self.started)));
        let now = self.make(decision, &Budget::new(NO_HURRY, Cancel::default(), clock.clone()));
        let now = now.unwrap_or_else(|error| Some(vec![format!("failed: {}", error.code.as_str())]));

        let Ok(recorded) = serde_json::from_value::<Vec<String>>(line.answer().clone()) else {
            return self.tell(line, format!("{decision:?} was not finished: {}", line.answer()));
        };
        if matches!(decision, Decision::Scene) && recorded != self.told {
            let changes = changes(&self.told, &recorded);
            self.tell(line, format!("the scene changed{changes}"));
            self.told = recorded.clone();
        }
        self.replay.compared += 1;
        if now.as_ref() != Some(&recorded) {
            self.replay.differences += 1;
            let changes = changes(&recorded, &now.unwrap_or_default());
            self.tell(line, format!("DIFFERENT: {decision:?} on line {number} (- recorded, + now){changes}"));
        }
    }

    fn make(&mut self, decision: Decision, budget: &Budget) -> Result<Option<Vec<String>>> {
        Ok(match decision {
            Decision::Scene => {
                self.scene = self.mac.read_scene(budget)?;
                self.scene.describe()
            }
            Decision::Recipient(point) => self.mac.recipient(point, &self.scene, budget)?.describe(),
            Decision::Tree { surface, off_screen, only_menus, max_nodes } => {
                let Some(surface) = self.scene.surface(surface) else { return Ok(None) };
                self.mac.read_tree(surface, Scope { off_screen, only_menus, max_nodes }, budget)?.describe()
            }
        })
    }
}

/// The lines that only one of two lists has.
fn changes(old: &[String], new: &[String]) -> String {
    let gone = old.iter().filter(|line| !new.contains(line)).map(|line| format!("\n            - {line}"));
    let come = new.iter().filter(|line| !old.contains(line)).map(|line| format!("\n            + {line}"));
    gone.chain(come).collect()
}
