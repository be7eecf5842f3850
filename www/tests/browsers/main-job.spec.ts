// What kdrill is for, in the engines other than Chromium's.

import { expect, test } from "@playwright/test";
import { DESCRIBE, PLAN } from "../drill.ts";
import { serveFolder } from "../server.ts";
import { type BrowserWindow, openFirefox, openWebKit } from "./window.ts";

const REASSIGN = "kafka-reassign-partitions --reassignment-json-file plan.json";
const TERMINAL = `document.querySelector(".xterm-rows")?.textContent.replaceAll("\\u00a0", " ") ?? ""`;
const LINK = `document.querySelector("dialog[open] input[aria-label=Link]")?.value ?? ""`;

const terminalOf = (window: BrowserWindow) => expect.poll(() => window.evaluate(TERMINAL));
const prompt = (window: BrowserWindow) => terminalOf(window).toMatch(/\$\s*$/);

/** What the picture says of the replica of orders-0 on a broker; nothing, if it shows none. */
function replicaOn(window: BrowserWindow, broker: number) {
  const replica = `#picture [data-partition="orders-0"] [data-broker="${broker}"]`;
  return expect.poll(() => window.evaluate(`document.querySelector('${replica}')?.getAttribute("aria-label") ?? ""`));
}

async function run(window: BrowserWindow, command: string, output: RegExp): Promise<void> {
  await prompt(window);
  await window.type(`${command}\n`);
  await terminalOf(window).toMatch(output);
  await prompt(window);
}

async function showsFinishedMove(window: BrowserWindow): Promise<void> {
  await terminalOf(window).toMatch(/orders-0 is completed/);
  await replicaOn(window, 4).toMatch(/leader|in sync/);
  await replicaOn(window, 1).toBe("");
}

for (const [name, openWindow] of Object.entries({ Firefox: openFirefox, WebKit: openWebKit })) {
  async function inNewWindow<T>(job: (window: BrowserWindow) => Promise<T>): Promise<T> {
    const window = await openWindow();
    return job(window).finally(() => window.close());
  }

  test(`${name}: a throttled move is made, seen, verified, kept and shared`, async ({ baseURL }) => {
    const link = await inNewWindow(async (window) => {
      await window.open(baseURL ?? "");
      await run(window, DESCRIBE, /Partition: 5\s+Leader: 6\s+Replicas: 6,1,2/);
      await replicaOn(window, 1).toBe("leader");

      await run(window, `echo ${PLAN} > plan.json; ${REASSIGN} --execute --throttle 2000000`, /Successfully started partition reassignment for orders-0/);
      await replicaOn(window, 4).toMatch(/catching up/);
      await run(window, `${REASSIGN} --verify`, /orders-0 is still in progress/);
      await run(window, "sleep 1h; !!", /Clearing topic-level throttles/);
      await showsFinishedMove(window);

      await window.reload();
      await showsFinishedMove(window);
      await window.click("//button[normalize-space()='Share']");
      await expect.poll(() => window.evaluate(LINK)).toContain("#");
      return String(await window.evaluate(LINK));
    });

    await inNewWindow(async (window) => {
      await window.open(link);
      await showsFinishedMove(window);
      await run(window, `${DESCRIBE} | head -2`, /Replicas: 4,2,3/);
    });
  });

  test(`${name}: a tool that was never used loads offline`, async () => {
    await inNewWindow(async (window) => {
      const server = await serveFolder(`${import.meta.dirname}/../../dist`);
      try {
        await window.open(`${server.origin}/`);
        await prompt(window);
        await expect.poll(() => window.evaluate("navigator.serviceWorker.controller !== null")).toBe(true);
      } finally {
        await server.stop();
      }
      await run(window, "jq -n '6 * 7 | [.]' -c", /\[42\]/);
      await window.reload();
      await run(window, "awk 'BEGIN { print 6 * 9 }'", /}.\s*54/);
    });
  });
}
