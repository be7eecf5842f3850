//! A sandbox on the user's own terminal.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use crossterm::terminal;
use kdrill::{OpenFile, Progress, Sandbox};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::saving::Saver;

const TICK: Duration = Duration::from_millis(30);
/// Ends bracketed paste and shows the cursor, in case the sandbox left them otherwise.
const RESTORE: &str = "\x1b[?2004l\x1b[?25h";

pub(crate) fn run(mut sandbox: Sandbox, mut saver: Saver) -> io::Result<u8> {
    let mut stdout = io::stdout();
    let _raw = RawMode::enter()?;
    sandbox.keep_scrollback();
    sandbox.remark(&greeting(&sandbox));
    sandbox.replay_notices().iter().for_each(|notice| sandbox.remark(notice));
    // Saved work may end with the `exit` that left it.
    let has_exited =
        |sandbox: &Sandbox| sandbox.exit_status().filter(|_| sandbox.inputs_taken() > 0);
    let (mut last_tick, mut notes_shown) = (Instant::now(), sandbox.notes());
    loop {
        if let Ok((columns @ 1.., rows)) = terminal::size() {
            sandbox.resize(columns, rows);
        }
        let elapsed = std::mem::replace(&mut last_tick, Instant::now()).elapsed();
        save(&mut sandbox, &mut saver);
        let progress = sandbox.advance(elapsed);
        if !sandbox.is_busy() {
            let notes = sandbox.notes();
            let fresh = notes.iter().filter(|note| !notes_shown.contains(note));
            fresh.for_each(|note| sandbox.remark(&format!("note: {}", note.text)));
            notes_shown = notes;
        }
        stdout.write_all(&sandbox.take_output())?;
        stdout.flush()?;
        if let Some(status) = has_exited(&sandbox) {
            write!(stdout, "\r\x1b[K")?;
            return saver.save(&sandbox).map(|()| status);
        }
        if let Some(file) = sandbox.editing() {
            let saved =
                edit(&file).inspect_err(|error| sandbox.remark(&format!("kdrill: {error}")));
            sandbox.finish_edit(saved.ok().as_deref()).map_err(io::Error::other)?;
            continue;
        }
        let patience = if progress == Progress::Working { Duration::ZERO } else { TICK };
        match read_keys(patience)? {
            Some(bytes) => sandbox.type_in(&bytes),
            None => return saver.save(&sandbox).map(|()| 0),
        }
    }
}

/// Acts on a `save-session`, and keeps the chosen file up to date.
fn save(sandbox: &mut Sandbox, saver: &mut Saver) {
    while let Some(request) = sandbox.take_save_request() {
        let remark = match shell_words::split(&request).as_deref() {
            Ok([file]) => match saver.choose(Path::new(file), sandbox) {
                Ok(()) => {
                    format!("This work is now kept in {file}. `kdrill --session FILE` opens it.")
                }
                Err(error) => format!("kdrill: {error}"),
            },
            _ => "kdrill: name one file, as in `save-session work.kdrill`".to_owned(),
        };
        sandbox.remark(&remark);
    }
    if let Err(error) = saver.save_changes(sandbox) {
        sandbox.remark(&format!("kdrill: {error}"));
    }
}

/// The bytes that come within `patience`, undecoded, as the page's terminal would send them. `None`
/// once the terminal has closed.
fn read_keys(patience: Duration) -> io::Result<Option<Vec<u8>>> {
    let stdin = io::stdin();
    let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
    let wait = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience));
    if rustix::io::retry_on_intr(wait)? == 0 {
        return Ok(Some(Vec::new()));
    }
    let mut bytes = [0; 4096];
    let length = rustix::io::read(&stdin, &mut bytes)?;
    Ok((length > 0).then(|| bytes[..length].to_vec()))
}

fn greeting(sandbox: &Sandbox) -> String {
    if let Some(drill) = sandbox.scenario().filter(|_| sandbox.drill().is_some()) {
        let tools = "`check` judges your work. `why`, `hint` and `solution` help, in that order.";
        return format!("{}\n\n{}\n\n{tools}", drill.title, drill.opening.trim());
    }
    let (Some(scenario), Some(walkthrough)) = (sandbox.scenario(), sandbox.walkthrough()) else {
        return "A simulated Kafka cluster. Try `kafka-topics --describe`, `help` or `undo`."
            .into();
    };
    let step = &scenario.steps[walkthrough.step];
    let chips: String = step.chips.iter().map(|chip| format!("  {}\n", chip.command)).collect();
    let (title, number) = (&scenario.title, walkthrough.step);
    format!("{title}, step {number}: {}\n\n{}\n\n{chips}", step.title, step.text.trim())
}

/// Opens a copy of the file in the user's own editor, and gives what they left in it.
fn edit(file: &OpenFile) -> io::Result<String> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(file.path.rsplit('/').next().unwrap_or_default());
    fs::write(&copy, &file.text)?;
    let editor = env::var("VISUAL").or_else(|_| env::var("EDITOR")).unwrap_or_else(|_| "vi".into());
    let words = shell_words::split(&editor).map_err(io::Error::other)?;
    let (program, options) =
        words.split_first().ok_or_else(|| io::Error::other("EDITOR is empty"))?;
    terminal::disable_raw_mode()?;
    let status = Command::new(program).args(options).arg(&copy).status();
    terminal::enable_raw_mode()?;
    match status {
        Ok(status) if status.success() => fs::read_to_string(copy),
        Ok(status) => {
            Err(io::Error::other(format!("nothing was saved: {editor} ended with {status}")))
        }
        Err(error) => {
            Err(io::Error::other(format!("{editor}: {error}; set EDITOR to your editor")))
        }
    }
}

struct RawMode;

impl RawMode {
    fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode().map(|()| Self)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // The terminal may be gone, and then needs no restoring.
        write!(io::stdout(), "{RESTORE}").and_then(|()| io::stdout().flush()).ok();
        terminal::disable_raw_mode().ok();
    }
}
