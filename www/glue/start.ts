// The first script. It is tiny, so that the worker compiles while the terminal still loads.

const asset = (name: string) => new URL(name, import.meta.url);
const spawn = () => new Worker(asset("worker.js"), { type: "module" });

const worker = spawn();
const { run } = await import("./window.ts");
if (document.readyState === "loading") {
  await new Promise((resolve) => {
    document.addEventListener("DOMContentLoaded", resolve);
  });
}
await run(asset("window.wasm"), worker, spawn);
