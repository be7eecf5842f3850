//! `read` and `mapfile`.

use std::future::pending;
use std::time::Duration;

use super::flags::Flags;
use super::{Interpreter, Run, error};
use crate::Count;
use crate::interpreter::assign::Place;
use crate::interpreter::variables::Key as Index;
use crate::os::either;
use crate::{Key, Signal, Status, Stream, limits};

/// A character of input, and whether a backslash protects it from splitting.
type Character = (char, bool);

fn input(shell: &Interpreter, flags: &Flags) -> Run<Stream> {
    match flags.number('u')? {
        Some(number) if !shell.session.descriptors.contains_key(&number) => {
            error(format!("{number}: invalid file descriptor: Bad file descriptor"))
        }
        number => Ok(shell.stream(number.unwrap_or(0))),
    }
}

fn delimiter(flags: &Flags) -> u8 {
    flags.value('d').map_or(b'\n', |text| text.bytes().next().unwrap_or(0))
}

/// How one line is read.
struct Reading<'a> {
    shell: &'a Interpreter,
    input: Stream,
    delimiter: Option<u8>,
    most_characters: Option<usize>,
    is_raw: bool,
    is_silent: bool,
}

impl Reading<'_> {
    /// Adds to `line`, and tells whether it ended otherwise than by the end of input.
    async fn read(&self, line: &mut Vec<Character>) -> bool {
        let mut is_escaped = false;
        while self.most_characters.is_none_or(|most| line.len() < most) {
            let Some(text) = self.next_text(line).await else { return false };
            let length = line.len() + text.len();
            if length > limits::VALUE_SIZE {
                let mebibytes = limits::VALUE_SIZE >> 20;
                let reason = format!("read: the line is longer than the limit of {mebibytes} MiB");
                return self.shell.kernel.abort(&reason).await;
            }
            self.shell.kernel.hold(length as u64 * size_of::<Character>() as u64).await;
            for character in text.chars() {
                if std::mem::take(&mut is_escaped) {
                    line.extend((character != '\n').then_some((character, true)));
                } else if self.delimiter.is_some_and(|byte| char::from(byte) == character) {
                    return true;
                } else if character == '\\' && !self.is_raw {
                    is_escaped = true;
                } else if character != '\0' {
                    line.push((character, false));
                }
            }
        }
        true
    }

    /// The next text, which goes no further than the delimiter or the wanted length.
    async fn next_text(&self, line: &mut Vec<Character>) -> Option<String> {
        let bytes = match (self.most_characters, self.delimiter) {
            (count, _) if self.input.is_terminal() && (count.is_some() || self.is_silent) => {
                return self.next_key(line).await;
            }
            (None, Some(delimiter)) => self.input.read_until(delimiter).await?,
            _ => {
                let mut bytes = self.input.read_at_most(1).await?;
                for _ in 1..bytes[0].leading_ones() {
                    bytes.extend(self.input.read_at_most(1).await.unwrap_or_default());
                }
                bytes
            }
        };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    async fn next_key(&self, line: &mut Vec<Character>) -> Option<String> {
        let text = match self.shell.as_process().read_key().await? {
            Key::Char(character) => character.to_string(),
            Key::Paste(text) => text,
            Key::Enter => "\n".to_owned(),
            Key::Control('d') => return None,
            Key::Backspace if self.is_silent => {
                line.pop().map(|_| String::new()).unwrap_or_default()
            }
            _ => String::new(),
        };
        if !self.is_silent {
            self.input.write(&text).await;
        }
        Some(text)
    }
}

pub(super) async fn read(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "a:d:en:N:p:rst:u:")?;
    let reading = Reading {
        shell,
        input: input(shell, &flags)?,
        delimiter: (!flags.has('N')).then(|| delimiter(&flags)),
        most_characters: flags.number('N')?.or(flags.number('n')?).map(|Count(count)| count),
        is_raw: flags.has('r'),
        is_silent: flags.has('s'),
    };
    if let Some(prompt) = flags.value('p').filter(|_| reading.input.is_terminal()) {
        shell.eprint(prompt).await;
    }
    let patience = flags
        .number('t')?
        .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    let clock = &shell.kernel.executor;
    let time_out = async {
        let Some(patience) = patience else { return pending().await };
        clock.sleep_until(clock.now() + patience).await;
    };
    let mut line = Vec::new();
    let status = either(reading.read(&mut line), time_out)
        .await
        .map_or(Signal::Alarm.status(), Status::success_if);
    let separators = if flags.has('N') { "".into() } else { shell.separators() };
    if let Some(array) = flags.value('a') {
        shell.set_list(array, split(&line, &separators, limits::WORDS + 1))?;
    } else if flags.operands.is_empty() {
        shell.set("REPLY", &text_of(&line))?;
    } else {
        let mut fields = split(&line, &separators, flags.operands.len()).into_iter();
        for name in flags.operands {
            shell.set(name, &fields.next().unwrap_or_default())?;
        }
    }
    Ok(status)
}

fn text_of(characters: &[Character]) -> String {
    characters.iter().map(|(character, _)| character).collect()
}

/// Splits into at most `most` fields, of which the last takes what is left.
fn split(line: &[Character], separators: &str, most: usize) -> Vec<String> {
    let separates =
        |&(character, is_escaped): &Character| !is_escaped && separators.contains(character);
    let is_blank = |it: &Character| separates(it) && it.0.is_ascii_whitespace();
    let past_blanks =
        |from: usize| from + line[from..].iter().take_while(|it| is_blank(it)).count();
    let (mut fields, mut start) = (Vec::new(), past_blanks(0));
    while start < line.len() {
        let mut end = start + line[start..].iter().take_while(|it| !separates(it)).count();
        let mut next = past_blanks(end);
        if line.get(next).is_some_and(separates) {
            next = past_blanks(next + 1);
        }
        if fields.len() + 1 == most && next < line.len() {
            next = line.len();
            end = next - line.iter().rev().take_while(|it| is_blank(it)).count();
        }
        fields.push(text_of(&line[start..end]));
        start = next;
    }
    fields
}

pub(super) async fn mapfile(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "d:n:O:s:tu:")?;
    let (input, delimiter) = (input(shell, &flags)?, delimiter(&flags));
    let name = flags.operands.first().map_or("MAPFILE", String::as_str);
    let origin: Option<u32> = flags.number('O')?;
    if origin.is_none() {
        shell.set_list(name, Vec::new())?;
    }
    let skipped = i64::from(flags.number::<u32>('s')?.unwrap_or(0));
    let wanted = flags.number::<u32>('n')?.filter(|&count| count > 0).map_or(i64::MAX, i64::from);
    let array = shell.place(name)?;
    for index in -skipped..wanted {
        let Some(mut line) = input.read_until(delimiter).await else { break };
        line.pop_if(|&mut last| last == delimiter && (flags.has('t') || delimiter == 0));
        if index >= 0 {
            let key = Some(Index::Index(index + i64::from(origin.unwrap_or(0))));
            shell.store(&Place { key, ..array.clone() }, &String::from_utf8_lossy(&line), false)?;
        }
    }
    Ok(Status::SUCCESS)
}
