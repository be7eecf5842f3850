// CodeMirror in the page's editor dialog.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json, jsonParseLinter } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { linter, lintGutter } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  // CodeMirror's own marks are data: images, which the Content-Security-Policy forbids.
  ".cm-lint-marker-error": { content: "normal", borderRadius: "50%", background: "var(--bad)", scale: "0.7" },
  ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line)" },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
]);

function part(selector: string): HTMLElement {
  const found = document.querySelector<HTMLElement>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

function jsonSupport(status: HTMLElement, problem: string) {
  const parse = jsonParseLinter();
  const check = (view: EditorView) => {
    const errors = view.state.doc.length > 0 ? parse(view) : [];
    status.textContent = errors[0]?.message ?? problem;
    return errors;
  };
  return [json(), syntaxHighlighting(colours), linter(check, { delay: 200 }), lintGutter()];
}

export function edit(path: string, text: string, problem: string): Promise<string | undefined> {
  const dialog = part("#editor") as HTMLDialogElement;
  const [host, status] = [part("#editor-text"), part("#editor-status")];
  part("#editor-path").textContent = path;
  status.textContent = problem;

  // In a shadow root CodeMirror adopts its styles, which the Content-Security-Policy allows.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const save = () => {
    dialog.close("save");
    return true;
  };
  const view = new EditorView({
    doc: text,
    parent: root,
    root,
    extensions: [
      theme,
      lineNumbers(),
      history(),
      bracketMatching(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": path }),
      EditorState.lineSeparator.of(text.includes("\r\n") ? "\r\n" : "\n"),
      keymap.of([{ key: "Mod-s", run: save }, ...defaultKeymap, ...historyKeymap]),
      path.endsWith(".json") ? jsonSupport(status, problem) : [],
    ],
  });

  // Fingers that know vi press Escape; that must not throw the changes away.
  dialog.onkeydown = (event) => {
    if (event.key === "Escape" && (problem || view.state.sliceDoc() !== text)) {
      event.preventDefault();
      status.textContent = "There are changes: save or discard them.";
    }
  };
  dialog.returnValue = "";
  dialog.showModal();
  view.focus();

  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "save" ? view.state.sliceDoc() : undefined);
      view.destroy();
    };
  });
}
