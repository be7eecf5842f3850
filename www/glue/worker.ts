// Answers each request: with its reply, the text of a trap, or null if the module did not load.

import init, { receive } from "../build/worker.js";
import { loadToolsSoon } from "./tools.ts";

// The compiled module comes as a message of its own, which requests may overtake.
let load: (module: WebAssembly.Module | null) => void;
const loaded = new Promise<WebAssembly.Module | null>((resolve) => (load = resolve))
  .then((module) => module && init({ module_or_path: module }))
  .catch(() => null);
let [healthy, isFirstRequest] = [true, true];

onmessage = async ({ data }: MessageEvent<string | number | WebAssembly.Module | null>) => {
  if (typeof data === "number") {
    postMessage(data);
    return;
  }
  if (typeof data !== "string") {
    load(data);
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
