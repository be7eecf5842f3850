//! Short ways to say what this crate keeps asking of the DOM.

use std::cell::Cell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Event, EventTarget, HtmlElement, Window};

/// Milliseconds to wait for a frame. A page that is out of sight gets none.
const FRAME_PATIENCE: u32 = 200;

pub(crate) fn window() -> Window {
    web_sys::window().unwrap_throw()
}

pub(crate) fn document() -> Document {
    window().document().unwrap_throw()
}

/// The `<html>` element, whose attributes tell the styles what state the page is in.
pub(crate) fn root() -> Element {
    document().document_element().unwrap_throw()
}

/// An element of the page's fixed frame.
pub(crate) fn part<T: JsCast>(id: &str) -> T {
    document().get_element_by_id(id).expect_throw(id).unchecked_into()
}

pub(crate) fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

pub(crate) fn milliseconds() -> f64 {
    window().performance().unwrap_throw().now()
}

/// A JavaScript function that lives as long as the page.
pub(crate) fn callback<T: JsCast>(handler: impl Fn(T) + 'static) -> js_sys::Function {
    let closure =
        Closure::<dyn Fn(JsValue)>::new(move |value: JsValue| handler(value.unchecked_into()));
    closure.into_js_value().unchecked_into()
}

pub(crate) fn listen<E: JsCast>(target: &EventTarget, event: &str, handler: impl Fn(E) + 'static) {
    target.add_event_listener_with_callback(event, &callback(handler)).unwrap_throw();
}

pub(crate) fn after(milliseconds: u32, then: impl FnOnce() + 'static) {
    let then = Closure::once_into_js(then);
    window()
        .set_timeout_with_callback_and_timeout_and_arguments_0(
            then.unchecked_ref(),
            milliseconds as i32,
        )
        .unwrap_throw();
}

/// Calls `then` once the next frame has been drawn.
pub(crate) fn after_frame(then: impl FnOnce() + 'static) {
    let then = Rc::new(Cell::new(Some(then)));
    let once = move || then.take().into_iter().for_each(|then| then());
    after(FRAME_PATIENCE, once.clone());
    let in_frame = Closure::once_into_js(move || after(0, once));
    window().request_animation_frame(in_frame.unchecked_ref()).unwrap_throw();
}

/// Whether the event's target is, or lies in, an element that matches `selector`.
pub(crate) fn is_within(event: &Event, selector: &str) -> bool {
    around(event, selector).is_some()
}

fn around(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// The nearest element around the event's target that has `attribute`, and that attribute's value.
pub(crate) fn marked(event: &Event, attribute: &str) -> Option<(HtmlElement, String)> {
    let element = around(event, &format!("[{attribute}]"))?;
    let value = element.get_attribute(attribute)?;
    Some((element.unchecked_into(), value))
}
