//! `briefing`, `check`, `hint`, `solution` and `why`.

use std::cell::Cell;
use std::rc::Rc;

use kdrill_commands::{Command, Context, Failure};
use kdrill_shell::Status;

use super::judge::Case;
use super::report::{Report, report};
use super::{Attempt, Drill};
use crate::engine::Setup;
use crate::words::{columns, wrapped};

/// A command's share of the engine.
#[derive(Clone)]
struct Desk {
    setup: Rc<Setup>,
    attempt: Rc<Cell<Attempt>>,
}

/// What a command prints, and how it ends.
type Answer = Result<(String, Status), Failure>;

pub(crate) fn all(setup: &Rc<Setup>, attempt: &Rc<Cell<Attempt>>) -> Vec<Command> {
    let desk = Desk { setup: setup.clone(), attempt: attempt.clone() };
    let command = |name, summary, answer: fn(&Desk, &Drill, &Context) -> Answer| {
        let desk = desk.clone();
        Command::new(name, summary, move |cx| desk.clone().serve(cx, summary, answer))
    };
    let asker = desk.clone();
    let why = move |cx| {
        asker.update(|attempt| attempt.asked_why = true);
        crate::diagnosis::why(cx)
    };
    vec![
        Command::new("why", "explain what is wrong, or one partition, broker, topic or group", why),
        command("briefing", "show what the drill asks of you", briefing),
        command("check", "judge the drill; exits 0 once it is solved", check),
        command("hint", "give the drill's next hint", hint),
        command("solution", "print a script that solves the drill from its start", solution),
    ]
}

impl Desk {
    async fn serve(
        self,
        cx: Context,
        summary: &str,
        answer: fn(&Self, &Drill, &Context) -> Answer,
    ) -> Result<Status, Failure> {
        let (text, status) = match (cx.args(), self.setup.drill()) {
            ([], Some(drill)) => answer(&self, drill, &cx)?,
            ([], None) => return Err(Failure::new("this is not a drill; `why` works anywhere")),
            ([flag], _) if flag == "--help" || flag == "-h" => {
                (format!("{}: {summary}\n", cx.name()), Status::SUCCESS)
            }
            _ => return Err(Failure::new("takes no arguments").with_status(Status::USAGE)),
        };
        cx.print(text).await;
        Ok(status)
    }

    fn update(&self, change: impl FnOnce(&mut Attempt)) {
        let mut attempt = self.attempt.get();
        change(&mut attempt);
        self.attempt.set(attempt);
    }
}

fn briefing(desk: &Desk, _: &Drill, cx: &Context) -> Answer {
    let paragraphs = desk.setup.scenario.iter().flat_map(|it| it.opening.trim().split("\n\n"));
    let paragraphs: Vec<_> = paragraphs.map(|it| wrapped("", it, columns(cx))).collect();
    Ok((paragraphs.join("\n"), Status::SUCCESS))
}

fn check(desk: &Desk, drill: &Drill, cx: &Context) -> Answer {
    let case = Case { start: &desk.setup.cluster, now: &cx.cluster() };
    let Report { text, solved } = report(drill, case, desk.attempt.get(), columns(cx));
    desk.update(|attempt| attempt.solved = solved);
    Ok((text, if solved { Status::SUCCESS } else { Status::FAILURE }))
}

/// Once all are given, it repeats them together.
fn hint(desk: &Desk, drill: &Drill, cx: &Context) -> Answer {
    let (taken, count) = (desk.attempt.get().hints_taken, drill.hints.len());
    let line = |index: usize| {
        wrapped(&format!("Hint {} of {count}: ", index + 1), &drill.hints[index], columns(cx))
    };
    let text = if taken < count {
        desk.update(|attempt| attempt.hints_taken += 1);
        line(taken)
    } else {
        (0..count).map(line).collect::<String>()
            + "There are no more. `solution` prints an answer.\n"
    };
    Ok((text, Status::SUCCESS))
}

fn solution(desk: &Desk, drill: &Drill, _: &Context) -> Answer {
    desk.update(|attempt| attempt.saw_solution = true);
    Ok((drill.solution.clone(), Status::SUCCESS))
}
