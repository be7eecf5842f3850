// Serves `www/` as plain files, so that every test finds the site under a sub-path.

import { context } from "esbuild";

export default async function serve(): Promise<() => Promise<void>> {
  const server = await context({});
  const { port } = await server.serve({ host: "127.0.0.1", port: 0, servedir: `${import.meta.dirname}/..` });
  process.env.SITE = `http://127.0.0.1:${port}/dist/`;
  return () => server.dispose();
}
