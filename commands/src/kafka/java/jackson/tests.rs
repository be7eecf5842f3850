use super::*;

#[test]
fn each_fault_gets_jacksons_words_and_position() {
    let cases = [
        ("Current partition", "Unrecognized token 'Current': was expecting (JSON", 1, 1),
        ("\u{feff}{}", "('\u{feff}' (code 65279 / 0xfeff)): expected a valid value", 1, 1),
        ("{\u{a0}\"a\":1}", "(code 160)): was expecting double-quote to start field name", 1, 2),
        ("{\"a\":1 /* c */}", "maybe a (non-standard) comment?", 1, 8),
        ("{\"a\":[1,]}", "(']' (code 93)): expected a valid value", 1, 9),
        ("{\"a\":[1,}", "('}' (code 125)): expected a value", 1, 9),
        ("{\"a\":[1 2]}", "was expecting comma to separate Array entries", 1, 9),
        ("{\"a\" 1}", "was expecting a colon", 1, 6),
        ("{\"a\":[1}", "Unexpected close marker '}': expected ']' (for Array starting", 1, 8),
        ("{\"a\":1\n", "expected close marker for Object (start marker at", 2, 1),
        ("{\"a\":[1,", "Unexpected end-of-input within/between Array entries", 1, 9),
        ("{\"a\":\"b\n\"}", "Illegal unquoted character ((CTRL-CHAR, code 10))", 1, 8),
        ("{\"a\":\"\\q\"}", "Unrecognized character escape 'q' (code 113)", 1, 8),
        ("{\"a\":01}", "Leading zeroes not allowed", 1, 7),
        ("{\"a\":1.}", "Decimal point not followed by a digit", 1, 7),
        ("\r\n\r\n{\"a\":[1,\r\n x]}", "Unrecognized token 'x'", 4, 2),
    ];
    for (text, words, line, column) in cases {
        let message = syntax_error(text).expect(text).message().to_owned();
        assert!(message.contains(words), "{text}: {message}");
        assert!(message.ends_with(&format!("line: {line}, column: {column}]")), "{message}");
    }
}

#[test]
fn endless_nesting_is_refused_at_jacksons_limit() {
    let error = syntax_error(&"[".repeat(100_000)).unwrap();
    assert!(error.message().starts_with("Document nesting depth (1001) exceeds"));
}

proptest::proptest! {
    #[test]
    fn finds_a_fault_in_exactly_the_objects_that_serde_json_refuses(
        rest in r#"("a"|[\[\]{}:,"\\ 01.é/-]|true){0,12}"#
    ) {
        let text = format!("{{{rest}");
        let mut documents = serde_json::Deserializer::from_str(&text).into_iter();
        let read: Option<Result<serde_json::Value, _>> = documents.next();
        proptest::prop_assert_eq!(syntax_error(&text).is_some(), read.unwrap().is_err());
    }
}
