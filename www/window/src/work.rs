//! The user's saved work: the door to `glue/work/`, the sign of whether it is being saved, and the
//! buttons of "Your work".

use js_sys::{Function, Promise};
use kdrill_wire::{Request, SESSION_FILE, WorkControl};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlElement, HtmlInputElement};

use crate::dom::{callback, document, listen, marked, part};
use crate::files;
use crate::page::Page;

#[wasm_bindgen]
extern "C" {
    /// `Tab` in `glue/work/tab.ts`.
    pub type Tab;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn id(this: &Tab) -> String;
    #[wasm_bindgen(method, getter, js_name = isReload)]
    pub(crate) fn is_reload(this: &Tab) -> bool;
    #[wasm_bindgen(method, getter, js_name = isMissing)]
    pub(crate) fn is_missing(this: &Tab) -> bool;
    #[wasm_bindgen(method, getter, js_name = isGuest)]
    pub(crate) fn is_guest(this: &Tab) -> bool;
    #[wasm_bindgen(method)]
    pub(crate) fn saved(this: &Tab) -> Option<String>;
    #[wasm_bindgen(method)]
    pub(crate) fn keep(this: &Tab, keep: &str, body: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = startAfresh)]
    pub(crate) fn start_afresh(this: &Tab);
    #[wasm_bindgen(method)]
    fn watch(this: &Tab, report: &Function);
    #[wasm_bindgen(method, catch)]
    async fn list(this: &Tab) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn read(this: &Tab, id: &str, wants_original: bool) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn rename(this: &Tab, id: &str, name: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn remove(this: &Tab, id: &str) -> Result<JsValue, JsValue>;
}

pub(crate) fn attach(page: &'static Page) {
    page.tab.watch(&callback(move |saving: JsValue| {
        show_saving(page, &saving.as_string().unwrap_or_default());
    }));
    listen(&document(), "change", move |event: Event| {
        if let Some((field, id)) = marked(&event, "data-rename") {
            let name = field.unchecked_into::<HtmlInputElement>().value();
            if !name.trim().is_empty() {
                attempt(page, async move { page.tab.rename(&id, name.trim()).await.map(drop) });
            }
        }
    });
}

/// `saving` is a `Saving` of `glue/work/tab.ts`. The warning stays until a save succeeds.
fn show_saving(page: &Page, saving: &str) {
    let problem = match saving {
        "Failed" => Some("This browser’s storage is full or turned off."),
        "Newer" => Some("A newer kdrill has taken over this browser’s storage."),
        _ => None,
    };
    let sign = if problem.is_some() { "not saved" } else { "saved" };
    if part::<HtmlElement>("saving").get_attribute("data-saving").as_deref() != Some(sign) {
        part::<HtmlElement>("saving").set_attribute("data-saving", sign).unwrap_throw();
        part::<HtmlElement>("saving").set_text_content(Some(sign));
        part::<HtmlElement>("unsaved-reason").set_text_content(problem);
        part::<HtmlElement>("unsaved").set_hidden(problem.is_none());
    }
    if saving == "SavedAsCopy" {
        let text = "Another tab changed or deleted this work, so this tab goes on in a copy. Your \
                    work lists them.";
        page.send(Request::Remark(text.into()));
    }
}

pub(crate) fn press(page: &'static Page, control: WorkControl, event: &Event) {
    let id = marked(event, "data-work").map(|(_, id)| id).unwrap_or_default();
    let read = async move |id: &str, wants_original| {
        page.tab.read(id, wants_original).await?.as_string().ok_or(JsValue::NULL)
    };
    attempt(page, async move {
        match control {
            WorkControl::Download => {
                files::download(SESSION_FILE, read(&id, false).await?.as_bytes())
            }
            WorkControl::DownloadOriginal => {
                files::download(kdrill_wire::ORIGINAL_FILE, read(&id, true).await?.as_bytes());
            }
            WorkControl::DownloadCommands => {
                page.send(Request::ListCommands(read(&id, false).await?))
            }
            WorkControl::Delete => {
                page.tab.remove(&id).await?;
                show_list(page).await?;
            }
            _ => show_list(page).await?,
        }
        Ok(())
    });
}

async fn show_list(page: &Page) -> Result<(), JsValue> {
    page.send(Request::ShowWork(page.tab.list().await?.as_string().unwrap_or_default()));
    Ok(())
}

fn attempt(page: &'static Page, job: impl Future<Output = Result<(), JsValue>> + 'static) {
    spawn_local(async move {
        if job.await.is_err() {
            let text =
                "That could not be done: this browser’s storage refused, or the work is gone.";
            page.send(Request::Notice(text.into()));
        }
    });
}
