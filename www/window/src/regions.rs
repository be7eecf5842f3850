//! The parts of the page that the worker draws.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlDialogElement};

use crate::dom::{after, part, window};

#[wasm_bindgen(raw_module = "../glue/libraries.ts")]
extern "C" {
    fn morph(region: &Element, html: &str);
}

/// Milliseconds to wait for a frame. A page that is out of sight gets none.
const FRAME_PATIENCE: u32 = 200;

/// Markup, by element id.
type Changes = Vec<(String, String)>;

pub(crate) struct Regions {
    /// The first views take long to lay out, so they wait here until the prompt has been drawn.
    held: RefCell<Option<Changes>>,
}

impl Regions {
    pub(crate) fn new() -> Self {
        Self { held: RefCell::new(Some(Vec::new())) }
    }

    pub(crate) fn show(&self, changes: Changes) {
        if let Some(held) = &mut *self.held.borrow_mut() {
            return held.extend(changes);
        }
        changes.iter().for_each(|(id, html)| patch(id, html));
    }

    pub(crate) fn release_after_frame(&'static self) {
        if self.held.borrow().is_none() {
            return;
        }
        let release = || self.show(self.held.take().unwrap_or_default());
        let in_frame = Closure::once_into_js(move || after(0, release));
        window().request_animation_frame(in_frame.unchecked_ref()).unwrap_throw();
        after(FRAME_PATIENCE, release);
    }
}

/// Shows new markup in a region. A dialog is open while it has any.
fn patch(id: &str, html: &str) {
    let region: Element = part(id);
    let to_reveal = || region.query_selector("[data-reveal]").ok().flatten();
    let reason = |element: Element| element.get_attribute("data-reveal");
    let revealed = to_reveal().and_then(reason);
    morph(&region, html);
    if let Some(element) = to_reveal().filter(|element| reason(element.clone()) != revealed) {
        // Later, since a region that is patched next may take some of this one's room.
        after(0, move || reveal(&element));
    }
    match region.dyn_ref::<HtmlDialogElement>() {
        Some(dialog) if html.is_empty() => dialog.close(),
        Some(dialog) if !dialog.open() => dialog.show_modal().unwrap_throw(),
        _ => {}
    }
}

/// Scrolls its own panel to an element. `scrollIntoView` would also scroll a page that embeds us.
fn reveal(element: &Element) {
    let Ok(Some(panel)) = element.closest(".scroller") else { return };
    let below = element.get_bounding_client_rect().top() - panel.get_bounding_client_rect().top();
    let height = f64::from(panel.client_height());
    // The panel's heading covers its top, and a row may have an arrow under it.
    if !(110.0..height - 60.0).contains(&below) {
        panel.scroll_by_with_x_and_y(0.0, below - height * 0.6);
    }
}
