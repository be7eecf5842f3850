//! Input as people give it: pasted, typed ahead, and at any moment.

use std::collections::BTreeSet;
use std::time::Duration;

use kdrill::{BranchId, MarkKind, Sandbox, Start};
use kdrill_sim::Timestamp;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::driver::{FRAME, User, assert_has, assert_lacks};

const SECOND: Duration = Duration::from_secs(1);

/// As a terminal sends it.
fn pasted(text: &str) -> String {
    format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r"))
}

fn home_file(user: &User, name: &str) -> Option<String> {
    let bytes = user.read_file("admin", &format!("/home/ops/{name}")).ok()?;
    String::from_utf8(bytes).ok()
}

/// The commands of the present branch.
fn commands(user: &User) -> Vec<String> {
    let marks = user.timeline().marks.into_iter().filter(|mark| mark.kind == MarkKind::Command);
    marks.map(|mark| mark.label).collect()
}

/// In the middle of a `sleep 100` that `echo after` once followed.
fn in_a_past_sleep() -> User {
    let mut user = User::on("bare");
    user.enter("sleep 100");
    user.enter("echo after");
    user.seek(Timestamp::START + 50 * SECOND);
    user.wait(Duration::ZERO);
    user
}

#[test]
fn every_prompt_asks_the_terminal_to_mark_pastes() {
    let mut user = User::on("bare");
    assert_has(&user.wait(Duration::ZERO), "\x1b[?2004h");
    let shown = user.enter(r"printf '\033c'");
    assert_has(shown.split_once("\x1bc").unwrap().1, "\x1b[?2004h");
}

#[test]
fn a_paste_waits_for_enter_and_is_taken_as_text() {
    let mut user = User::on("bare");
    user.keys(&pasted("cat > table <<END\nk\ta\nEND\nread answer\necho $answer !$ > note\n"));
    assert!(commands(&user).is_empty());
    user.keys("\r");
    user.enter("yes");
    assert_eq!(home_file(&user, "table").unwrap(), "k\ta\n");
    assert_eq!(home_file(&user, "note").unwrap(), "yes !$\n");
}

#[test]
fn a_pasted_script_stops_at_a_failure_under_set_e_on_any_host() {
    for login in ["true", "ssh broker-1"] {
        let mut user = User::on("playground");
        user.enter(login);
        user.enter(&pasted("set -e\nfalse\nkafka-topics --delete --topic orders\n"));
        assert!(user.topics().contains(&"orders".to_owned()), "{login}");
    }
}

#[test]
fn a_ctrl_c_inside_a_paste_interrupts_nothing() {
    let mut user = User::on("bare");
    user.keys("watch date\r");
    user.keys(&pasted("a\x03b"));
    assert!(user.is_busy());
}

#[test]
fn a_command_typed_into_a_past_sleep_shows_and_runs_on_a_branch_from_there() {
    let mut user = in_a_past_sleep();
    user.keys("echo he");
    assert_eq!((user.queued(), user.branches().len()), (vec!["echo he".to_owned()], 1));
    user.enter("re > note");
    assert_eq!(commands(&user), ["sleep 100", "echo here > note"]);
    assert_eq!(user.branches()[1].from, Timestamp::START + 50 * SECOND);
    user.switch_to(BranchId(0)).unwrap();
    assert_eq!(commands(&user), ["sleep 100", "echo after"]);
}

#[test]
fn what_waits_is_handed_back_by_any_move_in_time() {
    let moves: [fn(&mut User); 5] = [
        |user| user.seek(Timestamp::START),
        |user| user.switch_to(BranchId(0)).unwrap(),
        |user| user.go_to_step(3).unwrap(),
        |user| assert!(user.undo()),
        |user| user.play(),
    ];
    for leave in moves {
        let mut user = User::at("move-a-partition", 1);
        user.keys("cat\r");
        user.press_chip("lab kill broker-1");
        assert_eq!(user.queued(), ["lab kill broker-1"]);
        leave(&mut user);
        user.keys("\x03");
        assert_eq!(user.take_withdrawn(), ["lab kill broker-1"]);
        assert!(user.queued().is_empty() && !user.save().contains("lab kill"));
    }
}

#[test]
fn a_chip_runs_after_the_ctrl_c_that_ends_a_watch_but_not_after_one_that_aborts() {
    for (command, runs) in [("watch date", true), ("cat", true), ("sleep 1000", false)] {
        let mut user = User::on("bare");
        user.keys(&format!("{command}\r"));
        user.press_chip("touch pressed");
        user.keys("\x03");
        assert_eq!(home_file(&user, "pressed").is_some(), runs, "{command}");
        assert_eq!(user.take_withdrawn().is_empty(), runs, "{command}");
    }
}

#[test]
fn lines_and_chips_keep_their_order() {
    let mut user = User::on("bare");
    user.keys("sleep 100\r");
    user.press_chip("echo 1");
    user.keys("echo 2\r");
    assert_eq!(user.queued(), ["echo 1", "echo 2"]);
    user.enter("echo 3");
    assert_eq!(commands(&user), ["sleep 100", "echo 1", "echo 2", "echo 3"]);
}

#[test]
fn a_half_typed_line_survives_a_move() {
    let mut user = User::at("move-a-partition", 0);
    user.keys("echo $((6 *");
    user.go_to_step(1).unwrap();
    assert_has(&user.enter(" 7))"), "42");
}

#[test]
fn looking_around_at_an_earlier_step_keeps_the_files_and_variables_of_later_ones() {
    for forks in [false, true] {
        let mut user = User::at("move-a-partition", 3);
        user.enter("echo kept > /tmp/note; word=also");
        user.go_to_step(1).unwrap();
        user.press("kafka-reassign-partitions --list");
        assert_lacks(&user.enter("cat /tmp/note"), "kept");
        if forks {
            user.enter("sleep 1");
        }
        user.go_to_step(2).unwrap();
        user.go_to_step(3).unwrap();
        assert_has(&user.enter("echo $(cat /tmp/note) $word"), "kept also");
        let reopened = Sandbox::open(&user.save()).unwrap();
        assert_eq!(
            (reopened.terminal_text(), reopened.replay_change()),
            (user.terminal_text(), None)
        );
    }
}

/// Gives commands that each have a number, and follows what becomes of them.
struct Monkey {
    user: User,
    dice: Pcg64Mcg,
    /// Those that have neither run nor been handed back.
    open: BTreeSet<String>,
    /// Those that were handed back, or given up with Ctrl-C.
    refused: BTreeSet<String>,
    ran: BTreeSet<String>,
}

impl Monkey {
    fn below(&mut self, end: u64) -> u64 {
        self.dice.next_u64() % end
    }

    fn act(&mut self, turn: u32) {
        let lasting =
            ["true", "kafka-topics --list", "sleep 40", "watch date", "cat", "lab pause 2"];
        let command = format!(": m{turn}m; {}", lasting[self.below(6) as usize]);
        let (choice, number) = (self.below(16), self.below(1000));
        let user = &mut self.user;
        let waiting = user.queued();
        match choice {
            0 | 1 => user.type_in(format!("{command}\r").as_bytes()),
            2 => user.type_in(format!("{}\r", pasted(&command)).as_bytes()),
            3 | 4 => user.press_chip(&command),
            5 => {
                let length = user.timeline().end.since(Timestamp::START);
                user.seek(Timestamp::START + length * number as u32 / 1000);
            }
            6 if user.walkthrough().is_some() => user.go_to_step(number as usize % 7).unwrap(),
            6 | 7 => {
                let branch = BranchId(number as usize % user.branches().len());
                user.switch_to(branch).unwrap();
            }
            8 => drop(user.undo()),
            9 => drop(user.redo()),
            10 => {
                // The page keeps what waits, and hands it back.
                *user = User(Sandbox::open(&user.save()).unwrap());
                self.refuse(&waiting);
            }
            11 | 12 => {
                user.type_in(b"\x03");
                user.wait(Duration::ZERO);
                let (saved, queued) = (user.save(), user.queued());
                let is_gone = |it: &&String| !saved.contains(*it) && !queued.contains(it);
                self.refuse(&Vec::from_iter(waiting.iter().filter(is_gone).cloned()));
            }
            13 => user.play(),
            _ => (0..number % 30).for_each(|_| _ = user.advance(FRAME)),
        }
        let withdrawn = self.user.take_withdrawn();
        if matches!(choice, 5..=9) {
            assert_eq!(withdrawn, waiting, "a move hands back all that waits");
        }
        self.refuse(&withdrawn);
        self.open.extend((choice <= 4).then_some(command));
    }

    fn refuse(&mut self, commands: &[String]) {
        for command in commands {
            assert!(self.open.remove(command) || self.refused.contains(command), "{command}");
            self.refused.insert(command.clone());
        }
    }

    fn check(&mut self) {
        let (saved, queued) = (self.user.save(), self.user.queued());
        let session: serde_json::Value = serde_json::from_str(&saved).unwrap();
        for command in std::mem::take(&mut self.open) {
            if queued.contains(&command) {
                self.open.insert(command);
                continue;
            }
            // It is in the present branch or, if a later one has forked since, in one that led here.
            let mut branch = &session["branches"][session["current"].as_u64().unwrap() as usize];
            while !branch["entries"].to_string().contains(&command) {
                let parent = branch["parent"].as_u64();
                branch = &session["branches"]
                    [parent.unwrap_or_else(|| panic!("{command} is lost")) as usize];
            }
            self.ran.insert(command);
        }
        assert!(self.ran.iter().all(|command| saved.contains(command)));
        assert!(self.refused.iter().all(|command| !saved.contains(command)));
        assert_eq!(self.user.replay_change(), None, "{saved}");
    }
}

#[test]
fn a_monkey_finds_no_input_that_is_lost_or_runs_on_another_branch() {
    let (mut ran, mut refused) = (0, 0);
    let seeds = std::env::var("MONKEY_SEEDS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let start = if seed % 2 == 0 {
            Start::cluster("bare")
        } else {
            Start::scenario("move-a-partition")
        };
        let (user, dice) = (User(Sandbox::new(start).unwrap()), Pcg64Mcg::seed_from_u64(seed));
        let [open, refused_now, ran_now] = Default::default();
        let mut monkey = Monkey { user, dice, open, refused: refused_now, ran: ran_now };
        for turn in 0..60 {
            monkey.act(turn);
            monkey.check();
        }
        (ran, refused) = (ran + monkey.ran.len(), refused + monkey.refused.len());
    }
    assert!(ran > 200 && refused > 50, "{ran} ran, and {refused} were handed back");
}
