//! The native `kdrill` command.

mod allocator;
mod listening;
mod saving;
mod terminal;

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use clap::Parser;
use kdrill::{
    Assumption, Batch, Export, Import, Sandbox, Setting, Source, Start, Streams, TerminalGuard,
};

use self::saving::{Saver, read_session};

/// Scripts, and jq programs above all, recurse deeply. All of it counts against `ulimit -v`.
const STACK_BYTES: usize = 64 << 20;
/// The exit code for kdrill's own errors, as opposed to a script's.
const USAGE: u8 = 2;
/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

type Failure = Box<dyn std::error::Error>;

/// Run Apache Kafka's shell tools against a simulated cluster.
///
/// With no text or script, kdrill reads standard input, interactively on a terminal.
#[derive(Parser)]
#[command(name = "kdrill", version)]
struct Options {
    /// A built-in cluster, or a cluster file
    #[arg(long, value_name = "NAME|FILE", default_value = "playground")]
    cluster: String,
    /// A built-in scenario, or a scenario file
    #[arg(long, value_name = "ID|FILE", conflicts_with = "cluster")]
    scenario: Option<String>,
    /// The step to start at, counted from 0
    #[arg(long, value_name = "N", requires = "scenario", conflicts_with = "cluster")]
    step: Option<usize>,
    /// Copy a real cluster from a file of its tools' output, or - for standard input; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cluster", "scenario"])]
    import: Vec<String>,
    /// Tell what the exports do not: size, traffic, disk, network, throttle or down
    #[arg(long, value_name = "NAME=VALUE", requires = "import", value_parser = assumption)]
    #[arg(conflicts_with_all = ["cluster", "scenario"])]
    assume: Vec<(Assumption, String)>,
    /// Varies ids, placement and all else that is random in Kafka [default: 0; for the scenario surprise, any]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Refuse the conveniences that real Kafka lacks
    #[arg(long)]
    strict: bool,
    /// Open saved work: a session file, or a share link
    #[arg(long, value_name = "FILE|LINK")]
    #[arg(conflicts_with_all = ["cluster", "scenario", "step", "import", "assume", "seed", "strict"])]
    session: Option<String>,
    /// Print the session's present branch as a bash script for a real cluster
    #[arg(long, requires = "session", conflicts_with_all = ["text", "script", "save", "commands"])]
    runbook: bool,
    /// Print the session's commands and files, without replaying it
    #[arg(long, requires = "session", conflicts_with_all = ["text", "script", "save"])]
    commands: bool,
    /// Keep the work at the prompt in this session file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["text", "script"])]
    save: Option<PathBuf>,
    /// Let real Kafka clients connect, on loopback ports from this one up; 0 picks free ones
    #[arg(long, value_name = "PORT", conflicts_with_all = ["session", "save", "text", "script"])]
    listen: Option<u16>,
    /// While listening, run the clock at this many times real time [default: 1]
    #[arg(long, value_name = "N", requires = "listen", value_parser = listening::parse_speed)]
    #[arg(conflicts_with_all = ["session", "save", "text", "script"])]
    speed: Option<f64>,
    /// List the built-in scenarios
    #[arg(long, exclusive = true)]
    list: bool,
    /// Run these commands
    #[arg(short = 'c', value_name = "TEXT", conflicts_with = "script", allow_hyphen_values = true)]
    text: Option<String>,
    /// Run this file, with any arguments that follow it
    #[arg(value_name = "SCRIPT", trailing_var_arg = true)]
    script: Vec<String>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let report = |error: Failure| match error.downcast_ref::<io::Error>() {
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => CLOSED_PIPE,
        _ => {
            // With stderr gone too, there is no one left to tell.
            writeln!(guarded(io::stderr()), "kdrill: {error}").ok();
            USAGE
        }
    };
    // A thread with such a stack would make a short command take a third longer.
    stacker::grow(STACK_BYTES, || run(&options).unwrap_or_else(report)).into()
}

fn run(options: &Options) -> Result<u8, Failure> {
    if options.list {
        for scenario in kdrill::scenarios() {
            writeln!(io::stdout(), "{}\t{}\t{}", scenario.id, scenario.kind, scenario.title)?;
        }
        return Ok(0);
    }
    let is_interactive =
        options.text.is_none() && options.script.is_empty() && io::stdin().is_terminal();
    if options.save.is_some() && !is_interactive {
        return Err("--save keeps the work at the prompt, and standard input is no terminal".into());
    }
    let Some(session) = options.session.as_deref().map(read_session).transpose()? else {
        return run_from_start(options, is_interactive);
    };
    if options.commands {
        return print(&Sandbox::list_commands(&session)?);
    }
    let mut sandbox = Sandbox::open(&session)?;
    if is_interactive && !options.runbook {
        return prompt(sandbox, options);
    }
    while sandbox.is_replaying() {
        sandbox.advance(Duration::ZERO);
    }
    for notice in sandbox.replay_notices() {
        writeln!(guarded(io::stderr()), "kdrill: {notice}")?;
    }
    if options.runbook {
        print(&sandbox.runbook())
    } else {
        run_script(Batch::resume(sandbox), options)
    }
}

fn seed(options: &Options) -> u64 {
    let is_surprise = options.scenario.as_deref() == Some(kdrill::SURPRISE);
    let any = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_micros().into());
    options.seed.or_else(|| is_surprise.then(any)).unwrap_or(0)
}

fn run_from_start(options: &Options, is_interactive: bool) -> Result<u8, Failure> {
    let setting = match &options.scenario {
        Some(scenario) => Setting::Scenario(source(scenario)?),
        None if !options.import.is_empty() => Setting::Import(Box::new(import(options)?)),
        None => Setting::Cluster(source(&options.cluster)?),
    };
    let start = Start { setting, seed: seed(options), strict: options.strict };
    if is_interactive && options.listen.is_none() {
        let mut sandbox = Sandbox::new(start)?;
        options.step.map(|step| sandbox.go_to_step(step)).transpose()?;
        return prompt(sandbox, options);
    }
    let batch = match options.step {
        Some(step) => Batch::at_step(&start, step)?,
        None => Batch::new(&start)?,
    };
    match options.listen {
        Some(port) => Ok(listening::run(batch, port, options.speed.unwrap_or(1.0))?),
        None => run_script(batch, options),
    }
}

fn print(text: &str) -> Result<u8, Failure> {
    guarded(io::stdout()).write_all(text.as_bytes())?;
    Ok(0)
}

fn prompt(sandbox: Sandbox, options: &Options) -> Result<u8, Failure> {
    let mut saver = Saver::new(options.session.as_deref());
    options.save.as_deref().map(|path| saver.choose(path, &sandbox)).transpose()?;
    Ok(terminal::run(sandbox, saver)?)
}

fn run_script(batch: Batch, options: &Options) -> Result<u8, Failure> {
    let (text, name, arguments) = match (&options.text, options.script.split_first()) {
        (Some(text), _) => (text.clone(), "bash", &[][..]),
        (None, Some((path, arguments))) => (read(path)?, path.as_str(), arguments),
        (None, None) => (io::read_to_string(io::stdin())?, "bash", &[][..]),
    };
    let mut streams = Streams {
        stdin: &mut io::stdin().lock(),
        stdout: &mut guarded(io::stdout().lock()),
        stderr: &mut guarded(io::stderr().lock()),
    };
    Ok(batch.run_script(&text, name, arguments, &mut streams)?)
}

/// A pipe or a file gets every byte.
fn guarded(stream: impl Write + IsTerminal + 'static) -> Box<dyn Write> {
    if stream.is_terminal() { Box::new(TerminalGuard::new(stream)) } else { Box::new(stream) }
}

fn assumption(text: &str) -> Result<(Assumption, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as in disk=2TB")?;
    Ok((name.parse()?, value.to_owned()))
}

/// Reports on stderr, since no result should rest on assumptions that nobody has seen.
fn import(options: &Options) -> Result<Import, Failure> {
    let export = |path: &String| -> Result<Export, Failure> {
        if path == "-" {
            let mut bytes = Vec::new();
            io::Read::read_to_end(&mut io::stdin(), &mut bytes)?;
            return Ok(Export::new("standard input", bytes));
        }
        Ok(Export::new(path, fs::read(path).map_err(|error| format!("{path}: {error}"))?))
    };
    let mut import =
        Import::read(&options.import.iter().map(export).collect::<Result<Vec<_>, _>>()?)?;
    for (assumption, value) in &options.assume {
        import.assume(*assumption, value)?;
    }
    write!(guarded(io::stderr()), "{import}")?;
    Ok(import)
}

/// Names have no dot-ending and no slash. A file without either is used if there is one.
fn source(name: &str) -> Result<Source, Failure> {
    if name.contains('/') || name.ends_with(".toml") || Path::new(name).is_file() {
        read(name).map(Source::File)
    } else {
        Ok(Source::BuiltIn(name.to_owned()))
    }
}

fn read(path: &str) -> Result<String, Failure> {
    fs::read_to_string(path).map_err(|error| format!("{path}: {error}").into())
}
