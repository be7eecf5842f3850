//! Importing what a cluster's tools print gives a cluster whose tools print the same.

use std::fs;
use std::path::Path;

use kdrill::{Batch, Setting, Source, Start};
use kdrill_transcript::Transcript;

use crate::{imported, read, rows, stdout};

const DESCRIBE: &str = "kafka-topics --describe";
const EXTRAS: &str = "kafka-log-dirs --describe; kafka-broker-api-versions --bootstrap-server broker-1:9092; \
    kafka-cluster list-endpoints --include-fenced-brokers; kafka-reassign-partitions --list";
const MOVE: &str = r#"kafka-reassign-partitions --execute --throttle 9000000 --reassignment-json \
    '{"partitions":[{"topic":"clicks","partition":0,"replicas":[5,3,4]}]}'; sleep 60"#;

#[test]
fn the_simulators_exports_give_the_same_description() {
    let histories = [
        "true",
        MOVE,
        "lab stop 1; lab kill 2; sleep 20; lab kill 3; sleep 20",
        "lab stop 1; sleep 900; lab start 1; sleep 12",
    ];
    for history in histories {
        let mut original = Batch::new(&Start::default()).unwrap();
        stdout(&mut original, history);
        let described = stdout(&mut original, DESCRIBE);
        assert_eq!(stdout(&mut imported(&described), DESCRIBE), described, "{history}");
    }
}

#[test]
fn a_throttled_move_goes_on_from_where_it_was() {
    let mut original = Batch::new(&Start::default()).unwrap();
    stdout(&mut original, &format!("{MOVE}; lab load --topic '.*' --rate 0"));
    let exports = format!("{DESCRIBE}; {EXTRAS}; kafka-configs --describe --entity-type brokers");
    let exports = stdout(&mut original, &exports);
    let mut import = read(&exports).unwrap();
    assert_eq!(import.warnings(), [""; 0]);
    import.assume(kdrill::Assumption::Traffic, "0").unwrap();
    let mut copy = crate::start(import);

    let racks = "kafka-broker-api-versions --bootstrap-server broker-1:9092 | grep id:";
    assert_eq!(stdout(&mut copy, racks), stdout(&mut original, racks));
    let wait = "s=$SECONDS; until kafka-reassign-partitions --list | grep -q No; do sleep 1; done; echo $((SECONDS - s))";
    let [real, copied] =
        [&mut original, &mut copy].map(|it| stdout(it, wait).trim().parse::<u32>().unwrap());
    assert!(real > 200 && real.abs_diff(copied) < 25, "{real} s, and {copied} s in the copy");
}

#[test]
fn replicas_lie_on_the_same_disks() {
    let file = "version = 1\n[hardware]\nlog_dirs = ['/a', '/b']\n[[broker]]\nid = 1\n\
                [[topic]]\nname = 't'\nsize = '30 GB'\nreplicas = [[1], [1], [1]]\n";
    let mut original = Batch::new(&Setting::Cluster(Source::File(file.into())).into()).unwrap();
    let plan = r#"{"partitions":[{"topic":"t","partition":0,"replicas":[1],"log_dirs":["/b"]}]}"#;
    stdout(
        &mut original,
        &format!("kafka-reassign-partitions --execute --reassignment-json '{plan}'; sleep 3600"),
    );
    let mut copy = imported(&stdout(&mut original, &format!("{DESCRIBE}; {EXTRAS}")));
    let dirs = "kafka-log-dirs --describe";
    assert_eq!(stdout(&mut copy, dirs), stdout(&mut original, dirs));
}

/// Each thing that real Kafka printed for a command that holds all of `words`, and no pipe.
fn recorded(words: &[&str]) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/kafka");
    let paths = kdrill_transcript::files(&folder).unwrap().into_iter();
    let transcripts =
        paths.map(|path| fs::read_to_string(path).unwrap().parse::<Transcript>().unwrap());
    let commands = transcripts.flat_map(|transcript| transcript.commands).filter(|command| {
        words.iter().all(|word| command.text.contains(word)) && !command.text.contains(['|', ';'])
    });
    let outcomes = commands.filter_map(|command| Some((command.text, command.outcome?)));
    outcomes.filter(|(_, it)| it.status == 0).map(|(command, it)| (command, it.stdout)).collect()
}

#[test]
fn real_kafkas_descriptions_give_the_same_rows() {
    let mut whole = recorded(&["kafka-topics", "--describe"]);
    whole.retain(|(_, text)| text.contains("PartitionCount") && !rows(text).is_empty());
    assert!(whole.len() >= 20, "only {} recordings", whole.len());
    for (command, real) in whole {
        // The request by topic id does not know the ELR.
        let real = real.replace("N/A", "");
        assert_eq!(rows(&stdout(&mut imported(&real), DESCRIBE)), rows(&real), "{command}");
    }
}

#[test]
fn real_kafkas_other_exports_are_read() {
    let marks = ["logDirs", "unfenced", "Dynamic configs for broker"];
    let mut exports = recorded(&["kafka-"]);
    exports.retain(|(_, text)| marks.iter().any(|mark| text.contains(mark)));
    assert!(!exports.is_empty());
    for (command, real) in exports {
        let message =
            read(&real).map_or_else(|error| error.to_string(), |it| it.warnings().concat());
        let is_understood =
            ["they list no partitions", "from the log dirs alone", "is missing. Is it cut off?"];
        assert!(is_understood.iter().any(|it| message.contains(it)), "{command}: {message}");
        assert!(!message.contains("was not read"), "{command}: {message}");
    }
}
