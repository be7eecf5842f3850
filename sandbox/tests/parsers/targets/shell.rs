//! Any text runs or is refused, can be completed, and survives each of the shell's ways to quote.

use kdrill_shell::Assist;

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

const REQUOTE: &str = r#"x=$(cat text; echo .); x=${x%.}
    eval "a=$(printf %q "$x") b=${x@Q}"; eval "$(declare -p x)"; printf %s "$a" "$b" "$x""#;

fn check(text: &str) {
    let mut trial = Trial::new();
    assert!(text.is_char_boundary(trial.0.shell.complete(text).start));
    if !text.contains('\0') {
        trial.write("text", text);
        assert_eq!(trial.stdout(REQUOTE), text.repeat(3));
    }
    let outcome = trial.run(&format!("x=aéb; a=(1 2)\n{text}"));
    if let Some(outcome) =
        outcome.filter(|_| !text.contains(['\n', '`']) && !kdrill_shell::is_valid(text))
    {
        assert_eq!((outcome.stdout.as_str(), outcome.status), ("", 2), "a faulty line ran");
    }
}
