//! The sandbox behind the wire: requests in, replies out.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use kdrill::{Error, Progress, Sandbox, Setting, Source};
use kdrill_wire::{Effect, Home, Reply, Request, SESSION_FILE, Size, Visit};

use crate::keeping::Keeper;
use crate::opening::{self, Opening};
use crate::ui::{Dialog, Notice, Ui};
use crate::views;

/// Real time between ticks and between redraws while the clock runs.
const TICK_MILLISECONDS: u32 = 50;
const REDRAW_EVERY: Duration = Duration::from_millis(140);
/// Drawing visits every partition, and takes its time from the simulation.
const PARTITIONS_PER_REDRAW_PAUSE: u64 = 5_000;

pub(crate) struct App {
    pub(crate) sandbox: Sandbox,
    pub(crate) ui: Ui,
    pub(crate) effects: Vec<Effect>,
    keeper: Keeper,
    /// The work came from someone else with commands in it, so a solved drill is not the user's.
    is_guest: bool,
    size: Size,
    progress: Progress,
    sent: Sent,
}

/// What the page already has.
#[derive(Default)]
struct Sent {
    regions: BTreeMap<&'static str, String>,
    /// Real time since the views were drawn; none if they are known to be out of date.
    regions_age: Option<Duration>,
    partitions: u64,
    /// What waits for the prompt, and what was handed back.
    unrun: Option<[Vec<String>; 2]>,
    step: Option<usize>,
    editor: bool,
    solved: bool,
}

impl App {
    pub(crate) fn open(visit: Visit) -> Self {
        let Opening { mut sandbox, notice, provenance } = opening::open(&visit);
        sandbox.resize(visit.size.columns, visit.size.rows);
        let Visit { site, embedded, address, .. } = visit;
        let withdrawn =
            visit.unrun.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        Self {
            is_guest: provenance.other_work.map_or(visit.is_guest, |other| other.is_guest),
            keeper: Keeper::new(&sandbox, provenance),
            sandbox,
            ui: Ui { site, embedded, notice, link: address.link, withdrawn, ..Ui::default() },
            effects: Vec::new(),
            size: visit.size,
            progress: Progress::Working,
            // The prompt goes out first; the views follow with the next reply.
            sent: Sent { regions_age: Some(Duration::ZERO), ..Sent::default() },
        }
    }

    /// Opens other work. The present work stays among the saved.
    pub(crate) fn replace(&mut self, Opening { sandbox, notice, provenance }: Opening) {
        let Ui { site, embedded, link, draft, mut withdrawn, .. } = mem::take(&mut self.ui);
        withdrawn.extend(self.sandbox.cancel_queued());
        let link =
            link.filter(|_| provenance.other_work.is_some_and(|it| matches!(it.home, Home::Here)));
        self.ui = Ui { site, embedded, link, draft, withdrawn, notice, ..Ui::default() };
        self.is_guest = provenance.other_work.is_some_and(|other| other.is_guest);
        self.keeper = Keeper::new(&sandbox, provenance);
        self.sandbox = sandbox;
        self.sandbox.resize(self.size.columns, self.size.rows);
        self.effects.push(Effect::ClearTerminal);
    }

    pub(crate) fn handle(&mut self, request: Request) -> Reply {
        let elapsed = match request {
            Request::Tick { milliseconds } => Duration::from_millis(milliseconds.into()),
            _ => Duration::ZERO,
        };
        if !matches!(request, Request::Tick { .. } | Request::Keys(_)) {
            self.sent.regions_age = None;
        } else if matches!(request, Request::Keys(_)) && self.is_slow_to_draw() {
            // The next key would wait for the drawing, so that waits for a pause in the typing.
            self.sent.regions_age = self.sent.regions_age.and(Some(Duration::ZERO));
        }
        // A command may trap, so it waits until the page has the journal that holds it. A button
        // brings no command.
        let is_harmless =
            self.keeper.is_sent(&self.sandbox) && matches!(request, Request::Act { .. });
        if let Err(error) = self.take_in(request) {
            self.ui.notice = Some(error.into());
        }
        self.advance(elapsed, is_harmless || self.keeper.is_sent(&self.sandbox));
        self.reply()
    }

    fn take_in(&mut self, request: Request) -> Result<(), Error> {
        match request {
            Request::Open(_) | Request::Tick { .. } => {}
            Request::Keys(keys) => self.sandbox.type_in(keys.as_bytes()),
            Request::Chip(command) => {
                if let Some(place) = self.ui.withdrawn.iter().position(|it| *it == command) {
                    self.ui.withdrawn.remove(place);
                }
                self.sandbox.press_chip(&command);
            }
            Request::Resize(size) => {
                self.size = size;
                self.sandbox.resize(size.columns, size.rows);
            }
            Request::Act { action, value } => {
                if let Ok(action) = serde_json::from_str(&action) {
                    self.perform(action, value)?;
                }
            }
            Request::File { name, bytes } => self.add_file(&name, &bytes)?,
            Request::Edited(text) => {
                self.sent.editor = false;
                if let Some(file) = self.sandbox.editing()
                    && let Err(error) = self.sandbox.finish_edit(text.as_deref())
                {
                    // The editor opens again, so that a refused save loses nothing.
                    self.sent.editor = true;
                    let (text, problem) = (text.unwrap_or(file.text), error.to_string());
                    self.effects.push(Effect::Edit { path: file.path, text, problem });
                }
            }
            Request::Notice(text) => self.ui.notice = Some(Notice::Problem(text)),
            Request::Remark(text) => self.ui.notice = Some(Notice::Done(text)),
            Request::ShowWork(json) => {
                self.ui.notice = None;
                self.ui.dialog =
                    Some(Dialog::Work(serde_json::from_str(&json).unwrap_or_default(), None));
            }
            Request::ListCommands(saved) => {
                let bytes = Sandbox::list_commands(&saved)?.into_bytes();
                self.effects.push(Effect::Download { name: "commands.txt".into(), bytes });
            }
        }
        Ok(())
    }

    fn add_file(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let extension = |name: &'_ str| name.rsplit_once('.').map(|(_, end)| end.to_owned());
        let text = || String::from_utf8_lossy(bytes);
        let opened = match extension(name) {
            end if end == extension(SESSION_FILE) => Some(Sandbox::open(&text())?),
            Some(end) if end == "toml" => Some(opening::data_file(&text())?),
            _ => None,
        };
        let done = if let Some(sandbox) = opened {
            self.replace(Opening::shared(sandbox, Home::Imported, name.to_owned()));
            format!("Opened {name}. What you had open is in Your work.")
        } else if self.take_export(name, bytes) {
            return Ok(());
        } else {
            format!("Saved as {}.", self.sandbox.drop_file(name, bytes)?)
        };
        self.ui.notice = Some(Notice::Done(done));
        Ok(())
    }

    fn advance(&mut self, elapsed: Duration, may_run: bool) {
        self.keeper.pass(elapsed);
        self.sent.regions_age = self.sent.regions_age.map(|age| age + elapsed);
        let progress = if may_run { self.sandbox.advance(elapsed) } else { Progress::Working };
        // A busy command goes from working to waiting and back many times a second.
        let is_worth_drawing = progress == Progress::Idle || !self.is_slow_to_draw();
        if mem::replace(&mut self.progress, progress) != progress && is_worth_drawing {
            self.sent.regions_age = None;
            if progress == Progress::Idle {
                // No more time will pass, so the clock is stored now.
                self.keeper.pass(Duration::MAX);
            }
        }
    }

    pub(crate) fn reply(&mut self) -> Reply {
        let (keep, saved) = self.keeper.next(&self.sandbox).unzip();
        if self.sandbox.take_save_request().is_some() {
            let bytes = self.sandbox.save().into_bytes();
            self.effects.push(Effect::Download { name: SESSION_FILE.into(), bytes });
        }
        let step = self.sandbox.walkthrough().map(|place| place.step);
        if mem::replace(&mut self.sent.step, step) != step {
            self.effects.extend(step.map(Effect::Step));
        }
        let solved = self.sandbox.drill().is_some_and(|drill| drill.solved);
        if !mem::replace(&mut self.sent.solved, solved)
            && solved
            && !self.is_guest
            && let Setting::Scenario(Source::BuiltIn(id)) = &self.sandbox.start().setting
        {
            self.effects.push(Effect::Solved(id.clone()));
        }
        let editing = self.sandbox.editing();
        if !mem::replace(&mut self.sent.editor, editing.is_some())
            && let Some(file) = editing
        {
            self.effects.push(Effect::Edit {
                path: file.path,
                text: file.text,
                problem: String::new(),
            });
        }
        let mut regions = self.changed_regions();
        regions.extend(self.changed_queue());
        Reply {
            regions,
            effects: mem::take(&mut self.effects),
            saved,
            keep,
            tick_in: match self.progress {
                Progress::Working => Some(0),
                Progress::Waiting => Some(TICK_MILLISECONDS),
                Progress::Idle => None,
            },
        }
    }

    /// It follows every key, so it does not wait for the other regions, which are costly to draw.
    fn changed_queue(&mut self) -> Option<(String, String)> {
        self.ui.withdrawn.extend(self.sandbox.take_withdrawn());
        let unrun = [self.ui.withdrawn.clone(), self.sandbox.queued()];
        (self.sent.unrun.as_ref() != Some(&unrun)).then(|| {
            let [withdrawn, queued] = &*self.sent.unrun.insert(unrun);
            self.effects
                .push(Effect::Unrun(views::widgets::json([&withdrawn[..], queued].concat())));
            ("queue".to_owned(), views::queue::view(queued, withdrawn).0)
        })
    }

    fn changed_regions(&mut self) -> Vec<(String, String)> {
        let pause = REDRAW_EVERY * (1 + self.sent.partitions / PARTITIONS_PER_REDRAW_PAUSE) as u32;
        if self.sent.regions_age.is_some_and(|age| age < pause) {
            return Vec::new();
        }
        self.sent.partitions = self.sandbox.cluster().health().partitions;
        self.sent.regions_age = Some(Duration::ZERO);
        let mut changed = Vec::new();
        for (id, markup) in views::regions(&self.sandbox, &self.ui) {
            let sent = self.sent.regions.entry(id).or_default();
            if *sent != markup.0 {
                sent.clone_from(&markup.0);
                changed.push((id.to_owned(), markup.0));
            }
        }
        changed
    }

    fn is_slow_to_draw(&self) -> bool {
        self.sent.partitions >= PARTITIONS_PER_REDRAW_PAUSE
    }
}
