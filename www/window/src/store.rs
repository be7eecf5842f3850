//! Small things in the browser's web storage. Saved work is in `work.rs`.

use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::dom::window;

type Area = Result<Option<Storage>, JsValue>;

fn get(area: Area, name: &str) -> Option<String> {
    area.ok()??.get_item(&format!("kdrill:{name}")).ok()?
}

/// Storage may be full or turned off, and none of this is worth a warning.
fn set(area: Area, name: &str, value: &str) {
    if let Ok(Some(storage)) = area {
        let _ = storage.set_item(&format!("kdrill:{name}"), value);
    }
}

pub(crate) fn preference(name: &str) -> Option<String> {
    get(window().local_storage(), name)
}

pub(crate) fn set_preference(name: &str, value: &str) {
    set(window().local_storage(), name, value);
}

/// The input that this tab was given and had not run, which a reload hands back.
pub(crate) fn unrun() -> Option<String> {
    get(window().session_storage(), "unrun")
}

pub(crate) fn set_unrun(json: &str) {
    set(window().session_storage(), "unrun", json);
}
