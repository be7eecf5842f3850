// Input as people give it: pasted, after a click elsewhere, and while something else is going on.

import type { Page } from "@playwright/test";
import { dice, seeds } from "./dice.ts";
import { type Drill, expect, test } from "./drill.ts";

test.beforeEach(({ context }) => context.grantPermissions(["clipboard-read", "clipboard-write"]));

async function paste(page: Page, text: string): Promise<void> {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("Control+v");
}

async function dragTo(page: Page, fraction: number): Promise<void> {
  const { x, y, width, height } = await page.locator("#seek").evaluate((bar) => bar.getBoundingClientRect().toJSON() as DOMRect);
  await page.mouse.move(x + width - 6, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * fraction, y + height / 2, { steps: 4 });
  await page.mouse.up();
}

async function session(drill: Drill): Promise<string> {
  await drill.button("Share").click();
  const { bytes } = await drill.download(drill.button("Download the session"));
  await drill.button("Close").click();
  return bytes.toString();
}

test("a paste waits for Enter, keeps its tabs, and stops at a failure under set -e", async ({ drill, page }) => {
  await drill.open();
  await drill.run("clear");
  await paste(page, "set -e\r\ncat > f <<END\r\nk\ta !$\r\nEND\r\nread x\r\necho $x >> f\r\nfalse\r\nkafka-topics --delete --topic orders\r\n");
  await drill.shows("--delete --topic orders");
  await expect(page.locator(".command-mark")).toHaveCount(1);
  await page.keyboard.type("\ntyped\n");
  await drill.prompt();
  await drill.run(String.raw`clear; tr '\t' + < f; kafka-topics --list | grep -c ^orders`);
  await drill.shows("k+a !$typed1");
});

test("typing after a drag into a past sleep shows, and runs on a branch from there", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.button("Pause").click();
  await drill.run("sleep 1000");
  await drill.run("echo late");
  await dragTo(page, 0.5);
  await expect(drill.terminal).not.toContainText("late");
  await page.keyboard.type("echo $((6 * 7))");
  await expect(page.locator(".queued pre")).toHaveText("echo $((6 * 7))");
  await page.keyboard.press("Enter");
  await drill.shows("42");
  await expect(drill.button("2 branches")).toBeVisible();
  await expect(drill.terminal).not.toContainText("late");
});

test("a chip pressed during cat waits in sight, and is handed back by a step or a reload", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition&t=1");
  const chip = page.locator("#guide button.chip").filter({ hasText: "kafka-get-offsets" });
  await drill.start("cat");
  await chip.click();
  await expect(page.locator(".queued")).toContainText("kafka-get-offsets");
  await page.keyboard.press("Control+c");
  await drill.shows("orders:0:8");

  await drill.run("clear");
  await drill.start("cat");
  await chip.click();
  await drill.button(/^Next/).click();
  await expect(page.locator(".withdrawn")).toContainText("kafka-get-offsets");
  await drill.reload();
  await expect(drill.terminal).not.toContainText("orders:0:8");
  await page.locator(".withdrawn .chip").click();
  await drill.shows("orders:0:8");
  await expect(page.locator("#queue")).toBeEmpty();
});

test("typing after a click on Next goes to the terminal", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition");
  await drill.button(/^Next/).click();
  await page.keyboard.type(" echo $((6 * 7))\n");
  await drill.shows("42");
  await expect(page.locator("[aria-current=step]")).toHaveText("1");
  await page.locator("#guide .prose").first().click();
  await paste(page, "echo $((6 * 9))");
  await page.keyboard.press("Enter");
  await drill.shows("54");
});

test("with text selected, Ctrl-C copies once and then interrupts", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.start("echo selectable; cat");
  await drill.shows(/cat\s*selectable/);
  const row = await drill.terminal.locator("> div").nth(1).evaluate((row) => row.getBoundingClientRect().toJSON() as DOMRect);
  await page.mouse.dblclick(row.x + 20, row.y + row.height / 2);
  await page.keyboard.press("Control+c");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("selectable");
  await expect(page.locator(".xterm-selection div")).toHaveCount(0);
  await page.keyboard.press("Control+c");
  await drill.prompt();
});

test("the editor drops pasted CRs, places a JSON error, and breaks no policy", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.start("vi plan.json");
  await expect(page.locator(".cm-content")).toBeFocused();
  await paste(page, '{\r\n  "version": 1,\r\n  "partitions": [1, 2,]\r\n}\r\n');
  await expect(page.locator("#editor-status")).toHaveText("Line 3, column 23: JSON cannot have ] here.");
  await page.locator(".cm-lint-marker-error").hover();
  await expect(page.locator(".cm-tooltip")).toBeVisible();
  for (const key of ["Control+Home", "ArrowDown", "End", "Shift+ArrowDown", "x"]) await page.keyboard.press(key);
  await expect(page.locator(".cm-line").nth(1)).toContainText('"version": 1,x');
  for (const key of ["Control+a", "Backspace"]) await page.keyboard.press(key);
  await paste(page, "[\r\n1]\r\n");
  await page.keyboard.press("Control+s");
  await drill.prompt();
  await drill.run("wc -c plan.json");
  await drill.shows("5 plan.json");
});

test("a reload leaves a paused clock paused", async ({ drill, page }) => {
  await drill.open();
  await drill.button("Pause").click();
  await expect(page.locator("#clock-state")).toHaveText("paused");
  await drill.reload();
  await expect(page.locator("#clock-state")).toHaveText("paused");
});

// `sandbox/tests/sandbox/input.rs` has a faster monkey, which also checks the branch of each command.
for (const seed of seeds(2)) {
  test(`a monkey loses no input: seed ${seed}`, async ({ drill, page }) => {
    test.slow();
    const below = dice(seed);
    const given: string[] = [];
    await drill.open("?scenario=move-a-partition&t=1");
    const give = async (turn: number, isPasted: boolean) => {
      const command = `: m${turn}m; ${["true", "sleep 200", "kafka-topics --list"][below(3)] ?? ""}`;
      await (isPasted ? paste(page, command) : page.keyboard.type(command));
      await page.keyboard.press("Enter");
      given.push(`m${turn}m`);
    };
    for (let turn = 0; turn < 30; turn++) {
      const choice = below(10);
      if (choice < 4) await give(turn, choice === 0);
      else if (choice === 4) await page.locator("#guide button.chip").first().click();
      else if (choice < 7) await dragTo(page, below(100) / 100);
      else if (choice === 7) await page.locator(`[data-action='{"GoToStep":${below(7)}}']`).first().click();
      else if (choice === 8) {
        await drill.button(/\d branch/).click();
        await page.getByRole("dialog").waitFor();
        await drill.button("Switch").or(drill.button("Close")).last().click();
        await expect(page.getByRole("dialog")).toBeHidden();
      } else {
        // The last input has been acknowledged once a later request has been answered.
        await session(drill);
        await page.reload();
        await expect(page.locator("#clock")).toBeVisible();
      }
    }
    await expect(page.locator(".queued")).toBeHidden({ timeout: 120_000 });
    const [saved, handedBack] = [await session(drill), await page.locator("#queue").innerText()];
    expect(given.filter((mark) => saved.includes(mark) === handedBack.includes(mark))).toEqual([]);
    expect(given.filter((mark) => saved.includes(mark)).length).toBeGreaterThan(2);
  });
}
