// The service worker. It keeps a copy of the whole site, and serves that when the network fails.

declare const self: ServiceWorkerGlobalScope;
/** Both are defined by the build: the site's addresses, and a hash of their contents. */
declare const FILES: string[], VERSION: string;

// Several copies of the site may share an origin.
const PREFIX = `kdrill ${self.registration.scope} `;
const CACHE = PREFIX + VERSION;
/** Milliseconds for which a server may stay silent before the copy is used. */
const NETWORK_PATIENCE = 3_000;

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

/** Set when the network has not answered for this page, so that its other files do not each wait. */
let isNetworkSilent = false;

async function keptCopy({ url }: Request): Promise<Response | undefined> {
  const find = (address: URL) => caches.match(address, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true });
  const address = new URL(url);
  address.pathname = address.pathname.replace(/\/index\.html$/, "/");
  const copy = await find(address);
  if (copy) return copy;
  // A page's links are relative to its folder, so it cannot be served without its last slash.
  address.pathname += "/";
  return (await find(address)) && Response.redirect(address);
}

async function answer(request: Request): Promise<Response> {
  const copy = await keptCopy(request);
  if (!copy) return fetch(request);
  if (request.mode === "navigate") isNetworkSilent = false;
  if (isNetworkSilent) return copy;
  const silence = new Promise<undefined>((resolve) => setTimeout(resolve, NETWORK_PATIENCE));
  const response = await Promise.race([fetch(request).catch(() => undefined), silence]);
  isNetworkSilent ||= !response;
  return response && response.status < 400 ? response : copy;
}

self.addEventListener("install", (event) => {
  event.waitUntil(keepCopy());
});
self.addEventListener("activate", (event) => {
  event.waitUntil(takeOver());
});
// The network comes first, so that nobody is left on a release too old for the links they are sent.
self.addEventListener("fetch", (event) => {
  event.respondWith(answer(event.request));
});

export {};
