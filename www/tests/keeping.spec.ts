import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { type Drill, expect, test } from "./drill.ts";

const fixture = (name: string) => readFile(`${import.meta.dirname}/../../fixtures/page/${name}`, "utf8");

async function work(drill: Drill, word: string): Promise<void> {
  await drill.run(`echo ${word} > note; kafka-topics --create --topic ${word} --replica-assignment 4:1`);
}

async function holds(drill: Drill, word: string): Promise<void> {
  await drill.pictures(`${word}-0`, { 1: "in sync", 4: "leader" });
  await drill.run("tr a-z A-Z < note");
  await drill.shows(word.toUpperCase());
}

test("a reload loses nothing, in either of two tabs", async ({ drill, newTab }) => {
  await drill.open("?cluster=bare");
  const other = await (await newTab()).open("?cluster=bare");
  await work(drill, "left");
  await work(other, "right");
  const screen = await drill.screen();
  await drill.reload();
  await other.reload();
  expect(await drill.screen()).toBe(screen);
  await holds(drill, "left");
  await holds(other, "right");
});

test("a later visit goes on from the last, and can start over", async ({ drill, newTab }) => {
  await work(await drill.open("?cluster=bare"), "kept");
  const later = await (await newTab()).open("?cluster=bare");
  await holds(later, "kept");
  await later.button("Start over").click();
  await later.button("Start afresh").click();
  await expect(later.replica("kept-0", 4)).toBeHidden();
  await later.reload();
  await expect(later.terminal).not.toContainText("kept");
});

test("a link restores the cluster, files and terminal, and leaves one's own work alone", async ({ drill, newTab }) => {
  await work(await drill.open("?cluster=bare"), "shared");
  const own = await (await newTab()).open();
  await work(own, "own");

  const guest = await (await newTab()).open(await drill.link());
  expect(await guest.screen()).toBe(await drill.screen());
  await holds(guest, "shared");
  await guest.reload();
  await guest.shows("SHARED");
  await holds(await (await newTab()).open(), "own");
});

test("a cut-off, damaged or newer link gets a message and overwrites nothing", async ({ drill, newTab }) => {
  await work(await drill.open(), "own");
  const link = await drill.link();
  const middle = link.length - 40;
  for (const [bad, message] of [
    [link.slice(0, middle), /cut off/],
    [link.slice(0, middle) + (link[middle] === "A" ? "B" : "A") + link.slice(middle + 1), /damaged/],
    [link.replace("#2.", "#3."), /newer/],
  ] as const) {
    const guest = await (await newTab()).open(bad);
    await expect(guest.page.locator("#notice")).toContainText(message);
    await guest.run("echo other > note");
  }
  await holds(await (await newTab()).open(), "own");
});

test("work too large for a link goes as a file", async ({ drill, page, newTab }) => {
  await work(await drill.open("?cluster=bare"), "large");
  await drill.drop("noise", randomBytes(200_000));
  await expect(page.locator("#notice")).toContainText("noise");
  await drill.button("Share").click();
  await expect(page.getByRole("dialog").locator(".warn")).toContainText("link");
  const { name, bytes } = await drill.download(drill.button("Download the session"));

  const guest = await (await newTab()).open();
  await guest.drop(name, bytes);
  await holds(guest, "large");
  await guest.reload();
  await guest.run("wc -c noise");
  await guest.shows("200000 noise");
});

test("a store that cannot be read is left as it is", async ({ drill, page }) => {
  const key = "kdrill:work:?cluster=bare";
  await page.goto("./scenarios/");
  await page.evaluate((key) => { localStorage.setItem(key, '{"kdrill":99}'); }, key);
  await work(await drill.open("?cluster=bare"), "other");
  await expect(page.locator("#notice")).toContainText("newer");
  expect(await page.evaluate((key) => localStorage.getItem(key), key)).toBe('{"kdrill":99}');
});

test("a link of format version 1 opens", async ({ drill }) => {
  await holds(await drill.open((await fixture("link-v1.txt")).trim()), "first");
});

test("a browser store of format version 1 opens", async ({ drill, page }) => {
  await page.goto("./scenarios/");
  const store = JSON.parse(await fixture("store-v1.json")) as Record<string, string>;
  await page.evaluate((store) => Object.assign(localStorage, store).length, store);
  await holds(await drill.open("?cluster=bare"), "first");
});
