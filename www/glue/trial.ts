// Run by Node during the build: plays the start of a visit on a module whose functions each set a
// byte of memory, and writes those bytes out. xtask/src/split.rs makes the first part of what ran.

import { readFileSync, writeFileSync } from "node:fs";
import { initSync, receive, trial_requests } from "../build/worker.js";

const [address, count] = process.argv.slice(2).map(Number);
const { memory } = initSync({ module: readFileSync("build/trial.wasm") });
const marks = () => new Uint8Array(memory.buffer, address, count);

// Writing the requests is no part of a visit.
const afterStart = marks().slice();
const requests = trial_requests();
marks().set(afterStart);

for (const request of requests) receive(request);
writeFileSync("build/trial.marks", marks());
