//! Keeping what is typed on its way to the terminal, after the user has pressed something else.

use web_sys::{Event, KeyboardEvent, MouseEvent};

use crate::dom::{document, is_within, listen, matches_media};
use crate::page::Page;

/// What has a use of its own for the keys.
const TAKES_KEYS: &str = "dialog, [popover], textarea, select, input:not([type=range])";

pub(crate) fn attach(page: &'static Page) {
    // A button that kept the focus would be pressed again by each space. Keyboard users keep their
    // place, and phones keep their keyboard away.
    listen(&document(), "click", move |event: MouseEvent| {
        let is_by_mouse = event.detail() > 0 && matches_media("(pointer: fine)");
        if is_by_mouse && is_within(&event, "[data-action], .chip") && !is_within(&event, "dialog")
        {
            page.terminal.focus();
        }
    });
    // The key then lands in the terminal, since the focus moves before it is typed.
    listen(&document(), "keydown", move |event: KeyboardEvent| {
        let is_shortcut = event.ctrl_key() || event.meta_key() || event.alt_key();
        let is_text = event.key().chars().count() == 1 && event.key() != " " && !is_shortcut;
        if is_text && is_astray(page, &event) {
            page.terminal.focus();
        }
    });
    listen(&document(), "paste", move |event: web_sys::ClipboardEvent| {
        let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok());
        if let Some(text) = text.filter(|_| is_astray(page, &event)) {
            page.terminal.focus();
            page.terminal.paste(&text);
        }
    });
}

fn is_astray(page: &Page, event: &Event) -> bool {
    let has_dialog = document().query_selector("dialog[open]").is_ok_and(|found| found.is_some());
    page.terminal.is_shown()
        && !has_dialog
        && !is_within(event, TAKES_KEYS)
        && !is_within(event, "#terminal")
}
