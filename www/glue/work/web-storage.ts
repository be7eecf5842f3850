// Local and session storage, which throw when they are full or turned off. Neither is worth stopping for.

export type Area = "localStorage" | "sessionStorage";

export function attempt<T>(area: Area, use: (storage: Storage) => T): T | undefined {
  try {
    return use(window[area]);
  } catch {
    return undefined;
  }
}

export function get(area: Area, key: string): string | undefined {
  return attempt(area, (storage) => storage.getItem(key)) ?? undefined;
}

/** With no value, removes the key. */
export function set(area: Area, key: string, value?: string): void {
  attempt(area, (storage) => {
    if (value === undefined) storage.removeItem(key);
    else storage.setItem(key, value);
  });
}
