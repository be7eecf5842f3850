//! The fixed parts of the sandbox's page, with the empty regions that the views fill.

use kdrill::{Kind, SURPRISE, Scenario};
use kdrill_wire::{Control, Key};
use maud::{Markup, Render, html};

use super::{Document, paths, solved_mark};
use crate::action::Action;
use crate::importing::ImportAction;
use crate::views::icons::Icon;
use crate::views::widgets::json;
use crate::views::work;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    OwnPage,
    Embedded,
}

pub(super) fn page(scenarios: &[Scenario], place: Place) -> Markup {
    let embedded = place == Place::Embedded;
    let top = if embedded { "../" } else { "./" };
    let asset = |name| format!("{top}assets/{name}");
    let head = html! {
        script type="module" async src=(asset("start.js")) {}
        link rel="stylesheet" href=(asset("app.css"));
        // Unlike a preload, this holds back the load event, and so the icon's download.
        script type="module" async src=(asset("window.js")) {}
        link rel="preload" href=(asset("window.wasm")) as="fetch" crossorigin;
        // Inside another site, a link must not replace the frame.
        @if embedded { base target="_blank"; }
    };
    let body = html! {
        button.button.skip data-control=(json(Control::FocusTerminal)) { "Skip to the terminal" }
        (header(top, scenarios))
        noscript { p.notice.problem { "The sandbox needs JavaScript. The " a href={ (top) "scenarios/" } { "walkthroughs" } " can be read without it." } }
        (failure())
        (work::unsaved_warning())
        #replay role="status" {}
        #notice role="status" {}
        main {
            section #guide aria-label="Guide" {}
            .side {
                #notes role="status" {}
                section #rehearsal aria-label="Rehearsal" {}
                section #advice aria-label="Warnings" {}
                section #dashboard aria-label="Dashboard" {}
                section #picture aria-label="Cluster" {}
                section #details aria-label="Details" {}
                section.events aria-label="Events" tabindex="0" { h2 { "Events" } ol #events {} }
                section #charts aria-label="Charts" {}
            }
            section #time aria-label="Time" {}
            // Last, because Tab belongs to the shell: only Shift+Tab leads out of the terminal.
            (terminal())
        }
        dialog #dialog aria-labelledby="dialog-title" data-close=(json(Action::CloseDialog)) {}
        (editor())
        input #file-chooser type="file" multiple hidden;
    };
    let description = "Practise Apache Kafka operations with its own shell tools, against a simulated cluster in your browser.";
    Document { top, title: "kdrill: practise Kafka operations", description, embedded, head, body }
        .render()
}

fn header(top: &str, scenarios: &[Scenario]) -> Markup {
    html! {
        header.top {
            h1 { a.brand href=(top) { (Icon::Logo) "kdrill" } }
            button.button.quiet.switcher popovertarget="places" { span #title { "Loading…" } (Icon::Chevron) }
            nav #places .menu popover aria-label="Walkthroughs, drills and clusters" {
                section {
                    h2 { "Walkthroughs" }
                    (menu_of(Kind::Walkthrough, top, scenarios))
                    a href={ (top) "scenarios/" } { "Read them all" (Icon::Forward) }
                }
                section {
                    h2 { "Drills" }
                    a href={ (top) "?scenario=" (SURPRISE) } { "Surprise me" (Icon::Forward) }
                    (menu_of(Kind::Drill, top, scenarios))
                    h2 { "Clusters" }
                @for name in kdrill::clusters() { a href={ (top) "?cluster=" (name) } { (name) } }
                }
            }
            (work::entrance())
            button.button.quiet.wide data-action=(json(Action::Import(ImportAction::Show))) { (Icon::Down) "Import" }
            button.button.quiet.wide data-action=(json(Action::ShowFiles)) { (Icon::File) "Files" }
            button.button.terminal-toggle data-control=(json(Control::ToggleTerminal)) aria-label="Show or hide the terminal" { (Icon::Terminal) span.label { "Terminal" } }
            button.button data-action=(json(Action::ShowShare)) { (Icon::Share) span.label { "Share" } }
            button #more .button.quiet.square popovertarget="menu" aria-label="More" { (Icon::More) }
            #menu .menu popover {
                button data-control=(json(Control::ToggleTerminal)) { "Terminal" kbd { "Ctrl+`" } }
                button.narrow data-action=(json(Action::Import(ImportAction::Show))) { "Import" }
                button.narrow data-action=(json(Action::ShowFiles)) { "Files" }
                button data-control=(json(Control::ToggleTheme)) { "Light or dark" }
                button #screen-reader data-control=(json(Control::ToggleScreenReader)) aria-pressed="false" {
                    "Screen-reader mode" (Icon::Check)
                }
                button data-action=(json(Action::ShowStartOver)) { "Start over…" }
            }
        }
    }
}

fn menu_of(kind: Kind, top: &str, scenarios: &[Scenario]) -> Markup {
    let is_drill = kind == Kind::Drill;
    html! {
        @for path in paths::of_kind(kind, scenarios) {
            h3 { (path.name) " · " (path.scenarios[0].level) }
            @for scenario in path.scenarios {
                a id=[is_drill.then(|| format!("drill-{}", scenario.id))] href={ (top) "?scenario=" (scenario.id) } {
                    (scenario.title) span.aside { @if is_drill { (solved_mark()) } (scenario.minutes) " min" }
                }
            }
        }
    }
}

fn terminal() -> Markup {
    let keys = [
        (Key::Tab, "Tab", "Tab"),
        (Key::Interrupt, "Ctrl-C", "Ctrl-C"),
        (Key::Escape, "Esc", "Esc"),
        (Key::Left, "←", "Left"),
        (Key::Down, "↓", "Down"),
        (Key::Up, "↑", "Up"),
        (Key::Right, "→", "Right"),
    ];
    html! {
        section.console aria-label="Terminal" {
            .console-head {
                h2 { (Icon::Terminal) "Terminal" }
                p.wide { kbd { "Tab" } " completes " kbd { "Shift+Tab" } " leaves " kbd { "Ctrl+`" } " hides" }
                button.button.quiet.square data-control=(json(Control::ToggleTerminal)) aria-label="Hide the terminal" { (Icon::Chevron) }
            }
            #queue role="status" {}
            #terminal data-control=(json(Control::FocusTerminal)) {}
            .keys role="group" aria-label="Keys" {
                @for (key, face, name) in keys { button data-control=(json(Control::Key(key))) aria-label=(name) { (face) } }
            }
        }
    }
}

fn editor() -> Markup {
    html! {
        dialog #editor aria-labelledby="editor-path" {
            .panel-head { h2 #editor-path {} }
            #editor-text {}
            form.row method="dialog" {
                p #editor-status role="status" {}
                button.button.primary value="save" title="Ctrl+S" { "Save and close" }
                button #editor-discard .button value="discard" { "Discard" }
            }
        }
    }
}

fn failure() -> Markup {
    html! {
        #failure .notice.problem role="alert" hidden {
            (Icon::Alert)
            p { "The sandbox stopped: " span #failure-reason {} }
            button.button data-control=(json(Control::Rescue)) { "Download the session" }
            button.button data-control=(json(Control::Forget)) { "Start over" }
        }
    }
}
