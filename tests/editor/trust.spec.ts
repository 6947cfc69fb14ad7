import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { example, expect, SERVER, test } from "./rig";

test("an untrusted workspace is only linted, until it is trusted", async ({ machine, vscode }) => {
  const review = example("review");
  const program = join(machine.project, "server.sh");
  const evidence = join(machine.home, "ran");
  machine.write({
    ...review,
    "ir.json": review["ir.json"].replace('"resources": [', '$& { "id": "spare", "type": "Lock" },'),
    "server.sh": `#!/bin/sh\n: > "${evidence}"\nexec "${SERVER}" "$@"\n`,
    ".vscode/settings.json": JSON.stringify({ "interlock.serverPath": program }),
  });
  chmodSync(program, 0o755);
  machine.configure({ "interlock.serverPath": "server.sh" });
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla", { trusted: false });

  await test.step("neither the workspace's setting nor the user's relative one runs its program", async () => {
    await expect(vscode.verdict).toHaveText(/lint only|invalid/);
    expect(existsSync(evidence)).toBe(false);
  });

  await test.step("lints are shown, and nothing is checked", async () => {
    await vscode.runCommand("Problems: Focus on Problems View");
    await expect(vscode.problems("spare").first()).toBeVisible();
    machine.write({ "ir.json": review["ir.json"] });
    await expect(vscode.problems()).toHaveCount(0);
    await vscode.expectVerdict("lint only");
    await vscode.runCommand("Interlock: Check Now");
    await expect(vscode.notification("only in a trusted workspace")).toBeVisible();
    await vscode.expectVerdict("lint only");
  });

  await test.step("Claude is not asked", async () => {
    for (const command of ["Repair with Claude", "Design with Claude"]) {
      await vscode.runCommand("Notifications: Clear All Notifications");
      await expect(vscode.notification()).toHaveCount(0);
      await vscode.runCommand(`Interlock: ${command}`);
      await expect(vscode.notification("only in a trusted workspace")).toBeVisible();
    }
  });

  await test.step("trust starts the check, with the workspace's settings", async () => {
    await vscode.verdict.click();
    await vscode.button("Trust").click();
    await expect(vscode.findings("deadlock").first()).toBeVisible();
    expect(existsSync(evidence)).toBe(true);
  });
});
