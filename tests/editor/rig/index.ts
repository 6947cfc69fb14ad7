/** `test` gives each test a fresh `machine`, and a window on it, `vscode`, which starts at `launch`. */

import { test as base } from "@playwright/test";
import { Machine } from "./machine";
import { chromium } from "./provision";
import { Workbench } from "./workbench";

export { expect } from "@playwright/test";
export * from "./project";

export const test = base.extend<{ machine: Machine; vscode: Workbench }>({
  launchOptions: ({ launchOptions }, use) =>
    use({
      ...launchOptions,
      executablePath: chromium(),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    }),
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  machine: async ({}, use, testInfo) => {
    const machine = new Machine();
    await use(machine);
    if (testInfo.status !== testInfo.expectedStatus) console.log(machine.log());
    await machine.dispose();
  },
  // The page comes second so that it closes, and its screenshot is taken, while VS Code still runs.
  vscode: ({ machine, page }, use) => use(new Workbench(page, machine)),
});
