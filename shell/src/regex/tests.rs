use super::Syntax::{Basic, Extended, Perl};
use super::*;

fn matches<'t>(pattern: &str, syntax: Syntax, text: &'t str) -> Vec<&'t str> {
    let regex = Regex::new(pattern, syntax).unwrap();
    regex.captures_iter(text).map(|found| &text[found.span()]).collect()
}

#[test]
fn posix_takes_the_longest_alternative_and_perl_the_first() {
    assert_eq!(matches("a|ab|abc", Extended, "abcd"), ["abc"]);
    assert_eq!(matches("a|ab|abc", Perl, "abcd"), ["a"]);
    assert!(Regex::new("a|ab", Perl).unwrap().matches_whole("ab"));
}

#[test]
fn basic_syntax_needs_backslashes() {
    assert_eq!(matches(r"\(ab\)\{2\}+", Basic, "abab+"), ["abab+"]);
    assert_eq!(matches(r"^*a^b$c", Basic, "*a^b$c"), ["*a^b$c"]);
}

#[test]
fn back_references_and_look_around() {
    assert_eq!(matches(r"\([0-9]*\),\1$", Basic, "1,23,23"), ["23,23"]);
    assert_eq!(matches(r"id: \K\d+|(?<=é)x(?!y)", Perl, "id: 42 éxy éx"), ["42", "x"]);
}

#[test]
fn an_empty_match_after_a_match_is_skipped() {
    assert_eq!(matches("a*", Basic, "baac"), ["", "aa", ""]);
}

#[test]
fn nested_repeats_do_not_explode() {
    assert!(!Regex::new("(a*)*(a+)+b", Extended).unwrap().is_match(&"a".repeat(10_000)));
}

#[test]
fn oversized_patterns_are_refused() {
    for pattern in ["(".repeat(100_000), "((a{999}){999}){999}".to_owned()] {
        assert_eq!(Regex::new(&pattern, Extended).unwrap_err(), parse::TOO_BIG);
    }
}
