import { execFileSync } from "node:child_process";
import { example, expect, SERVER, test } from "./rig";

const refund = example("refund/fixed");
const withContract = (never: string) =>
  refund["ir.json"].replace("{\n", `{\n  "contracts": [{ "id": "no-paying", "never": "${never}" }],\n`);

test("an open recording is audited, and its first bad step opens", async ({ machine, vscode }, testInfo) => {
  machine.write(refund);
  machine.putOnPath("interlock", SERVER);
  const simulate = ["run", ".", "--simulate", "--seed", "1", "--force", "--record", "run.jsonl"];
  execFileSync(SERVER, simulate, { cwd: machine.project });
  machine.write({ "ir.json": withContract("tool == 'pay'") });
  const lines = machine.read("run.jsonl").split("\n");
  const step = lines.findLastIndex((line) => line.includes('"operation":"call_tool"'));
  expect(step).toBeGreaterThan(0);

  await vscode.launch("run.jsonl");
  await vscode.runCommand("View: Focus Problems");
  await expect(vscode.findings("contract-violated")).toHaveCount(2);
  await vscode.lens(`Audit: violated, first at step ${step} by cashier`).click();
  await expect(vscode.view.getByRole("heading", { level: 1 })).toContainText("no-paying");
  await expect(vscode.view.getByRole("option", { selected: true })).toHaveAccessibleName(
    new RegExp(`^${step}\\. cashier`),
  );
  await vscode.page.screenshot({ path: testInfo.outputPath("recording.png") });

  machine.write({ "ir.json": withContract("tool == 'pay' && status == 'error'") });
  await expect(vscode.findings("contract-violated")).toHaveCount(0);
});
