//! The sandbox behind the wire: requests in, replies out.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use kdrill::{Error, Progress, Sandbox, Setting, Source};
use kdrill_wire::{Effect, Reply, Request, SESSION_FILE, Size, Visit};

use crate::opening::{self, Opening};
use crate::ui::{Notice, Ui};
use crate::views;

/// Real time between ticks, redraws and saves while the clock runs.
const TICK_MILLISECONDS: u32 = 50;
const REDRAW_EVERY: Duration = Duration::from_millis(140);
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Storing blocks the main thread, so large work in which only the clock has moved waits longer.
const BYTES_PER_SAVE_PAUSE: usize = 250_000;
/// Drawing visits every partition, and takes its time from the simulation.
const PARTITIONS_PER_REDRAW_PAUSE: u64 = 5_000;

pub(crate) struct App {
    pub(crate) sandbox: Sandbox,
    pub(crate) ui: Ui,
    pub(crate) effects: Vec<Effect>,
    may_store: bool,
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
    journal_revision: Option<u64>,
    journal_age: Duration,
    journal_bytes: usize,
    step: Option<usize>,
    editor: bool,
    solved: bool,
}

impl App {
    pub(crate) fn open(visit: Visit) -> Self {
        let Opening { mut sandbox, notice, may_store } = opening::open(&visit);
        sandbox.resize(visit.size.columns, visit.size.rows);
        Self {
            sandbox,
            ui: Ui { site: visit.site, embedded: visit.embedded, notice, ..Ui::default() },
            effects: Vec::new(),
            may_store,
            size: visit.size,
            progress: Progress::Working,
            // The prompt goes out first; the views follow with the next reply.
            sent: Sent { regions_age: Some(Duration::ZERO), ..Sent::default() },
        }
    }

    /// Puts other work in place of the present one.
    pub(crate) fn replace(&mut self, sandbox: Sandbox) {
        self.sandbox = sandbox;
        self.sandbox.resize(self.size.columns, self.size.rows);
        self.ui =
            Ui { site: mem::take(&mut self.ui.site), embedded: self.ui.embedded, ..Ui::default() };
        self.may_store = true;
        self.sent.journal_revision = None;
        self.effects.push(Effect::ClearTerminal);
    }

    pub(crate) fn handle(&mut self, request: Request) -> Reply {
        let elapsed = match request {
            Request::Tick { milliseconds } => Duration::from_millis(milliseconds.into()),
            _ => Duration::ZERO,
        };
        if !matches!(request, Request::Tick { .. } | Request::Keys(_)) {
            self.sent.regions_age = None;
        }
        // A command may trap, so it waits until the page has the journal that holds it. A button
        // brings no command.
        let is_harmless = self.is_journal_sent() && matches!(request, Request::Act { .. });
        if let Err(error) = self.take_in(request) {
            self.ui.notice = Some(error.into());
        }
        self.advance(elapsed, is_harmless || self.is_journal_sent());
        self.reply()
    }

    fn take_in(&mut self, request: Request) -> Result<(), Error> {
        match request {
            Request::Open(_) | Request::Tick { .. } => {}
            Request::Keys(keys) => self.sandbox.type_in(keys.as_bytes()),
            Request::Chip(command) => self.sandbox.press_chip(&command),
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
            self.effects.push(Effect::Imported);
            self.replace(sandbox);
            format!("Opened {name}.")
        } else if self.take_export(name, bytes) {
            return Ok(());
        } else {
            format!("Saved as {}.", self.sandbox.drop_file(name, bytes)?)
        };
        self.ui.notice = Some(Notice::Done(done));
        Ok(())
    }

    fn advance(&mut self, elapsed: Duration, may_run: bool) {
        self.sent.journal_age += elapsed;
        self.sent.regions_age = self.sent.regions_age.map(|age| age + elapsed);
        let progress = if may_run { self.sandbox.advance(elapsed) } else { Progress::Working };
        if mem::replace(&mut self.progress, progress) != progress {
            self.sent.regions_age = None;
            if progress == Progress::Idle {
                self.sent.journal_revision = None;
            }
        }
    }

    fn is_journal_sent(&self) -> bool {
        self.sent.journal_revision == Some(self.sandbox.journal_revision())
    }

    pub(crate) fn reply(&mut self) -> Reply {
        let saved = self.work_to_keep();
        let step = self.sandbox.walkthrough().map(|place| place.step);
        if mem::replace(&mut self.sent.step, step) != step {
            self.effects.extend(step.map(Effect::Step));
        }
        let solved = self.sandbox.drill().is_some_and(|drill| drill.solved);
        if !mem::replace(&mut self.sent.solved, solved)
            && solved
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
        Reply {
            regions: self.changed_regions(),
            effects: mem::take(&mut self.effects),
            saved,
            may_store: self.may_store,
            tick_in: match self.progress {
                Progress::Working => Some(0),
                Progress::Waiting => Some(TICK_MILLISECONDS),
                Progress::Idle => None,
            },
        }
    }

    fn work_to_keep(&mut self) -> Option<String> {
        let pause = SAVE_EVERY * (1 + self.sent.journal_bytes / BYTES_PER_SAVE_PAUSE) as u32;
        if self.is_journal_sent() && self.sent.journal_age < pause {
            return None;
        }
        let saved = self.sandbox.save();
        self.sent.journal_revision = Some(self.sandbox.journal_revision());
        (self.sent.journal_age, self.sent.journal_bytes) = (Duration::ZERO, saved.len());
        Some(saved)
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
}
