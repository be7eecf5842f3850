//! Files between the user's computer and the sandbox, and the editor.

use js_sys::{Array, Uint8Array};
use kdrill_wire::{MAX_FILE_SIZE, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, DragEvent, Event, File, FileList, HtmlAnchorElement, HtmlInputElement, Url};

use crate::dom::{after, document, listen, part, root};
use crate::page::Page;

#[wasm_bindgen(raw_module = "../glue/libraries.ts")]
extern "C" {
    #[wasm_bindgen(js_name = edit, catch)]
    async fn open_editor(
        path: &str,
        text: &str,
        problem: &str,
        draft: &str,
    ) -> Result<JsValue, JsValue>;
}

pub(crate) fn attach(page: &'static Page) {
    listen(&document(), "dragover", |event: DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
            show_drop_target(true);
        }
    });
    listen(&document(), "dragleave", |_: Event| show_drop_target(false));
    listen(&document(), "drop", move |event: DragEvent| {
        show_drop_target(false);
        if let Some(files) =
            event.data_transfer().and_then(|data| data.files()).filter(|files| files.length() > 0)
        {
            event.prevent_default();
            send_all(page, &files);
        }
    });
    listen(&chooser(), "change", move |_: Event| {
        send_all(page, &chooser().files().unwrap_throw());
        chooser().set_value("");
    });
}

fn show_drop_target(shown: bool) {
    root().toggle_attribute_with_force("data-dropping", shown).unwrap_throw();
}

fn chooser() -> HtmlInputElement {
    part("file-chooser")
}

pub(crate) fn choose() {
    chooser().click();
}

fn send_all(page: &'static Page, files: &FileList) {
    let files: Vec<File> = (0..files.length()).filter_map(|index| files.get(index)).collect();
    spawn_local(async move {
        for file in files {
            page.send(read(&file).await);
        }
    });
}

async fn read(file: &File) -> Request {
    let name = file.name();
    if file.size() > f64::from(MAX_FILE_SIZE) {
        let limit = MAX_FILE_SIZE / 1_000_000;
        return Request::Notice(format!("{name} was not added: it is larger than {limit} MB."));
    }
    match JsFuture::from(file.array_buffer()).await {
        Ok(buffer) => Request::File { name, bytes: Uint8Array::new(&buffer).to_vec() },
        Err(_) => Request::Notice(format!("{name} could not be read. Is it a folder?")),
    }
}

pub(crate) fn download(name: &str, bytes: &[u8]) {
    let blob =
        Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).unwrap_throw();
    // With no type of its own, the browser would guess one and add its extension to the name.
    let blob =
        blob.slice_with_f64_and_f64_and_content_type(0.0, blob.size(), "application/octet-stream");
    let url = Url::create_object_url_with_blob(&blob.unwrap_throw()).unwrap_throw();
    let link: HtmlAnchorElement = document().create_element("a").unwrap_throw().unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    after(60_000, move || Url::revoke_object_url(&url).unwrap_throw());
}

pub(crate) fn edit(page: &'static Page, path: String, text: String, problem: String) {
    spawn_local(async move {
        let draft = format!("kdrill:draft:{}:{path}", page.tab.id());
        let edited = open_editor(&path, &text, &problem, &draft).await;
        if edited.is_err() {
            page.send(Request::Notice(
                "The editor could not be loaded. The file is as it was.".into(),
            ));
        }
        page.send(Request::Edited(edited.ok().and_then(|text| text.as_string())));
        page.terminal.focus();
    });
}
