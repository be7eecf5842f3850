//! What is large but reasonable works, and a limit takes nothing else with it.

use std::process::Stdio;

fn assert_prints(cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let output = crate::capped(&["-c", script], Stdio::piped());
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert_eq!(stdout.trim_end(), *expected, "{script}\n{stderr:.300}");
    }
}

#[test]
fn large_texts_pass() {
    assert_prints(&[
        ("printf %2000000s | wc -c", "2000000"),
        ("printf %6000000s | sed 's/.*/x/'", "x"),
        ("printf -v x %9000000s; for i in {1..40}; do y=$x; unset y; done; echo ${#x}", "9000000"),
        ("printf -v x %9000000s; f() { local y=$x; }; for i in {1..40}; do f; done; echo $i", "40"),
        ("printf -v x %9000000s; f() { (( $1 )) && f $(($1 - 1)) || echo $1; }; f 900", "0"),
        (
            "for i in {1..9}; do yes | head -c 50000000 >f; done; echo $i; stat -c %s f",
            "9\n50000000",
        ),
        ("for i in {1..300}; do sleep 1 & done; wait; echo $?", "0"),
    ]);
}

#[test]
fn what_is_replaced_stops_counting() {
    let edits = "(.a = $s | . + {b: $s} | del(.b) | .c[0] = $s | .c[1:] = [$s] | . * {d: {e: $s}})";
    let jq =
        format!(r#"jq -nc '("x" * 1e6) as $s | reduce range(300) as $i (null; {edits}) | keys'"#);
    let awk = r#"awk 'BEGIN { s = sprintf("%1000000s", ""); while (i++ < 500) a[i % 2] = s i; print i }'"#;
    assert_prints(&[(&jq, r#"["a","c","d"]"#), (awk, "501")]);
}

#[test]
fn other_jobs_and_the_shells_state_outlive_a_limit() {
    assert_prints(&[
        ("(sleep 9; echo job) & f() { f | f & }; f; sleep 1 && echo slept; wait", "slept\njob"),
        ("x=1; set -- a; f() { local x=2; y=$(yes); } >out; f b; echo $? $x $1", "1 1 a"),
        ("trap 'echo tidied' EXIT; set -e; while :; do : & done; echo never", "tidied"),
    ]);
}
