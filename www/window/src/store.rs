//! The browser's storage: the user's work and preferences.
//!
//! Each tab keeps its own work in session storage, so that two tabs never overwrite what the other
//! will reload. Local storage has the latest copy, for a new tab or the next visit.

use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::address;
use crate::dom::window;

type Area = Result<Option<Storage>, JsValue>;

/// Where this address's work is kept, the most specific first.
fn areas() -> Vec<Area> {
    // Someone else's link, or a page that embeds us, leaves nothing behind the tab.
    let is_guest = address::is_embedded() || address::read().link.is_some();
    let lasting = (!is_guest).then(|| window().local_storage());
    [window().session_storage()].into_iter().chain(lasting).collect()
}

fn work_key() -> String {
    format!("kdrill:work:{}", address::work_name())
}

fn get(area: Area, key: &str) -> Option<String> {
    area.ok()??.get_item(key).ok()?
}

fn set(area: Area, key: &str, value: &str) -> bool {
    area.ok().flatten().is_some_and(|storage| storage.set_item(key, value).is_ok())
}

pub(crate) fn load_work() -> Option<String> {
    areas().into_iter().find_map(|area| get(area, &work_key()))
}

/// Whether it was stored everywhere: storage may be full or turned off.
pub(crate) fn save_work(saved: &str) -> bool {
    let failures =
        areas().into_iter().map(|area| set(area, &work_key(), saved)).filter(|stored| !stored);
    failures.count() == 0
}

pub(crate) fn forget_work() {
    for storage in areas().into_iter().flatten().flatten() {
        let _ = storage.remove_item(&work_key());
    }
}

pub(crate) fn preference(name: &str) -> Option<String> {
    get(window().local_storage(), &format!("kdrill:{name}"))
}

pub(crate) fn set_preference(name: &str, value: &str) {
    set(window().local_storage(), &format!("kdrill:{name}"), value);
}
