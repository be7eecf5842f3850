// The work that this tab has open: finding it when the page loads, and keeping it stored.

import { IMPORTED, loadAfresh, mark, namedWork, remember, workAddress } from "./address.ts";
import { type Cause, CAUSES, type Entry, newId, Shelf, type Texts } from "./shelf.ts";
import { leftBehind, migrate, WORK_KEY } from "./version-1.ts";
import { get, set } from "./web-storage.ts";

/** Milliseconds for which storage may hold up the first prompt, and the answer to an input. */
const [OPENING_PATIENCE, PATIENCE] = [10_000, 3_000];

/** `Keep` in `wire/src/work.rs`. */
interface Keep {
  cause: Cause;
  name: string;
  start: string;
  head: string | null;
  original: string | null;
  other_work: { home: "Here" | "Imported" | "Nowhere"; is_guest: boolean } | null;
}

/** `window/src/work.rs` shows it. */
type Saving = "Saved" | "SavedAsCopy" | "Failed" | "Newer";

interface Work {
  entry: Entry;
  texts: Texts;
  /** The texts as the shelf has them. */
  stored: Texts;
  /** The strongest reason to store it since it was last stored. */
  unsaved?: Cause;
}

const stronger = (one: Cause | undefined, other: Cause): Cause =>
  one && CAUSES.indexOf(one) > CAUSES.indexOf(other) ? one : other;

const whole = ({ head, body }: Texts) => (body === undefined ? undefined : (head ?? "") + body);

function within<T>(milliseconds: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    promise.then(resolve, reject);
    setTimeout(reject, milliseconds, new Error("storage did not answer"));
  });
}

export class Tab {
  /** The tab had this work open before it loaded. */
  isReload = false;
  /** The address names work that this browser does not have. */
  isMissing = false;

  readonly #id = newId();
  /** A page that embeds us leaves nothing behind its tab. */
  readonly #embedKey = document.documentElement.hasAttribute("data-embedded") && `${WORK_KEY}embed/${workAddress()}`;
  #shelf?: Promise<Shelf>;
  #work = this.#newWork(workAddress(), false);
  /** Work that was left while storage failed. It can still be downloaded, and is tried again. */
  #left: Work[] = [];
  #writes = Promise.resolve();
  /** Once this is set, storage that answers late must not put other work in place. */
  #isOpen = false;
  #saving?: Saving;
  #report?: (saving: Saving) => void;

  static async open(): Promise<Tab> {
    const tab = new Tab();
    if (tab.#embedKey) {
      tab.isReload = mark() !== undefined && !mark()?.isAfresh;
      tab.#work.texts.body = tab.isReload ? get("sessionStorage", tab.#embedKey) : undefined;
      tab.#work.entry.id = "embed";
    } else {
      await within(OPENING_PATIENCE, tab.#find()).catch((error: unknown) => {
        tab.#fail(error);
      });
      if (!mark()?.isAfresh) tab.#work.texts.body ??= leftBehind(workAddress());
      addEventListener("beforeunload", (event) => {
        if (tab.#saving === "Failed" && tab.#all().some((work) => work.unsaved === "Input")) event.preventDefault();
      });
    }
    const stored = tab.#work.stored.body === undefined ? undefined : tab.id;
    // A first visit has nothing to remember yet, and a change of history would hold up its prompt.
    if (stored !== undefined || tab.#embedKey || mark()) remember(stored);
    tab.#isOpen = true;
    return tab;
  }

  async #find(): Promise<void> {
    const [shelf, address] = [await this.#openShelf(), workAddress()];
    // A full disk must not hide the work that is on the shelf already.
    const migrated = await migrate(shelf, address).catch(() => undefined);
    const own = mark()?.work ?? (mark() && migrated);
    const latest = (entries: Entry[]) =>
      entries.filter((it) => it.address === address).sort((a, b) => b.changed - a.changed || b.used - a.used)[0];
    const found = await shelf.take(this.#id, (entries) => {
      const byId = (id?: string) => entries.find((entry) => entry.id === id);
      return mark()?.isAfresh ? undefined : (byId(own) ?? (namedWork() === undefined ? latest(entries) : byId(namedWork())));
    });
    this.isMissing = !found && namedWork() !== undefined;
    if (!found || this.#isOpen) return;
    const [entry, { head, body }] = found;
    this.#work = { entry, texts: { head, body }, stored: { head, body } };
    this.isReload = entry.id === own;
    this.#saving = "Saved";
    shelf.update(entry.id, { tab: this.#id, used: Date.now() }).catch(() => undefined);
  }

  /** One that failed to open, or whose connection was lost, is opened again. */
  #openShelf(): Promise<Shelf> {
    return (this.#shelf ??= Shelf.open());
  }

  #newWork(address: string, isGuest: boolean): Work {
    const entry = { id: newId(), name: "", start: "", address, isGuest, hasOriginal: false, revision: 0, tab: this.#id, changed: 0, used: Date.now() };
    return { entry, texts: {}, stored: {} };
  }

  #all(): Work[] {
    return [...this.#left, this.#work];
  }

  get id(): string {
    return this.#work.entry.id;
  }

  get isGuest(): boolean {
    return this.#work.entry.isGuest;
  }

  /** The session as the worker last gave it, whether or not it could be stored. */
  saved(): string | undefined {
    return whole(this.#work.texts);
  }

  /** Has `report` told whether work is being saved, now and whenever that is known again. */
  watch(report: (saving: Saving) => void): void {
    this.#report = report;
    if (this.#saving) report(this.#saving);
  }

  #tell(saving: Saving): void {
    this.#saving = saving;
    this.#report?.(saving);
  }

  #fail(error: unknown): void {
    this.#shelf = undefined;
    this.#tell(error instanceof DOMException && error.name === "VersionError" ? "Newer" : "Failed");
  }

  /** Resolves when the work is stored, or when the user has been told that it is not. */
  keep(json: string, body: string): Promise<void> {
    const { cause, name, start, head, original, other_work: other } = JSON.parse(json) as Keep;
    if (other && !this.#embedKey) {
      const address = { Here: this.#work.entry.address, Imported: IMPORTED, Nowhere: "" }[other.home];
      if (this.#work.unsaved === "Input") this.#left.push(this.#work);
      this.#work = this.#newWork(address, other.is_guest);
      // The address of a link that did not open stays, for the user to see what is wrong with it.
      if (cause !== "Clock") remember(this.id, other.home !== "Here" || undefined);
    }
    const work = this.#work;
    work.entry = { ...work.entry, name: work.entry.name || name, start };
    work.texts = { head: head ?? work.texts.head, body, original: original ?? work.texts.original };
    if (this.#embedKey) {
      if (other) work.entry.isGuest = other.is_guest;
      set("sessionStorage", this.#embedKey, this.saved());
      return Promise.resolve();
    }
    work.unsaved = stronger(work.unsaved, cause);
    const written = (this.#writes = this.#writes.then(() => this.#writeAll()));
    return within(PATIENCE, written).catch(() => {
      this.#tell("Failed");
    });
  }

  async #writeAll(): Promise<void> {
    try {
      // The present work comes first, since an earlier one may be what does not fit.
      const saving = await this.#write(this.#work);
      for (const work of [...this.#left]) await this.#write(work);
      this.#left = this.#left.filter((work) => work.unsaved);
      if (saving) this.#tell(saving);
    } catch (error) {
      this.#fail(error);
    }
  }

  async #write(work: Work): Promise<Saving | undefined> {
    const { entry, texts, unsaved } = work;
    if (!unsaved || (unsaved === "Clock" && work.stored.body === undefined)) return undefined;
    const written = await (await this.#openShelf()).write(entry, unsaved, texts, work.stored);
    // What came while this was written is still to be stored.
    if (work.texts === texts) work.unsaved = undefined;
    if (written === entry) return "Saved";
    [work.entry, work.stored] = [written, texts];
    if (work === this.#work && mark()?.work !== written.id) remember(written.id, !written.address || undefined);
    return written.id === entry.id ? "Saved" : "SavedAsCopy";
  }

  /** JSON of `Listed` in `wire/src/work.rs`, the last used first. */
  async list(): Promise<string> {
    const stored = await this.#writes.then(async () => (await this.#openShelf()).list()).catch((): Entry[] => []);
    const unstored = this.#all().filter((work) => work.unsaved === "Input" && stored.every(({ id }) => id !== work.entry.id));
    const entries = [...stored, ...unstored.map((work) => work.entry)].sort((a, b) => b.used - a.used);
    return JSON.stringify(
      entries.map((entry) => ({
        id: entry.id,
        name: entry.name,
        start: entry.start,
        used: new Date(entry.used).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
        is_open: entry.id === this.id,
        is_stored: stored.includes(entry),
        has_original: entry.hasOriginal,
      })),
    );
  }

  async read(id: string, wantsOriginal: boolean): Promise<string | undefined> {
    const unsaved = this.#all().find((work) => work.entry.id === id && work.unsaved === "Input");
    if (unsaved && !wantsOriginal) return whole(unsaved.texts);
    const texts = await (await this.#openShelf()).read(id);
    return wantsOriginal ? texts.original : whole(texts);
  }

  async rename(id: string, name: string): Promise<void> {
    await (await this.#openShelf()).update(id, { name });
  }

  async remove(id: string): Promise<void> {
    await (await this.#openShelf()).remove(id);
    if (id === this.id) loadAfresh();
  }

  startAfresh(): void {
    loadAfresh();
  }
}
