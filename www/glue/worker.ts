// Loads the worker's Rust and answers each request with its reply, or with the text of a trap.

import init, { receive } from "../build/worker.js";

const loaded = init({ module_or_path: new URL("worker.wasm", import.meta.url) });
let trapped = false;

onmessage = async ({ data }: MessageEvent<string>) => {
  try {
    await loaded;
    if (!trapped) postMessage(receive(data));
  } catch (error) {
    // A trap leaves the module's memory in an unknown state, so only a new worker can go on.
    trapped = true;
    postMessage(String(error));
  }
};
