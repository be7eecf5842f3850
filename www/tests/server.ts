// Serves `www/` as plain files, so that every test finds the site under a sub-path.

import { context } from "esbuild";

export async function serveFolder(servedir: string): Promise<{ origin: string; stop: () => Promise<void> }> {
  const server = await context({});
  const { port } = await server.serve({ host: "127.0.0.1", port: 0, servedir });
  return { origin: `http://127.0.0.1:${port}`, stop: () => server.dispose() };
}

export default async function serve(): Promise<() => Promise<void>> {
  const { origin, stop } = await serveFolder(`${import.meta.dirname}/..`);
  process.env.SITE = `${origin}/dist/`;
  return stop;
}
