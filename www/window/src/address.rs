//! Reading and updating the page's address.

use kdrill_wire::Address;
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

pub(crate) fn show_step(step: usize) {
    let url = current();
    if url.search_params().has("scenario") {
        url.search_params().set("t", &step.to_string());
        replace(&url);
    }
}

/// The history entry's state stays, since it names the tab's work.
fn replace(url: &Url) {
    // Browsers refuse when this comes too often; the address then merely lags.
    let _ = window().history().and_then(|history| {
        history.replace_state_with_url(&history.state()?, "", Some(&url.href()))
    });
}
