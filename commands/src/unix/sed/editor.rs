//! Runs a sed script over its input.

use std::collections::BTreeMap;
use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use kdrill_shell::regex::{Captures, Regex};
use kdrill_shell::{Status, Stream};

use super::TOOL;
use super::io::{Input, Output};
use super::script::{Action, Address, Instruction, Pattern, Piece, Substitution};
use crate::tool::{Call, Outcome, opt, within_limit};

/// How a cycle ends.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Print,
    Discard,
    /// `D`: the next cycle reads no line.
    Again,
    Quit {
        print: bool,
    },
}

pub(super) struct Editor<'a> {
    call: &'a Call,
    script: &'a [Instruction],
    quiet: bool,
    pattern: String,
    hold: String,
    /// What `a` and `r` print at the end of the cycle.
    appended: String,
    replaced: bool,
    last_regex: Pattern,
    /// For each instruction whose range is open, the line that opened it.
    ranges: Vec<Option<u64>>,
    files: BTreeMap<&'a str, Stream>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(call: &'a Call, script: &'a [Instruction]) -> Outcome<Self> {
        let mut files = BTreeMap::new();
        for instruction in script {
            match &instruction.action {
                Action::WriteFile(name)
                | Action::Substitute(Substitution { file: Some(name), .. }) => {
                    let file =
                        call.create(name).map_err(|e| format!("couldn't open file {name}: {e}"))?;
                    files.insert(name.as_str(), file);
                }
                Action::Branch { label, .. } => drop(target(script, label)?),
                _ => {}
            }
        }
        let (pattern, hold, appended) = Default::default();
        let (quiet, ranges) = (call.has(opt!("n")), Vec::new());
        Ok(Self {
            call,
            script,
            quiet,
            pattern,
            hold,
            appended,
            replaced: false,
            last_regex: None,
            ranges,
            files,
        })
    }

    /// Breaks if the script has quit.
    pub(super) async fn edit(
        &mut self,
        input: &mut Input<'_>,
        out: &mut Output,
    ) -> Outcome<ControlFlow<()>> {
        let starts_open = |it: &Instruction| matches!(it.from, Some(Address::Line(0))).then_some(0);
        self.ranges = self.script.iter().map(starts_open).collect();
        let mut ending = Ending::Print;
        loop {
            if ending != Ending::Again {
                let Some(line) = input.next().await else { return Ok(Continue(())) };
                (self.pattern, self.replaced) = (line, false);
            }
            ending = self.cycle(input, out).await?;
            self.flush(matches!(ending, Ending::Print | Ending::Quit { print: true }), input, out)
                .await;
            if let Ending::Quit { .. } = ending {
                return Ok(Break(()));
            }
        }
    }

    async fn flush(&mut self, print: bool, input: &Input<'_>, out: &mut Output) {
        if print && !self.quiet {
            out.write_line(&self.pattern, input).await;
        }
        if !self.appended.is_empty() {
            out.write(&mem::take(&mut self.appended)).await;
        }
    }

    async fn cycle(&mut self, input: &mut Input<'_>, out: &mut Output) -> Outcome<Ending> {
        let mut at = 0;
        while let Some(instruction) = self.script.get(at) {
            self.call.work(1 + self.pattern.len() as u64 / 256).await;
            let texts = [&self.pattern, &self.hold, &self.appended, &out.collected];
            texts.into_iter().try_for_each(|text| within_limit(text.len()))?;
            self.call.hold(texts.into_iter().map(|text| text.len() as u64).sum()).await;
            let selected = self.selects(at, input).await? != instruction.negated;
            match &instruction.action {
                Action::Block(end) if !selected => at = *end,
                _ if !selected => {}
                Action::Block(_) | Action::Label(_) => {}
                Action::Branch { label, if_replaced } => {
                    if if_replaced.is_none_or(|wanted| mem::take(&mut self.replaced) == wanted) {
                        at = target(self.script, label)?;
                    }
                }
                Action::Substitute(substitution) => {
                    if self.substitute(substitution)? {
                        if substitution.print {
                            out.write_line(&self.pattern, input).await;
                        }
                        if let Some(name) = &substitution.file {
                            self.write_file(name).await;
                        }
                    }
                }
                Action::Transliterate(pairs) => {
                    let map =
                        |c| pairs.iter().find(|(from, _)| *from == c).map_or(c, |pair| pair.1);
                    self.pattern = self.pattern.chars().map(map).collect();
                }
                Action::Append(text) => self.appended += text,
                Action::Insert(text) => out.write(text).await,
                Action::Change(text) => {
                    if self.ranges[at].is_none() {
                        out.write(text).await;
                    }
                    return Ok(Ending::Discard);
                }
                Action::ReadFile(name) => {
                    self.appended += &self.call.read_text(name).await.unwrap_or_default()
                }
                Action::WriteFile(name) => self.write_file(name).await,
                Action::Quit { code, print } => {
                    self.call.exit_with(Status(*code));
                    return Ok(Ending::Quit { print: *print });
                }
                Action::Simple(letter) => {
                    if let Break(ending) = self.simple(*letter, input, out).await {
                        return Ok(ending);
                    }
                }
            }
            at += 1;
        }
        Ok(Ending::Print)
    }

    async fn write_file(&self, name: &str) {
        self.files[name].write(format!("{}\n", self.pattern)).await;
    }

    async fn simple(
        &mut self,
        letter: char,
        input: &mut Input<'_>,
        out: &mut Output,
    ) -> ControlFlow<Ending> {
        let end = input.end;
        match letter {
            '=' => out.write(&format!("{}\n", input.number)).await,
            'd' => return Break(Ending::Discard),
            'D' => {
                let Some(first) = self.pattern.find(end) else { return Break(Ending::Discard) };
                self.pattern.drain(..=first);
                return Break(Ending::Again);
            }
            'g' => self.pattern.clone_from(&self.hold),
            'G' => self.pattern += &format!("{end}{}", self.hold),
            'h' => self.hold.clone_from(&self.pattern),
            'H' => self.hold += &format!("{end}{}", self.pattern),
            'x' => mem::swap(&mut self.pattern, &mut self.hold),
            'z' => self.pattern.clear(),
            'p' => out.write_line(&self.pattern, input).await,
            'P' => {
                out.write(&format!("{}{end}", self.pattern.split(end).next().unwrap_or_default()))
                    .await
            }
            'n' | 'N' => {
                if input.is_at_end().await {
                    return Break(Ending::Print);
                }
                self.flush(letter == 'n', input, out).await;
                if letter == 'n' {
                    self.pattern.clear()
                } else {
                    self.pattern.push(end)
                }
                self.pattern.extend(input.next().await);
            }
            _ => {}
        }
        Continue(())
    }

    async fn selects(&mut self, index: usize, input: &mut Input<'_>) -> Outcome<bool> {
        let Instruction { from, to, .. } = &self.script[index];
        let Some(from) = from else { return Ok(true) };
        let Some(to) = to else { return self.matches(from, input).await };
        let (line, open) = (input.number, self.ranges[index]);
        if open.is_none() && !self.matches(from, input).await? {
            return Ok(false);
        }
        let start = open.unwrap_or(line);
        let closes = match to {
            Address::Line(last) => line >= *last,
            Address::After(count) => line - start >= *count,
            Address::Matching(_) if open.is_none() => false,
            _ => self.matches(to, input).await?,
        };
        self.ranges[index] = (!closes).then_some(start);
        Ok(true)
    }

    async fn matches(&mut self, address: &Address, input: &mut Input<'_>) -> Outcome<bool> {
        Ok(match address {
            Address::Line(line) | Address::After(line) => input.number == *line,
            Address::Every(first, step) => {
                input.number.checked_sub(*first).is_some_and(|n| n % step == 0)
            }
            Address::Last => input.is_at_end().await,
            Address::Matching(pattern) => self.regex(pattern)?.is_match(&self.pattern),
        })
    }

    fn regex(&mut self, pattern: &Pattern) -> Outcome<Rc<Regex>> {
        self.last_regex = pattern.clone().or(self.last_regex.take());
        Ok(self.last_regex.clone().ok_or("no previous regular expression")?)
    }

    fn substitute(&mut self, substitution: &Substitution) -> Outcome<bool> {
        let regex = self.regex(&substitution.pattern)?;
        let most = if substitution.global { usize::MAX } else { 1 };
        let (mut new, mut copied) = (String::new(), None);
        for found in regex.captures_iter(&self.pattern).skip(substitution.occurrence - 1).take(most)
        {
            new += &self.pattern[copied.replace(found.span().end).unwrap_or(0)..found.span().start];
            expand(&substitution.replacement, &found, &mut new)?;
        }
        let Some(copied) = copied else { return Ok(false) };
        (self.pattern, self.replaced) = (new + &self.pattern[copied..], true);
        Ok(true)
    }
}

/// The index of a label, or the end of the script for none.
fn target(script: &[Instruction], label: &str) -> Outcome<usize> {
    let found =
        script.iter().position(|it| matches!(&it.action, Action::Label(name) if name == label));
    Ok((found.or(label.is_empty().then_some(script.len())))
        .ok_or_else(|| format!("can't find label for jump to `{label}'"))?)
}

fn expand(pieces: &[Piece], found: &Captures, out: &mut String) -> Outcome {
    let (mut lasting, mut once, mut buffer) = ('E', None, [0; 4]);
    for piece in pieces {
        let text = match piece {
            Piece::Char(c) => &*c.encode_utf8(&mut buffer),
            Piece::Group(number) => found.get(*number).unwrap_or_default(),
            Piece::Case(letter) => {
                if letter.is_lowercase() {
                    once = Some(*letter)
                } else {
                    lasting = *letter
                }
                continue;
            }
        };
        let mut chars = text.chars();
        while (once.is_some() || lasting != 'E')
            && let Some(c) = chars.next()
        {
            match once.take().unwrap_or(lasting) {
                'U' | 'u' => out.extend(c.to_uppercase()),
                _ => out.extend(c.to_lowercase()),
            }
        }
        *out += chars.as_str();
        within_limit(out.len())?;
    }
    Ok(())
}
