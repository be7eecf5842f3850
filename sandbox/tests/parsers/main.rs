//! Seeded property tests of every parser. `fuzz/` checks the same properties for longer.

mod inputs;
mod targets;

use proptest::test_runner::{Config, TestRunner};

use self::targets::Target;

/// `PROPTEST_CASES` overrides the number of cases.
fn check(target: &Target, cases: u32) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new(proptest::test_runner::contextualize_config(config));
    let outcome = runner.run(&inputs::texts(target), |text| {
        (target.check)(&text);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

macro_rules! properties {
    ($($name:ident: $cases:literal,)*) => {$(
        #[test]
        fn $name() {
            check(&targets::$name::TARGET, $cases);
        }
    )*};
}

properties! {
    shell: 500,
    awk: 500,
    sed: 500,
    options: 1000,
    plan: 300,
    import: 300,
    scenario: 60,
    link: 150,
}
