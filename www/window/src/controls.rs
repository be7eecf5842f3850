//! Clicks, keys and input anywhere on the page.

use kdrill_wire::{Control, Key, Request, SESSION_FILE};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Element, Event, HtmlElement, HtmlInputElement, KeyboardEvent, MouseEvent};

use crate::dom::{document, listen, marked, matches_media, part, root, window};
use crate::page::Page;
use crate::{address, files, store, terminal, work};

pub(crate) fn attach(page: &'static Page) {
    listen(&document(), "click", move |event: MouseEvent| click(page, &event));
    listen(&document(), "input", move |event: Event| {
        if let Some((field, action)) = marked(&event, "data-input") {
            let value = field.unchecked_into::<HtmlInputElement>().value();
            page.send_latest(Request::Act { action, value });
        }
    });
    listen(&part::<Element>("dialog"), "close", move |event: Event| {
        act(page, &event, "data-close")
    });
    listen(&document(), "keydown", move |event: KeyboardEvent| {
        if terminal::is_toggle(&event) {
            event.prevent_default();
            toggle_terminal(page);
        }
    });
    listen(&window(), "hashchange", |_: Event| window().location().reload().unwrap_throw());

    if let Some(theme) = store::preference("theme") {
        set_theme(&theme);
    }
    set_screen_reader(page, store::preference("screen-reader").is_some_and(|on| on == "true"));
    if !address::is_embedded() && page.terminal.is_shown() {
        page.terminal.focus();
    }
}

fn act(page: &Page, event: &Event, attribute: &str) {
    if let Some((_, action)) = marked(event, attribute) {
        page.send(Request::Act { action, value: String::new() });
    }
}

fn click(page: &'static Page, event: &MouseEvent) {
    if let Some((menu, _)) = marked(event, "popover") {
        let _ = menu.hide_popover();
    }
    act(page, event, "data-action");
    let Some((button, control)) = marked(event, "data-control") else { return };
    match serde_json::from_str(&control).unwrap_throw() {
        Control::Chip => {
            page.terminal.show_prompt();
            page.send(Request::Chip(button.text_content().unwrap_or_default()));
        }
        Control::Key(key) => {
            page.type_in(sequence(key).into());
            page.terminal.focus();
        }
        Control::ToggleTerminal => toggle_terminal(page),
        Control::FocusTerminal => {
            page.terminal.set_shown(true);
            page.terminal.focus();
        }
        Control::ToggleTheme => {
            let is_dark = root().get_attribute("data-theme").map_or_else(
                || matches_media("(prefers-color-scheme: dark)"),
                |theme| theme == "dark",
            );
            let theme = if is_dark { "light" } else { "dark" };
            set_theme(theme);
            store::set_preference("theme", theme);
        }
        Control::ToggleScreenReader => {
            let on = button.get_attribute("aria-pressed").is_none_or(|pressed| pressed != "true");
            set_screen_reader(page, on);
            store::set_preference("screen-reader", &on.to_string());
        }
        Control::Copy => copy(button),
        Control::ChooseFiles => files::choose(),
        Control::Rescue => {
            files::download(SESSION_FILE, page.tab.saved().unwrap_or_default().as_bytes())
        }
        Control::Forget => page.tab.start_afresh(),
        Control::Work(control) => work::press(page, control, event),
    }
}

fn sequence(key: Key) -> &'static str {
    match key {
        Key::Tab => "\t",
        Key::Interrupt => "\x03",
        Key::Escape => "\x1b",
        Key::Up => "\x1b[A",
        Key::Down => "\x1b[B",
        Key::Right => "\x1b[C",
        Key::Left => "\x1b[D",
    }
}

fn toggle_terminal(page: &Page) {
    let show = !page.terminal.is_shown();
    page.terminal.set_shown(show);
    if show {
        page.terminal.focus();
    } else {
        let _ = part::<HtmlElement>("more").focus();
    }
}

fn set_theme(theme: &str) {
    root().set_attribute("data-theme", theme).unwrap_throw();
}

fn set_screen_reader(page: &Page, on: bool) {
    page.terminal.set_screen_reader_mode(on);
    part::<Element>("screen-reader").set_attribute("aria-pressed", &on.to_string()).unwrap_throw();
}

/// The text is selected first, so that it can be copied by hand where the clipboard is refused.
fn copy(button: HtmlElement) {
    let field: HtmlInputElement = button.previous_element_sibling().unwrap_throw().unchecked_into();
    field.select();
    if window().is_secure_context() {
        let written = JsFuture::from(window().navigator().clipboard().write_text(&field.value()));
        spawn_local(async move {
            if written.await.is_ok() {
                button.set_text_content(Some("Copied"));
            }
        });
    }
}
