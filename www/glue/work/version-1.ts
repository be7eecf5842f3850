// Moves to the shelf the work that version 1 of the browser's store left in web storage.

import { type Entry, newId, type Shelf } from "./shelf.ts";
import { type Area, attempt, get, set } from "./web-storage.ts";

/** The address follows it. An embedded page still keeps its work under such a key. */
export const WORK_KEY = "kdrill:work:";

/** A tab of the old release that is still open writes its work again each second, with another time. */
const withoutClock = (text: string) => text.replace(/"(?:now|end)":\d+/g, "");

function entryFor(address: string, text: string): Entry {
  const query = new URLSearchParams(address.split("#")[0]);
  const isLink = address.includes("#");
  const builtIn = query.get("scenario") ?? query.get("cluster") ?? "playground";
  const name = isLink ? "Shared link" : query.has("session") ? "Imported" : builtIn;
  const now = Date.now();
  const changed = /"(?:command|file|import)":/.test(text) ? now : 0;
  return { id: newId(), name, start: name, address, isGuest: isLink, hasOriginal: false, revision: 1, tab: "", changed, used: now };
}

/** Gives the id of the work that this very tab had at `here`. What is not of version 1 stays where it is. */
export async function migrate(shelf: Shelf, here: string): Promise<string | undefined> {
  let own: string | undefined;
  for (const area of ["sessionStorage", "localStorage"] satisfies Area[]) {
    for (const key of attempt(area, Object.keys)?.filter((key) => key.startsWith(`${WORK_KEY}?`)) ?? []) {
      const [address, text] = [key.slice(WORK_KEY.length), get(area, key)];
      if (!text?.startsWith('{"kdrill":1,')) continue;
      const id = await shelf.addOnce(entryFor(address, text), text, (known) => withoutClock(known) === withoutClock(text));
      if (area === "sessionStorage" && address === here) own = id;
      if (get(area, key) === text) set(area, key);
    }
  }
  return own;
}

/** What could not be moved, so that it is opened or explained all the same. */
export function leftBehind(address: string): string | undefined {
  return get("sessionStorage", WORK_KEY + address) ?? get("localStorage", WORK_KEY + address);
}
