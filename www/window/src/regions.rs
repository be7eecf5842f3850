//! The parts of the page that the worker draws.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlDialogElement, HtmlElement};

use crate::dom::{after, document, part, root};

#[wasm_bindgen(raw_module = "../glue/libraries.ts")]
extern "C" {
    fn morph(region: &Element, html: &str);
}

/// In pixels, as in `styles/picture.css`.
const ARROW_HEIGHT: f64 = 28.0;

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

    pub(crate) fn release(&self) {
        // Until now `styles/layout.css` has kept all but the terminal from being drawn.
        root().set_attribute("data-prompted", "").unwrap_throw();
        self.show(self.held.take().unwrap_or_default());
    }
}

/// Shows new markup in a region. A dialog is open while it has any.
fn patch(id: &str, html: &str) {
    let region: Element = part(id);
    let to_reveal = || region.query_selector("[data-reveal]").ok().flatten();
    let reason = |element: Element| element.get_attribute("data-reveal");
    let revealed = to_reveal().and_then(reason);
    let focused = document().active_element().filter(|it| region.contains(Some(it)));
    let successor = focused.as_ref().and_then(named_successor);
    morph(&region, html);
    if let Some(element) = to_reveal().filter(|element| reason(element.clone()) != revealed) {
        // Later, since a region that is patched next may take some of this one's room.
        after(0, move || reveal(&element));
    }
    match region.dyn_ref::<HtmlDialogElement>() {
        Some(dialog) if html.is_empty() => dialog.close(),
        Some(dialog) if !dialog.open() => dialog.show_modal().unwrap_throw(),
        // A dialog that closes gives the focus back by itself.
        _ if focused.is_some_and(|it| !it.is_connected() || it.has_attribute("disabled")) => {
            hand_on_focus(&region, successor);
        }
        _ => {}
    }
}

/// The element that a view has chosen to get the focus when `focused` goes.
fn named_successor(focused: &Element) -> Option<Element> {
    let selector =
        focused.closest("[data-focus-after]").ok()??.get_attribute("data-focus-after")?;
    document().query_selector(&selector).ok()?
}

/// Keeps a keyboard user's place after the control that they pressed has gone. With no successor the
/// region takes the focus, or what surrounds an empty one: another control would act on their next key.
fn hand_on_focus(region: &Element, successor: Option<Element>) {
    let heir: HtmlElement = match successor {
        Some(successor) => successor.unchecked_into(),
        None => {
            let around = region.parent_element().filter(|_| !region.has_child_nodes());
            let place: HtmlElement = around.unwrap_or_else(|| region.clone()).unchecked_into();
            place.set_tab_index(-1);
            place
        }
    };
    let _ = heir.focus();
}

/// Scrolls its own panel, or a phone's column of panels, to an element.
/// `scrollIntoView` would also scroll a page that embeds us.
fn reveal(element: &Element) {
    let Ok(Some(panel)) = element.closest(".scroller, main") else { return };
    let below = element.get_bounding_client_rect().top() - panel.get_bounding_client_rect().top();
    let height = f64::from(panel.client_height());
    // The table's heading covers the panel's top, and a row may have an arrow under it.
    let heading = panel.query_selector(":scope > table > thead").ok().flatten();
    let top = heading.map_or(0.0, |heading| heading.get_bounding_client_rect().height());
    let lowest = top.max(height - element.get_bounding_client_rect().height() - ARROW_HEIGHT);
    if !(top..=lowest).contains(&below) {
        panel.scroll_by_with_x_and_y(0.0, below - top.midpoint(lowest));
    }
}
