// Answers each request: with its reply, the text of a trap, or null if the module did not load.

import init, { receive } from "../build/worker.js";
import { loadToolsSoon } from "./tools.ts";

// Fetched here, since the main thread is what the prompt waits for.
const loaded = init({ module_or_path: new URL("worker.wasm", import.meta.url) }).catch(() => null);
let [healthy, isFirstRequest] = [true, true];

onmessage = async ({ data }: MessageEvent<string | number>) => {
  if (typeof data === "number") {
    postMessage(data);
    return;
  }
  const instance = await loaded;
  if (instance && isFirstRequest) loadToolsSoon(instance);
  isFirstRequest = false;
  try {
    if (healthy) postMessage(instance && receive(data));
  } catch (error) {
    // A trap leaves the module's memory in an unknown state, so only a new worker can go on.
    healthy = false;
    postMessage(String(error));
  }
};
