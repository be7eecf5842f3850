//! The text of a transcript. One writes the commands; the recorder fills in the rest.
//!
//! ```text
//! transcript 1
//! cluster bare
//!
//! # A comment.
//! $ a command
//! > its next line
//! ~ a mask or divergence that applies to this command
//! | a line of stdout
//! ! a line of stderr
//! \ no newline
//! ? 0
//! ```

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs, io};

const HEADER: &str = "transcript 1";
const NO_NEWLINE: &str = "\\ no newline";

/// Commands that run one after another in one shell, on a new cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    pub cluster: String,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The comments and blank lines above the command.
    pub preamble: String,
    pub text: String,
    /// The `~` lines.
    pub directives: Vec<String>,
    /// None until it has been recorded.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// The transcript files of a folder, in order.
pub fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    Ok(paths)
}

impl Transcript {
    /// The file of a cluster: a built-in one, or one that only transcripts use.
    pub fn cluster_file(fixtures: &Path, cluster: &str) -> PathBuf {
        let built_in = fixtures.join(format!("clusters/{cluster}.toml"));
        if built_in.exists() {
            built_in
        } else {
            fixtures.join(format!("kafka/clusters/{cluster}.toml"))
        }
    }

    pub fn is_recorded(&self) -> bool {
        self.commands.iter().all(|command| command.outcome.is_some())
    }
}

impl FromStr for Transcript {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Not `lines`, which would drop a carriage return that a tool printed.
        let mut lines = text.split_terminator('\n').zip(1..);
        let mut header = lines.by_ref().map(|(line, _)| line);
        let cluster = (header.next().filter(|line| *line == HEADER))
            .and_then(|_| header.next()?.strip_prefix("cluster "))
            .ok_or(format!("the first lines must be `{HEADER}` and `cluster NAME`"))?;

        let mut commands: Vec<Command> = Vec::new();
        let mut preamble = String::new();
        let mut outcome = Outcome::default();
        for (line, number) in lines {
            let (mark, rest) = line.split_once(' ').unwrap_or((line, ""));
            match (mark, commands.last_mut()) {
                ("" | "#", _) => preamble.extend([line, "\n"]),
                ("$", _) => commands.push(Command {
                    preamble: std::mem::take(&mut preamble),
                    text: rest.to_owned(),
                    ..Command::default()
                }),
                (">", Some(command)) => command.text.extend(["\n", rest]),
                ("~", Some(command)) => command.directives.push(rest.to_owned()),
                ("|", Some(_)) => outcome.stdout.extend([rest, "\n"]),
                ("!", Some(_)) => outcome.stderr.extend([rest, "\n"]),
                ("\\", Some(_)) if outcome.stderr.is_empty() => _ = outcome.stdout.pop(),
                ("\\", Some(_)) => _ = outcome.stderr.pop(),
                ("?", Some(command)) => {
                    outcome.status =
                        rest.parse().map_err(|_| format!("line {number}: no exit code"))?;
                    command.outcome = Some(std::mem::take(&mut outcome));
                }
                _ => return Err(format!("line {number}: unexpected `{mark}`")),
            }
        }
        Ok(Self { cluster: cluster.to_owned(), commands })
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\ncluster {}", self.cluster)?;
        for command in &self.commands {
            f.write_str(&command.preamble)?;
            for (index, line) in command.text.split('\n').enumerate() {
                write_marked(f, if index == 0 { '$' } else { '>' }, line)?;
            }
            for directive in &command.directives {
                write_marked(f, '~', directive)?;
            }
            if let Some(outcome) = &command.outcome {
                outcome.fmt(f)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (mark, stream) in [('|', &self.stdout), ('!', &self.stderr)] {
            for line in stream.split_terminator('\n') {
                write_marked(f, mark, line)?;
            }
            if !stream.is_empty() && !stream.ends_with('\n') {
                writeln!(f, "{NO_NEWLINE}")?;
            }
        }
        writeln!(f, "? {}", self.status)
    }
}

fn write_marked(f: &mut fmt::Formatter<'_>, mark: char, line: &str) -> fmt::Result {
    if line.is_empty() { writeln!(f, "{mark}") } else { writeln!(f, "{mark} {line}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_is_written_as_it_was_read() {
        let text = "transcript 1\ncluster bare\n\n# Why.\n$ cat <<E\n> a\n> E\n~ lines\n\
                    | a \n|\n| b\n\\ no newline\n! oops\r\n? 3\n$ unrecorded\n";
        let transcript: Transcript = text.parse().unwrap();
        let outcome = Outcome { stdout: "a \n\nb".into(), stderr: "oops\r\n".into(), status: 3 };
        assert_eq!(transcript.commands[0].text, "cat <<E\na\nE");
        assert_eq!(transcript.commands[0].outcome, Some(outcome));
        assert!(!transcript.is_recorded());
        assert_eq!(transcript.to_string(), text);
    }

    #[test]
    fn a_stray_line_is_reported_with_its_number() {
        let error = "transcript 1\ncluster bare\nls\n".parse::<Transcript>().unwrap_err();
        assert_eq!(error, "line 3: unexpected `ls`");
    }
}
