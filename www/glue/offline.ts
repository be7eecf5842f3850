// The service worker. It keeps a copy of the whole site, and serves that when the network fails.

declare const self: ServiceWorkerGlobalScope;
/** Both are defined by the build: the site's addresses, and a hash of their contents. */
declare const FILES: string[], VERSION: string;

// Several copies of the site may share an origin.
const PREFIX = `kdrill ${self.registration.scope} `;
const CACHE = PREFIX + VERSION;

async function keepCopy(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await self.skipWaiting();
}

async function takeOver(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function keptCopy({ url }: Request): Promise<Response> {
  const address = url.replace(/\/index\.html/, "/");
  const options = { cacheName: CACHE, ignoreSearch: true, ignoreVary: true };
  return (await caches.match(address, options)) ?? Response.error();
}

self.addEventListener("install", (event) => {
  event.waitUntil(keepCopy());
});
self.addEventListener("activate", (event) => {
  event.waitUntil(takeOver());
});
// The network comes first, so that nobody is left on a release too old for the links they are sent.
self.addEventListener("fetch", (event) => {
  event.respondWith(fetch(event.request).catch(() => keptCopy(event.request)));
});

export {};
