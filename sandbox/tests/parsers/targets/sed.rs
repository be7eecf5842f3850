//! Any script runs or is refused, and any text can be written as a pattern and as a replacement.

use super::trial::{Trial, escaped};
use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples: || fixtures::programs_of("sed"),
    vocabulary: r"s/ y/ / // ; ! $ ~ + ^ * ? | & \( \) \{ \} \1 \n \U \E \b \< \w \x41 [^ [:alpha:]
        a\ i\ c\ :a ba ta T d D g G h H l n N p P q Q r w x z I M # Topic orders",
};

/// A longer pattern may be refused as too big.
const LONGEST_PATTERN: usize = 200;

fn check(text: &str) {
    let mut trial = Trial::new();
    if (1..LONGEST_PATTERN).contains(&text.len()) {
        let (pattern, replacement) = (escaped(text, r"\/.*[^$"), escaped(text, r"\/&"));
        trial.write("literal.sed", &format!("s/.*/{replacement}/; s/{pattern}/<&>/"));
        assert_eq!(trial.stdout("echo x | sed -f literal.sed"), format!("<{text}>\n"));
    }

    trial.write("script.sed", text);
    for command in ["sed -f script.sed describe.txt", "sed -Enf script.sed lag.txt topics.txt"] {
        let outcome = trial.run(command);
        if let Some(outcome) = outcome.filter(|it| it.status != 0 && !text.contains(['q', 'Q'])) {
            assert_ne!(outcome.stderr, "", "sed failed in silence");
        }
    }
}
