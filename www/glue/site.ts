// Run by Node as the build's last step: writes the static pages that the worker's Rust renders, and
// then the service worker, which lists every file.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { buildSync } from "esbuild";
import { initSync, write_site } from "../build/worker.js";

initSync({ module: readFileSync("build/worker_bg.wasm") });
write_site((path: string, html: string) => {
  mkdirSync(dirname(`dist/${path}`), { recursive: true });
  writeFileSync(`dist/${path}`, html);
});

const entries = readdirSync("dist", { recursive: true, encoding: "utf8" });
const files = entries.filter((path) => statSync(`dist/${path}`).isFile()).sort();
const hash = files.reduce((hash, path) => hash.update(readFileSync(`dist/${path}`)), createHash("sha256"));
const addresses = files.map((path) => `./${path.replaceAll("\\", "/").replace(/index\.html$/, "")}`);
buildSync({
  entryPoints: ["glue/offline.ts"],
  define: { FILES: JSON.stringify(addresses), VERSION: JSON.stringify(hash.digest("hex").slice(0, 16)) },
  bundle: true,
  minify: true,
  outdir: "dist",
});
