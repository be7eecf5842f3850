//! Any text runs or is refused, can be completed, and survives each of the shell's ways to quote.
//! The first lines of a valid text are never taken for an invalid one.

use kdrill_shell::{Assist, is_valid};

use super::trial::Trial;
use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples: fixtures::shell_cases,
    vocabulary: r"echo x a += (( )) [[ ]] $ ${ ${x ${a[ $( $(( ` $' | || & && ; ;; < << <<< > >& <(
        # ## % / :- :+ ^ .. * ** ? @ ! ~ + =~ if then fi for in do done case esac while f() a=(
        declare -A -n -i local read printf %s %* %( set shift unset eval test getopts trap let cd
        -- -e mapfile alias exec wait kill select source @( +(",
};

/// Each beginning is parsed anew, which takes quadratic time.
const MOST_LINES: usize = 30;

const REQUOTE: &str = r#"x=$(cat text; echo .); x=${x%.}
    eval "a=$(printf %q "$x") b=${x@Q}"; eval "$(declare -p x)"; printf %s "$a" "$b" "$x""#;

fn check(text: &str) {
    let mut trial = Trial::new();
    assert!(text.is_char_boundary(trial.0.shell.complete(text).start));
    if !text.contains('\0') {
        trial.write("text", text);
        assert_eq!(trial.stdout(REQUOTE), text.repeat(3));
    }
    let is_hopeless = |text: &str| trial.0.shell.is_complete(text) && !is_valid(text);
    if is_valid(text) {
        let mut beginnings = text.match_indices('\n').map(|(end, _)| &text[..end]).take(MOST_LINES);
        assert_eq!(beginnings.find(|it| is_hopeless(it)), None, "unfinished is taken for invalid");
    }
    for word in kdrill_shell::command_words(text).concat() {
        assert!(text.get(word).is_some_and(|it| !it.is_empty() && !it.starts_with([' ', '\t'])));
    }
    let is_faulty_line = !text.contains('\n') && is_hopeless(text);
    let outcome = trial.run(&format!("x=aéb; a=(1 2)\n{text}"));
    if let Some(outcome) = outcome.filter(|_| is_faulty_line) {
        assert_eq!((outcome.stdout.as_str(), outcome.status), ("", 2), "a faulty line ran");
        let causes = ["syntax error", "unexpected EOF", "is not supported"];
        assert!(causes.iter().any(|it| outcome.stderr.contains(it)), "{}", outcome.stderr);
    }
}
