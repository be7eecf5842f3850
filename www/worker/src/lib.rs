//! The page's worker: it runs the sandbox and renders every view of it as HTML.
//!
//! The same module writes the site's static pages during the build.

mod action;
mod app;
mod importing;
mod keeping;
mod opening;
mod site;
mod ui;
mod views;

use std::cell::RefCell;

use js_sys::{Array, Function, Uint8Array};
use kdrill_wire::Request;
use wasm_bindgen::prelude::*;

use crate::app::App;

thread_local! {
    static APP: RefCell<Option<App>> = const { RefCell::new(None) };
}

/// Answers a request with the reply's JSON, bytes for the terminal, and any work to keep.
#[wasm_bindgen]
pub fn receive(request: &str) -> Result<Array, JsError> {
    let request = serde_json::from_str(request)?;
    APP.with_borrow_mut(|slot| {
        let (app, reply) = match (request, slot) {
            (Request::Open(visit), slot) => {
                let app = slot.insert(App::open(*visit));
                let reply = app.reply();
                (app, reply)
            }
            (request, Some(app)) => {
                let reply = app.handle(request);
                (app, reply)
            }
            (_, None) => return Err(JsError::new("nothing is open")),
        };
        let output = Uint8Array::from(app.sandbox.take_output().as_slice());
        Ok(Array::of3(&serde_json::to_string(&reply)?.into(), &output, &reply.saved.into()))
    })
}

#[wasm_bindgen(raw_module = "../glue/tools.ts")]
extern "C" {
    #[wasm_bindgen(js_name = loadToolsNow)]
    fn load_tools_now();
}

/// The build moves the tools' code to a module of its own, and leaves calls of this in its place.
#[wasm_bindgen]
pub fn require_tools() {
    load_tools_now();
}

/// Calls `write` with the path and HTML of each static page.
#[wasm_bindgen]
pub fn write_site(write: &Function) -> Result<(), JsValue> {
    for (path, page) in site::pages() {
        write.call2(&JsValue::NULL, &path.into(), &page.into_string().into())?;
    }
    Ok(())
}
