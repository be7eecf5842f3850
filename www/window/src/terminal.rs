//! xterm.js, in the page's terminal pane.

use js_sys::{Function, Object, Reflect};
use kdrill_wire::Size;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlElement, KeyboardEvent, ResizeObserver};
use xterm_js_rs::addons::fit::FitAddon;
use xterm_js_rs::{TerminalOptions, Theme};

use crate::dom::{after, callback, matches_media, part, root};

// xterm-js-rs binds xterm.js 4; these calls are newer.
#[wasm_bindgen]
extern "C" {
    type Newer;
    #[wasm_bindgen(method, getter)]
    fn options(this: &Newer) -> TerminalOptions;
    #[wasm_bindgen(method)]
    fn write(this: &Newer, bytes: &JsValue, done: &JsValue);
    #[wasm_bindgen(method)]
    fn input(this: &Newer, keys: &str);
    #[wasm_bindgen(method)]
    fn paste(this: &Newer, text: &str);
    #[wasm_bindgen(method, js_name = clearSelection)]
    fn clear_selection(this: &Newer);
}

#[wasm_bindgen(raw_module = "../glue/libraries.ts")]
extern "C" {
    #[wasm_bindgen(js_name = openTerminal)]
    fn open_terminal(terminal: &xterm_js_rs::Terminal, pane: &HtmlElement);
}

/// The terminal is dark in both themes: it is the page's main thing.
const COLOURS: [(&str, &str); 21] = [
    ("background", "#0d1219"),
    ("foreground", "#d7dee8"),
    ("cursor", "#7cc4ff"),
    ("cursorAccent", "#0d1219"),
    ("selectionBackground", "#2b4868"),
    ("black", "#283140"),
    ("red", "#ff8b84"),
    ("green", "#6fd6a4"),
    ("yellow", "#ecc271"),
    ("blue", "#7cb8ff"),
    ("magenta", "#cfa6ff"),
    ("cyan", "#6fd3dd"),
    ("white", "#d7dee8"),
    ("brightBlack", "#8b98aa"),
    ("brightRed", "#ffa8a2"),
    ("brightGreen", "#8ee6bb"),
    ("brightYellow", "#f5d597"),
    ("brightBlue", "#9fcbff"),
    ("brightMagenta", "#dec1ff"),
    ("brightCyan", "#98e3ea"),
    ("brightWhite", "#ffffff"),
];
/// The system's own. On Linux, each named font that is missing holds up the prompt by a lookup.
const FONT: &str = "ui-monospace, monospace";

/// Where the terminal is a sheet over the page; `styles/layout.css` has the same width.
const PHONE: &str = "(max-width: 699px)";

pub(crate) struct Terminal {
    xterm: xterm_js_rs::Terminal,
}

impl Terminal {
    pub(crate) fn new() -> Self {
        let set = |object: &Object, key: &str, value: JsValue| {
            Reflect::set(object, &key.into(), &value).unwrap_throw();
        };
        let theme = Theme::new();
        for (name, colour) in COLOURS {
            set(theme.unchecked_ref(), name, colour.into());
        }
        let options = TerminalOptions::new();
        options.set_theme(&theme);
        options.set_font_family(FONT);
        options.set_font_size(if matches_media("(max-width: 1599px)") { 12 } else { 13 });
        options.set_scrollback(10_000);
        set(options.unchecked_ref(), "lineHeight", 1.25.into());

        let xterm = xterm_js_rs::Terminal::new(&options);
        // xterm.js takes in the first write after an input at once, and others after a timer, by
        // when the prompt would have missed a frame.
        xterm.unchecked_ref::<Newer>().input("");
        Self { xterm }
    }

    /// Puts it in its pane, and keeps it at that pane's size.
    pub(crate) fn mount(&self) {
        let fit = FitAddon::new();
        self.xterm.load_addon(fit.clone().unchecked_into());
        let pane: HtmlElement = part("terminal");
        open_terminal(&self.xterm, &pane);
        fit.fit();
        let refit = callback(move |_: JsValue| fit.fit());
        ResizeObserver::new(&refit).unwrap_throw().observe(&pane);
        self.leave_keys_to_browser();
        // A narrow embed has no room for both the guide and the terminal.
        self.set_shown(!(crate::address::is_embedded() && matches_media(PHONE)));
    }

    /// Copy, paste, Ctrl+` and Shift+Tab, the way out for keyboard users, are not the shell's.
    fn leave_keys_to_browser(&self) {
        let xterm: xterm_js_rs::Terminal = self.xterm.clone().unchecked_into();
        let is_for_shell =
            Closure::<dyn Fn(KeyboardEvent) -> bool>::new(move |event: KeyboardEvent| match event
                .key()
                .as_str()
            {
                "Tab" => !event.shift_key(),
                "c" if event.ctrl_key() && xterm.has_selection() => {
                    // Once the browser has copied it, so that the next Ctrl-C interrupts.
                    let xterm: Newer = xterm.clone().unchecked_into();
                    after(0, move || xterm.clear_selection());
                    false
                }
                "v" => !event.ctrl_key(),
                _ => !is_toggle(&event),
            });
        self.xterm.attach_custom_key_event_handler(
            &is_for_shell.into_js_value().unchecked_into::<Function>(),
        );
    }

    pub(crate) fn on_keys(&self, handler: impl Fn(String) + 'static) {
        self.xterm
            .on_data(&callback(move |keys: JsValue| handler(keys.as_string().unwrap_or_default())));
    }

    pub(crate) fn on_resize(&self, handler: impl Fn() + 'static) {
        self.xterm.on_resize(&callback(move |_: JsValue| handler()));
    }

    pub(crate) fn size(&self) -> Size {
        Size { columns: self.xterm.get_cols() as u16, rows: self.xterm.get_rows() as u16 }
    }

    /// Draws a `Uint8Array`, and calls `done` when it has been taken in.
    pub(crate) fn write(&self, bytes: &JsValue, done: impl FnOnce() + 'static) {
        self.xterm.unchecked_ref::<Newer>().write(bytes, &Closure::once_into_js(done));
    }

    pub(crate) fn paste(&self, text: &str) {
        self.xterm.unchecked_ref::<Newer>().paste(text);
    }

    /// Resets it in order with what is being written.
    pub(crate) fn clear(&self) {
        self.xterm.write("\x1bc");
    }

    pub(crate) fn set_screen_reader_mode(&self, on: bool) {
        self.xterm.unchecked_ref::<Newer>().options().set_screen_reader_mode(on);
    }

    pub(crate) fn is_shown(&self) -> bool {
        root().get_attribute("data-terminal").is_some_and(|state| state == "shown")
    }

    pub(crate) fn set_shown(&self, shown: bool) {
        root()
            .set_attribute("data-terminal", if shown { "shown" } else { "hidden" })
            .unwrap_throw();
    }

    /// Brings the prompt into view.
    pub(crate) fn show_prompt(&self) {
        self.set_shown(true);
        self.xterm.scroll_to_bottom();
    }

    pub(crate) fn focus(&self) {
        self.xterm.focus();
    }
}

/// Whether this is Ctrl+`, on any keyboard layout.
pub(crate) fn is_toggle(event: &KeyboardEvent) -> bool {
    event.ctrl_key() && (event.key() == "`" || event.code() == "Backquote")
}
