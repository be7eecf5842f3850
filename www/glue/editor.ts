// CodeMirror in the page's editor dialog.

import { defaultKeymap, history, historyKeymap, insertTab } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, ensureSyntaxTree, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, linter, lintGutter } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { get, set } from "./work/web-storage.ts";

/** Milliseconds for which checking a large file may hold up typing. */
const PARSING_PATIENCE = 100;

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

// Left to type over several lines by itself, Chromium makes a span with an inline style, which the policy forbids.
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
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

/** The first place at which the text stops being JSON. Browsers' own messages often name none. */
function jsonErrors({ state }: EditorView): Diagnostic[] {
  const cursor = state.doc.toString().trim() ? ensureSyntaxTree(state, state.doc.length, PARSING_PATIENCE)?.cursor() : undefined;
  while (cursor?.next()) {
    if (!cursor.type.isError) continue;
    const [line, rest] = [state.doc.lineAt(cursor.from), state.sliceDoc(cursor.from).trimStart()];
    const from = state.doc.length - state.doc.sliceString(cursor.from).trimStart().length;
    const at = rest ? state.doc.lineAt(from) : line;
    const place = `Line ${at.number}, column ${(rest ? from : cursor.from) - at.from + 1}`;
    const message = `${place}: ${rest ? `JSON cannot have ${rest.charAt(0)} here.` : "the JSON ends too soon."}`;
    return [{ from: rest ? from : cursor.from, to: rest ? from + 1 : cursor.from, severity: "error", message }];
  }
  return [];
}

function jsonSupport(status: HTMLElement, problem: string): Extension {
  const check = (view: EditorView) => {
    const errors = jsonErrors(view);
    status.textContent = errors[0]?.message ?? problem;
    return errors;
  };
  return [json(), syntaxHighlighting(colours), linter(check, { delay: 200 }), lintGutter()];
}

/** Unsaved text is kept under `draftKey`, and comes back if the page loads again with the editor open. */
export function edit(path: string, text: string, problem: string, draftKey: string): Promise<string | undefined> {
  const dialog = part("#editor") as HTMLDialogElement;
  const [host, status, discard] = [part("#editor-text"), part("#editor-status"), part("#editor-discard")];
  const area = document.documentElement.hasAttribute("data-embedded") ? "sessionStorage" : "localStorage";
  const [draftOf, draft] = JSON.parse(get(area, draftKey) ?? "[]") as [string?, string?];
  const restored = draftOf === text ? draft : undefined;
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const hint = problem || (restored === undefined ? "" : "Your unsaved text is back.");
  part("#editor-path").textContent = path;
  status.textContent = hint;
  discard.textContent = "Discard";

  // In a shadow root CodeMirror adopts its styles, which the Content-Security-Policy allows.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const save = () => {
    dialog.close("save");
    return true;
  };
  const view = new EditorView({
    doc: restored ?? text,
    parent: root,
    root,
    extensions: [
      theme,
      typingOverSelection,
      lineNumbers(),
      history(),
      bracketMatching(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": path }),
      EditorState.lineSeparator.of(lineEnd),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?|\n/g, lineEnd)),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        set(area, draftKey, JSON.stringify([text, state.sliceDoc()]));
        discard.textContent = "Discard";
      }),
      // Shift+Tab, or Escape and then Tab, still leads to the buttons.
      keymap.of([{ key: "Mod-s", run: save }, { key: "Tab", run: insertTab }, ...defaultKeymap, ...historyKeymap]),
      path.endsWith(".json") ? jsonSupport(status, hint) : [],
    ],
  });

  const hasChanges = () => problem !== "" || view.state.sliceDoc() !== text;
  discard.onclick = (event) => {
    if (hasChanges() && discard.textContent === "Discard") {
      event.preventDefault();
      discard.textContent = "Discard my changes";
      status.textContent = "Press it again to throw the changes away.";
    }
  };
  // Fingers that know vi press Escape; that must not throw the changes away.
  dialog.onkeydown = (event) => {
    if (event.key === "Escape" && hasChanges()) {
      event.preventDefault();
      status.textContent = "There are changes: save or discard them.";
    }
  };
  dialog.returnValue = "";
  dialog.showModal();
  view.focus();

  return new Promise((resolve) => {
    dialog.onclose = () => {
      // A way of closing that no key handler sees, such as a phone's Back, must not discard either.
      if (dialog.returnValue === "" && hasChanges()) {
        dialog.showModal();
        return;
      }
      set(area, draftKey);
      resolve(dialog.returnValue === "save" ? view.state.sliceDoc() : undefined);
      view.destroy();
    };
  });
}
