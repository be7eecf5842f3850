// The stored copy of the site, when the server is there but of no use.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { test } from "@playwright/test";
import { Drill, expect } from "./drill.ts";

const TYPES: Record<string, string> = { ".wasm": "application/wasm", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

test.use({ serviceWorkers: "allow" });

test("a server that never answers does not block the copy, with or without a last slash", async ({ page }) => {
  let isSilent = false;
  const server = createServer((request, response) => {
    if (isSilent) return;
    const path = new URL(request.url ?? "", "http://host").pathname.replace(/\/$/, "/index.html");
    readFile(`${import.meta.dirname}/../dist${path}`).then(
      (bytes) => response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "text/html" }).end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  try {
    const drill = await new Drill(page).open(site);
    await drill.run("echo kept > note");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    isSilent = true;
    await drill.reload();
    await drill.run("tr a-z A-Z < note");
    await drill.shows("KEPT");
    await page.goto(`${site}scenarios/move-a-partition`);
    await expect(page).toHaveURL(/move-a-partition\/$/);
    await expect(page.getByRole("heading", { name: "Move a partition to another broker" })).toBeVisible();
  } finally {
    server.closeAllConnections();
    server.close();
  }
});
