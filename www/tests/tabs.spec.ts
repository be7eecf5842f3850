// Tabs open, type, import, reload and close in a seeded order. An input is acknowledged once its
// output shows, and from then on some entry of "Your work" must hold it.

import { dice, seeds } from "./dice.ts";
import { type Drill, expect, test } from "./drill.ts";

const ADDRESSES = ["?cluster=bare", "?cluster=bare", "?session=imported"];
const MOST_TABS = 3;

for (const seed of seeds(3)) {
  test(`tabs in random order lose no acknowledged input: seed ${seed}`, async ({ newTab }) => {
    test.slow();
    const below = dice(seed);
    const acknowledged: string[] = [];
    let lastNumber = 1000;
    /** Each with what was typed in its present work. */
    const tabs = new Map<Drill, string[]>();

    const type = async (tab: Drill) => {
      const number = ++lastNumber;
      await tab.start(`echo $((${number}))th >> marks; tail -1 marks`);
      await tab.shows(`${number}th`);
      acknowledged.push(`$((${number}))th`);
      tabs.get(tab)?.push(`${number}th`);
    };
    const reload = async (tab: Drill) => {
      await tab.reload();
      await tab.run("clear; echo $(cat marks)");
      for (const mark of tabs.get(tab) ?? []) await tab.shows(mark);
    };
    const importOne = async (tab: Drill, topic: string) => {
      await tab.drop("t.txt", `Topic: ${topic} PartitionCount: 1 ReplicationFactor: 1 Configs:\nTopic: ${topic} Partition: 0 Leader: 1 Replicas: 1 Isr: 1\n`);
      await tab.button("Open this cluster").click();
      await expect(tab.replica(`${topic}-0`, 1)).toBeVisible();
      acknowledged.push(`"${topic}"`);
      tabs.set(tab, []);
    };
    const close = async (tab: Drill) => {
      tabs.delete(tab);
      await tab.page.close();
    };

    for (let turn = 0; turn < 24; turn++) {
      const [choice, tab] = [below(12), [...tabs.keys()][below(tabs.size || 1)]];
      if (!tab || (choice < 3 && tabs.size < MOST_TABS)) tabs.set(await (await newTab()).open(ADDRESSES[below(3)]), []);
      else if (choice < 5) await type(tab);
      else if (choice < 7) await Promise.all([...tabs.keys()].map(type));
      else if (choice < 8) await type(tab).then(() => close(tab));
      else if (choice < 9) await importOne(tab, `topic${turn}`);
      else if (choice < 11) await reload(tab);
      else await close(tab);
    }
    await Promise.all([...tabs.keys()].map(close));

    const last = await (await newTab()).open();
    await last.button("Your work").click();
    const downloads = last.page.getByRole("dialog").getByRole("button", { name: "Download" });
    await downloads.first().waitFor();
    let kept = "";
    for (const button of await downloads.all()) {
      kept += (await last.download(button)).bytes.toString();
      // Chromium refuses more than ten downloads in a second.
      await last.page.waitForTimeout(110);
    }
    expect(acknowledged.length).toBeGreaterThan(5);
    expect(acknowledged.filter((input) => !kept.includes(input))).toEqual([]);
  });
}
