import { defineConfig } from "@playwright/test";
import tests from "../playwright.config.ts";

const chromium = tests.projects?.find(({ name }) => name === "tests")?.use;

export default defineConfig({ ...tests, globalSetup: "../tests/server.ts", projects: [{ use: chromium }] });
