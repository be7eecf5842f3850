// The drain of sandbox/benches/scale in Chromium, from the exports and the time that it leaves.

import { readFile } from "node:fs/promises";
import { expect, type Page, test } from "@playwright/test";
import { Drill } from "../tests/drill.ts";

const SCALE = `${import.meta.dirname}/../../target/tmp/scale`;
const REHEARSE = "rehearse plan.json --throttle 50000000 >report 2>&1";

async function openLargeCluster(page: Page): Promise<Drill> {
  const drill = await new Drill(page).open("?cluster=bare");
  await drill.button("Import").click();
  const names = ["topics.txt", "log-dirs.txt", "brokers.txt", "plan.json"];
  await page.locator("#file-chooser").setInputFiles(names.map((name) => `${SCALE}/100/${name}`));
  await expect(page.getByRole("dialog")).toContainText("saved as plan.json", { timeout: 120_000 });
  await drill.button("Open this cluster").click();
  await expect(page.locator("#title")).toHaveText("Your cluster", { timeout: 120_000 });
  await drill.prompt();
  return drill;
}

/** Runs in the page: the milliseconds from the next key to the terminal matching `pattern`. */
function timeFromKey(pattern: string): void {
  const timed = new Promise<number>((resolve) => {
    let pressed = NaN;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true, once: true });
    const observer = new MutationObserver(() => {
      if (!new RegExp(pattern).test(document.querySelector(".xterm-rows")?.textContent ?? "")) return;
      observer.disconnect();
      resolve(performance.now() - pressed);
    });
    observer.observe(document, { childList: true, subtree: true, characterData: true });
  });
  Object.assign(window, { timed });
}

async function timeKey(page: Page, key: string, pattern: string): Promise<number> {
  await page.evaluate(timeFromKey, pattern);
  await page.keyboard.press(key);
  return page.evaluate<number>("timed");
}

test("the drain takes at most 2.5 times as long as natively", async ({ page }) => {
  const native = JSON.parse(await readFile(`${SCALE}/rehearse.json`, "utf8")) as { processor_seconds: number };
  const drill = await openLargeCluster(page);
  const times: number[] = [];
  for (const round of [1, 2, 3]) {
    await page.locator(".xterm-helper-textarea").focus();
    await page.keyboard.insertText(`${REHEARSE}; echo round${round}:$?`);
    await drill.shows(`round${round}:$?`);
    times.push(await timeKey(page, "Enter", `round${round}:0`));
  }
  const ratio = Math.min(...times) / 1000 / native.processor_seconds;
  console.log(`drain: ${Math.min(...times).toFixed(0)} ms in Chromium, ratio to native ${ratio.toFixed(2)}`);
  expect(ratio).toBeLessThanOrEqual(2.5);
});

test("nine keys in ten show within 50 ms while the drain runs", async ({ page }) => {
  const drill = await openLargeCluster(page);
  await drill.start(`while ${REHEARSE}; do :; done &`);
  await expect(page.getByRole("progressbar")).toBeVisible();
  const times: number[] = [];
  for (let count = 1; count <= 60; count++) times.push(await timeKey(page, "z", `z{${count}}`));
  times.sort((a, b) => a - b);
  const [median = NaN, slow = NaN] = [times[30], times[54]];
  console.log(`typing during the drain: median ${median.toFixed(0)} ms, 90th percentile ${slow.toFixed(0)} ms`);
  expect(slow).toBeLessThanOrEqual(50);
});
