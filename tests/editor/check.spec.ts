import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { example, expect, SERVER, test } from "./rig";

const review = example("review");
const lineOf = (text: string) =>
  review["Protocol.tla"].split("\n").findIndex((line) => line.includes(text)) + 1;

test("a deadlock is shown with its steps, corrected and verified", async ({ machine, vscode }, testInfo) => {
  machine.write(review);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");

  await test.step("opening the file checks it", async () => {
    await vscode.expectVerdict("violated");
    await expect(vscode.language).toHaveText("Interlock Protocol");
  });

  await test.step("a click on the verdict lists the deadlock and its steps", async () => {
    await vscode.goToLine(lineOf("w_wait:"));
    await expect(vscode.errorSquiggles.first()).toBeVisible();
    await vscode.verdict.click();
    await expect(vscode.findings("deadlock")).toContainText([
      "writer and editor each wait",
      new RegExp(`\\d\\. writer acquires page.*Ln ${lineOf("w_page:") + 1},`),
      new RegExp(`\\d\\. editor acquires index.*Ln ${lineOf("e_index:") + 1},`),
    ]);
    await expect(vscode.problems("editor waits for page")).toBeVisible();
    await vscode.page.screenshot({ path: testInfo.outputPath("deadlock.png") });
  });

  await test.step("its code is a link to that entry of the manual", async () => {
    const manual = readFileSync(join(__dirname, "../../docs/findings.md"), "utf8").split("\n");
    await vscode.findings("deadlock").first().getByText("deadlock", { exact: true }).click();
    await expect(vscode.page.locator(".tab.active")).toContainText("findings.md");
    await expect(vscode.cursor).toContainText(`Ln ${manual.indexOf("### deadlock") + 1},`);
    await vscode.page.screenshot({ path: testInfo.outputPath("entry.png") });
    await vscode.open("Protocol.tla");
  });

  const lockInOrder = async (first: string, second: string) => {
    await vscode.replaceLine(lineOf("e_index:") + 1, `acquire_lock(${first});`);
    await vscode.replaceLine(lineOf("e_page:") + 1, `acquire_lock(${second});`);
  };
  const expectDetail = (text: RegExp) => expect(vscode.verdict).toHaveAttribute("aria-label", text);

  await test.step("the deadlock clears, comes back and clears again without a save", async () => {
    await vscode.replaceLine(lineOf("A writer and an editor"), "\\* Two agents and two locks 🔒");
    await lockInOrder("page", "index");
    await vscode.expectVerdict("verified");
    await expect(vscode.problems()).toHaveCount(0);

    await lockInOrder("index", "page");
    await vscode.expectVerdict("violated");
    await expect(vscode.findings("deadlock").first()).toContainText("writer and editor each wait");

    await lockInOrder("page", "index");
    await vscode.expectVerdict("verified");
    await expect(vscode.problems()).toHaveCount(0);
    await expectDetail(/tlc runs when you save/);
    expect(readFileSync(join(machine.project, "Protocol.tla"), "utf8")).toBe(review["Protocol.tla"]);
  });

  await test.step("saving has TLC confirm the verdict", async () => {
    await vscode.save();
    await expectDetail(/tlc searched/);
    await vscode.expectVerdict("verified");
    expect(readdirSync(machine.project).sort()).toEqual(Object.keys(review).sort());
  });

  await test.step("a misspelt name is found while typing, and has a quick fix", async () => {
    await vscode.replaceLine(lineOf("e_read:") + 1, "receive(drafs, msg);");
    await vscode.expectVerdict("invalid");
    await vscode.findings("unknown-channel").dblclick();
    await vscode.quickFix("drafts");
    await vscode.expectVerdict("verified");
  });

  await test.step("Check Now runs TLC on the unsaved text", async () => {
    await vscode.replaceLine(lineOf("A writer and an editor"), "\\* One lock order");
    await expectDetail(/tlc runs when you save/);
    await vscode.runCommand("Interlock: Check Now");
    await expectDetail(/tlc searched/);
    await vscode.expectVerdict("verified");
    await vscode.save();
  });

  await test.step("a change on disk to a closed file is noticed", async () => {
    machine.write({ "ir.json": review["ir.json"].replace('"accept", ', "") });
    await expect(vscode.findings("undeclared-label").first()).toBeVisible();
    machine.write({ "ir.json": review["ir.json"] });
    await expect(vscode.findings("undeclared-label")).toHaveCount(0);
  });

  await test.step("a new setting reaches the server", async () => {
    machine.write({ ".vscode/settings.json": '{"interlock.jar": "missing.jar"}' });
    await expect(vscode.problems("missing.jar").first()).toBeVisible();
  });

  await test.step("without ir.json there is no verdict", async () => {
    rmSync(join(machine.project, "ir.json"));
    await expect(vscode.verdict).toBeHidden();
  });
});
