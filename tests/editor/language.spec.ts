import { rmSync } from "node:fs";
import { join } from "node:path";
import { example, expect, SERVER, test } from "./rig";

const review = example("review");
const lineOf = (text: string) =>
  review["Protocol.tla"].split("\n").findIndex((line) => line.includes(text)) + 1;

test("a protocol is completed, renamed and fixed like code", async ({ machine, vscode }, testInfo) => {
  const { keyboard } = vscode.page;
  const offered = vscode.suggestions().locator(".label-name");
  const line = lineOf('send(reviews, "accept")');
  const saveAll = () => vscode.runCommand("File: Save All Files");

  /** Puts the cursor in the channel's name on the editor's `send`. */
  async function goToChannel() {
    await vscode.goToLine(line);
    await keyboard.press("Home");
    for (const _ of "send(r") await keyboard.press("ArrowRight");
  }

  async function rename(name: string) {
    await goToChannel();
    await keyboard.press("F2");
    await vscode.page.locator(".rename-box input:visible").fill(name);
    await keyboard.press("Enter");
  }

  machine.write(review);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  await vscode.expectVerdict("violated");

  await test.step("send offers this agent's channel, then that channel's labels", async () => {
    await vscode.replaceLine(line, "send");
    await keyboard.type("(");
    await expect(offered).toHaveText(["reviews"]);
    await keyboard.press("Enter");
    await keyboard.type(', "');
    await expect(offered).toHaveText(["accept", "revise"]);
    await vscode.page.screenshot({ path: testInfo.outputPath("completion.png") });
    await keyboard.press("Enter");
    await keyboard.press("End");
    await keyboard.type(";");
    await vscode.save();
    expect(machine.read("Protocol.tla")).toBe(review["Protocol.tla"]);
  });

  await test.step("hover tells a channel's ends", async () => {
    await goToChannel();
    await vscode.runCommand("Show or Focus Hover");
    await expect(vscode.page.locator(".monaco-hover:visible")).toContainText("From editor to writer");
    await vscode.page.screenshot({ path: testInfo.outputPath("hover.png") });
    await keyboard.press("Escape");
  });

  await test.step("a name that is taken is refused", async () => {
    await rename("drafts");
    await expect(vscode.page.getByText("drafts is taken by the channel").first()).toBeVisible();
  });

  await test.step("a channel is renamed in both files", async () => {
    await rename("verdicts");
    await expect(vscode.editor).toContainText("send(verdicts");
    await saveAll();
    for (const file of ["ir.json", "Protocol.tla"] as const) {
      await expect.poll(() => machine.read(file)).toBe(review[file].replaceAll("reviews", "verdicts"));
    }
  });

  await test.step("a quick fix writes the missing protocol and cfg", async () => {
    await vscode.runCommand("View: Close All Editors");
    for (const file of ["Protocol.tla", "Protocol.cfg"]) rmSync(join(machine.project, file));
    await vscode.open("ir.json");
    await vscode.expectVerdict("invalid");
    await vscode.goToLine(1);
    await vscode.quickFix("Create Protocol.tla");
    await expect(async () => {
      await saveAll();
      expect(machine.read("Protocol.tla")).toContain("verdicts = <<>>");
      expect(machine.read("Protocol.cfg")).toContain('Writer = "writer"');
    }).toPass();
  });
});

test("a contract's expression is completed and corrected", async ({ machine, vscode }, testInfo) => {
  const { keyboard } = vscode.page;
  const withContract = (never: string) =>
    review["ir.json"].replace("{\n", `{\n  "contracts": [{ "id": "quiet", "never": "${never}" }],\n`);

  machine.write({ ...review, "ir.json": withContract("lable == 'revise'") });
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("ir.json");
  await vscode.expectVerdict("invalid");
  await vscode.goToLine(2);
  await keyboard.press("End");
  for (const _ of `ble == 'revise'" }],`) await keyboard.press("ArrowLeft");
  await vscode.quickFix("Change to label");
  await expect(vscode.editor).toContainText("label == 'revise'");

  await vscode.goToLine(2);
  await keyboard.press("End");
  for (const _ of `" }],`) await keyboard.press("ArrowLeft");
  await keyboard.type(" && agent == '");
  await expect(vscode.suggestions().locator(".label-name")).toHaveText(["writer", "editor"]);
  await vscode.page.screenshot({ path: testInfo.outputPath("expression.png") });
  await keyboard.press("Enter");
  await vscode.save();
  await expect
    .poll(() => machine.read("ir.json"))
    .toBe(withContract("label == 'revise' && agent == 'writer'"));
  await vscode.expectVerdict("violated");
});
