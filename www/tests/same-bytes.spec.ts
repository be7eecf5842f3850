// Replays in wasm the journals that sandbox/tests/sandbox/journals.rs replayed natively.

import { readFile } from "node:fs/promises";
import { expect, test } from "./drill.ts";

interface Journal {
  saved: string;
  terminal: string;
}

/** Runs in the page: what a worker of its own sends to the terminal for each saved session. */
async function replayAll(sessions: string[]): Promise<string[]> {
  const worker = new Worker("../assets/worker.js", { type: "module" });
  await new Promise((greeted) => (worker.onmessage = greeted));
  const ask = (request: object) =>
    new Promise<[string, Uint8Array]>((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<[string, Uint8Array] | string>) => {
        if (Array.isArray(data)) resolve(data);
        else reject(new Error(data));
      };
      worker.postMessage(JSON.stringify(request));
    });

  const terminals = [];
  for (const saved of sessions) {
    const size = { columns: 80, rows: 24 };
    const replies = [await ask({ Open: { site: "/", address: {}, embedded: false, arrival: "Reload", saved, size } })];
    while (replies.at(-1)?.[0].endsWith('"tick_in":0}')) replies.push(await ask({ Tick: { milliseconds: 0 } }));
    terminals.push(await new Blob(replies.map(([, bytes]) => bytes.slice())).text());
  }
  return terminals;
}

test("200 random journals print the same bytes in wasm as natively", async ({ page }) => {
  const journals = JSON.parse(await readFile(`${import.meta.dirname}/../build/journals.json`, "utf8")) as Journal[];
  expect(journals).toHaveLength(200);
  await page.goto("./scenarios/");
  const terminals = await page.evaluate(replayAll, journals.map(({ saved }) => saved));
  journals.forEach(({ terminal }, seed) => {
    expect.soft(terminals[seed]?.replaceAll("\r\n", "\n"), `seed ${seed}`).toBe(terminal);
  });
});
