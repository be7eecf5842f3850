//! `watch`.

use std::time::Duration;

use kdrill_shell::Status;

use super::screen::{Screen, wrap};
use crate::tool::dates::date_of;
use crate::tool::numbers::parse_duration;
use crate::tool::{Call, Order, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("watch", "Run a command again and again", |call| Box::pin(run(call)))
        .usage("[OPTION]... COMMAND")
        .options("n|interval= d|differences? t|no-title g|chgexit e|errexit x|exec")
        .order(Order::OptionsFirst)
        .lacks("b beep c color q equexit p precise w no-wrap h v version");

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
const COMMAND_FAILED: Status = Status(8);

async fn run(call: &Call) -> Outcome {
    let command = call.required_operands()?.join(" ");
    let interval = call.value(opt!("n")).unwrap_or("2");
    let interval = parse_duration(interval)
        .ok_or(format!("failed to parse argument: '{interval}'"))?
        .max(SHORTEST_INTERVAL);
    let screen = Screen::open(call).await;
    let outcome = call.interruptible(repeat(call, screen.as_ref(), &command, interval)).await;
    if let Some(screen) = screen {
        screen.close().await;
    }
    outcome.unwrap_or(Ok(()))
}

async fn repeat(
    call: &Call,
    screen: Option<&Screen<'_>>,
    command: &str,
    interval: Duration,
) -> Outcome {
    let _following = call.follow();
    let mut previous: Option<String> = None;
    loop {
        let (reader, writer) = call.pipe();
        let launch =
            if call.has(opt!("x")) { call.command(call.operands()) } else { call.script(command) };
        let child =
            launch.stdin(call.stream_of("")).stderr(writer.clone()).stdout(writer).spawn()?;
        let (output, status) = (reader.read_to_string().await, child.wait().await);
        let title =
            if call.has(opt!("t")) { String::new() } else { title(call, command, interval) };
        match screen {
            None => call.print(title + &output).await,
            Some(screen) => {
                let width = call.terminal().columns.into();
                let mut rows = wrap(&output, width);
                if let Some(previous) = previous.as_ref().filter(|_| call.has(opt!("d"))) {
                    highlight(&mut rows, &wrap(previous, width));
                }
                screen.draw(&[wrap(&title, width), rows].concat()).await;
            }
        }
        if call.has(opt!("e")) && !status.is_success() {
            call.exit_with(COMMAND_FAILED);
            return Ok(());
        } else if call.has(opt!("g")) && previous.is_some_and(|previous| previous != output) {
            return Ok(());
        }
        previous = Some(output);
        call.sleep(interval).await;
    }
}

fn title(call: &Call, command: &str, interval: Duration) -> String {
    let right = format!("{}: {}", call.host(), date_of(call.now()).format("%c"));
    let room = usize::from(call.terminal().columns).saturating_sub(right.len() + 2);
    let left = format!("Every {:.1}s: {}", interval.as_secs_f64(), command.replace('\n', " "));
    format!("{left:room$.room$}  {right}\n\n")
}

/// Shows in reverse video each character that was another before.
fn highlight(rows: &mut [String], before: &[String]) {
    for (number, row) in rows.iter_mut().enumerate() {
        let mut old = before.get(number).map_or("", String::as_str).chars();
        let shown = |c| match old.next().unwrap_or(' ') == c {
            true => c.to_string(),
            false => format!("\x1b[7m{c}\x1b[m"),
        };
        *row = row.chars().map(shown).collect();
    }
}
