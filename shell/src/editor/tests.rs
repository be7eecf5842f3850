use std::rc::Rc;

use unicode_width::UnicodeWidthChar;

use super::{Assist, Completion, Edited, LineEditor};

const COLUMNS: usize = 12;

struct Fixed;

impl Assist for Fixed {
    fn history(&self) -> Rc<Vec<Rc<str>>> {
        Rc::new(["ls /tmp", "echo one", "echo two"].map(Rc::from).into())
    }

    fn complete(&self, line: &str) -> Completion {
        let start = line.rfind(' ').map_or(0, |at| at + 1);
        let fitting =
            ["data/", "orders", "origin"].into_iter().filter(|it| it.starts_with(&line[start..]));
        Completion { start, candidates: fitting.map(String::from).collect() }
    }

    fn is_complete(&self, text: &str) -> bool {
        crate::syntax::is_complete(text)
    }
}

/// Types a byte at a time, but an escape sequence at once. Gives the end and what was drawn.
fn type_in(keys: &str) -> (Option<Edited>, String) {
    let (mut editor, mut drawn, mut end) = (LineEditor::new(COLUMNS as u16), String::new(), None);
    editor.begin_command("\x1b[1m$\x1b[0m ", &mut drawn);
    for byte in keys.bytes() {
        editor.push(&[byte]);
        if byte != 0x1b {
            end = end.or(editor.poll(&Fixed, &mut drawn));
        }
    }
    (end, drawn)
}

/// What a terminal shows after `drawn`, with `|` at the cursor.
fn display(drawn: &str) -> String {
    let (mut rows, mut row, mut column) = (vec![vec![' '; COLUMNS + 1]; 8], 0, 0);
    let mut characters = drawn.chars();
    while let Some(character) = characters.next() {
        match character {
            '\r' => column = 0,
            '\n' => row += 1,
            '\x1b' => {
                let digits: String =
                    characters.clone().skip(1).take_while(char::is_ascii_digit).collect();
                let count: usize = digits.parse().unwrap_or(0);
                match characters.find(char::is_ascii_alphabetic) {
                    Some('A') => row -= count,
                    Some('B') => row += count,
                    Some('C') => column += count,
                    Some('D') => column -= count,
                    Some('J') => {
                        rows[row][column..].fill(' ');
                        rows[row + 1..].iter_mut().for_each(|cells| cells.fill(' '));
                    }
                    _ => {}
                }
            }
            _ => {
                let width = character.width().unwrap_or(1);
                if column + width > COLUMNS {
                    (row, column) = (row + 1, 0);
                }
                rows[row][column..column + width].fill('\0');
                rows[row][column] = character;
                column += width;
            }
        }
    }
    rows[row].insert(column, '|');
    let lines =
        rows.iter().map(|cells| String::from_iter(cells).replace('\0', "").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

#[test]
fn keys_edit_the_line_as_in_readline() {
    let cases = [
        ("ac\x1b[Db\r", "abc"),
        ("bc\x01a\x05d\r", "abcd"),
        ("a b-c\x17x\r", "a x"),
        ("a b-c\x1b\x7fx\r", "a b-x"),
        ("a b c\x17\x17\x01\x19 \r", "b c a "),
        ("one two\x1bb\x0b\x15\x19\r", "one two"),
        ("ab\x14\r", "ba"),
        ("abc\x01\x04\x1b[3~\r", "c"),
        ("ab\x15\x1f\r", "ab"),
        ("ae\u{301}\x7f\r", "a"),
        ("\x1b[A\x1b[A\r", "echo one"),
        ("draft\x1b[A\x1b[B\r", "draft"),
        ("cd \x1b.\x1b.\x1b.\r", "cd /tmp"),
        ("\x12echo\x12\r", "echo one"),
        ("\x12tm\x05x\r", "ls /tmpx"),
        ("kept\x12ls\x07\r", "kept"),
        ("a ord\t\r", "a orders "),
        ("a d\t\r", "a data/"),
        ("a o\t\r", "a or"),
        ("if a\rthen b\rfi\r", "if a\nthen b\nfi"),
        ("\x1b[200~a\tb\r\nc\n\x1b[201~\r", "a\tb\nc"),
    ];
    for (keys, line) in cases {
        assert_eq!(type_in(keys).0, Some(Edited::Line(line.to_owned())), "{keys:?}");
    }
}

#[test]
fn control_keys_end_the_line() {
    assert_eq!(type_in("a 'b\r\x03").0, Some(Edited::Interrupt));
    assert_eq!(type_in("\x04").0, Some(Edited::EndOfInput));
    assert_eq!(type_in("a\x04").0, None);
}

#[test]
fn the_terminal_shows_the_line_and_its_cursor() {
    let cases = [
        ("0123456789", "$ 0123456789\n|"),
        ("0123456789\x7f", "$ 012345678|"),
        ("0123456789\r", "$ 0123456789\n|"),
        ("0123456789ab\x01x", "$ x|012345678\n9ab"),
        ("012345678注文\x1b[D\x1b[D", "$ 012345678\n|注文"),
        ("a \\\rb", "$ a \\\n> b|"),
        ("a or\t\t", "$ a or\norders\norigin\n$ a or|"),
        ("\x1b[200~a\x07\nb\x1b[201~\x01", "$ |a^G\nb"),
    ];
    for (keys, expected) in cases {
        assert_eq!(display(&type_in(keys).1), expected, "{keys:?}");
    }
}

#[test]
fn a_resize_never_erases_the_output_above_the_line() {
    // The line is drawn for 80 columns. This terminal keeps it on one row, and cuts that short.
    let (mut editor, mut drawn) = (LineEditor::new(80), String::new());
    editor.begin_command("$ ", &mut String::new());
    editor.set_line("0123456789abc", &mut String::new());
    editor.resize(COLUMNS as u16);
    editor.push(b"\x7f");
    editor.poll(&Fixed, &mut drawn);
    let shown = display(&format!("output\r\n$ 0123456789{drawn}"));
    assert_eq!(shown, "output\n$ 0123456789\nab|");

    // The line is drawn on three rows of 6 columns. This terminal wraps it anew, on two.
    let (mut editor, mut drawn) = (LineEditor::new(6), String::new());
    editor.begin_command("$ ", &mut String::new());
    editor.set_line("0123456789abc", &mut String::new());
    editor.resize(COLUMNS as u16);
    editor.hide(&mut drawn);
    assert_eq!(display(&format!("output\r\n$ 0123456789abc{drawn}")), "output\n|");
}
