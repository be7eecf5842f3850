import { expect, test } from "./drill.ts";

test("Ctrl+` hides the terminal and brings it back", async ({ drill, page }) => {
  await drill.open();
  await page.keyboard.press("Control+`");
  await expect(drill.terminal).toBeHidden();
  await page.keyboard.press("Control+`");
  await page.keyboard.type("echo $((6 * 7))\n");
  await drill.shows(/\)\)\s*42/);
});

test("a paste of several lines runs them all", async ({ drill, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await drill.open("?cluster=bare");
  await page.evaluate(() => navigator.clipboard.writeText("cat > f <<END\none\ntwo\nEND\nwc -l f"));
  await page.keyboard.press("Control+v");
  await drill.shows("wc -l f");
  await page.keyboard.press("Enter");
  await drill.shows("2 f");
});

for (const [trouble, command] of [
  ["an endless loop", "while :; do :; done"],
  ["endless output", "yes"],
  ["endless recursion in jq", "jq -n 'def f: 1+f; f'"],
  ["an endless loop in jq", "jq -n 'last(repeat(1))'"],
] as const) {
  test(`after ${trouble} and Ctrl-C, the cluster and files are intact`, async ({ drill, page }) => {
    await drill.open("?cluster=bare");
    await drill.run("kafka-topics --create --topic kept --replica-assignment 2; echo safe > note");
    await drill.start(command);
    await drill.menu("Light or dark");
    await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");

    await page.locator("#terminal").click();
    await page.keyboard.press("Control+c");
    await drill.prompt();
    await drill.run("tr a-z A-Z < note");
    await drill.shows("SAFE");
    await drill.pictures("kept-0", { 2: "leader" });
  });
}

test("a worker that cannot start is reported", async ({ page }) => {
  await page.route("**/worker.wasm", (route) => route.fulfill({ contentType: "application/wasm", body: "cut" }));
  await page.goto("./");
  await expect(page.getByRole("alert")).toContainText("The sandbox stopped");
});
