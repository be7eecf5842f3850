// Loads the later parts of the worker's module, which xtask/src/split.rs cuts off.

/** Defined by the build: the parts' addresses, by their numbers. */
declare const PARTS: string[];

/** As `Part` in xtask/src/split/plan.rs numbers them. */
const [MODEL, COMMON, SHARED, COLLECTIONS] = [0, 2, 3, 4];
/** Milliseconds in which the prompt gets drawn. */
const HEAD_START = 300;

/** The network is at fault, or the site has a newer release; the running command is not. */
export class PartNotLoaded extends Error {}

let worker: WebAssembly.ModuleImports;
const loaded = new Set<number>();

const address = (part: number) => new URL(PARTS[part] ?? "", import.meta.url);

function link(part: number, module: WebAssembly.Module): void {
  if (!loaded.has(part)) new WebAssembly.Instance(module, { worker });
  loaded.add(part);
}

async function fetchAhead(): Promise<void> {
  for (const part of [MODEL, COMMON, SHARED, COLLECTIONS]) {
    if (!loaded.has(part)) link(part, await WebAssembly.compileStreaming(fetch(address(part))));
  }
}

/** Fetches what any command needs while the user reads and types. If that fails, its first use tries again. */
export function loadCommonPartsSoon(firstPart: object): void {
  worker = firstPart as WebAssembly.ModuleImports;
  setTimeout(() => void fetchAhead().catch(() => null), HEAD_START);
}

/** For a part's first use. Its caller cannot wait for a promise, but a worker may block. */
export function loadPartNow(part: number): void {
  if (loaded.has(part)) return;
  // A part calls those of these two that come before it with no stub between.
  [MODEL, COMMON].filter((earlier) => earlier < part).forEach(loadPartNow);
  try {
    const request = new XMLHttpRequest();
    request.open("GET", address(part), false);
    request.responseType = "arraybuffer";
    request.send();
    link(part, new WebAssembly.Module(request.response as ArrayBuffer));
  } catch (cause) {
    throw new PartNotLoaded(address(part).href, { cause });
  }
}
