// The site's archive, unpacked elsewhere and served as plain files.

import { execFileSync } from "node:child_process";
import { mkdir, readdir, readFile } from "node:fs/promises";
import { test } from "@playwright/test";
import { DESCRIBE, Drill, expect } from "./drill.ts";
import { serveFolder } from "./server.ts";

const ARCHIVES = `${import.meta.dirname}/../../target/dist`;

test.use({ serviceWorkers: "allow" });

test("the archive runs under a sub-path, and offline after the first visit", async ({ page, context }, info) => {
  const archive = (await readdir(ARCHIVES)).findLast((name) => name.endsWith("-site.tar.gz")) ?? "";
  const folder = info.outputPath("root/tools/kafka");
  await mkdir(folder, { recursive: true });
  execFileSync("tar", ["-xzf", `${ARCHIVES}/${archive}`, "-C", folder, "--strip-components=1"]);
  expect(await readFile(`${folder}/THIRD-PARTY.txt`, "utf8")).toMatch(/^(?=[^]*\njaq-core v)(?=[^]*\n@xterm\/xterm v)/);

  const server = await serveFolder(info.outputPath("root"));
  const site = `${server.origin}/tools/kafka/`;
  try {
    await (await new Drill(page).open(site)).run("echo kept > note");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
  } finally {
    await server.stop();
  }
  await (await context.newCDPSession(page)).send("Network.clearBrowserCache");

  const drill = await new Drill(page).open(`${site}index.html`);
  await drill.run("jq -R ascii_upcase note");
  await drill.shows('"KEPT"');
  await drill.start("edit note");
  await expect(page.locator(".cm-content")).toHaveText("kept");

  await page.goto(`${site}scenarios/move-a-partition/`);
  await page.getByRole("link", { name: "Open at this step" }).nth(3).click();
  await drill.prompt();
  await drill.run(`clear; ${DESCRIBE}`);
  await drill.shows("PartitionCount: 1");
});
