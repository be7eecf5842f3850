//! The import dialog's state: the exports so far, and what they come to.

use std::collections::BTreeMap;

use kdrill::{Assumption, Error, Export, Import, Sandbox, Setting, Start};
use kdrill_wire::Home;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::opening::Opening;
use crate::ui::Dialog;

#[derive(Serialize, Deserialize)]
pub(crate) enum ImportAction {
    Show,
    /// The value is the text.
    Paste,
    Remove(usize),
    /// The value is what the user typed.
    Assume(Assumption),
    Open,
}

#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) pasted: String,
    pub(crate) files: Vec<Export>,
    pub(crate) typed: BTreeMap<Assumption, String>,
    /// Why something that was typed was not taken.
    pub(crate) faults: BTreeMap<Assumption, String>,
    /// None until there is something to read.
    pub(crate) outcome: Option<Result<Import, Error>>,
    /// The outcome is the open import with more exports or other assumptions, not another cluster.
    pub(crate) amends: bool,
}

impl Draft {
    fn read(&mut self, open: &Sandbox) {
        let paste = Export::new("the paste", &self.pasted);
        let paste = Some(paste).filter(|paste| !paste.text.trim().is_empty());
        let exports: Vec<_> = paste.into_iter().chain(self.files.iter().cloned()).collect();
        let amended = match &open.start().setting {
            Setting::Import(import) if exports.is_empty() => Some(Ok(Import::clone(import))),
            Setting::Import(import) => import.extended(&exports).transpose(),
            _ => None,
        };
        self.amends = amended.is_some();
        self.outcome = amended.or_else(|| (!exports.is_empty()).then(|| Import::read(&exports)));
        self.assume();
    }

    fn assume(&mut self) {
        self.faults.clear();
        let Some(Ok(import)) = &mut self.outcome else { return };
        // What was typed for earlier exports may no longer be asked.
        let asked: Vec<_> = import.assumptions().iter().map(|it| it.assumption).collect();
        for (&assumption, text) in self.typed.iter().filter(|(it, _)| asked.contains(it)) {
            if let Err(Error::Assumption { reason, .. }) = import.assume(assumption, text) {
                self.faults.insert(assumption, reason);
            }
        }
    }
}

impl App {
    pub(crate) fn import(&mut self, action: ImportAction, value: String) -> Result<(), Error> {
        let draft = &mut self.ui.draft;
        match (action, &draft.outcome) {
            (ImportAction::Show, _) => {
                draft.read(&self.sandbox);
                self.ui.dialog = Some(Dialog::Import);
            }
            (ImportAction::Paste, _) => {
                draft.pasted = value;
                draft.read(&self.sandbox);
            }
            (ImportAction::Remove(place), _) if place < draft.files.len() => {
                draft.files.remove(place);
                draft.read(&self.sandbox);
            }
            (ImportAction::Assume(assumption), _) => {
                draft.typed.insert(assumption, value);
                draft.assume();
            }
            (ImportAction::Open, Some(Ok(import))) if draft.faults.is_empty() => {
                let setting = Setting::Import(Box::new(import.clone()));
                let sandbox = if draft.amends {
                    self.sandbox.repeat_on(Start { setting, ..*self.sandbox.start() })?
                } else {
                    Sandbox::new(setting.into())?
                };
                self.ui.draft = Draft::default();
                self.replace(Opening::added(sandbox, Home::Imported));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes any file while the dialog is open, and otherwise one that describes a cluster.
    pub(crate) fn take_export(&mut self, name: &str, bytes: &[u8]) -> bool {
        let export = Export::new(name, bytes);
        if !matches!(self.ui.dialog, Some(Dialog::Import)) && !export.describes_a_cluster() {
            return false;
        }
        self.ui.dialog = Some(Dialog::Import);
        let draft = &mut self.ui.draft;
        draft.files.retain(|file| file.name != name);
        draft.files.push(export);
        draft.read(&self.sandbox);
        true
    }
}
