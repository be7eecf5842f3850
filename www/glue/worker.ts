// Loads the worker's Rust and answers each request: with its reply, the text of a trap, or null if
// the module did not load.

import init, { receive } from "../build/worker.js";

let healthy = true;
const loaded = init({ module_or_path: new URL("worker.wasm", import.meta.url) }).then(
  () => true,
  () => false,
);

onmessage = async ({ data }: MessageEvent<string>) => {
  const isLoaded = await loaded;
  try {
    if (healthy) postMessage(isLoaded ? receive(data) : null);
  } catch (error) {
    // A trap leaves the module's memory in an unknown state, so only a new worker can go on.
    healthy = false;
    postMessage(String(error));
  }
};
