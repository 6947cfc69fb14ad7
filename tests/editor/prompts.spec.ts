import { example, expect, SERVER, test } from "./rig";

const hedged = example("hedged-search");
const answering = hedged["Protocol.tla"].split("\n").findIndex((line) => line.includes("send(answers,")) + 1;

test("prompts are written, but not unverified or over the user's own", async ({
  machine,
  vscode,
}, testInfo) => {
  machine.write({ ...hedged, "prompts/web.md": "Search well." });
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  await vscode.expectVerdict("verified");

  await test.step("a verified protocol", async () => {
    await vscode.runCommand("Interlock: Write Prompts");
    await expect(vscode.editor).toContainText("# Agent planner");
    await expect(vscode.notification("3 of 4")).toContainText("the text is yours: web.md");
    expect(machine.read("prompts/archive.md")).toContain("**Work:** search the archive");
    expect(machine.read("prompts/web.md")).toBe("Search well.");
    await vscode.page.screenshot({ path: testInfo.outputPath("written.png") });
  });

  await test.step("an edit that breaks it is refused, until that is overruled", async () => {
    await vscode.open("Protocol.tla");
    await vscode.replaceLine(answering, "skip;");
    await vscode.runCommand("Interlock: Write Prompts");
    const refusal = vscode.notification("No prompts were written");
    await expect(refusal).toContainText("planner waits forever");
    expect(machine.read("prompts/picker.md")).toContain("send_message");
    await vscode.page.screenshot({ path: testInfo.outputPath("refused.png") });
    await vscode.button("Write Anyway", refusal).click();
    await expect(vscode.notification("The protocol is not verified")).toBeVisible();
    expect(machine.read("prompts/picker.md")).not.toContain("send_message");
  });
});
