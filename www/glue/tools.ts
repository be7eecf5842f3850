// Loads the second half of the worker's module, which xtask/src/split.rs cuts off: the tools' code.

const ADDRESS = new URL("tools.wasm", import.meta.url);
/** Milliseconds in which the prompt gets drawn. */
const HEAD_START = 300;

let worker: WebAssembly.ModuleImports;
let isLoaded = false;

function link(tools: WebAssembly.Module): void {
  if (!isLoaded) new WebAssembly.Instance(tools, { worker });
  isLoaded = true;
}

/** Fetches the tools while the user reads and types. If that fails, their first use tries again. */
export function loadToolsSoon(firstHalf: object): void {
  worker = firstHalf as WebAssembly.ModuleImports;
  setTimeout(() => {
    if (!isLoaded) WebAssembly.compileStreaming(fetch(ADDRESS)).then(link).catch(() => null);
  }, HEAD_START);
}

/** For a tool that is called sooner. Its caller cannot wait for a promise, but a worker may block. */
export function loadToolsNow(): void {
  const request = new XMLHttpRequest();
  request.open("GET", ADDRESS, false);
  request.responseType = "arraybuffer";
  request.send();
  link(new WebAssembly.Module(request.response as ArrayBuffer));
}
