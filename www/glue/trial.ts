// Run by Node during the build, on a module whose functions each set a byte of memory. It plays the
// start of a visit and then builds a sandbox, and writes those bytes out as they stand after each.
// xtask/src/split.rs cuts the module by what ran.

import { readFileSync, writeFileSync } from "node:fs";
import { initSync, prebuild, receive, trial_requests, work_on } from "../build/worker.js";

const [address, count] = process.argv.slice(2).map(Number);
const { memory } = initSync({ module: readFileSync("build/trial.wasm") });
const marks = () => new Uint8Array(memory.buffer, address, count).slice();

for (const request of trial_requests()) receive(request);
work_on();
const afterVisit = marks();
prebuild();
writeFileSync("build/trial.marks", Buffer.concat([afterVisit, marks()]));
