// The page's targets. Each is a size, or a ratio of two medians from this one run.

import { readFile, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { type Browser, type BrowserContext, expect, type Page, test } from "@playwright/test";
import { build } from "esbuild";
import { Drill } from "../tests/drill.ts";

const WWW = `${import.meta.dirname}/..`;
/** Every part of the worker that a working shell and the picture can do without. */
const TOOLS = /\/assets\/parts\/(?!(?:model|common)\.wasm)/;
const ROUNDS = 31;
const ANSWER_ROUNDS = 7;

// The copy for working offline is made well after the prompt.
test.use({ serviceWorkers: "block" });

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Runs in the page: the time at which the terminal first matches, since navigation. */
function whenShown(pattern: string): Promise<number> {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (new RegExp(pattern).test(document.querySelector(".xterm-rows")?.textContent ?? "")) {
        observer.disconnect();
        resolve(performance.now());
      }
    });
    observer.observe(document, { childList: true, subtree: true, characterData: true });
  });
}

/** Milliseconds from navigation to a prompt, in a new profile with nothing cached. */
async function timeToPrompt(browser: Browser, address: string): Promise<number> {
  const page = await browser.newPage();
  await page.addInitScript(`window.prompted = (${whenShown.toString()})("\\\\$\\\\s*$")`);
  await page.goto(address);
  const time = await page.evaluate<number>("window.prompted");
  await page.close();
  return time;
}

test("the prompt takes at most 1.7 times as long as a bare xterm.js page's", async ({ browser }) => {
  const outdir = `${WWW}/build/bare`;
  const entryPoints = [`${WWW}/bench/bare.ts`, `${WWW}/node_modules/@xterm/xterm/css/xterm.css`];
  await build({ entryPoints, entryNames: "[name]", bundle: true, minify: true, format: "esm", outdir });
  const head = '<link rel="stylesheet" href="xterm.css"><script type="module" src="bare.js"></script>';
  await writeFile(`${outdir}/index.html`, `<!doctype html>${head}<body style="height: 100vh">`);

  const [bare, ours]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(await timeToPrompt(browser, "../build/bare/"));
    ours.push(await timeToPrompt(browser, "./"));
  }
  const ratio = median(ours) / median(bare);
  console.log(`prompt: ${median(ours).toFixed(0)} ms, bare xterm.js ${median(bare).toFixed(0)} ms, ratio ${ratio.toFixed(2)}`);
  expect(ratio).toBeLessThanOrEqual(1.7);
});

/** The path of every file that the page or its worker asks for from now on. */
function watchRequests(context: BrowserContext): Set<string> {
  const paths = new Set<string>();
  context.on("request", (request) => paths.add(new URL(request.url()).pathname.replace(/\/$/, "/index.html")));
  return paths;
}

/** Prints each file's size at `gzip -9`, and gives their sum. */
async function weigh(paths: string[]): Promise<number> {
  let total = 0;
  for (const path of paths) {
    const size = gzipSync(await readFile(WWW + path), { level: 9 }).length;
    console.log(`${String(size).padStart(9)} ${path}`);
    total += size;
  }
  return total;
}

test("at most 1.25 MB, gzipped, give a working shell and the picture", async ({ page, context }) => {
  const paths = watchRequests(context);
  // With the tools withheld, a prompt that answers cannot have needed them.
  await context.route(TOOLS, () => undefined);
  const drill = await new Drill(page).open();
  await drill.run("echo $((6 * 7))");
  await drill.shows("42");
  await expect(drill.broker(1)).toBeVisible();
  expect(paths).toContain("/dist/assets/worker.wasm");

  const total = await weigh([...paths].filter((path) => !TOOLS.test(path)));
  console.log(`${String(total).padStart(9)} bytes for a working shell and the picture`);
  expect(total).toBeLessThanOrEqual(1_250_000);
});

/** A visitor with a new profile pastes the command as soon as there is a prompt. */
async function firstAnswer(browser: Browser): Promise<{ time: number; paths: Set<string> }> {
  const page = await browser.newPage();
  const paths = watchRequests(page.context());
  await page.addInitScript(`window.prompted = (${whenShown.toString()})("\\\\$\\\\s*$")`);
  await page.addInitScript(`window.answered = (${whenShown.toString()})("Leader: .*\\\\$\\\\s*$")`);
  await page.goto("./");
  await page.evaluate("window.prompted");
  await page.keyboard.insertText("kafka-topics --describe");
  await page.keyboard.press("Enter");
  const time = await page.evaluate<number>("window.answered");
  await expect(new Drill(page).broker(1)).toBeVisible();
  await page.close();
  return { time, paths };
}

test("the first answer needs at most 1.5 MB, gzipped", async ({ browser }) => {
  const visits = [];
  for (let round = 0; round < ANSWER_ROUNDS; round++) visits.push(await firstAnswer(browser));
  const paths = new Set(visits.flatMap(({ paths }) => [...paths]));
  expect(paths).toContain("/dist/assets/worker.wasm");

  const total = await weigh([...paths]);
  const time = median(visits.map(({ time }) => time));
  console.log(`${String(total).padStart(9)} bytes and ${time.toFixed(0)} ms until kafka-topics --describe has answered`);
  expect(total).toBeLessThanOrEqual(1_500_000);
});

interface Span {
  request: string;
  time: number;
  /** The worker has more to do at once. */
  isWorking: boolean;
}

/** Runs in the page: notes how long the worker takes from each request to its reply. */
function timeWorker(): void {
  const spans: Span[] = [];
  const asked: { request: string; time: number }[] = [];
  window.Worker = class extends Worker {
    constructor(...parts: ConstructorParameters<typeof Worker>) {
      super(...parts);
      this.addEventListener("message", ({ data }: MessageEvent<[string] | number>) => {
        if (typeof data === "number") return;
        const [first, isWorking] = [asked.shift(), data[0].endsWith('"tick_in":0}')];
        if (first) spans.push({ request: first.request, time: performance.now() - first.time, isWorking });
      });
    }

    override postMessage(request: unknown): void {
      if (typeof request === "string") asked.push({ request, time: performance.now() });
      super.postMessage(request);
    }
  };
  Object.assign(window, { spans });
}

/** The time that the worker took over the next request that holds `word`, until it had no more to do. */
async function timeOf(page: Page, word: string, ask: () => Promise<void>): Promise<number> {
  await page.evaluate("spans.length = 0");
  await ask();
  const found = await page.waitForFunction((word) => {
    const { spans } = window as unknown as { spans: Span[] };
    const first = spans.findIndex((span) => span.request.includes(word));
    const last = spans.findIndex((span, index) => index >= first && !span.isWorking);
    return first >= 0 && last >= 0 && spans.slice(first, last + 1).reduce((sum, span) => sum + span.time, 0);
  }, word);
  return Number(await found.jsonValue());
}

test("going back one command of 1,000 is at least ten times faster than replaying them", async ({ page }) => {
  await page.addInitScript(timeWorker);
  const drill = await new Drill(page).open();
  for (let number = 0; number < 250; number++) {
    for (const command of [
      `kafka-configs --alter --topic audit --add-config retention.ms=${9_000_000 + number}`,
      "kafka-topics --describe --topic orders | grep -c Leader",
      "kafka-get-offsets --topic clicks > offsets",
      `echo round $((${number} + 1))`,
    ]) {
      await page.keyboard.insertText(command);
      await page.keyboard.press("Enter");
    }
    if (number % 25 === 24) await expect(drill.terminal).toContainText(`round ${number + 1}`, { timeout: 60_000 });
  }
  await drill.button("Pause").click();
  await drill.button("Share").click();
  const { name, bytes } = await drill.download(drill.button("Download the session"));
  await drill.button("Close").click();

  const [replays, undos]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    replays.push(await timeOf(page, "File", () => drill.drop(name, bytes)));
    await drill.shows("round 250");
    undos.push(await timeOf(page, "Undo", () => drill.button("Undo the last command").click()));
    await expect(drill.terminal).not.toContainText("round 250");
  }
  const ratio = median(replays) / median(undos);
  console.log(`replay: ${median(replays).toFixed(0)} ms, undo ${median(undos).toFixed(1)} ms, ratio ${ratio.toFixed(1)}`);
  expect(ratio).toBeGreaterThanOrEqual(10);
});
