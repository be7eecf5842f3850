// The worker's module comes in parts: the first for the prompt, a few that follow it, and others on first use.

import { type BrowserContext, test as withErrors } from "@playwright/test";
import { DESCRIBE, Drill, expect, test } from "./drill.ts";

/** Holds back the parts whose names match, until the returned function is called. */
async function withhold(context: BrowserContext, names: RegExp): Promise<() => void> {
  let release: () => void = () => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  await context.route(new RegExp(`/parts/${names.source}`), (route) => released.then(() => route.continue()));
  return release;
}

test("the prompt, the picture and typing need only the first part", async ({ drill, page, context }) => {
  const release = await withhold(context, /.*/);
  await drill.open();
  await expect(drill.broker(1)).toBeVisible();
  await page.keyboard.type("echo $((6 * 7))");
  await drill.shows("echo $((6 * 7))");
  await page.keyboard.press("Enter");
  release();
  await drill.shows(/\)\)\s*42/);
});

test("another cluster's prompt needs only the code that builds it", async ({ drill, context }) => {
  await withhold(context, /(?!model|setup)/);
  await drill.open("?cluster=alpha");
  await expect(drill.broker(101)).toBeVisible();
});

test("the prebuilt sandbox is the one that a reload builds", async ({ drill, context }) => {
  const release = await withhold(context, /setup/);
  await (await drill.open()).run(`${DESCRIBE}; kafka-get-offsets; echo "drew $RANDOM"`);
  await drill.shows(/drew \d+/);
  await drill.prompt();
  const before = await drill.screen();
  release();
  await drill.reload();
  await expect.poll(() => drill.screen()).toBe(before);
});

test("a shell does not wait for the tools' code, and a tool does", async ({ drill, context }) => {
  const release = await withhold(context, /(kafka|unix)-/);
  for (const address of ["?scenario=move-a-partition", "?cluster=alpha", ""]) {
    await (await drill.open(address)).run("echo $((6 * 7))");
    await drill.shows("42");
  }
  await expect(drill.broker(1)).toBeVisible();
  await drill.start("kafka-topics --list | wc -l | sed 's/$/ topics/'");
  release();
  await drill.shows(/\d topics/);
});

test("a part is fetched once, on first use", async ({ drill, context }) => {
  const fetched: string[] = [];
  context.on("request", (request) => fetched.push(...(/(?<=\/parts\/)(?!model|common|shared|collections)[\w-]+/.exec(request.url()) ?? [])));
  await drill.open();
  for (const [command, output, parts] of [
    [DESCRIBE, "PartitionCount: 6", ["kafka-topics"]],
    ["jq -n '6 * 7'", /7.\s*42/, ["unix-jq"]],
    ["awk 'BEGIN { print 6 * 9 }'", /}.\s*54/, ["unix-awk"]],
    ["kafka-topics --list; jq -n '6 * 111'", "666", []],
  ] as const) {
    await drill.run(command);
    await drill.shows(output);
    expect(fetched.splice(0)).toEqual(parts);
  }
});

for (const [fault, body] of [["is cut short", "\0asm"], ["is missing", undefined]] as const) {
  withErrors(`a part that ${fault} is reported, and no command is dropped for it`, async ({ page, context }) => {
    await context.route("**/unix-jq.wasm*", (route) => route.fulfill({ status: body ? 200 : 404, body }));
    const drill = await new Drill(page).open();
    await drill.start("jq -n '6 * 7'");
    await expect(page.getByRole("alert")).toContainText("could not be loaded");

    await context.unrouteAll();
    await drill.reload();
    await drill.shows("42");
  });
}
