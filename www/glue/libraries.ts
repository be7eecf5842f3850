// What the main thread's Rust calls in JavaScript libraries.

import { Idiomorph } from "idiomorph";
import type { Terminal } from "@xterm/xterm";
import { guardEmbed, scrollByTouch } from "./scrolling.ts";

/** Patches a region to new markup, leaving alone what the user has opened or is changing. */
export function morph(region: Element, html: string): void {
  const inUse = (element: Element) => element.matches("[type=range]:active, [data-input]:not([type=range]):focus");
  void Idiomorph.morph(region, html, {
    morphStyle: "innerHTML",
    callbacks: {
      beforeAttributeUpdated: (name, element) =>
        name !== "open" && !(["value", "max"].includes(name) && inUse(element)),
    },
  });
}

/** Opens the editor, which is downloaded on first use. Gives the text to save, if any. */
export async function edit(path: string, text: string, problem: string, draftKey: string): Promise<string | undefined> {
  return (await import("./editor.js")).edit(path, text, problem, draftKey);
}

/** Acts as a `<style>` element through the CSSOM, which the Content-Security-Policy allows. */
class AdoptedStyle extends HTMLElement {
  readonly #sheet = new CSSStyleSheet();

  connectedCallback(): void {
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, this.#sheet];
  }

  override set textContent(css: string) {
    this.#sheet.replaceSync(css);
  }
}
customElements.define("adopted-style", AdoptedStyle);

// xterm.js colours a selection, and text in true colour, by setting the `style` attribute of its spans.
// The policy forbids that too, and allows the same through the CSSOM.
HTMLSpanElement.prototype.setAttribute = function (name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

/** Opens xterm.js, giving it that element in place of the inline styles that the policy forbids. */
export function openTerminal(terminal: Terminal, pane: HTMLElement): void {
  const create = document.createElement.bind(document);
  const value = (tag: string) => create(tag === "style" ? "adopted-style" : tag);
  Object.defineProperty(document, "createElement", { value, configurable: true });
  terminal.open(pane);
  Reflect.deleteProperty(document, "createElement");
  scrollByTouch(terminal, pane);
  guardEmbed();
}
