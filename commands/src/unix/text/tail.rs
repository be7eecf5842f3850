//! `tail`.

use std::time::Duration;

use super::portion::{Headers, Portion};
use crate::tool::numbers::parse_duration;
use crate::tool::{Call, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool = Tool::new("tail", "Print the last lines", |call| Box::pin(run(call)))
    .options("n|lines= c|bytes= # f follow? F retry s|sleep-interval= q|quiet|silent v|verbose")
    .lacks("max-unchanged-stats pid z zero-terminated version");

const USUAL_INTERVAL: Duration = Duration::from_millis(250);

async fn run(call: &Call) -> Outcome {
    let (mut portion, mut names) = (Portion::of(call)?, call.operands_or("-"));
    // The old form, `tail +2`.
    if let Some(count) = names[0].strip_prefix('+').and_then(|digits| digits.parse().ok()) {
        (portion.count, portion.sign) = (count, Some('+'));
        names = vec![names.get(1).copied().unwrap_or("-")];
    }
    let follows = call.last_of(&opts!["f", "follow", "F"]).is_some();
    let retries = call.last_of(&opts!["F", "retry"]).is_some();
    let mut headers = Headers::new(call, names.len());
    let mut followed = Vec::new();
    for name in names {
        let metadata = call.files().metadata(name);
        if follows && name != "-" && metadata.map_or(retries, |it| it.is_file()) {
            followed.push((name, call.files().read(name).map_or(0, |bytes| bytes.len())));
        }
        let Some(input) = headers.open(name).await else { continue };
        if portion.sign == Some('+') {
            let mut skipped = portion;
            skipped.count = portion.count.saturating_sub(1);
            skipped.take_first(&input, None).await;
            while let Some(bytes) = input.read().await {
                call.print(bytes).await;
            }
        } else {
            call.print(portion.keep_last(call, &input, None).await?).await;
        }
    }
    if followed.is_empty() { Ok(()) } else { follow(call, headers, followed).await }
}

/// Prints what is added to each file past the length already seen, until a signal comes.
async fn follow<'a>(
    call: &Call,
    mut headers: Headers<'a>,
    mut files: Vec<(&'a str, usize)>,
) -> Outcome {
    let interval = call.value(opt!("s")).map_or(Ok(USUAL_INTERVAL), |text| {
        parse_duration(text).ok_or(format!("invalid number of seconds: ‘{text}’"))
    })?;
    let _following = call.follow();
    loop {
        call.sleep(interval.max(Duration::from_millis(10))).await;
        for (name, seen) in &mut files {
            let Ok(bytes) = call.files().read(name) else { continue };
            if bytes.len() < *seen {
                call.warn(format!("{name}: file truncated")).await;
                *seen = 0;
            }
            if bytes.len() > *seen {
                headers.show(name).await;
                call.print(&bytes[*seen..]).await;
                *seen = bytes.len();
            }
        }
        // GNU's tail ends as soon as nobody reads it, which `tail -f log | grep -q ready` needs.
        if call.stdout().is_broken() {
            call.exit_with(kdrill_shell::Signal::Pipe.status());
            return Ok(());
        }
    }
}
