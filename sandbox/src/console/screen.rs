//! What the terminal shows: the transcript, and under it the line being edited.

use std::mem;

use kdrill_shell::{Activity, Edited, LineEditor};

use crate::TerminalGuard;
use crate::timeline::Navigator;

const RESET: &str = "\x1bc";
/// Makes the terminal mark a paste, so that it is taken as text and not as keys.
const BRACKETED_PASTE: &[u8] = b"\x1b[?2004h";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Editing {
    Command { prompt: String },
    Data,
}

/// What the user has finished typing.
pub(super) enum Typed {
    Command(String),
    Line(String),
    Keys(String),
    EndOfInput,
    Interrupt,
}

pub(super) struct Screen {
    editor: LineEditor,
    editing: Option<Editing>,
    output: TerminalGuard<Vec<u8>>,
    /// How much of the transcript is on the screen, and after how many jumps it was put there.
    shown: u64,
    jumps: u64,
    /// Whether a jump wipes the terminal and shows it as it was at that time.
    pub(super) redraws: bool,
    /// Input that was meant for a moment that the user has left.
    pub(super) withdrawn: Vec<String>,
}

impl Screen {
    pub(super) fn new(columns: u16) -> Self {
        let (editor, output) = (LineEditor::new(columns), TerminalGuard::default());
        Self {
            editor,
            editing: None,
            output,
            shown: 0,
            jumps: 0,
            redraws: true,
            withdrawn: Vec::new(),
        }
    }

    pub(super) fn take_output(&mut self) -> Vec<u8> {
        mem::take(&mut self.output.terminal)
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.editor.push(bytes);
    }

    pub(super) fn resize(&mut self, columns: u16) {
        self.editor.resize(columns);
    }

    fn edit<T>(&mut self, action: impl FnOnce(&mut LineEditor, &mut String) -> T) -> T {
        let mut drawn = String::new();
        let result = action(&mut self.editor, &mut drawn);
        self.output.push(drawn.as_bytes());
        result
    }

    fn write(&mut self, bytes: &[u8]) {
        for (index, line) in bytes.split(|&byte| byte == b'\n').enumerate() {
            if index > 0 {
                self.output.push(b"\r\n");
            }
            self.output.push(line);
        }
    }

    /// Shows what is new in the transcript, then `remark`, and then the line to edit, if any.
    pub(super) fn refresh(&mut self, navigator: &Navigator, remark: Option<&str>) {
        let (state, shell) = (&navigator.state, &navigator.state.engine.shell);
        let transcript = &state.record.transcript;
        let wanted = match shell.activity() {
            _ if !state.is_settled() || navigator.destination.is_some() => None,
            Activity::Prompt | Activity::Exited(_) => {
                Some(Editing::Command { prompt: shell.prompt() })
            }
            Activity::ReadingLine => Some(Editing::Data),
            _ => None,
        };
        let has_jumped = mem::replace(&mut self.jumps, navigator.jumps) != navigator.jumps;
        if !has_jumped
            && self.shown == transcript.length()
            && self.editing == wanted
            && remark.is_none()
        {
            return;
        }
        let goes_on = self.editing == wanted && !has_jumped;
        let mut unfinished = String::new();
        if self.editing.is_some() {
            self.edit(LineEditor::hide);
            unfinished.extend((!goes_on).then(|| self.editor.unfinished()));
        }
        if has_jumped && self.redraws {
            self.output = TerminalGuard::new(RESET.into());
            self.output.push(BRACKETED_PASTE);
            self.shown = 0;
        } else if has_jumped {
            self.shown = transcript.length();
        }
        self.write(&transcript.since(self.shown));
        self.shown = transcript.length();
        if let Some(remark) = remark {
            self.write(format!("\x1b[33m{remark}\x1b[0m\n").as_bytes());
        }
        match &wanted {
            None => {}
            Some(_) if goes_on => self.edit(LineEditor::show),
            Some(Editing::Command { prompt }) => {
                // Any command may have reset the terminal, so bash asks at each prompt too.
                self.output.push(BRACKETED_PASTE);
                self.edit(|it, drawn| it.begin_command(prompt, drawn));
                if self.is_at_prompt() && !unfinished.is_empty() {
                    self.edit(|it, drawn| it.set_line(&mem::take(&mut unfinished), drawn));
                }
            }
            Some(Editing::Data) => self.editor.begin_data(),
        }
        self.withdrawn.extend(Some(unfinished).filter(|text| !text.trim().is_empty()));
        self.editing = wanted;
    }

    /// The lines that `keys` make, but for empty ones.
    pub(super) fn lines_of(keys: &[u8]) -> Vec<String> {
        LineEditor::preview(keys).into_iter().filter(|line| !line.trim().is_empty()).collect()
    }

    pub(super) fn typed_ahead(&self) -> Vec<String> {
        Self::lines_of(&self.editor.queued())
    }

    /// Whether a whole line has been typed ahead.
    pub(super) fn has_entered_line(&self) -> bool {
        LineEditor::preview(&self.editor.queued()).iter().rev().skip(1).any(|line| !line.is_empty())
    }

    pub(super) fn drop_typed_ahead(&mut self) {
        self.editor.take_typed();
    }

    /// The editor has drawn what the transcript has just echoed.
    pub(super) fn skip_echo(&mut self, navigator: &Navigator) {
        self.shown = navigator.state.record.transcript.length();
    }

    pub(super) fn is_at_prompt(&self) -> bool {
        matches!(self.editing, Some(Editing::Command { .. }))
    }

    /// Puts `command` in place of the line being edited, and presses Enter.
    pub(super) fn enter(&mut self, command: &str) {
        self.edit(|editor, drawn| editor.set_line(command, drawn));
        self.editor.push(b"\r");
    }

    /// Works through the keys that have come, as far as the shell is ready for them.
    pub(super) fn read(&mut self, navigator: &Navigator) -> Option<Typed> {
        let shell = &navigator.state.engine.shell;
        if self.editing.is_none() {
            let is_present = navigator.destination.is_none();
            return self.read_raw(is_present && shell.activity() == Activity::ReadingKey);
        }
        let edited = self.edit(|editor, drawn| editor.poll(shell, drawn))?;
        let was_at_prompt = self.is_at_prompt();
        self.editing = None;
        Some(match edited {
            Edited::Line(text) if was_at_prompt => Typed::Command(text),
            Edited::Line(text) => Typed::Line(text),
            Edited::EndOfInput if was_at_prompt => {
                self.write(b"exit\n");
                Typed::Command("exit".to_owned())
            }
            Edited::EndOfInput => Typed::EndOfInput,
            Edited::Interrupt => Typed::Interrupt,
        })
    }

    /// While a command runs, keys wait for the next prompt, unless it reads them or they stop it.
    fn read_raw(&mut self, wants_keys: bool) -> Option<Typed> {
        if self.editor.take_interrupt() {
            self.write(b"^C\n");
            Some(Typed::Interrupt)
        } else {
            let key = wants_keys.then(|| self.editor.take_key())??;
            Some(Typed::Keys(String::from_utf8_lossy(&key).into_owned()))
        }
    }
}
