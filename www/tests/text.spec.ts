// Whatever a user or a stranger wrote is shown as text, wherever it turns up.

import { type Drill, expect, test } from "./drill.ts";

const MARKUP = `"'><img class=planted src=x onerror=alert(1)>`;
const ESCAPES = "\x1b]52;c;cGxhbnRlZA==\x07\x1b]8;;https://example.org/\x07link\x1b]8;;\x07\x1bP$qm\x1b\\\x1b]10;?\x07";
const PROSE = `${MARKUP} [a](javascript:alert(1)) <javascript:alert(1)> ![b](https://example.org/b.png)`;
const quote = (text: string) => JSON.stringify(text);

const SCENARIO = `version = 1
id = "planted"
title = ${quote(MARKUP)}
level = "beginner"
minutes = 1
summary = ${quote(MARKUP)}
opening = ${quote(PROSE)}
takeaway = ${quote(PROSE)}
cluster = "bare"
[[step]]
title = ${quote(MARKUP + ESCAPES)}
text = ${quote(PROSE)}
chips = [${quote(`echo chip # ${MARKUP}`)}]
`;

test.beforeEach(async ({ context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
});

async function isInert({ page, terminal }: Drill): Promise<void> {
  await expect(page.locator(".planted, [onerror], img, a[href^='javascript:' i]")).toHaveCount(0);
  // xterm.js underlines a link with dashes, and types its answer to a question at the prompt.
  await expect(terminal.locator(".xterm-underline-5")).toHaveCount(0);
  await expect(terminal).toHaveText(/\$\s*$/);
  expect(await page.evaluate(() => navigator.clipboard.readText())).not.toContain("planted");
}

test("a scenario file stays text, and so does a link that carries it", async ({ drill, newTab }) => {
  await drill.open("?cluster=bare");
  await drill.drop("planted.toml", SCENARIO);
  await expect(drill.page.locator("#title")).toHaveText(MARKUP);
  await drill.chip("echo chip");
  for (const reader of [drill, await (await newTab()).open(await drill.link())]) {
    await expect(reader.page.locator("#guide")).toContainText(MARKUP);
    await reader.shows(`${MARKUP}link`);
    await isInert(reader);
  }
});

test("a file's name and contents stay text", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.drop(ESCAPES, "");
  await expect(page.locator("#notice")).toContainText("Invalid argument");
  await drill.drop(MARKUP, `${MARKUP}${ESCAPES}\n`);
  await expect(page.locator("#notice")).toContainText(MARKUP);
  await drill.run("echo *img*; cat *img*");
  await drill.shows(`${MARKUP}link`);
  await drill.button("Files").click();
  await expect(page.getByRole("dialog")).toContainText(MARKUP);
  await isInert(drill);
  await drill.button("Close").click();

  await drill.start("edit *img*");
  await expect(page.locator("#editor-path")).toContainText(MARKUP);
  await drill.button("Discard").click();
  await isInert(drill);
});

test("an import stays text, whether it is read or refused", async ({ drill, page }) => {
  const rack = "<img/class=planted>";
  await drill.open("?cluster=bare");
  await drill.button("Import").click();
  const [dialog, exports] = [page.getByRole("dialog"), page.getByRole("textbox", { name: "Exports" })];
  const topics = (leader: string) =>
    `Topic: t PartitionCount: 1 ReplicationFactor: 1 Configs:\nTopic: t Partition: 0 Leader: ${leader} Replicas: 7 Isr: 7\n`;
  await exports.fill(topics(rack));
  await expect(dialog).toContainText(rack);
  await isInert(drill);

  await exports.fill(`${topics("7")}k:9092 (id: 7 rack: ${rack}) -> (\n`);
  await drill.button("Open this cluster").click();
  await expect(page.locator("#picture")).toContainText(rack);
  await drill.broker(7).click();
  await isInert(drill);
});

test("an address stays text", async ({ drill, page }) => {
  for (const name of ["cluster", "scenario", "seed", "t"]) {
    await drill.open(`?${name}=${encodeURIComponent(MARKUP)}`);
    await expect(page.locator("#notice")).toContainText(MARKUP);
    await isInert(drill);
  }
});
