//! The import dialog's state: the exports so far, and what they come to.

use std::collections::BTreeMap;

use kdrill::{Assumption, Error, Export, Import, Sandbox, Setting};
use kdrill_wire::Effect;
use serde::{Deserialize, Serialize};

use crate::app::App;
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
}

impl Draft {
    fn read(&mut self) {
        let paste = Export::new("the paste", &self.pasted);
        let paste = Some(paste).filter(|paste| !paste.text.trim().is_empty());
        let exports: Vec<_> = paste.into_iter().chain(self.files.iter().cloned()).collect();
        self.outcome = (!exports.is_empty()).then(|| Import::read(&exports));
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
        if let ImportAction::Show = action {
            // An imported cluster comes back, so that its assumptions can be changed.
            let outcome = match &self.sandbox.start().setting {
                Setting::Import(import) => Some(Ok(Import::clone(import))),
                _ => None,
            };
            self.ui.dialog = Some(Dialog::Import(Box::new(Draft { outcome, ..Draft::default() })));
        }
        let Some(Dialog::Import(draft)) = &mut self.ui.dialog else { return Ok(()) };
        match (action, &draft.outcome) {
            (ImportAction::Paste, _) => {
                draft.pasted = value;
                draft.read();
            }
            (ImportAction::Remove(place), _) if place < draft.files.len() => {
                draft.files.remove(place);
                draft.read();
            }
            (ImportAction::Assume(assumption), _) => {
                draft.typed.insert(assumption, value);
                draft.assume();
            }
            (ImportAction::Open, Some(Ok(import))) if draft.faults.is_empty() => {
                let sandbox = Sandbox::new(Setting::Import(Box::new(import.clone())).into())?;
                self.effects.push(Effect::Imported);
                self.replace(sandbox);
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes any file while the dialog is open, and otherwise one that describes a cluster.
    pub(crate) fn take_export(&mut self, name: &str, bytes: &[u8]) -> bool {
        let export = Export::new(name, bytes);
        if !matches!(self.ui.dialog, Some(Dialog::Import(_))) && export.describes_a_cluster() {
            self.ui.dialog = Some(Dialog::Import(Box::default()));
        }
        let Some(Dialog::Import(draft)) = &mut self.ui.dialog else { return false };
        draft.files.retain(|file| file.name != name);
        draft.files.push(export);
        draft.read();
        true
    }
}
