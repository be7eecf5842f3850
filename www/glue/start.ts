// The first script. It is tiny, so that the modules compile while the terminal still loads.

import { drawSurprise } from "./work/address.ts";
import { Tab } from "./work/tab.ts";

const OFFLINE_COPY_DELAY = 2_000;

const asset = (name: string) => new URL(name, import.meta.url);
const spawn = () => new Worker(asset("worker.js"), { type: "module" });

const windowModule = WebAssembly.compileStreaming(fetch(asset("window.wasm")));

// Chromium holds messages for a new worker until this thread has seen it start. Opening the terminal
// before the worker's greeting would keep this thread busy, and the worker idle.
const worker = spawn();
const hasStarted = new Promise<boolean>((resolve) => {
  worker.onmessage = worker.onerror = (event: Event) => {
    resolve(event.type === "message");
  };
});
drawSurprise();
const tab = Tab.open();
const { init, start } = await import("./window.js");
await init({ module_or_path: windowModule });
if (document.readyState === "loading") {
  await new Promise((resolve) => {
    document.addEventListener("DOMContentLoaded", resolve);
  });
}
start((await hasStarted) ? worker : spawn(), spawn, await tab);

// A copy for working offline is made once the visit has what it needs. Without HTTPS there is none.
if (window === top && "serviceWorker" in navigator) {
  setTimeout(() => void navigator.serviceWorker.register(asset("../offline.js")).catch(() => null), OFFLINE_COPY_DELAY);
}
