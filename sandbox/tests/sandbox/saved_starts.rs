//! Saved work whose start is refused, changed or extended, and the way out of one that is broken.

use kdrill::{Assumption, Batch, Error, Export, Import, Sandbox, Setting, Source, Start};
use serde_json::Value;

use crate::driver::{User, assert_has, corpus, stdout};

/// The corpus's work on a cluster file, as if that file had been let through with a change.
fn with_cluster_file(change: impl Fn(&str) -> String) -> String {
    let mut session: Value = serde_json::from_str(&corpus("cluster-file.kdrill")).unwrap();
    let file = session.pointer_mut("/start/setting/cluster/file").unwrap();
    *file = change(file.as_str().unwrap()).into();
    session.to_string()
}

#[test]
fn a_start_that_is_now_refused_opens_without_the_refused_part() {
    let cases = [
        ("\"3600000\"", "\"soon\"", "without the config retention.ms=soon.", true),
        ("\"24\"", "\"x\"", "without the config log.retention.hours=x.", true),
        ("[2, 3, 1]]", "[2, 2, 1]]", "without the topic orders, the group billing.", false),
        ("size =", "colour = 1\nsize =", "without line 12 of its file.", true),
        ("id = 2", "id = 1", "on the cluster playground instead.", true),
    ];
    for (old, new, remedy, has_orders) in cases {
        let saved = with_cluster_file(|text| text.replace(old, new));
        let user = User(Sandbox::open(&saved).unwrap());
        assert!(Sandbox::new(user.start().clone()).is_err(), "{new}");
        assert_has(&user.replay_notices()[0], remedy);
        assert_eq!(user.topics().contains(&"orders".to_owned()), has_orders, "{new}");
        assert!(user.topics().contains(&"fresh".to_owned()), "{new}");
        assert_eq!(user.original(), Some(&*saved));
        assert_eq!(Sandbox::open(&user.save()).unwrap().start(), user.start());
    }
}

#[test]
fn a_drill_whose_incident_now_fails_opens_without_it() {
    let text = include_str!("../../../fixtures/scenarios/dead-broker.toml");
    let start = Setting::Scenario(Source::File(text.to_owned())).into();
    let saved = Sandbox::new(start).unwrap().save().replacen("lab rm broker", "lab melt broker", 1);
    assert_has(&Sandbox::open(&saved).unwrap().replay_notices()[0], "without the drill's incident");
}

#[test]
fn a_start_from_a_newer_kdrill_is_named() {
    let saved = Sandbox::new(Start::cluster("bare")).unwrap().save().replace("bare", "vast");
    assert!(matches!(Sandbox::open(&saved), Err(Error::UnknownCluster { .. })));
    let import = Sandbox::open(&corpus("import.kdrill")).unwrap().save();
    let newer = import.replace(r#""import":{"version":1"#, r#""import":{"version":2"#);
    assert_has(&Sandbox::open(&newer).err().unwrap().to_string(), "needs a newer kdrill");
}

#[test]
fn an_import_is_stored_as_version_1_stored_it() {
    let saved = corpus("import.kdrill");
    let import = |text: &str| {
        serde_json::from_str::<Value>(text).unwrap()["start"]["setting"]["import"].take()
    };
    let mut again = import(&Sandbox::open(&saved).unwrap().save());
    assert_eq!(again.as_object_mut().unwrap().remove("version"), Some(1.into()));
    assert_eq!(again, import(&saved));
}

#[test]
fn commands_and_files_come_out_of_a_session_that_cannot_be_opened() {
    let mut session: Value = serde_json::from_str(&corpus("bursts.kdrill")).unwrap();
    (session["start"], session["applied"]) = ("unheard of".into(), 999.into());
    assert!(Sandbox::open(&session.to_string()).is_err());
    let listing = Sandbox::list_commands(&session.to_string()).unwrap();
    for part in [
        "\nkafka-topics --create --topic d --partitions 2\n",
        "# typed: second\n",
        "cat > edited <<'EOF'\nsaved\nEOF\n",
        "base64 -d > dropped.bin <<'EOF'\n/wAK\nEOF\n",
    ] {
        assert_has(&listing, part);
    }
    assert_has(
        &Sandbox::list_commands(&corpus("cluster-file.kdrill")).unwrap(),
        "cat > cluster.toml",
    );
    assert_has(
        &Sandbox::list_commands(&corpus("walkthrough.kdrill")).unwrap(),
        "lab kill broker-2",
    );
}

/// The describe, log dirs and brokers of `alpha`.
fn exports() -> [Export; 3] {
    let mut batch = Batch::new(&Start::cluster("alpha")).unwrap();
    ["kafka-topics --describe", "kafka-log-dirs --describe", "kafka-broker-api-versions"]
        .map(|command| Export::new(command, stdout(&mut batch, command)))
}

#[test]
fn exports_that_are_added_later_give_the_same_import() {
    let [topics, dirs, brokers] = exports();
    let whole = Import::read(&[topics.clone(), dirs.clone(), brokers.clone()]).unwrap();
    for order in [[&dirs, &brokers, &dirs], [&brokers, &dirs, &brokers]] {
        let first = Import::read(std::slice::from_ref(&topics)).unwrap();
        let add = |import: Import, export: &Export| {
            import.extended(std::slice::from_ref(export)).unwrap().unwrap()
        };
        assert_eq!(order.into_iter().fold(first, add), whole);
    }
    assert_eq!(whole.extended(&[topics]), Ok(None));
    let stranger = Export::new("other", "k1:9092 (id: 1 rack: a) -> (");
    assert_has(&whole.extended(&[stranger]).unwrap_err().to_string(), "the earlier import shows");
}

#[test]
fn another_assumption_keeps_the_files_and_reports_no_change() {
    let mut import = Import::read(&exports()).unwrap();
    let start = |import: &Import| Start::from(Setting::Import(Box::new(import.clone())));
    let mut user = User(Sandbox::new(start(&import)).unwrap());
    user.enter("echo kept > note; ssh alpha-b1 df -h");
    import.assume(Assumption::Disk, "9 TB").unwrap();
    let changed = user.repeat_on(start(&import)).unwrap();
    assert_eq!(changed.read_file("admin", "/home/ops/note").unwrap(), b"kept\n");
    assert_ne!(changed.terminal_text(), user.terminal_text());
    assert_eq!(changed.replay_change(), None);
}
