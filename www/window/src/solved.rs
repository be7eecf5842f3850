//! Remembering which drills have been solved.

use crate::dom::document;
use crate::store;

/// Its value is the drills' ids, with spaces between. The pages for reading look at it too.
const PREFERENCE: &str = "solved";

pub(crate) fn add(id: &str) {
    let known = store::preference(PREFERENCE).unwrap_or_default();
    if !known.split(' ').any(|other| other == id) {
        store::set_preference(PREFERENCE, format!("{known} {id}").trim());
    }
    show();
}

/// Ticks them off in the menu.
pub(crate) fn show() {
    for id in store::preference(PREFERENCE).unwrap_or_default().split(' ') {
        if let Some(entry) = document().get_element_by_id(&format!("drill-{id}")) {
            entry.set_class_name("solved");
        }
    }
}
