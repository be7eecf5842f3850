// Greets the page with a number. Then answers each request: with its reply, the text of a trap, or
// null if the module did not load.

import init, { receive, work_on } from "../build/worker.js";
import { loadCommonPartsSoon, PartNotLoaded } from "./parts.ts";

/** A reply is blank if it only asks for the next tick. */
type Reply = [json: string, output: Uint8Array, saved: string | undefined, isBlank: boolean];

/** The most milliseconds for which a blank reply is held back. The page's ticks tell the real time. */
const LONGEST_HOLD = 100;
const GREETING = 0;

// Fetched here, since the main thread is what the prompt waits for.
const loaded = init({ module_or_path: new URL("worker.wasm", import.meta.url) }).catch(() => null);
let [healthy, isFirstRequest] = [true, true];

// After this script, so that the page hears of it only once the browser lets its messages through.
setTimeout(() => {
  postMessage(GREETING);
});

// A trip to the page and back after each slice would take nearly as long as the slice. So the worker
// holds a blank reply back and works on, until it has news, a request comes, or the time is up.
let held: { reply: Reply; until: number } | undefined;
/** A message to itself lets requests in, without the delay that a timer has. */
const nextTurn = new MessageChannel();

nextTurn.port1.onmessage = () => {
  if (held) answer(work_on, held.until);
};

function answer(work: () => unknown[], until: number): void {
  held = undefined;
  try {
    const reply = work() as Reply;
    if (reply[3] && performance.now() < until) {
      held = { reply, until };
      nextTurn.port2.postMessage(null);
    } else {
      postMessage(reply);
    }
  } catch (error) {
    // An exception leaves the module's memory in an unknown state, so only a new worker can go on.
    healthy = false;
    postMessage(error instanceof PartNotLoaded ? null : String(error));
  }
}

onmessage = async ({ data }: MessageEvent<string>) => {
  const instance = await loaded;
  if (!instance) {
    postMessage(null);
    return;
  }
  if (isFirstRequest) loadCommonPartsSoon(instance);
  isFirstRequest = false;
  if (held) postMessage(held.reply);
  if (healthy) answer(receive.bind(null, data), performance.now() + LONGEST_HOLD);
};
