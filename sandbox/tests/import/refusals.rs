//! What is partial or contradictory gets a message with its line.

use proptest::prelude::*;

use crate::{SMALL, TOPICS, log_dirs, read};

#[test]
fn faults_are_refused_at_their_line() {
    let with = |more: &str| format!("{SMALL}{more}");
    let dirs = log_dirs(&[(1, &["a-0", "a-1"])]);
    let cases = [
        ("hello".to_owned(), "line 1: nothing here is output"),
        ("T\0o\0p\0".to_owned(), "UTF-16"),
        (
            SMALL.replace("Count: 2", "Count: 3"),
            "line 1: a has 3 partitions, but the export holds 2",
        ),
        (SMALL.replace("Count: 2", "Count: 1"), "line 3: this contradicts paste, line 1"),
        (SMALL.replace("Factor: 2", "Factor: 3"), "line 2: this contradicts paste, line 1"),
        (SMALL.split_once('\n').unwrap().1.to_owned(), "line 1: no line gives the PartitionCount"),
        (
            SMALL.replace("Leader: 2", "Leader: 3"),
            "line 3: the leader of a-1, 3, is not in its ISR",
        ),
        (SMALL.replace("Isr: 2,1", "Isr: 2,5"), "line 3: broker 5 is in the ISR"),
        (SMALL.replace("Replicas: 2,1", "Replicas: 2,2,1"), "line 3: broker 2 is twice"),
        (SMALL.replace("Replicas: 2,1", "Replicas: 2 1"), "line 3: `2 1` cannot be"),
        (SMALL.replace("\tIsr: 2,1", ""), "line 3: this line has no `Isr:`"),
        (SMALL.replace("Isr: 2,1", "Isr: 2,"), "line 3: a broker's id is missing"),
        (
            format!("der: 1\tReplicas: 1\tIsr: 1\n{SMALL}"),
            "line 1: this row has lost its beginning",
        ),
        (with(&SMALL.replace("Leader: 2", "Leader: 1")), "line 6: this contradicts paste, line 3"),
        (with("k1:9092 (id: 1 rack: a) -> (\n"), "line 4: broker 2 is not among the live"),
        (with(&dirs[..dirs.len() - 9]), "line 4: the JSON that begins here never ends"),
        (with(&dirs[60..]), "line 4: this JSON has lost its beginning"),
        (
            with("Received log directory information from brokers 1\n"),
            "line 4: the JSON that should",
        ),
        (with(&log_dirs(&[(1, &["a-2"])])), "line 4: a-2 is on disk, but"),
        (with(&log_dirs(&[(1, &["b-0"])])), "line 4: none of these logs"),
        ("k1:9092 (id: 1 rack: a) -> (\n".to_owned(), "list no partitions"),
    ];
    for (text, expected) in cases {
        let message = read(&text).map(drop).expect_err(&text).to_string();
        assert!(message.contains(expected), "{message}\n{text}");
    }
}

#[test]
fn gaps_in_the_log_dirs_are_warned_of() {
    let warnings =
        |brokers| read(&format!("{SMALL}{}", log_dirs(brokers))).unwrap().warnings().concat();
    assert_eq!(warnings(&[(1, &["a-0", "a-1"]), (2, &["a-0", "a-1"])]), "");
    assert!(
        warnings(&[(1, &["a-0"]), (2, &["a-0"])])
            .contains("line 4: the log dirs give no size for a-1")
    );
    assert!(warnings(&[(1, &["a-0", "a-1"])]).contains("lack the replica of a-0 on broker 2"));
    assert!(
        warnings(&[(1, &["a-0", "b-0"])]).contains("b-0 is of a topic that no other export has")
    );
}

/// Only the value of the very last field can be lost without a trace.
#[test]
fn an_export_that_is_cut_anywhere_is_refused() {
    for end in 0..TOPICS.rfind(':').unwrap() {
        assert!(read(&TOPICS[..end]).is_err(), "{}", &TOPICS[..end]);
    }
}

proptest! {
    #[test]
    fn no_damage_panics(edits in prop::collection::vec((0..900_usize, 0..9_usize, "[-0-9,:{}\"\n é]{0,3}"), 1..4)) {
        let extras = "k:1 (id: 0 rack: a) -> (\n20 k2 1 b unfenced broker\n1001 k3 1 c unfenced broker\n";
        let mut text: Vec<char> = [TOPICS, extras, &log_dirs(&[(20, &["click-events-0"])])].concat().chars().collect();
        for (start, length, new) in edits {
            let start = start.min(text.len());
            text.splice(start..(start + length).min(text.len()), new.chars());
        }
        let text: String = text.into_iter().collect();
        let opened = read(&text).and_then(|it| kdrill::Batch::new(&kdrill::Setting::Import(Box::new(it)).into()));
        if let Err(error) = opened {
            prop_assert!(error.to_string().starts_with("The exports cannot be used: "));
        }
    }
}
