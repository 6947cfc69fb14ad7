import { appendFileSync, existsSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { example, expect, test, VENV_BIN } from "./rig";
import type { Machine } from "./rig/machine";

const OFFER = "Install it into a private Python environment?";
const INSTALLING = "Installing the Interlock server";
const DOWNLOAD = { timeout: 300_000 };

/** What pip needs in order to reach its index, and its cache, from here. */
const PIP_VARIABLES = /^(HOME|XDG_(CACHE|CONFIG)_HOME|PIP_.*|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY)$/i;

function environments(machine: Machine): string[] {
  return existsSync(machine.storage)
    ? readdirSync(machine.storage).filter((name) => /^server-/.test(name))
    : [];
}

function carriedWheel(machine: Machine): string {
  const files = readdirSync(machine.extensions, { recursive: true, encoding: "utf8" });
  return join(machine.extensions, String(files.find((file) => file.endsWith(".whl"))));
}

test("with no server and no Java, the VSIX gets to a counterexample", async ({ machine, vscode }) => {
  Object.assign(
    machine.env,
    Object.fromEntries(Object.entries(process.env).filter(([name]) => PIP_VARIABLES.test(name))),
  );
  machine.write(example("review"));
  writeFileSync(join(machine.bin, "interlock"), "#!/bin/sh\necho interlock 0.0.1\n", { mode: 0o755 });
  await vscode.launch("Protocol.tla");
  const acceptOffer = async () => {
    await vscode.verdict.click();
    await vscode.button("Install", vscode.notification(OFFER)).click();
  };

  await test.step("an old server on the PATH is passed over, and the offer is made once", async () => {
    await vscode.button("Not Now", vscode.notification(OFFER)).click();
    await expect.poll(() => machine.log()).toContain("is version 0.0.1");
    await vscode.reload();
    await vscode.expectVerdict("no server");
    await vscode.runCommand("Notifications: Show Notifications");
    await expect(vscode.notification(OFFER)).toHaveCount(0);
    await vscode.page.keyboard.press("Escape");
  });

  await test.step("a wrong path in the settings is named", async () => {
    machine.write({ ".vscode/settings.json": '{"interlock.serverPath": "nowhere/interlock"}' });
    await expect(vscode.notification("interlock.serverPath")).toContainText(
      "nowhere/interlock does not exist",
    );
  });

  await test.step("a server that dies as it starts gives one plain message", async () => {
    await vscode.runCommand("Notifications: Clear All Notifications");
    const broken = join(machine.home, "broken");
    writeFileSync(broken, '#!/bin/sh\n[ "$1" = --version ] && echo interlock 99.0\n', { mode: 0o755 });
    machine.write({ ".vscode/settings.json": JSON.stringify({ "interlock.serverPath": broken }) });
    await expect(vscode.notification()).toHaveText([/server did not start/]);
    machine.write({ ".vscode/settings.json": "{}" });
    await expect(vscode.verdict).toHaveAttribute("aria-label", /not installed/);
  });

  await test.step("without Python, the message says what to do", async () => {
    await acceptOffer();
    await expect(vscode.notification("no Python 3.11 or later")).toBeVisible();
    await vscode.runCommand("Notifications: Clear All Notifications");
  });

  await test.step("a cancelled install leaves nothing", async () => {
    machine.putOnPath("python3", realpathSync(join(VENV_BIN, "python")));
    await acceptOffer();
    await expect.poll(() => environments(machine)).toHaveLength(1);
    await vscode.button("Cancel", vscode.notification(INSTALLING)).click();
    await vscode.expectVerdict("no server");
    expect(environments(machine)).toEqual([]);
  });

  await test.step("the installed server finds the deadlock", async () => {
    await acceptOffer();
    await expect(vscode.notification(INSTALLING)).toBeVisible();
    await expect(vscode.verdict).toHaveText("Interlock: violated (explorer + TLC)", DOWNLOAD);
    expect(machine.log()).toContain(`Starting ${join(machine.storage, "server-")}`);
    await vscode.verdict.click();
    await expect(vscode.findings("deadlock")).toContainText([
      "writer and editor each wait",
      /\d\. writer acquires page/,
      /\d\. editor acquires index/,
    ]);
  });

  await test.step("the environment is reused until the carried wheel changes", async () => {
    const first = environments(machine);
    const starts = () => machine.log().split("Starting ").length;
    const before = starts();
    await vscode.runCommand("Interlock: Restart Server");
    await expect.poll(starts).toBe(before + 1);
    expect(environments(machine)).toEqual(first);

    // A zip file may end in anything.
    appendFileSync(carriedWheel(machine), "newer");
    await vscode.runCommand("Interlock: Restart Server");
    await expect(vscode.notification(INSTALLING)).toBeVisible();
    await expect(vscode.verdict).toHaveText("Interlock: violated (explorer + TLC)", DOWNLOAD);
    expect(environments(machine)).toHaveLength(1);
    expect(environments(machine)).not.toEqual(first);
  });
});
