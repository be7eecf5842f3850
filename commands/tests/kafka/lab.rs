use super::*;

#[test]
fn a_lost_broker_refills_under_its_old_id() {
    let mut shell = shell(ALPHA);
    assert_eq!(ok(&mut shell, "./lab.sh rm alpha-b2; sleep 15; lab urp").lines().count(), 21);
    assert!(ok(&mut shell, "lab dist").contains("broker 102 replicas=21 leaders=0\n"));
    assert_eq!(ok(&mut shell, "lab start alpha-b2; sleep 60; lab urp"), "");
}

#[test]
fn ps_shows_each_process_and_what_the_controller_makes_of_it() {
    let script = "lab stop 101; lab pause 102; lab up alpha-replace; lab add 7 --rack=r; sleep 30; lab kill 103; lab ps";
    let expected = "\
HOST      ID   RACK    PROCESS  STATE
broker-7  7    r       running  active
alpha-b1  101  rack-a  stopped  fenced
alpha-b2  102  rack-b  paused   fenced
alpha-b3  103  rack-c  crashed  active
alpha-b4  104  rack-a  running  active
alpha-b5  105  rack-b  running  active
alpha-b6  106  rack-c  running  active
";
    assert_eq!(ok(&mut shell(ALPHA), script), expected);
}

#[test]
fn load_sets_the_traffic_of_the_matching_topics() {
    let mut shell = shell(ALPHA);
    ok(
        &mut shell,
        "lab load --topic 'orders|pay.*' --rate 5000; lab load --rate 2MB/s --topic orders",
    );
    let cluster = shell.world.cluster().borrow();
    assert_eq!(cluster.topics().map(|it| it.traffic().0).collect::<Vec<_>>(), [0, 2_000_000, 5000]);
}

#[test]
fn cli_passes_on_output_and_status() {
    let outcome = shell(BARE).run("./lab.sh cli kafka-topics.sh --describe --topic nope");
    assert!(outcome.stdout.contains("'nope' does not exist") && outcome.status == 1);
}

#[test]
fn each_verb_has_its_own_help_and_a_tool_keeps_its_own() {
    let mut shell = shell(BARE);
    for script in ["lab add --help", "lab add 7 -h", "lab help add"] {
        let help = ok(&mut shell, script);
        assert!(help.starts_with("usage: lab add ID [--rack") && !help.contains("HOST"), "{help}");
    }
    assert_eq!(ok(&mut shell, "lab disk slow --help").matches("usage: lab disk").count(), 3);
    assert!(ok(&mut shell, "lab cli --help").starts_with("usage: lab cli TOOL"));
    assert!(ok(&mut shell, "lab cli kafka-topics.sh --help 2>&1; true").contains("--describe"));
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let cases = [
        ("lab kill broker-1 nowhere", "no broker runs on 'nowhere'", 1),
        ("lab start broker-1", "already running", 1),
        ("lab add x", "not a broker id", 1),
        ("lab up nope", "no profile", 1),
        ("lab load --topic nope --rate 1", "no topic matches", 1),
        ("lab load --topic orders --rate fast", "not a rate", 1),
        ("lab load --topic orders", "usage: lab load", 2),
        ("lab stop", "usage: lab stop", 2),
        ("lab explode", "no verb 'explode'", 2),
        ("lab explode --help", "no verb 'explode'", 2),
        ("lab cli nope", "nope: No such file", 127),
    ];
    let mut shell = shell(PLAYGROUND);
    let revision = shell.world.cluster().borrow().revision();
    for (script, words, status) in cases {
        let outcome = shell.run(script);
        assert!(outcome.stderr.contains(words) && outcome.status == status, "{outcome:?}");
    }
    assert_eq!(shell.world.cluster().borrow().revision(), revision);
}
