// Run by Node during the build: plays the start of a visit on a module whose functions each set a
// byte of memory, and writes those bytes out. xtask/src/split.rs makes the first part of what ran.

import { readFileSync, writeFileSync } from "node:fs";
import { initSync, receive, trial_requests, work_on } from "../build/worker.js";

const [address, count] = process.argv.slice(2).map(Number);
const { memory } = initSync({ module: readFileSync("build/trial.wasm") });

for (const request of trial_requests()) receive(request);
work_on();
writeFileSync("build/trial.marks", new Uint8Array(memory.buffer, address, count));
