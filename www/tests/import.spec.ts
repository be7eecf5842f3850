import { type Drill, expect, test } from "./drill.ts";
import { audit } from "./sight.ts";

const TOPICS = `ops@bastion:~$ kafka-topics.sh --describe --command-config hunter2.properties
Topic: ledger  PartitionCount: 2  ReplicationFactor: 2  Configs: min.insync.replicas=1
    Topic: ledger  Partition: 0  Leader: 12  Replicas: 11,12  Isr: 12,11
    Topic: ledger  Partition: 1  Leader: 12  Replicas: 12,11  Isr: 12,11
`;
const BROKERS = ["east", "west", "east"].map((rack, n) => `k${n}.corp:9092 (id: 1${n + 1} rack: ${rack}) -> (\n`).join("");
const plan = (replicas: number[]) => JSON.stringify({ version: 1, partitions: [{ topic: "ledger", partition: 0, replicas }] });

async function open(drill: Drill): Promise<void> {
  await drill.button("Open this cluster").click();
  await expect(drill.broker(12)).toBeVisible();
  await drill.prompt();
}

test("a paste shows what was read and assumed, and opens with the user's assumptions", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.button("Import").click();
  const [dialog, exports] = [page.getByRole("dialog"), page.getByRole("textbox", { name: "Exports" })];
  await exports.fill(TOPICS.split("\n").slice(0, 3).join("\n"));
  await expect(dialog).toContainText("the paste, line 2: ledger has 2 partitions, but the export holds 1");
  await expect(drill.button("Open this cluster")).toBeDisabled();

  await exports.fill(TOPICS + BROKERS);
  await expect(dialog).toContainText("3 brokers in 2 racks");
  const disk = dialog.getByLabel(/^disk each/);
  await expect(disk).toHaveAttribute("placeholder", "500 GB");
  await disk.fill("plenty");
  await expect(dialog).toContainText("is not a size");
  await expect(drill.button("Open this cluster")).toBeDisabled();
  await audit(page);
  await disk.fill("7 TB");
  await expect(dialog).toContainText("as you said");
  await open(drill);

  await drill.reload();
  await drill.run("kafka-topics --describe");
  await drill.shows(/Partition: 0\s+Leader: 12\s+Replicas: 11,12\s+Isr: 12,11/);
  await drill.button("Import").click();
  await expect(disk).toHaveAttribute("placeholder", "7.0 TB");
});

test("finer assumptions are folded away, and brokers may differ", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.drop("topics.txt", TOPICS + BROKERS);
  const [dialog, fetchers] = [page.getByRole("dialog"), page.getByLabel(/^fetchers/)];
  await dialog.getByLabel(/^disk each/).fill(await dialog.locator("#import-outcome code").innerText());
  await expect(fetchers).toBeHidden();
  await dialog.getByText(/^More: /).click();
  await fetchers.fill("many");
  await expect(drill.button("Open this cluster")).toBeDisabled();
  await drill.button("Close").click();
  await drill.button("Import").click();
  await expect(fetchers).toBeVisible();
  await fetchers.fill("4");
  await audit(page);
  await open(drill);

  await expect(drill.broker(12).locator(".disk")).toHaveAttribute("title", /of 2.0 TB$/);
  await expect(drill.broker(13).locator(".disk")).toHaveAttribute("title", /of 16.0 TB$/);
  await drill.run("kafka-configs --describe --all --broker 11 | grep -o ' num.replica.fetchers=.'");
  await drill.shows("fetchers=4");
});

test("sharing warns of the imported names, and keeps nothing else of the paste", async ({ drill, page, newTab }) => {
  await drill.open("?cluster=bare");
  await drill.drop("topics.txt", TOPICS);
  await open(drill);
  await drill.button("Share").click();
  await expect(page.getByRole("dialog")).toContainText("hold its host, rack, topic and group names");
  const session = (await drill.download(drill.button("Download the session"))).bytes.toString();
  expect(session).toContain("ledger");
  expect(session).not.toContain("hunter2");
  await drill.button("Close").click();
  const link = await drill.link();
  await expect((await (await newTab()).open(link)).broker(12)).toBeVisible();
});

test("a dropped plan is rehearsed, and its report has charts and a verdict", async ({ drill, page }) => {
  await drill.open("?cluster=bare");
  await drill.drop("topics.txt", TOPICS);
  await drill.drop("brokers.txt", BROKERS);
  await drill.drop("crowd.json", plan([11, 13]));
  await expect(page.getByRole("dialog")).toContainText("a plan, saved as crowd.json");
  await open(drill);
  await drill.run("rehearse crowd.json --throttle 10000000");
  await drill.shows("Rehearsal of crowd.json: unsafe");
  await drill.button("Report").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("leaves ledger-0 in fewer racks");
  await expect(dialog.getByRole("figure").filter({ hasText: "Copied" })).toContainText("1.0 GB");
  await expect(dialog.getByRole("row", { name: /^13 east/ })).toContainText("0 → 1");
  await audit(page);
});

test("a long rehearsal shows its progress, and Ctrl-C ends it", async ({ drill, page }) => {
  // Bytes cost a rehearsal next to nothing. It takes thousands of batches to make one last.
  const partitions = Array.from({ length: 4000 }, (_, partition) => ({ topic: "ledger", partition, replicas: [13, 12] }));
  const header = `Topic: ledger  PartitionCount: ${partitions.length}  ReplicationFactor: 2  Configs:\n`;
  const rows = partitions.map(({ partition }) => `Topic: ledger  Partition: ${partition}  Leader: 11  Replicas: 11,12  Isr: 11,12\n`);
  await drill.open("?cluster=bare");
  await drill.drop("all.txt", header + rows.join("") + BROKERS + JSON.stringify({ version: 1, partitions }));
  await open(drill);
  await drill.start("rehearse plan.json --throttle 50000000 --batch 1 --curve");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await drill.shows(/Rehearsing at .*: \d+%/);
  await page.keyboard.press("Control+c");
  await drill.prompt();
  await expect(page.getByRole("progressbar")).toBeHidden();
  await drill.run('echo "status $?"');
  await drill.shows("status 130");
  await expect(drill.button("Report")).toBeHidden();
});
