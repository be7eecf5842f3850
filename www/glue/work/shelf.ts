// The saved sessions in IndexedDB. `docs/formats.md` describes the layout.
//
// Tabs share it with no lock. Each write compares, inside its transaction, the entry's revision
// with the one that the writer started from, so no tab can overwrite inputs that it has not seen.

import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";

export interface Entry {
  id: string;
  name: string;
  /** What the work starts from, in a few words. */
  start: string;
  /** The address at which a new tab goes on with it, if any. */
  address: string;
  /** It came from someone else with commands in it, so its solved drill is not the user's. */
  isGuest: boolean;
  hasOriginal: boolean;
  /** Rises with each write that adds inputs. */
  revision: number;
  /** The tab that last opened it or acted on it. The clocks of other tabs are not stored. */
  tab: string;
  /** When it last got an input, and when it was last opened or acted on. Zero is never. */
  changed: number;
  used: number;
}

/** A session's text is its head and then its body. The original is the text that it replaced. */
export interface Texts {
  head?: string;
  body?: string;
  original?: string;
}

/** Why work is stored, from the weakest reason to the strongest. */
export const CAUSES = ["Clock", "Move", "Input"] as const;
export type Cause = (typeof CAUSES)[number];

interface Schema extends DBSchema {
  entries: { key: string; value: Entry };
  texts: { key: string; value: string };
}
type Change = IDBPTransaction<Schema, ["entries", "texts"], "readwrite">;

const PARTS = ["head", "body", "original"] as const;

export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (half) => half.toString(36)).join("");
}

export class Shelf {
  private constructor(
    private readonly database: IDBPDatabase<Schema>,
    /** It was made just now and has not been written to, so a first visit need not search it. */
    private isBlank: boolean,
  ) {}

  static async open(): Promise<Shelf> {
    let isBlank = false;
    const database: IDBPDatabase<Schema> = await openDB<Schema>("kdrill", 1, {
      upgrade(empty) {
        isBlank = true;
        empty.createObjectStore("entries", { keyPath: "id" });
        empty.createObjectStore("texts");
      },
      // A newer release wants to change the layout, and this one must not write in it.
      blocking: () => {
        database.close();
      },
    });
    return new Shelf(database, isBlank);
  }

  list(): Promise<Entry[]> {
    return this.database.getAll("entries");
  }

  read(id: string): Promise<Texts> {
    return this.change((change) => readTexts(change, id));
  }

  /** The entry that `choose` picks, which `tab` now has open, and its texts. */
  take(tab: string, choose: (entries: Entry[]) => Entry | undefined): Promise<[Entry, Texts] | undefined> {
    if (this.isBlank) return Promise.resolve(undefined);
    return this.change(async (change) => {
      const entry = choose(await change.objectStore("entries").getAll());
      if (!entry) return undefined;
      const texts = await readTexts(change, entry.id);
      return [{ ...entry, tab }, texts];
    });
  }

  /** Adds an entry, unless `isSame` holds for the original of one at its address. Gives its id. */
  addOnce(entry: Entry, text: string, isSame: (original: string) => boolean): Promise<string> {
    return this.change(async (change) => {
      for (const { id, address } of await change.objectStore("entries").getAll()) {
        const original = address === entry.address ? (await readTexts(change, id)).original : undefined;
        if (original !== undefined && isSame(original)) return id;
      }
      return (await put(change, entry, { head: "", body: text, original: text })).id;
    });
  }

  /**
   * Stores work that began as `base`, and gives its entry. `stored` are the texts that need no writing.
   *
   * If another tab has added inputs or deleted the entry, new inputs go to a copy, and nothing else is stored.
   */
  write(base: Entry, cause: Cause, texts: Texts, stored: Texts): Promise<Entry> {
    return this.change(async (change) => {
      const found = await change.objectStore("entries").get(base.id);
      const isCurrent = found?.revision === base.revision;
      const isNew = !found && base.revision === 0;
      const now = Date.now();
      const used = { start: base.start, tab: base.tab, used: now };
      const changed = cause === "Input" ? { revision: base.revision + 1, changed: now } : {};
      if (isCurrent && (cause !== "Clock" || found.tab === base.tab)) {
        const head = texts.head === stored.head ? undefined : texts.head;
        return put(change, cause === "Clock" ? found : { ...found, ...used, ...changed }, { ...texts, head });
      }
      if (cause === "Input" || (isNew && cause === "Move")) {
        const copy = isNew ? {} : { id: newId(), name: found ? `${found.name} (copy)` : base.name };
        return put(change, { ...base, ...used, ...changed, ...copy, hasOriginal: false }, texts);
      }
      return base;
    });
  }

  update(id: string, fields: Partial<Pick<Entry, "name" | "tab" | "used">>): Promise<void> {
    return this.change(async (change) => {
      const entry = await change.objectStore("entries").get(id);
      if (entry) await put(change, { ...entry, ...fields }, {});
    });
  }

  remove(id: string): Promise<void> {
    return this.change(async (change) => {
      await change.objectStore("entries").delete(id);
      for (const part of PARTS) await change.objectStore("texts").delete(`${id} ${part}`);
    });
  }

  /** Does all of `act` or none of it. */
  private async change<T>(act: (change: Change) => Promise<T>): Promise<T> {
    this.isBlank = false;
    const change = this.database.transaction(["entries", "texts"], "readwrite");
    const undoing = async (error: unknown) => {
      // A request that failed has aborted it already, but one that could not be made has not.
      if (!change.error) change.abort();
      return Promise.reject(error as Error);
    };
    return (await Promise.all([act(change).catch(undoing), change.done]))[0];
  }
}

async function readTexts(change: Change, id: string): Promise<Texts> {
  const [head, body, original] = await Promise.all(PARTS.map((part) => change.objectStore("texts").get(`${id} ${part}`)));
  return { head, body, original };
}

/** An original is written once, and never again. */
async function put(change: Change, entry: Entry, texts: Texts): Promise<Entry> {
  for (const part of PARTS) {
    const text = part === "original" && entry.hasOriginal ? undefined : texts[part];
    if (text !== undefined) await change.objectStore("texts").put(text, `${entry.id} ${part}`);
  }
  const written = { ...entry, hasOriginal: entry.hasOriginal || texts.original !== undefined };
  await change.objectStore("entries").put(written);
  return written;
}
