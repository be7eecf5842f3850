//! A branch's commands as a bash script for a real cluster.

pub(crate) mod quoting;
mod rewrite;

use std::rc::Rc;
use std::time::Duration;

use kdrill_shell::Activity;
use kdrill_sim::spec::PORT;
use kdrill_sim::{Cluster, Severity, Timestamp};

use self::quoting::{comment, word};
use self::rewrite::Rewriter;
use crate::engine::Setup;
use crate::journal::{Branch, Input, Place};
use crate::timeline::State;

/// Added to a wait, since a real cluster is a little slower than its model.
const MARGIN: Duration = Duration::from_secs(5);
const BOOTSTRAP_SERVERS: usize = 3;

/// Something that was done, by the user or by the walkthrough.
struct Deed {
    began: Timestamp,
    ended: Timestamp,
    host: String,
    cwd: String,
    command: String,
    /// Lines that were typed to it.
    input: String,
    /// Commands that write the files which it edited, or which were dropped in.
    writes: String,
    /// Why it is only a comment.
    omitted: Option<&'static str>,
}

pub(crate) fn export(setup: &Rc<Setup>, branch: &Branch, end: Place) -> String {
    let (deeds, cluster) = replay(setup, branch, end);
    let servers = setup.cluster.brokers().take(BOOTSTRAP_SERVERS);
    let servers: Vec<_> = servers.map(|broker| format!("{}:{PORT}", broker.host())).collect();
    let mut script = format!(
        "#!/usr/bin/env bash\n\
         # Exported from kdrill. Read it before you run it, with Kafka's bin/ on your PATH.\n\
         # A commented `lab` line is something to do to a machine by hand.\n\
         {}export BOOTSTRAP=${{BOOTSTRAP:-{}}}\n",
        comment(&format!("It was typed on {}, in {}.", setup.host, setup.cwd)),
        word(&servers.join(",")),
    );
    let plans = setup.imported.iter().flatten();
    script.extend(plans.map(|plan| quoting::file(&plan.name, plan.text.as_bytes())));
    let mut rewriter = Rewriter::new(setup.drill().is_some());
    let mut idle_since = Timestamp::START;
    for visit in deeds.chunk_by(|one, next| one.host == next.host) {
        let mut lines = String::new();
        rewriter.change_host();
        for deed in visit {
            lines.extend(wait(&cluster, idle_since, deed.began));
            lines += &deed.lines(&mut rewriter);
            idle_since = deed.ended;
        }
        let Deed { host, cwd, .. } = &visit[0];
        if !lines.starts_with('\n') {
            script.push('\n');
        }
        if *host == setup.host || lines.is_empty() {
            script += &lines;
        } else {
            script += &on_host(host, cwd, &lines);
        }
    }
    script
}

fn on_host(host: &str, cwd: &str, lines: &str) -> String {
    let end_of_options = if host.starts_with('-') { "-- " } else { "" };
    let server =
        if lines.contains("$BOOTSTRAP") { " \"export BOOTSTRAP=$BOOTSTRAP;\"" } else { "" };
    let remote = format!("cd {}\n{}", word(cwd), lines.trim_end_matches('\n'));
    format!("ssh {end_of_options}{}{server} {}\n", word(host), word(&remote))
}

/// Replays the branch, to learn where each command ran and how it ended.
fn replay(setup: &Rc<Setup>, branch: &Branch, end: Place) -> (Vec<Deed>, Cluster) {
    let mut state = State::new(setup.clone());
    let mut deeds: Vec<Deed> = Vec::new();
    let mut is_running = false;
    loop {
        let (here, shell) = (state.place(), &state.engine.shell);
        if state.is_settled() {
            if let Some(deed) = deeds.last_mut().filter(|_| is_running) {
                deed.ended = here.at;
                is_running = state.engine.is_busy();
                if shell.files().host() != deed.host
                    || matches!(shell.activity(), Activity::Exited(_))
                {
                    deed.omitted = Some("");
                }
            }
            if let Some(entry) = state.due_entry(branch, end) {
                is_running |= matches!(*entry.input, Input::Command(_));
                note_input(&mut deeds, &entry.input, &state);
            }
        }
        if !state.step_towards(branch, end) {
            break;
        }
    }
    let mut all = walkthrough_deeds(&state);
    all.append(&mut deeds);
    all.sort_by_key(|deed| deed.began);
    (all, state.engine.cluster().clone())
}

fn note_input(deeds: &mut Vec<Deed>, input: &Input, state: &State) {
    let shell = &state.engine.shell;
    let (host, cwd) = (shell.files().host().to_owned(), shell.files().absolute("."));
    let deed = |command| Deed::new(state.place().at, &host, &cwd, command);
    match (input, deeds.last_mut(), shell.activity()) {
        (Input::Command(command), ..) => deeds.push(deed(command)),
        (Input::File { path, bytes }, ..) => {
            deeds.push(Deed { writes: quoting::file(path, bytes), ..deed(":") })
        }
        (Input::Line(line), Some(deed), _) => deed.input.extend([line, "\n"]),
        (Input::Edit(Some(text)), Some(deed), Activity::Editing(request)) => {
            let path = request.path.split_once(':').map_or(&*request.path, |(_, path)| path);
            let relative = path.strip_prefix(&format!("{cwd}/")).unwrap_or(path);
            deed.writes += &quoting::file(relative, text.as_bytes());
        }
        (Input::Interrupt, Some(deed), _) if deed.input.is_empty() => {
            deed.omitted = Some("Stopped with Ctrl-C:");
        }
        _ => {}
    }
}

/// The steps that had been played when the branch ended or forked.
fn walkthrough_deeds(state: &State) -> Vec<Deed> {
    let (setup, tour) = (&state.engine.setup, state.engine.tour());
    let mut deeds = Vec::new();
    for (index, (step, slot)) in
        setup.steps().iter().zip(&setup.slots).enumerate().take(tour.step + 1)
    {
        let played = if index == tour.step { tour.played } else { step.actions.len() };
        let heading = format!("\n{}", comment(&step.title));
        let commands = step.actions[..played].iter().map(|action| action.command.as_str());
        let deed = |command| Deed::new(slot.begins, &setup.host, &setup.cwd, command);
        deeds.extend([heading.as_str()].into_iter().chain(commands).map(deed));
    }
    deeds
}

impl Deed {
    fn new(at: Timestamp, host: &str, cwd: &str, command: &str) -> Self {
        let (host, cwd, command) = (host.to_owned(), cwd.to_owned(), command.to_owned());
        let (input, writes) = Default::default();
        Self { began: at, ended: at, host, cwd, command, input, writes, omitted: None }
    }

    fn lines(&self, rewriter: &mut Rewriter) -> String {
        let faulty = (!kdrill_shell::is_valid(&self.command)).then_some("A syntax error:");
        let command = match self.omitted.or(faulty) {
            Some(reason) => comment(format!("{reason} {}", self.command).trim_start()),
            None if self.input.is_empty() => rewriter.rewrite(&self.command),
            None => {
                let lines = rewriter.rewrite(&self.command);
                // Braces cannot be empty.
                let filler =
                    if kdrill_shell::command_words(&lines).is_empty() { ":\n" } else { "" };
                format!("{{\n{lines}{filler}}} {}", quoting::input(&self.input))
            }
        };
        format!("{}{command}", self.writes)
    }
}

/// A `sleep` for as much of a pause as the cluster spent changing.
fn wait(cluster: &Cluster, from: Timestamp, to: Timestamp) -> Option<String> {
    let events = cluster.events().iter().rev().take_while(|event| event.at > from);
    let last = events.filter(|it| it.at < to).find(|it| it.severity() > Severity::Detail)?;
    Some(format!("sleep {}\n", (last.at.since(from) + MARGIN).as_secs()))
}
