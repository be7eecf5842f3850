import { DESCRIBE, type Drill, EXECUTE, expect, test, VERIFY } from "./drill.ts";

const BEFORE = { 1: "leader", 2: "in sync", 3: "in sync" };
const DURING = { 1: "leader, being removed", 2: "in sync", 3: "in sync", 4: /^catching up \d+%, being added$/ };
const AFTER = { 2: "in sync", 3: "in sync", 4: "leader" };

async function next(drill: Drill, step: number): Promise<void> {
  await drill.button("Next").click();
  await expect(drill.page.locator("[aria-current=step]")).toHaveText(String(step));
  await drill.prompt();
}

test("move-a-partition, by typing", async ({ drill }) => {
  await drill.open("?scenario=move-a-partition&t=1");
  await drill.run(DESCRIBE);
  await drill.shows(/Leader: 1\s+Replicas: 1,2,3\s+Isr: 1,2,3/);
  await drill.pictures("orders-0", BEFORE);

  await drill.run(EXECUTE);
  await drill.shows("Successfully started partition reassignment for orders-0");
  await drill.button("Pause").click();
  await drill.run(DESCRIBE);
  await drill.shows(/Leader: 1\s+Replicas: 4,2,3,1\s+Isr: 1,2,3\s+Adding Replicas: 4/);
  await drill.pictures("orders-0", DURING);

  await drill.run("sleep 30");
  await drill.run(VERIFY);
  await drill.shows("Reassignment of partition orders-0 is completed.");
  await drill.shows("Clearing broker-level throttles");
  await drill.run(DESCRIBE);
  await drill.shows(/Leader: 4\s+Replicas: 4,2,3\s/);
  await drill.pictures("orders-0", AFTER);
  await drill.run("ssh broker-4 ls");
  await drill.shows(/ssh broker-4 ls.*orders-0/);
});

test("move-a-partition, by chips", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition");
  await drill.chip(DESCRIBE);
  await drill.shows(/Leader: 1\s+Replicas: 1,2,3/);
  await drill.pictures("orders-0", BEFORE);

  await next(drill, 1);
  await drill.chip("kafka-get-offsets");
  await drill.shows("orders:0:8");

  await next(drill, 2);
  await drill.chip(DESCRIBE);
  await drill.shows(/Leader: 1\s+Replicas: 4,2,3,1\s+Isr: 1,2,3\s+Adding Replicas: 4/);
  await drill.pictures("orders-0", DURING);

  await next(drill, 3);
  await drill.chip("--verify");
  await drill.shows("Reassignment of partition orders-0 is still in progress.");
  await expect(page.getByRole("img", { name: /^Copying from broker 1 to 4 at [1-9].*B\/s$/ })).toBeVisible();
  await expect(page.locator(".fork")).toBeHidden();

  await next(drill, 4);
  await drill.pictures("orders-0", AFTER);
  await drill.chip("--verify");
  await drill.shows("Clearing broker-level throttles");

  await next(drill, 5);
  const passedOver = page.getByRole("img", { name: "in sync, preferred" });
  await expect(passedOver).toBeVisible();
  await drill.chip("kafka-leader-election");
  await drill.shows("Successfully completed leader election (PREFERRED)");
  await expect(passedOver).toBeHidden();

  await next(drill, 6);
  await drill.chip("kafka-topics --describe");
  await drill.shows(/Leader: 4\s+Replicas: 4,2,3\s/);
  await expect(drill.button("Next")).toBeDisabled();
});

test("an alias and a step in the address open at that step", async ({ drill, page }) => {
  await drill.open("?scenario=13.2.3&t=2");
  await expect(page.locator("[aria-current=step]")).toHaveText("2");
  await drill.pictures("orders-0", DURING);
  await next(drill, 3);
  await expect(page).toHaveURL(/scenario=13\.2\.3&t=3$/);
});

test("a chip that changes the cluster forks, and the walkthrough is one click away", async ({ drill, page }) => {
  await drill.open("?scenario=move-a-partition&t=2");
  await drill.chip("--execute");
  await drill.shows("Successfully started partition reassignment for orders-0");
  await expect(page.locator(".fork")).toContainText("You have forked");
  await drill.run("sleep 30");
  await drill.pictures("orders-0", AFTER);

  await drill.button("Back to the walkthrough").click();
  await expect(page.locator(".fork")).toBeHidden();
  await drill.pictures("orders-0", DURING);
  await expect(drill.terminal).not.toContainText("sleep 30");
});

test("a first visit opens the playground and shows what to type", async ({ drill, page }) => {
  await drill.open();
  await expect(page.locator("#title")).toHaveText("playground");
  await expect(page.locator(".xterm-helper-textarea")).toBeFocused();
  await drill.chip("--execute");
  await drill.shows("Successfully started partition reassignment for orders-0");
  await drill.chip("--verify");
  await drill.shows("is still in progress");
});

for (const [address, complaint] of [
  ["?scenario=<b>nope</b>", "<b>nope</b>"],
  ["?cluster=nope", "nope"],
  ["?scenario=move-a-partition&t=99", "99"],
  ["?scenario=move-a-partition&t=two", "two"],
] as const) {
  test(`${address} gets a message and a working prompt`, async ({ drill, page }) => {
    await drill.open(address);
    await expect(page.locator("#notice")).toContainText(complaint);
  });
}

test("after an ssh that was not left, the first chip leads back", async ({ drill, page }) => {
  await drill.open("?scenario=reassign-by-hand");
  await drill.run("ssh broker-4");
  await next(drill, 1);
  await expect(page.locator("#guide .chip").first()).toHaveText("exit");
  await drill.chip("exit");
  await expect(page.locator("#guide .chip").first()).toHaveText("jq . plan.json");
  await drill.chip("jq . plan.json");
  await drill.shows('"topic": "orders"');
});
