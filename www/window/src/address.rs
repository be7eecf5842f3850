//! Reading and updating the page's address.

use kdrill_wire::{Address, Arrival};
use wasm_bindgen::prelude::*;
use web_sys::Url;

use crate::dom::{root, window};

fn current() -> Url {
    Url::new(&window().location().href().unwrap_throw()).unwrap_throw()
}

pub(crate) fn read() -> Address {
    let url = current();
    let query = url.search_params();
    Address {
        scenario: query.get("scenario"),
        step: query.get("t"),
        cluster: query.get("cluster"),
        seed: query.get("seed"),
        link: url.hash().strip_prefix('#').map(str::to_owned),
    }
}

pub(crate) fn is_embedded() -> bool {
    root().has_attribute("data-embedded")
}

/// The site's top, wherever it is served.
pub(crate) fn site() -> String {
    let top = if is_embedded() { "../" } else { "./" };
    Url::new_with_base(top, &current().href()).unwrap_throw().href()
}

/// Names the work that belongs to this address: every step of a walkthrough is the same work.
pub(crate) fn work_name() -> String {
    let url = current();
    let query = url.search_params();
    let pair = |name| Some(format!("{name}={}", query.get(name)?));
    let pairs: Vec<_> =
        ["scenario", "cluster", "seed", "session"].into_iter().filter_map(pair).collect();
    let page = if is_embedded() { "embed/" } else { "" };
    format!("{page}?{}{}", pairs.join("&"), url.hash())
}

/// How the user got here. The history entry is marked, and a reload finds the mark.
pub(crate) fn arrive() -> Arrival {
    let marked =
        window().history().and_then(|history| history.state()).is_ok_and(|state| state.is_truthy());
    replace(&current());
    if marked { Arrival::Reload } else { Arrival::Fresh }
}

pub(crate) fn show_step(step: usize) {
    let url = current();
    if url.search_params().has("scenario") {
        url.search_params().set("t", &step.to_string());
        replace(&url);
    }
}

pub(crate) fn show_imported() {
    let url = current();
    url.set_search("session=imported");
    url.set_hash("");
    replace(&url);
}

fn replace(url: &Url) {
    // Browsers refuse when this comes too often; the address then merely lags.
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&JsValue::TRUE, "", Some(&url.href())));
}
