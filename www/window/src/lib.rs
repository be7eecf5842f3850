//! The page's main thread: a terminal on a wire.
//!
//! It sends keys and clicks to the worker, shows the bytes and markup that come back, and keeps
//! the journal, so that a worker that traps or hangs can be replaced.

mod address;
mod controls;
mod dom;
mod files;
mod focus;
mod page;
mod regions;
mod solved;
mod store;
mod terminal;
mod wire;
mod work;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::Worker;

/// Brings the page to life with a running `worker`; `spawn` makes another.
#[wasm_bindgen]
pub fn start(worker: Worker, spawn: Function, tab: work::Tab) {
    let page = page::Page::open(worker, spawn, tab);
    controls::attach(page);
    files::attach(page);
    focus::attach(page);
    work::attach(page);
    solved::show();
}
