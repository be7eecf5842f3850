import { defineConfig } from "@playwright/test";

const launchOptions = { executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] };

export default defineConfig({
  globalSetup: "./tests/server.ts",
  projects: [
    // Only the tests of working offline pay for a copy of the whole site.
    { name: "tests", testDir: "tests", testIgnore: "browsers/**", use: { launchOptions, serviceWorkers: "block" } },
    // These tests start browsers of their own, which draw in software.
    { name: "browsers", testDir: "tests/browsers", timeout: 600_000, expect: { timeout: 60_000 } },
    { name: "bench", testDir: "bench", timeout: 300_000, use: { launchOptions } },
  ],
  forbidOnly: true,
  fullyParallel: true,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 15_000 },
  use: {
    baseURL: process.env.SITE,
    viewport: { width: 1700, height: 1100 },
  },
});
