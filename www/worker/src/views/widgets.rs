//! Small pieces that many views share.

use kdrill_wire::Control;
use maud::{Markup, html};
use serde::Serialize;

use super::icons::Icon;
use super::words::percent;
use crate::action::Action;

/// The value of a `data-action` or `data-control` attribute.
pub(crate) fn json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("actions and controls are plain data")
}

pub(crate) fn button(label: &str, action: Action) -> Markup {
    html! { button.button data-action=(json(action)) { (label) } }
}

pub(crate) fn icon_button(icon: Icon, label: &str, action: Action) -> Markup {
    html! { button.button.quiet.square data-action=(json(action)) aria-label=(label) title=(label) { (icon) } }
}

/// Buttons that each run their own text in the terminal.
pub(crate) fn chips<T: AsRef<str>>(commands: impl IntoIterator<Item = T>) -> Markup {
    html! {
        .chips {
            @for command in commands {
                button.chip data-control=(json(Control::Chip)) { (command_line(command.as_ref())) }
            }
        }
    }
}

/// A command that wraps between words, and not after the dashes of an option.
pub(crate) fn command_line(command: &str) -> Markup {
    html! {
        @for word in command.split_inclusive([' ', '\n']) {
            @if word.starts_with('-') && word.len() < 30 {
                span.option { (word.trim_end()) } (word[word.trim_end().len()..])
            } @else { (word) }
        }
    }
}

/// Plain text, in which what stands between backticks is code.
pub(crate) fn with_code(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A thin bar. Its figure is always given in words beside it.
pub(crate) fn meter(used: u64, capacity: u64) -> Markup {
    html! {
        svg.meter.full[used > capacity / 100 * 85] aria-hidden="true" {
            rect width=(percent(used, capacity)) height="100%" {}
        }
    }
}
