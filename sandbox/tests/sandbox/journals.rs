//! Random journals, left with their replays for `www/tests/same-bytes.spec.ts` to replay in wasm.
//!
//! Their commands are drawn from every recording and chip, so that they reach every tool.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use kdrill::{Export, Import, Sandbox, Setting, Source, Start};
use kdrill_transcript::Transcript;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, json};

use crate::driver::User;

const JOURNALS: u64 = 200;
const JOURNALS_PER_THREAD: usize = 25;

/// Where a 32-bit `usize` or another floating-point library would show.
const EDGES: &[&str] = &[
    "seq 9 | head -n 4294967297 | tail -n 4294967298 | cut -c 1-4294967296",
    "seq 9 | head -c 4294967299; seq 9 | tail -n +4294967299; seq 9 | sed -n 4294967298p",
    "seq 9 | grep -m 4294967297 -A 4294967296 .; seq 3 | xargs -n 4294967297; seq 3 | uniq -w 4294967296",
    "printf 'b 1\\na 2\\n' | sort -k 4294967298; echo a b | cut -d ' ' -f 4294967298; seq 5 | shuf -n 4294967297",
    "a=(x y); echo ${a[4294967297]} ${a[@]:4294967296} ${PWD:4294967297} ${PWD:0:4294967298} $((1 << 40))",
    "set -- a b; shift 4294967297; echo $? $1 ${4294967297}; for i in 1 2; do break 4294967296; done",
    "echo a b | awk '{ print substr($0, 4294967297), substr($0, 1, 4294967297), 2^53, 7 % 2.5 }'",
    "awk 'BEGIN { srand(7); printf \"%.17g %.17g %.17g %.17g %d\\n\", rand(), exp(1.1), log(7), 1.1^2.3, 2^40 }'",
    "jq -nc '[1,2,3] | .[4294967296], .[1:4294967297], (2.5 | sqrt, exp, log, pow(.; 1.7)), 4294967296 * 3'",
    "find /etc -maxdepth 4294967296; expr substr abc 1 4294967297; echo aa | sed s/a/b/4294967297",
    "read -n 4294967297 x <<< abc; echo $x; echo a | base64 -w 4294967296; seq 2 | join -1 4294967297 - /dev/null",
    "echo $RANDOM $RANDOM; seq 20 | shuf; mktemp; date -d @4294967296",
    "kafka-producer-perf-test --topic wide --num-records 5000000000 --record-size 10 --throughput -1",
];

const LAST_LOOK: &str =
    "kafka-topics --describe; kafka-get-offsets; kafka-log-dirs --describe; why";

struct Dice(Pcg64Mcg);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        (self.0.next_u64() % end as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(checkout().join("fixtures").join(path)).unwrap()
}

/// Each setting, with the commands that make sense in it, in order.
fn settings() -> Vec<(Setting, Vec<String>)> {
    let fixtures = checkout().join("fixtures");
    let recorded =
        kdrill_transcript::files(&fixtures.join("kafka")).unwrap().into_iter().map(|path| {
            let Transcript { cluster, commands } = read(path).parse().unwrap();
            let file = read(Transcript::cluster_file(&fixtures, &cluster));
            (Setting::Cluster(Source::File(file)), commands.into_iter().map(|it| it.text).collect())
        });
    let general =
        ["why", "hint", "lab dist", "lab urp", "kafka-consumer-groups --describe --all-groups"];
    let scenarios = kdrill::scenarios().into_iter().map(|scenario| {
        let chips = scenario.steps.into_iter().flat_map(|step| step.chips).map(|it| it.command);
        (
            Setting::Scenario(Source::BuiltIn(scenario.id)),
            chips.chain(general.map(String::from)).collect(),
        )
    });
    let describe =
        kdrill::Batch::new(&Start::cluster("alpha")).unwrap().run("kafka-topics --describe");
    let import = Import::read(&[Export::new("describe", describe.stdout)]).unwrap();
    let rehearsal = r#"kafka-topics --list | jq -Rn '{version: 1, topics: [{topic: inputs}]}' > topics.json
        kafka-reassign-partitions --generate --topics-to-move-json-file topics.json --broker-list "$(
            lab dist | cut -d ' ' -f 2 | sed 1d | paste -sd ,)" | tail -1 > plan.json
        rehearse plan.json --throttle 9000000 --json"#;
    let imported = (Setting::Import(Box::new(import)), vec![rehearsal.to_owned()]);
    recorded.chain(scenarios).chain([imported]).collect()
}

fn shell_cases() -> Vec<String> {
    let files = fs::read_dir(checkout().join("fixtures/shell/cases")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
        .iter()
        .flat_map(|path| read(path).split("\n\n").map(String::from).collect::<Vec<_>>())
        .collect()
}

/// Runs a script until it ends or has had a while.
fn run(user: &mut User, script: &str, runner: &str) {
    let place = user.drop_file("script", script.as_bytes()).unwrap();
    user.keys(&format!("{runner} {}\r", place.split_once(':').unwrap().1));
    for _ in 0..8 {
        if user.is_busy() {
            user.wait(Duration::from_millis(500));
        }
    }
    user.keys("\x03");
}

fn random_session(seed: u64, setting: Setting, commands: &[String], cases: &[String]) -> User {
    let mut dice = Dice(Pcg64Mcg::seed_from_u64(seed));
    let mut user =
        User(Sandbox::new(Start { setting, seed: dice.0.next_u64(), strict: false }).unwrap());
    if let Some(steps) = user.scenario().map(|it| it.steps.len()).filter(|&steps| steps > 0) {
        user.go_to_step(dice.below(steps)).unwrap();
    }
    for command in commands.iter().take(20) {
        match dice.below(12) {
            0 => drop(user.wait(Duration::from_millis(dice.below(60_000) as u64))),
            1 => drop(user.keys("undo\r")),
            2 => {
                let hosts: Vec<_> =
                    user.cluster().brokers().map(|it| it.host().to_owned()).collect();
                let verb = dice.pick(&["stop", "kill", "start", "rm", "pause", "resume"]);
                user.keys(&format!("lab {verb} {}\r", dice.pick(&hosts)));
            }
            _ => {}
        }
        run(&mut user, command, "source");
    }
    for _ in 0..5 {
        let setup = read("shell/setup.sh");
        run(&mut user, &format!("cd $(mktemp -d)\n{setup}\n{}", dice.pick(cases)), "bash");
    }
    run(&mut user, dice.pick::<&str>(EDGES), "bash");
    run(&mut user, LAST_LOOK, "source");
    user
}

#[test]
fn random_journals_replay_to_the_same_terminal_and_are_left_for_wasm() {
    let (settings, cases) = (settings(), shell_cases());
    let replay = |(seed, (setting, commands)): (u64, &(Setting, Vec<String>))| -> Value {
        let live = random_session(seed, setting.clone(), commands, &cases);
        let mut replayed = User(Sandbox::open(&live.save()).unwrap());
        let terminal = replayed.wait(Duration::ZERO);
        assert_eq!(replayed.terminal_text(), live.terminal_text(), "seed {seed}");
        json!({ "saved": live.save(), "terminal": terminal })
    };
    let seeds = Vec::from_iter((0..JOURNALS).zip(settings.iter().cycle()));
    let journals: Value = thread::scope(|scope| {
        let threads: Vec<_> = (seeds.chunks(JOURNALS_PER_THREAD))
            .map(|share| scope.spawn(|| Vec::from_iter(share.iter().copied().map(replay))))
            .collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let folder = checkout().join("www/build");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("journals.json"), journals.to_string()).unwrap();
}
