//! `xargs`.

use std::collections::VecDeque;

use kdrill_shell::{Child, Status, Stream};

use crate::tool::escapes::unescape;
use crate::tool::{Call, Order, Outcome, Tool, fail, joined, opt, within_limit};

pub(super) const TOOL: Tool =
    Tool::new("xargs", "Run a command on words from the input", |call| Box::pin(run(call)))
        .usage("[OPTION]... [COMMAND [ARGUMENT]...]")
        .options(
            "I= i|replace? n|max-args= L|max-lines= l? d|delimiter= 0|null r|no-run-if-empty \
             t|verbose P|max-procs= a|arg-file=",
        )
        .order(Order::OptionsFirst)
        .lacks(
            "E e eof o open-tty p interactive process-slot-var s max-chars show-limits x exit \
         version",
        );

/// A command is run once its arguments take this many bytes.
const COMMAND_SIZE: usize = 128 << 10;
/// About what it costs in bytes to keep a word.
const WORD_OVERHEAD: usize = 32;
const MAX_PARALLEL: usize = 128;
const SOME_FAILED: Status = Status(123);

async fn run(call: &Call) -> Outcome {
    let marker = call
        .value(opt!("I"))
        .or(call.value(opt!("i")).map(|it| if it.is_empty() { "{}" } else { it }));
    let positive = |name| call.positive_count(name, "number");
    let max_words = if marker.is_some() { Some(1) } else { positive(opt!("n"))? };
    let max_lines = positive(opt!("L"))?.or(call.has(opt!("l")).then_some(1));
    let delimiter = call.value(opt!("d")).and_then(|text| unescape(text).bytes().next());
    let delimiter = delimiter.or(call.has(opt!("0")).then_some(0));
    let parallel = match call.count(opt!("P"), "number")?.unwrap_or(1) {
        0 => MAX_PARALLEL,
        count => MAX_PARALLEL.min(count),
    };
    let name = call.value(opt!("a")).unwrap_or("-");
    let input = call.input(name).map_err(|e| format!("Cannot open input file ‘{name}’: {e}"))?;

    let mut runner = Runner { call, marker, parallel, running: VecDeque::new(), started: false };
    let (mut batch, mut lines, mut size) = (Vec::new(), 0, 0);
    while let Some(words) = next_words(&input, delimiter, marker.is_some()).await? {
        let count = words.len();
        for (index, word) in words.into_iter().enumerate() {
            size += word.len() + 1;
            batch.push(word);
            lines += usize::from(index + 1 == count);
            if Some(batch.len()) == max_words || Some(lines) == max_lines || size >= COMMAND_SIZE {
                runner.start(std::mem::take(&mut batch)).await?;
                (lines, size) = (0, 0);
            }
        }
    }
    if !batch.is_empty() || !(runner.started || call.has(opt!("r")) || marker.is_some()) {
        runner.start(batch).await?;
    }
    runner.wait_until(0).await
}

/// The words of the next line, or the next item if there is a delimiter.
async fn next_words(
    input: &Stream,
    delimiter: Option<u8>,
    whole_lines: bool,
) -> Outcome<Option<Vec<String>>> {
    let end = delimiter.unwrap_or(b'\n');
    let Some(bytes) = input.read_until(end).await else { return Ok(None) };
    let line = String::from_utf8_lossy(bytes.strip_suffix(&[end]).unwrap_or(&bytes));
    if delimiter.is_some() {
        return Ok(Some(vec![line.into_owned()]));
    }
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut chars = line.trim_start_matches([' ', '\t']).chars();
    while let Some(c) = chars.next() {
        within_limit(words.len() * WORD_OVERHEAD)?;
        match c {
            ' ' | '\t' if !whole_lines => words.extend(word.take()),
            '\\' => word.get_or_insert_default().extend(chars.next()),
            '\'' | '"' => {
                let kind = if c == '"' { "double" } else { "single" };
                let (quoted, rest) = chars.as_str().split_once(c).ok_or(format!(
                    "unmatched {kind} quote; by default quotes are special to xargs unless you \
                     use the -0 option"
                ))?;
                word.get_or_insert_default().push_str(quoted);
                chars = rest.chars();
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Ok(Some(words))
}

struct Runner<'a> {
    call: &'a Call,
    marker: Option<&'a str>,
    parallel: usize,
    running: VecDeque<Child>,
    started: bool,
}

impl Runner<'_> {
    async fn start(&mut self, batch: Vec<String>) -> Outcome {
        let call = self.call;
        let template = call.operands_or("echo").into_iter();
        let words: Vec<_> = match self.marker {
            Some(marker) => {
                let mut size = 0;
                let fill = |word: &str| {
                    let filled = joined(word.split(marker), &batch[0])?;
                    size += filled.len();
                    within_limit(size).map(|()| filled)
                };
                template.map(fill).collect::<Outcome<_>>()?
            }
            None => template.map(String::from).chain(batch).collect(),
        };
        if call.has(opt!("t")) {
            call.eprintln(shell_words::join(&words)).await;
        }
        let child = call
            .command(&words)
            .stdin(call.stream_of(""))
            .spawn()
            .map_err(|error| fail(error.status().0, format!("{}: {error}", words[0])))?;
        self.running.push_back(child);
        self.started = true;
        self.wait_until(self.parallel - 1).await
    }

    /// Waits, for the oldest first, until no more than `count` commands run.
    async fn wait_until(&mut self, count: usize) -> Outcome {
        while self.running.len() > count
            && let Some(child) = self.running.pop_front()
        {
            let program = self.call.operands_or("echo")[0];
            match child.wait().await {
                Status::SUCCESS => {}
                Status(255) => {
                    let message = format!("{program}: exited with status 255; aborting");
                    return Err(fail(124, message));
                }
                _ => self.call.exit_with(SOME_FAILED),
            }
        }
        Ok(())
    }
}
