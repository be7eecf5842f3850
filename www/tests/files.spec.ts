import { expect, test } from "./drill.ts";

test("the editor loads on first use, marks JSON errors, and its edits are in the journal", async ({ drill, page }) => {
  const scripts: string[] = [];
  page.on("request", (request) => scripts.push(request.url()));
  await drill.open("?cluster=bare");
  expect(scripts.join()).not.toContain("editor");
  await drill.start("vi plan.json");
  await expect(page.locator(".cm-content")).toBeFocused();
  expect(scripts.join()).toContain("editor");

  await page.keyboard.type('{"version":41');
  await expect(page.locator(".cm-lint-marker-error")).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.type("}");
  await expect(page.locator(".cm-lint-marker-error")).toBeHidden();
  await page.keyboard.press("Control+s");
  await drill.prompt();

  await drill.reload();
  await drill.run("jq .version+1 plan.json");
  await drill.shows(/plan.json\s*42/);
});

for (const editor of ["nano", "edit"]) {
  test(`${editor} shows the file, and discarding leaves it as it was`, async ({ drill, page }) => {
    await drill.open("?cluster=bare");
    await drill.start(`echo before > note; ${editor} note; tr a-z A-Z < note`);
    await expect(page.locator(".cm-content")).toHaveText("before");
    await page.keyboard.type("changed");
    await drill.button("Discard").click();
    await drill.button("Discard my changes").click();
    await drill.shows(/note\s*BEFORE/);
  });
}

test("a dropped file downloads with the same bytes, and its name stays text", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  const [name, bytes] = ["<img src=x>.bin", Buffer.from([0xef, 0xbb, 0xbf, 0, 13, 10, 0xff])];
  await drill.drop(name, bytes);
  await expect(page.locator("#notice")).toContainText(name);
  await drill.reload();
  await drill.button("Files").click();
  const row = page.getByRole("row").filter({ hasText: name });
  expect((await drill.download(row.getByRole("button"))).bytes).toEqual(bytes);
});

test("files can be chosen without dragging, and one that is too large is refused", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.button("Files").click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), drill.button("Add files…").click()]);
  await chooser.setFiles([
    { name: "small.txt", mimeType: "text/plain", buffer: Buffer.from("hello") },
    { name: "huge.txt", mimeType: "text/plain", buffer: Buffer.alloc(17_000_000) },
  ]);
  await expect(page.getByRole("dialog").getByRole("table")).toContainText("small.txt");
  await expect(page.getByRole("dialog")).toContainText("huge.txt was not added");
});
