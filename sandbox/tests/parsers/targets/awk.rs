//! Any program runs or is refused, and any text can be written as a string.

use super::trial::{Trial, escaped};
use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples: || fixtures::programs_of("awk"),
    vocabulary: r#"BEGIN END function f( if else while do for in break continue next nextfile exit
        return delete getline print printf sprintf( substr( split( sub( gsub( gensub( match( index(
        length toupper( int( close( system( strftime( mktime( asort( $ $0 NF NR FS RS OFS CONVFMT
        SUBSEP ARGC ARGV a[ x ; ++ += ^ % * / ~ ! && || ? < > >> | /a*/ "%*.*d" "%c" "%5s" "\\&""#,
};

fn check(text: &str) {
    let mut trial = Trial::new();
    trial.write("literal.awk", &format!(r#"BEGIN {{ printf "%s", "{}" }}"#, escaped(text, "\\\"")));
    assert_eq!(trial.stdout("awk -f literal.awk"), text);

    trial.write("program.awk", text);
    let outcome = trial.run("awk -f program.awk describe.txt lag.txt");
    if let Some(outcome) = outcome.filter(|it| it.status != 0 && !text.contains("exit")) {
        assert_ne!(outcome.stderr, "", "awk failed in silence");
    }
}
