// Run by Node during the build: writes the static pages that the worker's Rust renders.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { initSync, write_site } from "../build/worker.js";

initSync({ module: readFileSync("dist/assets/worker.wasm") });
write_site((path: string, html: string) => {
  mkdirSync(dirname(`dist/${path}`), { recursive: true });
  writeFileSync(`dist/${path}`, html);
});
