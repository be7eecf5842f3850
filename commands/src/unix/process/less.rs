//! `less` and `more`.

use kdrill_shell::Key;
use kdrill_shell::regex::{Flags, Regex, Syntax};

use super::screen::{Screen, wrap};
use crate::tool::{Call, Outcome, Tool, opt, within_limit};

pub(super) const TOOL: Tool = Tool::new("less", "Page through text", |call| Box::pin(run(call)))
    .options(
        "N|LINE-NUMBERS S|chop-long-lines i|I|ignore-case F|quit-if-one-screen X|no-init \
         R|r|RAW-CONTROL-CHARS",
    );

/// About the bytes that it takes to keep a row, beyond its text.
const ROW_WEIGHT: u64 = 80;

async fn run(call: &Call) -> Outcome {
    let (commands, mut names): (Vec<_>, Vec<_>) =
        call.operands_or("-").into_iter().partition(|word| word.starts_with('+'));
    names.extend(names.is_empty().then_some("-"));
    if names == ["-"] && call.stdin().is_terminal() {
        return Err("Missing filename".into());
    }
    let mut text = String::new();
    for name in &names {
        text += &call.read_text(name).await?;
        within_limit(text.len())?;
    }
    call.hold(3 * text.len() as u64 + ROW_WEIGHT * text.lines().count() as u64).await;
    let mut pager = Pager { call, rows: layout(call, &text), top: 0, left: 0, pattern: None };
    let fits = pager.rows.len() <= pager.height() && (call.has(opt!("F")) || call.name() == "more");
    let screen = if call.terminal().stdin && !fits { Screen::open(call).await } else { None };
    let Some(screen) = screen else {
        call.print(text).await;
        return Ok(());
    };
    if commands.iter().any(|command| ["+G", "+F"].contains(command)) {
        pager.top = usize::MAX;
    }
    call.interruptible(pager.browse(&screen)).await.ok();
    screen.close().await;
    Ok(())
}

fn layout(call: &Call, text: &str) -> Vec<String> {
    let width = if call.has(opt!("S")) { usize::MAX } else { call.terminal().columns.into() };
    if !call.has(opt!("N")) {
        return wrap(text, width);
    }
    let numbered = text.lines().zip(1..).map(|(line, number)| format!("{number:7} {line}\n"));
    wrap(&numbered.collect::<String>(), width)
}

struct Pager<'a> {
    call: &'a Call,
    rows: Vec<String>,
    top: usize,
    left: usize,
    /// The last search, and whether it went forwards.
    pattern: Option<(Regex, bool)>,
}

impl Pager<'_> {
    fn height(&self) -> usize {
        usize::from(self.call.terminal().rows).max(2) - 1
    }

    async fn draw(&self, screen: &Screen<'_>, prompt: &str) {
        let width = self.call.terminal().columns.into();
        let row = |number: usize| match self.rows.get(number) {
            Some(row) => row.chars().skip(self.left).take(width).collect(),
            None => "~".to_owned(),
        };
        let rows = (self.top..self.top + self.height()).map(row);
        screen.draw(&rows.chain([prompt.to_owned()]).collect::<Vec<_>>()).await;
    }

    async fn browse(&mut self, screen: &Screen<'_>) -> Option<()> {
        let mut found = true;
        loop {
            let (page, half_width) = (self.height(), usize::from(self.call.terminal().columns) / 2);
            let last_top = self.rows.len().saturating_sub(page);
            self.top = self.top.min(last_top);
            let prompt = match (found, self.top == last_top) {
                (false, _) => "\x1b[7mPattern not found\x1b[m",
                (_, true) => "\x1b[7m(END; q quits)\x1b[m",
                _ => ":",
            };
            self.draw(screen, prompt).await;
            found = true;
            match self.call.read_key().await? {
                Key::Char('q' | 'Q') => return None,
                Key::Char('j' | 'e') | Key::Down | Key::Enter => self.top += 1,
                Key::Char('k' | 'y') | Key::Up => self.top = self.top.saturating_sub(1),
                Key::Char(' ' | 'f') | Key::Control('f') | Key::PageDown => self.top += page,
                Key::Char('b') | Key::Control('b') | Key::PageUp => {
                    self.top = self.top.saturating_sub(page);
                }
                Key::Char('d') | Key::Control('d') => self.top += page / 2,
                Key::Char('u') | Key::Control('u') => self.top = self.top.saturating_sub(page / 2),
                Key::Char('g' | '<') | Key::Home => self.top = 0,
                Key::Char('G' | '>') | Key::End => self.top = last_top,
                Key::Right => self.left += half_width,
                Key::Left => self.left = self.left.saturating_sub(half_width),
                Key::Char(mark @ ('/' | '?')) => {
                    let pattern = self.ask(screen, mark).await?;
                    if !pattern.is_empty() {
                        let flags =
                            Flags { ignore_case: self.call.has(opt!("i")), ..Flags::default() };
                        let regex = Regex::with_flags(&pattern, Syntax::Extended, flags);
                        self.pattern = regex.ok().map(|regex| (regex, mark == '/'));
                        found = self.search(true, 0);
                    }
                }
                Key::Char(key @ ('n' | 'N')) => found = self.search(key == 'n', 1),
                _ => {}
            }
        }
    }

    async fn ask(&self, screen: &Screen<'_>, mark: char) -> Option<String> {
        let mut text = String::new();
        loop {
            self.draw(screen, &format!("{mark}{text}")).await;
            match self.call.read_key().await? {
                Key::Enter => return Some(text),
                Key::Char(c) => text.push(c),
                Key::Backspace if text.pop().is_some() => {}
                Key::Backspace | Key::Escape => return Some(String::new()),
                _ => {}
            }
        }
    }

    /// Moves to the next row that matches, after passing over `skip` rows.
    fn search(&mut self, same_way: bool, skip: usize) -> bool {
        let Some((regex, forwards)) = &self.pattern else { return false };
        let matches = |row: &usize| regex.is_match(&self.rows[*row]);
        let found = match *forwards == same_way {
            true => (self.top + skip..self.rows.len()).find(matches),
            false => (0..self.top).rfind(matches),
        };
        found.map(|row| self.top = row).is_some()
    }
}
