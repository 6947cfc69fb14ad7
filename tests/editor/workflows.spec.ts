import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, ROOT, SERVER, test } from "./rig";

const read = (name: string) => readFileSync(join(ROOT, "examples", "n8n", "order-mail", name), "utf8");
const FLOW = read("workflow.json");
const SLIP = '"name": "contact"';
const lineOf = (text: string) => FLOW.slice(0, FLOW.indexOf(text)).split("\n").length;

test.use({ viewport: { width: 1280, height: 780 } });

test("a workflow's run is diagnosed, stepped through and fixed", async ({ machine, vscode }, testInfo) => {
  machine.write({ "workflow.json": FLOW, "run.json": read("run.json") });
  machine.configure({
    "workbench.colorTheme": "Dark Modern",
    "breadcrumbs.enabled": false,
    "window.commandCenter": false,
    "workbench.layoutControl.enabled": false,
    "editor.stickyScroll.enabled": false,
  });
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("workflow.json");
  const { view, page } = vscode;
  const highlighted = async () => (await vscode.pointedOut()).highlighted;

  await test.step("the command marks the node at fault, and opens the run at its step", async () => {
    await expect(vscode.lens("Diagnose a run…")).toBeVisible();
    await page.keyboard.press("Control+b");
    await vscode.runCommand("Interlock: Diagnose a Workflow Run…");
    await vscode.pickFile("A run of workflow.json", "run.json");
    await expect(view.getByRole("heading", { level: 1 })).toContainText("Prepare Mail puts out contact");
    await expect(view.getByRole("region", { name: "output" })).toContainText('"contact": "Buyer@shop.test"');
    await expect.poll(highlighted).toEqual([lineOf('"name": "Prepare Mail"')]);
    await expect(vscode.errorSquiggles).toHaveCount(1);
    // This is docs/images/workflow-diagnosis.png.
    await page.screenshot({ path: testInfo.outputPath("workflow-diagnosis.png") });
  });

  await test.step("a step shows its error, and selects its node", async () => {
    await view.getByRole("option", { name: "5. Write Mail" }).click();
    await expect(view.getByRole("region", { name: "error" })).toContainText("toLowerCase");
    await expect.poll(highlighted).toEqual([lineOf('"name": "Write Mail"')]);
  });

  await test.step("the verdict stands above the first line, though the view has the focus", async () => {
    await view.getByRole("option", { name: "1. Start" }).click();
    await expect(vscode.lens("run.json: Prepare Mail is at fault")).toBeVisible();
  });

  await test.step("the quick fix changes one word, and the run is then out of date", async () => {
    await page.locator(".tab", { hasText: "workflow.json" }).click();
    await vscode.goToLine(lineOf(SLIP));
    await vscode.quickFix("Rename contact to email in Prepare Mail (assessed, not run)");
    await expect(view.getByRole("heading", { level: 1 })).toContainText("before your edits");
    await expect(vscode.errorSquiggles).toHaveCount(0);
    await expect(vscode.cursor).toContainText(`Ln ${lineOf(SLIP)},`);
    await vscode.save();
    await expect.poll(() => machine.read("workflow.json")).toBe(FLOW.replace(SLIP, '"name": "email"'));
    await page.keyboard.press("Control+Home");
    // That stops at the first line, and the lens is above it.
    await page.keyboard.press("Control+ArrowUp");
  });

  await test.step("Clear forgets the run", async () => {
    await expect(vscode.lens("Prepare Mail was at fault")).toBeVisible();
    await vscode.lens("Clear").click();
    await expect(page.locator("iframe.webview")).toHaveCount(0);
    await expect(vscode.lens("Diagnose a run…")).toBeVisible();
  });
});
