// Run by Node during the build: has the module build a first visit's sandbox, and writes its memory
// out. xtask/src/split.rs makes that the memory with which the worker starts.

import { readFileSync, writeFileSync } from "node:fs";
import { initSync, prebuild } from "../build/worker.js";

const { memory } = initSync({ module: readFileSync("build/worker_bg.wasm") });

prebuild();
writeFileSync("build/worker.memory", new Uint8Array(memory.buffer));
