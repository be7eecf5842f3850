import { expect, test } from "./drill.ts";

test("the clock pauses, and runs at 1000×", async ({ drill, page }) => {
  await drill.open();
  await drill.button("Pause").click();
  await expect(page.locator("#clock-state")).toHaveText("paused");
  await drill.button("1000×").click();
  await expect(drill.button("1000×")).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator("#clock")).toHaveText(/^09:00:/);
  await drill.button("Play").click();
  await expect(page.locator("#clock")).not.toHaveText(/^09:[0-2]/);
});

test("skipping reaches the next event", async ({ drill, page }) => {
  await drill.open("?cluster=alpha");
  await drill.button("Pause").click();
  await drill.run("lab kill alpha-b3");
  await expect(page.locator("#events")).not.toContainText("fenced");
  await drill.button("Skip to the next event").click();
  await expect(page.locator("#events")).toContainText("Broker 103 was fenced");
});

test("dragging back shows the past; acting there branches; branches compare and switch", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.run("echo early > note; kafka-topics --create --topic t --replica-assignment 1:2; sleep 100");
  await drill.run("sleep 100");
  await drill.run("echo late > note; lab stop broker-1; sleep 20");
  await drill.pictures("t-0", { 1: "offline", 2: "leader" });
  await expect(page.locator(".command-mark")).toHaveCount(3);
  await expect(page.locator(".event-mark")).not.toHaveCount(0);

  const { x, y, width, height } = await page.locator("#seek").evaluate((bar) => bar.getBoundingClientRect().toJSON() as DOMRect);
  await page.mouse.move(x + width - 6, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.7, y + height / 2, { steps: 10 });
  await page.mouse.up();
  await drill.pictures("t-0", { 1: "leader", 2: "in sync" });
  await expect(drill.terminal).not.toContainText("echo late");

  await page.locator("#terminal").click();
  await page.keyboard.press("Control+c");
  await drill.prompt();
  await drill.run("tr a-z A-Z < note; lab stop broker-2; sleep 20");
  await drill.shows("EARLY");

  await drill.button("2 branches").click();
  await drill.button("Compare").click();
  await expect(page.locator(".comparison section")).toContainText(["lab stop broker-2", "lab stop broker-1"]);
  await expect(page.locator(".differences")).toContainText("t-0");
  await drill.button("Switch").click();
  await drill.pictures("t-0", { 1: "offline", 2: "leader" });
  await drill.run("tr a-z A-Z < note");
  await drill.shows("LATE");
});

test("undo and redo work at the prompt and as buttons", async ({ drill }) => {
  await drill.open("?cluster=bare");
  await drill.run("kafka-topics --create --topic t --replica-assignment 3");
  const replica = drill.replica("t-0", 3);
  await drill.run("undo");
  await expect(replica).toBeHidden();
  await drill.run("redo");
  await expect(replica).toBeVisible();
  await drill.button("Undo the last command").click();
  await expect(replica).toBeHidden();
  await drill.button("Redo").click();
  await expect(replica).toBeVisible();
});

test("a walkthrough's timeline marks its steps, and Play runs to the next", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition&t=2");
  await expect(page.locator(".step-mark text")).toHaveText(["0", "1", "2", "3", "4", "5", "6"]);
  await drill.button("Play").click();
  await expect(page.locator("[aria-current=step]")).toHaveText("3");
});
