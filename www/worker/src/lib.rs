//! The page's worker: it runs the sandbox and renders every view of it as HTML.
//!
//! The same module writes the site's static pages during the build.

mod action;
mod app;
mod importing;
mod keeping;
mod opening;
mod planning;
mod prebuilt;
mod site;
mod trial;
mod ui;
mod views;

use std::cell::RefCell;

use js_sys::{Array, Function, Uint8Array};
use kdrill_wire::{Reply, Request};
use wasm_bindgen::prelude::*;

use crate::app::App;

thread_local! {
    static APP: RefCell<Option<App>> = const { RefCell::new(None) };
}

/// Answers a request with the reply's JSON, bytes for the terminal, any work to keep, and whether
/// all that only asks for the next tick.
#[wasm_bindgen]
pub fn receive(request: &str) -> Result<Array, JsError> {
    answer(serde_json::from_str(request)?)
}

/// Does the next slice of work, as the tick would that the last reply asked for.
#[wasm_bindgen]
pub fn work_on() -> Result<Array, JsError> {
    answer(Request::Tick { milliseconds: 0 })
}

fn answer(request: Request) -> Result<Array, JsError> {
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
        let output = app.sandbox.take_output();
        let is_blank = output.is_empty() && only_asks_for_tick(&reply);
        let (json, output) = (serde_json::to_string(&reply)?, Uint8Array::from(output.as_slice()));
        Ok(Array::of4(&json.into(), &output, &reply.saved.into(), &is_blank.into()))
    })
}

/// Such a reply may be replaced by the next one, so every field with news has to be looked at.
fn only_asks_for_tick(reply: &Reply) -> bool {
    let Reply { regions, effects, saved, keep: _, tick_in } = reply;
    regions.is_empty() && effects.is_empty() && saved.is_none() && *tick_in == Some(0)
}

#[wasm_bindgen(raw_module = "../glue/parts.ts")]
extern "C" {
    #[wasm_bindgen(js_name = loadPartNow)]
    fn load_part_now(number: u32);
}

/// The build moves most functions to modules of their own, and leaves calls of this in their place.
#[wasm_bindgen]
pub fn require_part(number: u32) {
    load_part_now(number);
}

/// For the build, which keeps the memory as this leaves it. So it must touch no JavaScript value.
#[wasm_bindgen]
pub fn prebuild() {
    prebuilt::build().expect("the default cluster is built in");
}

/// For the build: the JSON of the requests with which a visit starts.
#[wasm_bindgen]
pub fn trial_requests() -> Result<Vec<String>, JsError> {
    trial::requests().map(|request| Ok(serde_json::to_string(&request)?)).collect()
}

/// Calls `write` with the path and HTML of each static page.
#[wasm_bindgen]
pub fn write_site(write: &Function) -> Result<(), JsValue> {
    for (path, page) in site::pages() {
        write.call2(&JsValue::NULL, &path.into(), &page.into_string().into())?;
    }
    Ok(())
}
