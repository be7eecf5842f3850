//! The conversation with the worker: pacing it, acting on its replies, replacing it when it fails.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::{Function, Promise};
use kdrill_wire::{Arrival, Cause, Effect, Reply, Request, Visit};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{HtmlElement, Worker};

use crate::dom::{self, after, part};
use crate::regions::Regions;
use crate::terminal::Terminal;
use crate::wire::{Message, Wire};
use crate::work::Tab;
use crate::{address, files, solved, store};

/// How long a worker may stay silent after Ctrl-C, in milliseconds.
const PATIENCE: u32 = 2_000;
/// The same while it opens, which includes its download and a replay.
const OPENING_PATIENCE: u32 = 30_000;

pub(crate) struct Page {
    pub(crate) terminal: Terminal,
    regions: Regions,
    spawn: Function,
    wire: RefCell<Option<Rc<Wire>>>,
    /// The worker is a replacement, and the user has given it nothing yet.
    just_recovered: Cell<bool>,
    pub(crate) tab: Tab,
    /// Replies that are not shown yet, in order. The first waits for its work to be stored.
    held: RefCell<VecDeque<Held>>,
    /// The newest value of a slider or field that changed while the worker was busy, or the
    /// terminal's first size.
    latest_input: Cell<Option<Request>>,
    /// Counts replies, so that only the newest one's timer ticks.
    turn: Cell<u64>,
    /// When the worker's clock was last brought up to date; none while it has no use for time.
    last_tick: Cell<Option<f64>>,
}

struct Held {
    reply: Reply,
    output: JsValue,
    stored: Option<Promise>,
    from: Rc<Wire>,
}

impl Page {
    pub(crate) fn open(worker: Worker, spawn: Function, tab: Tab) -> &'static Self {
        let arrival = match () {
            () if tab.is_missing() => Arrival::Missing,
            () if tab.is_reload() => Arrival::Reload,
            () => Arrival::Fresh,
        };
        let page: &Self = Box::leak(Box::new(Self {
            terminal: Terminal::new(),
            regions: Regions::new(),
            spawn,
            wire: RefCell::default(),
            just_recovered: Cell::default(),
            tab,
            held: RefCell::default(),
            latest_input: Cell::default(),
            turn: Cell::default(),
            last_tick: Cell::default(),
        }));
        page.connect(worker, arrival);
        page.terminal.on_keys(|keys| page.type_in(keys));
        // Last, so that the worker opens its sandbox meanwhile.
        page.terminal.mount();
        // The next request has the worker draw the views, so this one waits for the prompt.
        page.latest_input.set(Some(Request::Resize(page.terminal.size())));
        page.terminal.on_resize(|| page.send(Request::Resize(page.terminal.size())));
        page
    }

    fn connect(&'static self, worker: Worker, arrival: Arrival) {
        let wire = Wire::new(worker, |message| match message {
            Message::Reply(reply, output, body) => self.receive(*reply, output, &body),
            Message::Trap(reason) => self.recover(&reason),
            Message::NotLoaded => self.give_up("it could not be loaded. Try reloading the page."),
        });
        self.wire.replace(Some(Rc::new(wire)));
        self.just_recovered.set(arrival == Arrival::Recovery);
        self.send(Request::Open(Box::new(Visit {
            site: address::site(),
            address: address::read(),
            embedded: address::is_embedded(),
            arrival,
            saved: self.tab.saved(),
            is_guest: self.tab.is_guest(),
            unrun: store::unrun().filter(|_| arrival != Arrival::Fresh),
            size: self.terminal.size(),
        })));
    }

    fn wire(&self) -> Option<Rc<Wire>> {
        self.wire.borrow().clone()
    }

    fn is_current(&self, wire: &Rc<Wire>) -> bool {
        self.wire().is_some_and(|current| Rc::ptr_eq(&current, wire))
    }

    pub(crate) fn send(&self, request: Request) {
        if matches!(request, Request::Keys(_) | Request::Chip(_)) {
            self.just_recovered.set(false);
        }
        if let Some(wire) = self.wire() {
            // A click or a key must not overtake the text that was typed or the slider that was moved.
            self.latest_input.take().inspect(|earlier| wire.send(earlier));
            wire.send(&request);
        }
    }

    /// Sends a request that a later one of its kind makes pointless.
    pub(crate) fn send_latest(&self, request: Request) {
        let Some(wire) = self.wire() else { return };
        match (self.latest_input.take(), &request) {
            (Some(Request::Act { action: earlier, .. }), Request::Act { action, .. })
                if earlier == *action => {}
            (earlier, _) => drop(earlier.inspect(|earlier| wire.send(earlier))),
        }
        if wire.is_idle() { wire.send(&request) } else { self.latest_input.set(Some(request)) }
    }

    pub(crate) fn type_in(&'static self, keys: String) {
        if let Some(wire) = self.wire().filter(|_| keys == "\x03") {
            let answers = wire.answers();
            after(if answers == 0 { OPENING_PATIENCE } else { PATIENCE }, move || {
                if self.is_current(&wire) && wire.answers() == answers {
                    self.recover("it did not answer Ctrl-C");
                }
            });
        }
        self.send(Request::Keys(keys));
    }

    /// Replaces the worker. If that did not help, no command is to blame, and no more are dropped.
    fn recover(&'static self, reason: &str) {
        if self.just_recovered.get() || self.tab.saved().is_none() {
            return self.give_up(reason);
        }
        self.wire.take().inspect(|wire| wire.close());
        self.terminal.clear();
        let worker = self.spawn.call0(&JsValue::NULL).unwrap_throw();
        self.connect(worker.unchecked_into(), Arrival::Recovery);
    }

    fn give_up(&self, reason: &str) {
        self.wire.take().inspect(|wire| wire.close());
        part::<HtmlElement>("failure-reason").set_text_content(Some(reason));
        part::<HtmlElement>("failure").set_hidden(false);
    }

    /// Nothing that an input brought about is shown before that input is stored. So closing the tab
    /// never loses what the user has seen happen.
    fn receive(&'static self, reply: Reply, output: JsValue, body: &JsValue) {
        let Some(from) = self.wire() else { return };
        from.count_answer();
        let stored = reply.keep.as_ref().and_then(|keep| {
            let stored = self.tab.keep(&serde_json::to_string(keep).unwrap_throw(), body);
            (keep.cause != Cause::Clock).then_some(stored)
        });
        let is_first = self.held.borrow().is_empty();
        self.held.borrow_mut().push_back(Held { reply, output, stored, from });
        if is_first {
            self.show_held();
        }
    }

    fn show_held(&'static self) {
        loop {
            let stored = self.held.borrow_mut().front_mut().and_then(|held| held.stored.take());
            if let Some(stored) = stored {
                return spawn_local(async move {
                    let _ = JsFuture::from(stored).await;
                    self.show_held();
                });
            }
            let Some(held) = self.held.borrow_mut().pop_front() else { return };
            if self.is_current(&held.from) {
                self.show(held.reply, &held.output);
            }
        }
    }

    fn show(&'static self, reply: Reply, output: &JsValue) {
        self.turn.update(|turn| turn + 1);
        let turn = self.turn.get();
        let since = self.last_tick.get().unwrap_or_else(dom::milliseconds);
        self.last_tick.set(reply.tick_in.map(|_| since));

        for effect in reply.effects {
            self.apply(effect);
        }
        let go_on = move || match reply.tick_in {
            Some(0) => self.tick(turn),
            Some(delay) => after(delay, move || self.tick(turn)),
            None => {}
        };
        self.regions.show(reply.regions);
        if turn == 1 {
            // The views take long to draw and to lay out, so the prompt gets a frame to itself.
            let after_prompt = move || {
                self.regions.release();
                self.send_held_input();
                go_on();
            };
            return self.terminal.write(output, move || dom::after_frame(after_prompt));
        }
        // Waiting for the terminal keeps a command that prints without end from flooding it.
        self.terminal.write(output, go_on);
        self.send_held_input();
    }

    fn send_held_input(&self) {
        if let Some(request) = self.latest_input.take() {
            self.send_latest(request);
        }
    }

    fn tick(&self, turn: u64) {
        let is_due = self.turn.get() == turn && self.wire().is_some_and(|wire| wire.is_idle());
        if let Some(last) = self.last_tick.get().filter(|_| is_due) {
            let milliseconds = (dom::milliseconds() - last) as u32;
            self.last_tick.set(Some(last + f64::from(milliseconds)));
            self.send(Request::Tick { milliseconds });
        }
    }

    fn apply(&'static self, effect: Effect) {
        match effect {
            Effect::Unrun(json) => store::set_unrun(&json),
            Effect::Step(step) => address::show_step(step),
            Effect::Solved(id) => solved::add(&id),
            Effect::ClearTerminal => self.terminal.clear(),
            Effect::Edit { path, text, problem } => files::edit(self, path, text, problem),
            Effect::Download { name, bytes } => files::download(&name, &bytes),
        }
    }
}
