import { AxeBuilder } from "@axe-core/playwright";
import { EXECUTE, expect, test } from "./drill.ts";

test("the runbook is shown before download, with each omission and its reason", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition&t=1");
  await drill.run(EXECUTE);
  await drill.run("false && lab stop broker-3");
  await drill.run("lab kill broker-2");
  await drill.run("echo '<b>text</b>'");
  await drill.button("Share").click();
  await drill.button("Review the runbook…").click();

  const omitted = (reason: string) => page.locator(".omissions").filter({ hasText: reason }).locator("pre");
  await expect(omitted("Did not run")).toHaveText("false && lab stop broker-3");
  await expect(omitted("Causes or ends a fault")).toHaveText("lab kill broker-2");
  await expect(omitted("Changed nothing").last()).toHaveText("echo '<b>text</b>'");
  await expect(page.locator("dialog[open] .warn").filter({ hasText: "leaves a throttle" })).toBeVisible();
  expect((await new AxeBuilder({ page }).include("dialog[open]").analyze()).violations).toEqual([]);

  const shown = await page.getByRole("region", { name: "The script" }).textContent();
  expect(shown).toContain("execute_plan plan-1.json --throttle 1000000");
  const { name, bytes } = await drill.download(drill.button("Download the runbook"));
  expect([name, bytes.toString()]).toEqual(["runbook.sh", shown]);
});
