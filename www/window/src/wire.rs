//! One worker, and how far it has got with what it was asked.

use std::cell::Cell;

use kdrill_wire::{Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker};

use crate::dom::listen;

pub(crate) enum Message {
    /// A reply, a `Uint8Array` for the terminal, and the body of any work to keep.
    Reply(Box<Reply>, JsValue, JsValue),
    /// The worker cannot go on, for this reason.
    Trap(String),
    NotLoaded,
}

pub(crate) struct Wire {
    worker: Worker,
    asked: Cell<u64>,
    answered: Cell<u64>,
}

impl Wire {
    pub(crate) fn new(worker: Worker, receive: impl Fn(Message) + Copy + 'static) -> Self {
        listen(&worker, "message", move |event: MessageEvent| {
            // A number is the greeting of a new worker, and answers no request.
            if event.data().as_f64().is_none() {
                receive(decode(event.data()));
            }
        });
        listen(&worker, "error", move |_: JsValue| receive(Message::NotLoaded));
        Self { worker, asked: Cell::new(0), answered: Cell::new(0) }
    }

    pub(crate) fn send(&self, request: &Request) {
        self.asked.update(|count| count + 1);
        let json = serde_json::to_string(request).unwrap_throw();
        self.worker.post_message(&json.into()).unwrap_throw();
    }

    pub(crate) fn count_answer(&self) {
        self.answered.update(|count| count + 1);
    }

    pub(crate) fn answers(&self) -> u64 {
        self.answered.get()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.asked == self.answered
    }

    pub(crate) fn close(&self) {
        self.worker.terminate();
    }
}

fn decode(data: JsValue) -> Message {
    if data.is_null() {
        return Message::NotLoaded;
    }
    if let Some(reason) = data.as_string() {
        return Message::Trap(reason);
    }
    let parts: js_sys::Array = data.unchecked_into();
    let reply = serde_json::from_str(&parts.get(0).as_string().unwrap_throw()).unwrap_throw();
    Message::Reply(reply, parts.get(1), parts.get(2))
}
