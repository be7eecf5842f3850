import { defineConfig } from "@playwright/test";

export default defineConfig({
  globalSetup: "./tests/server.ts",
  projects: [
    // Only the tests of working offline pay for a copy of the whole site.
    { name: "tests", testDir: "tests", use: { serviceWorkers: "block" } },
    { name: "bench", testDir: "bench", timeout: 300_000 },
  ],
  forbidOnly: true,
  fullyParallel: true,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 15_000 },
  use: {
    baseURL: process.env.SITE,
    viewport: { width: 1700, height: 1100 },
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
