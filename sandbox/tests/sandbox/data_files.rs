//! A user's own cluster and scenario files.

use kdrill::{Batch, Error, Setting, Source, Start};

use crate::driver::{assert_has, stdout};

const SCENARIO: &str = r#"version = 1
id = "mine"
title = "Mine"
level = "beginner"
minutes = 1
summary = "S"
opening = "O"
takeaway = "T"
cluster = "bare"

[[step]]
title = "One"
text = "A topic."
run = ['''
kafka-topics --create \
  --topic mine''']
wait = 2

[[reading]]
title = "R"
url = "https://example.org/"
"#;

const CLUSTER: &str = r#"version = 1

[[broker]]
id = 1

[[broker]]
id = 2

[[topic]]
name = "orders"
size = "1 MB"
replicas = [[1, 2]]
"#;

fn scenario(text: String) -> Result<Batch, Error> {
    Batch::new(&Setting::Scenario(Source::File(text)).into())
}

#[test]
fn every_built_in_cluster_starts() {
    assert!(kdrill::clusters().count() >= 3);
    for name in kdrill::clusters() {
        Batch::new(&Start::cluster(name)).unwrap();
    }
}

#[test]
fn the_manuals_examples_work() {
    let example = |page: &str| {
        page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap().to_owned()
    };
    let cluster = Source::File(example(include_str!("../../../docs/formats.md")));
    let mut batch = Batch::new(&Setting::Cluster(cluster).into()).unwrap();
    assert_eq!(stdout(&mut batch, "kafka-topics --list"), "orders\n");
    let mut batch = scenario(example(include_str!("../../../docs/scenarios.md"))).unwrap();
    assert_eq!(batch.cluster().health().under_replicated, 21);
    assert!(batch.take_notes().is_empty());
}

#[test]
fn a_file_with_a_bom_and_crlf_reads_like_a_clean_one() {
    for text in [SCENARIO.to_owned(), format!("\u{feff}{}", SCENARIO.replace('\n', "\r\n"))] {
        assert_eq!(stdout(&mut scenario(text).unwrap(), "kafka-topics --list"), "mine\n");
    }
}

#[test]
fn a_mistake_in_a_scenario_is_reported_with_its_line() {
    let mistakes = [
        ("version = 1", "version = 2\nnovel = true", "line 1: it is of version 2"),
        ("version = 1", "My walkthrough\nversion = 1", "line 1: "),
        ("\"mine\"\n", "\"../mine\"\n", "line 2: an id is"),
        ("beginner", "easy", "line 4: unknown variant `easy`"),
        ("\"bare\"", "\"bear\"", "line 9: There is no cluster named `bear`"),
        ("\"bare\"", "\"bare\"\nhost = \"b9\"", "line 10: the cluster has no host `b9`"),
        ("\"bare\"", "{ version = 1, broker = [{ id = 1 }, { id = 1 }] }", "line 9: "),
        ("text = \"A topic.\"\n", "", "line 11: missing field `text`"),
        ("wait = 2", "wiat = 2", "line 17: unknown field `wiat`"),
        ("wait = 2", "wait = 99999999999", "line 17: a wait is at most"),
        ("https://example.org/", "javascript:alert(1)", "line 21: a link must begin"),
    ];
    for (right, wrong, message) in mistakes {
        assert_has(&scenario(SCENARIO.replace(right, wrong)).err().unwrap().to_string(), message);
    }
}

#[test]
fn a_mistake_in_a_cluster_is_reported_with_its_line() {
    let mistakes = [
        ("id = 2", "id = 1", "line 6: "),
        ("id = 2", "id = \"two\"", "line 7: "),
        ("1 MB", "1 MBit", "line 11: `1 MBit` is not a size"),
        ("id = 2", "id =\u{a0}2", "(the line has a no-break space)"),
        ("[[1, 2]]", "[[1, 3]]", "line 9: "),
    ];
    for (right, wrong, message) in mistakes {
        let start = Setting::Cluster(Source::File(CLUSTER.replace(right, wrong))).into();
        assert_has(&Batch::new(&start).err().unwrap().to_string(), message);
    }
}
