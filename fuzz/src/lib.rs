//! Offers the property tests' targets to libFuzzer.

#[path = "../../sandbox/tests/parsers/targets/mod.rs"]
pub mod targets;

use std::fs;
use std::path::Path;

use targets::Target;

#[macro_export]
macro_rules! fuzz {
    ($name:ident) => {
        use $crate::targets::$name::TARGET;

        libfuzzer_sys::fuzz_target!(init: $crate::seed(stringify!($name), &TARGET), |bytes: &[u8]| {
            (TARGET.check)(&String::from_utf8_lossy(bytes));
        });
    };
}

/// On a target's first run, writes its samples as the corpus and its tokens as a dictionary.
pub fn seed(name: &str, target: &Target) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    let dictionary = corpus.with_extension("dict");
    if dictionary.exists() {
        return;
    }
    fs::create_dir_all(&corpus).unwrap();
    for (number, sample) in (target.samples)().iter().enumerate() {
        fs::write(corpus.join(format!("sample-{number}")), sample).unwrap();
    }
    let escaped = |token: &str| token.bytes().map(|it| format!("\\x{it:02x}")).collect::<String>();
    let entries = target.tokens().into_iter().map(|token| format!("\"{}\"\n", escaped(token)));
    fs::write(dictionary, entries.collect::<String>()).unwrap();
}
