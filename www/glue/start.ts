// The first script. It is tiny, so that the worker's module compiles while the terminal still loads.

const OFFLINE_COPY_DELAY = 2_000;

const asset = (name: string) => new URL(name, import.meta.url);

// Compiled once, here: a worker that replaces a failed one needs no second download.
const compiled = WebAssembly.compileStreaming(fetch(asset("worker.wasm"))).catch(() => null);

function spawn(): Worker {
  const worker = new Worker(asset("worker.js"), { type: "module" });
  void compiled.then((module) => {
    worker.postMessage(module);
  });
  return worker;
}

const worker = spawn();
const { run } = await import("./window.js");
if (document.readyState === "loading") {
  await new Promise((resolve) => {
    document.addEventListener("DOMContentLoaded", resolve);
  });
}
await run(asset("window.wasm"), worker, spawn);

// A copy for working offline is made once the visit has what it needs. Without HTTPS there is none.
if (window === top && "serviceWorker" in navigator) {
  setTimeout(() => void navigator.serviceWorker.register(asset("../offline.js")).catch(() => null), OFFLINE_COPY_DELAY);
}
