import { defineConfig } from "@playwright/test";
import tests from "../playwright.config.ts";

export default defineConfig({ ...tests, globalSetup: "../tests/server.ts", projects: [{ use: { serviceWorkers: "block" } }] });
