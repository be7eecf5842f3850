// Loads the main thread's Rust.

import init, { start } from "../build/window.js";

export async function run(wasm: URL, worker: Worker, spawn: () => Worker): Promise<void> {
  await init({ module_or_path: wasm });
  start(worker, spawn);
}
