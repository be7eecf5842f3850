import { Drill, expect, test } from "./drill.ts";

test.describe("with no script", () => {
  test.use({ javaScriptEnabled: false });

  test("every walkthrough can be read, and its links lead somewhere", async ({ page, request }) => {
    await page.goto("./scenarios/");
    const cards = page.locator(".cards li:not([id^=drill-]) a");
    const count = await cards.count();
    expect(count).toBeGreaterThanOrEqual(5);
    for (let index = 0; index < count; index++) {
      await cards.nth(index).click();
      await expect(page.getByRole("link", { name: "Open at this step" })).toHaveCount(await page.locator(".steps > li").count());
      for (const name of ["Takeaway", "Configs", "Further reading", "Related", "Embed it"]) {
        await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
      }
      for (const link of await page.locator("a:not([href^='https://'])").all()) {
        const target = new URL((await link.getAttribute("href")) ?? "", page.url());
        await expect(await request.get(target.href)).toBeOK();
      }
      await page.goBack();
    }
  });
});

test("a step's link opens the sandbox at that step", async ({ page }) => {
  await page.goto("./scenarios/move-a-partition/");
  await page.getByRole("link", { name: "Open at this step" }).nth(3).click();
  await expect(page.locator("[aria-current=step]")).toHaveText("3");
});

test("the snippet plays in another page without taking its focus or scroll", async ({ page }) => {
  await page.goto("./scenarios/move-a-partition/");
  await expect(page.locator("#copy-snippet")).toBeVisible();
  const snippet = await page.locator("#snippet").inputValue();
  const filler = '<div style="height: 700px"></div>';
  const body = `<link rel="icon" href="data:,"><input autofocus>${filler}${snippet}${filler}${filler}`;
  await page.route("**/host", (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto("/host");

  const embed = new Drill(page, page.frameLocator("iframe"));
  await embed.prompt();
  await expect(page.locator("input")).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await page.mouse.move(300, 1050);
  await page.mouse.wheel(0, 300);
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(300);

  await embed.button("Next").click();
  await embed.chip("kafka-get-offsets");
  await embed.shows("orders:0:8");
  await embed.pictures("orders-0", { 1: "leader", 2: "in sync", 3: "in sync" });
  expect(await embed.frame.locator("html").evaluate((html) => html.scrollHeight)).toBe(520);
  expect(await page.evaluate(() => scrollY)).toBe(300);
});

for (const address of ["./", "./embed/", "./scenarios/", "./scenarios/move-a-partition/"]) {
  test(`${address} has a strict Content-Security-Policy`, async ({ page }) => {
    await page.goto(address);
    const policy = page.locator("meta[http-equiv=Content-Security-Policy]");
    await expect(policy).toHaveAttribute("content", /^default-src 'none'/);
    await expect(policy).not.toHaveAttribute("content", /'unsafe-|\*|data:|https?:/);
  });
}
