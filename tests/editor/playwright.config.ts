import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import { ROOT } from "./rig/project";

// The limits are for a busy machine. Tests wait for what they expect, never for a length of time.
const PATIENCE = 90_000;

export default defineConfig({
  globalSetup: "./rig/provision.ts",
  outputDir: join(ROOT, ".cache", "editor-tests"),
  reporter: "list",
  workers: 1,
  timeout: 600_000,
  expect: { timeout: PATIENCE, toPass: { timeout: PATIENCE } },
  use: { actionTimeout: PATIENCE, screenshot: "on", viewport: { width: 1280, height: 900 } },
});
