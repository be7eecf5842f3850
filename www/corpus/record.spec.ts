// Works in the built page as users do, and saves what they could have kept of it in
// `fixtures/corpus/$RELEASE/`. It is run once for each release; `docs/formats.md` says how.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { DESCRIBE, type Drill, EXECUTE, expect, test, VERIFY } from "../tests/drill.ts";

const FIXTURES = `${import.meta.dirname}/../../fixtures`;

/** Ends every story with what is drawn at random, which no later release may shift. */
const LAST_LOOK = "clear; kafka-topics --describe | grep -o 'TopicId: [^[:space:]]*'; echo Random: $RANDOM";

const EXPORTS = `Topic: ledger  TopicId: 3Kx0bOt1RYe6kq1Jq0VbQw  PartitionCount: 2  ReplicationFactor: 2  Configs: min.insync.replicas=1
    Topic: ledger  Partition: 0  Leader: 12  Replicas: 11,12  Isr: 12,11  Elr:   LastKnownElr:
    Topic: ledger  Partition: 1  Leader: 12  Replicas: 13,12,11  Isr: 12,11  Adding Replicas: 13  Removing Replicas: 11  Elr:   LastKnownElr:
k0.corp:9092 (id: 11 rack: east) -> (
k1.corp:9092 (id: 12 rack: west) -> (
k2.corp:9092 (id: 13 rack: east) -> (
${JSON.stringify({
  version: 1,
  brokers: [11, 12, 13].map((broker) => ({
    broker,
    logDirs: [0, 1].map((index) => ({
      logDir: `/data/${index}`,
      error: null,
      partitions: broker === 13 && index === 0 ? [] : [{ partition: `ledger-${index}`, size: broker === 13 ? 1e6 : 4e9, offsetLag: 0, isFuture: false }],
    })),
  })),
})}
{"version":1,"partitions":[{"topic":"ledger","partition":0,"replicas":[13,12]}]}
`;

const CLUSTER_FILE = `version = 1
config = { "min.insync.replicas" = "2", "log.retention.hours" = "24" }
dynamic_config = { "num.replica.fetchers" = "2" }
hardware = { disk = "200 GB", log_dirs = ["/a", "/b"] }
broker = [{ id = 1, rack = "a" }, { id = 2, rack = "b" }, { id = 3, rack = "c" }, { id = 4, profile = "spare" }]
group = [{ name = "billing", topics = ["orders"], members = 2, lag = "5 MB" }]

[[topic]]
name = "orders"
replicas = [[1, 2, 3], [2, 3, 1]]
config = { "retention.ms" = "3600000" }
size = "2 GB"
traffic = "1.2 MB/s"
`;

async function paste(drill: Drill, lines: string[], last: string): Promise<void> {
  await drill.page.evaluate((text) => navigator.clipboard.writeText(text), lines.join("\n"));
  await drill.page.keyboard.press("Control+v");
  await drill.shows(lines.at(-1) ?? "");
  await drill.page.keyboard.press("Enter");
  await drill.shows(last);
  await drill.prompt();
}

async function openFile(drill: Drill, name: string, text: string): Promise<void> {
  await drill.open("?cluster=bare");
  await drill.drop(name, text);
  await expect(drill.page.locator("#notice")).toContainText("Opened");
  await drill.prompt();
}

const STORIES: Record<string, (drill: Drill) => Promise<void>> = {
  async walkthrough(drill) {
    const goTo = async (step: number) => {
      await drill.page.locator(`[data-action='{"GoToStep":${step}}']`).first().click();
      await expect(drill.page.locator("[aria-current=step]")).toHaveText(String(step));
      await drill.prompt();
    };
    await drill.open("?scenario=move-a-partition&t=1");
    await drill.run("echo looked > /tmp/look; kafka-get-offsets --topic orders");
    await drill.run("kafka-delete-records --help");
    await goTo(2);
    await drill.run(EXECUTE);
    await drill.run(`sleep 20; ${VERIFY}`);
    await goTo(3);
    await drill.run(DESCRIBE);
    await goTo(0);
    await drill.run("ls");
    await goTo(4);
    await drill.run("lab kill broker-2; sleep 15");
    await drill.run("undo");
    await drill.run("lab stop broker-3; sleep 15");
  },
  async drill(drill) {
    await drill.open("?scenario=offline-partition&seed=4");
    for (const command of ["check", "hint", "why", "solution > s.sh; bash s.sh", "check"]) await drill.run(command);
  },
  async import(drill) {
    await drill.open("?cluster=bare");
    await drill.drop("exports.txt", EXPORTS);
    await drill.page.getByLabel(/^disk/).fill("7 TB");
    await expect(drill.page.getByRole("dialog")).toContainText("as you said");
    await drill.button("Open this cluster").click();
    await expect(drill.broker(12)).toBeVisible();
    await drill.run("kafka-reassign-partitions --list");
    await drill.run("sleep 300");
    await drill.run("rehearse plan.json --throttle 50000000 > report.txt");
    await drill.run("kafka-topics --create --topic fresh --partitions 2");
  },
  async "cluster-file"(drill) {
    await openFile(drill, "ours.toml", CLUSTER_FILE);
    await drill.run("lab up spare; sleep 10; kafka-topics --create --topic fresh --partitions 3");
    await drill.run("kafka-consumer-groups --describe --group billing");
  },
  async "scenario-file"(drill) {
    await openFile(drill, "ours.toml", await readFile(`${FIXTURES}/scenarios/raise-replication-factor.toml`, "utf8"));
    await drill.run("kafka-topics --list");
  },
  async bursts(drill) {
    await drill.open("?cluster=bare");
    const create = (topic: string) => `kafka-topics --create --topic ${topic} --partitions 2`;
    await paste(drill, [...["a", "b", "c", "d"].map(create), "kafka-topics --list > topics", "echo $((6 * 7))nd"], "42nd");
    await drill.start("kafka-topics --list; cat > typed; kafka-topics --list; cat > typed-next");
    for (const line of ["first", "second"]) {
      await expect(drill.page.locator("#clock-state")).toHaveText("running");
      await drill.page.keyboard.type(`${line}\n`);
      await drill.page.keyboard.press("Control+d");
    }
    await drill.prompt();
    await drill.start("kafka-topics --list; vi edited");
    await expect(drill.page.locator(".cm-content")).toBeFocused();
    await drill.page.keyboard.type("saved\n");
    await drill.page.keyboard.press("Control+s");
    await drill.prompt();
    await drill.start("kafka-topics --describe | less");
    await drill.shows("(END");
    await drill.page.keyboard.press("q");
    await drill.prompt();
    await drill.start("watch -n 1 date");
    await drill.shows("Every 1");
    await drill.page.keyboard.press("Control+c");
    await drill.prompt();
    await drill.drop("dropped.bin", Buffer.from([0xff, 0, 10]));
    await expect(drill.page.locator("#notice")).toContainText("dropped.bin");
    await drill.page.keyboard.type(`${create("e")}\n${create("f")}\necho $((6 * 9))th\n`);
    await drill.shows("54th");
  },
  async "not-found"(drill) {
    await drill.open();
    const missing = ["ps", "kafka-delete-records --offset-json-file offsets.json", "sha256sum", "top"];
    await paste(drill, [...missing.flatMap((command, n) => [command, `echo ${n} >> marks`]), "echo $((6 * 7))nd"], "42nd");
  },
};

for (const [name, story] of Object.entries(STORIES)) {
  test(name, async ({ drill, page, context }) => {
    expect(process.env.RELEASE, "RELEASE names the folder").toBeTruthy();
    const folder = `${FIXTURES}/corpus/${process.env.RELEASE ?? ""}`;
    await mkdir(folder, { recursive: true });
    const keep = (extension: string, data: string | Buffer) => writeFile(`${folder}/${name}.${extension}`, data, { flag: "wx" });

    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await story(drill);
    await drill.run(LAST_LOOK);
    await drill.shows(/Random: \d/);
    const [screen, link] = [await drill.screen(), new URL(await drill.link()).hash.slice(1)];
    await drill.button("Share").click();
    const { bytes } = await drill.download(drill.button("Download the session"));
    const { localStorage, indexedDB } = (await context.storageState({ indexedDB: true })).origins[0] as Record<string, unknown>;
    await keep("screen.txt", `${screen}\n`);
    await keep("link", `${link}\n`);
    await keep("kdrill", bytes);
    await keep("storage.json", `${JSON.stringify({ address: new URL(page.url()).search, localStorage, indexedDB })}\n`);
  });
}
