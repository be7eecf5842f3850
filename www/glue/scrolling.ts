// Who gets a swipe or a turn of the wheel: the terminal, our panels, or the page that embeds us.

import type { Terminal } from "@xterm/xterm";

/** A flick loses two thirds of its speed in about this many milliseconds. */
const GLIDE_TIME = 325;
/** In pixels a millisecond. */
const SLOWEST_GLIDE = 0.05;
/** A finger that has rested for this many milliseconds before it lifts does not flick. */
const REST_TIME = 80;

/** Scrolls the terminal under a finger, which xterm.js does only for a wheel. */
export function scrollByTouch(terminal: Terminal, pane: HTMLElement): void {
  let finger: PointerEvent | undefined;
  let [speed, leftOver, frame] = [0, 0, 0];

  const scroll = (pixels: number) => {
    leftOver += (pixels * terminal.rows) / pane.clientHeight;
    const lines = Math.trunc(leftOver);
    leftOver -= lines;
    if (lines === 0) return;
    if (terminal.buffer.active.type === "normal") {
      terminal.scrollLines(lines);
    } else {
      // A pager has no scrollback, so it gets arrow keys, as it does from the wheel.
      terminal.input((lines < 0 ? "\x1b[A" : "\x1b[B").repeat(Math.abs(lines)));
    }
  };
  const glide = (since: number) => {
    if (Math.abs(speed) < SLOWEST_GLIDE || terminal.buffer.active.type !== "normal") return;
    frame = requestAnimationFrame((now) => {
      scroll(speed * (now - since));
      speed *= Math.exp((since - now) / GLIDE_TIME);
      glide(now);
    });
  };

  pane.addEventListener("pointerdown", (event) => {
    cancelAnimationFrame(frame);
    const isOurs = getComputedStyle(pane).touchAction !== "auto";
    if (event.pointerType === "mouse" || !event.isPrimary || !isOurs) return;
    [finger, speed] = [event, 0];
    // The row that was touched is replaced as the terminal scrolls.
    pane.setPointerCapture(event.pointerId);
  });
  pane.addEventListener("pointermove", (event) => {
    if (event.pointerId !== finger?.pointerId) return;
    const pixels = finger.clientY - event.clientY;
    speed = (speed + pixels / Math.max(event.timeStamp - finger.timeStamp, 1)) / 2;
    finger = event;
    scroll(pixels);
  });
  pane.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== finger?.pointerId) return;
    if (event.timeStamp - finger.timeStamp < REST_TIME) glide(performance.now());
    finger = undefined;
  });
}

/** Marks an embed as idle until it is used, and again when it is left. The styles then let nothing in it scroll. */
export function guardEmbed(): void {
  const root = document.documentElement;
  if (!root.hasAttribute("data-embedded")) return;
  for (const name of ["click", "focusin", "blur"]) {
    addEventListener(name, () => root.toggleAttribute("data-idle", name === "blur"));
  }
}
