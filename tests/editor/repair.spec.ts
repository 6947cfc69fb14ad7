import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { example, expect, ROOT, SERVER, test, VENV_BIN } from "./rig";

const KEY = "dummy-key-of-the-test";
const MCP_SERVER = "interlock.interlock/Interlock";
const review = example("review");
const DEADLOCKED = review["Protocol.tla"];
const lineOf = (text: string) => DEADLOCKED.slice(0, DEADLOCKED.indexOf(text)).split("\n").length;
const FAULT = lineOf("w_index:") + 1;

function replacing(label: string, expect: string, text: string) {
  return { file: "Protocol.tla", op: "replace", line: lineOf(label) + 1, expect, text };
}

const edits = [replacing("e_index:", "index", "page"), replacing("e_page:", "page", "index")];
const FIX = { json: { cause: "Two lock orders.", title: "Take page first in editor", edits } };
const COOK = "fair process (cook_proc \\in {Cook})\n{\n  c_stir:\n    skip; \\* domain: stir the soup\n}";
const REPLIES = [
  // biome-ignore lint/suspicious/noThenProperty: It is only ever written as JSON.
  { ...FIX, then: "hang" },
  FIX,
  FIX,
  FIX,
  { json: { agents: [{ id: "cook" }], resources: [], channels: [] } },
  { json: { processes: [{ agent: "cook", text: COOK }] } },
];

const testWithModel = test.extend<{ model: { url: string; requests(): Promise<{ model: string }[]> } }>({
  model: async ({ machine }, use) => {
    const replies = join(machine.home, "replies.json");
    writeFileSync(replies, JSON.stringify(REPLIES));
    const server = spawn(join(VENV_BIN, "python"), [join(ROOT, "tests", "model_server.py"), replies]);
    const [url] = await once(createInterface(server.stdout), "line");
    await use({ url, requests: async () => (await fetch(`${url}/requests`)).json() });
    server.kill();
  },
});

testWithModel("fixes come from the search and from Claude", async ({ machine, vscode, model }, testInfo) => {
  const { page } = vscode;
  const picture = (name: string) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) });
  const press = (name: string, message: string) => vscode.button(name, vscode.notification(message)).click();
  const diff = page.locator(".monaco-diff-editor");
  const askClaude = async () => {
    await vscode.runCommand("Notifications: Clear All Notifications");
    await vscode.goToLine(FAULT);
    await vscode.quickFix("Repair with Claude");
  };
  const revert = async () => {
    await vscode.runCommand("File: Revert File");
    await vscode.expectVerdict("violated");
  };

  const overrides = { "interlock.baseUrl": `${model.url}/workspace`, "interlock.model": "the-workspace's" };
  machine.write({ ...review, ".vscode/settings.json": JSON.stringify(overrides) });
  machine.configure({
    "interlock.baseUrl": model.url,
    "interlock.trace.server": "verbose",
  });
  // The palette has no MCP commands while the editor's own AI features are off.
  machine.bindKey("f9", [
    { command: "workbench.mcp.startServer", args: MCP_SERVER },
    { command: "workbench.mcp.showOutput", args: MCP_SERVER },
  ]);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  await vscode.expectVerdict("violated");

  await test.step("the search's fix is under the light bulb, and verifies", async () => {
    await vscode.goToLine(FAULT);
    await vscode.quickFix("(verified)");
    await vscode.expectVerdict("verified");
    await revert();
  });

  await test.step("a fix is refused if a file changes while the menu is open", async () => {
    await vscode.goToLine(FAULT);
    await page.keyboard.press("Control+.");
    await expect(page.locator(".action-widget .focused", { hasText: "(verified)" })).toBeVisible();
    await picture("bulb");
    machine.write({ "ir.json": `${review["ir.json"]}\n` });
    await page.keyboard.press("Enter");
    await expect(vscode.notification("The files have changed since")).toBeVisible();
    await expect(page.locator(".tab.dirty")).toHaveCount(0);
  });

  await test.step("with no key, it offers to store one", async () => {
    await vscode.runCommand("Developer: Set Log Level");
    for (const row of [/^Interlock/, /^Trace/]) {
      await page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
    }
    await askClaude();
    await press("Set API Key", "There is no API key");
    await vscode.answer("Anthropic API key", KEY);
    await expect.poll(() => machine.log().match(/Starting .*interlock/g)).toHaveLength(2);
    await vscode.expectVerdict("violated");
    expect(await model.requests()).toEqual([]);
  });

  await test.step("progress shows, and Cancel ends it", async () => {
    await askClaude();
    await expect.poll(model.requests).toHaveLength(1);
    await expect(vscode.notification("writing a fix, round 1 of 4")).toBeVisible();
    await picture("progress");
    await press("Cancel", "Repair with Claude");
    await expect.poll(() => machine.log()).toMatch(/Received response 'interlock\/repair.*is canceled/);
    await expect(vscode.notification()).toHaveCount(0);
  });

  await test.step("the diff comes first, and Discard changes nothing", async () => {
    await askClaude();
    await expect(diff.locator(".line-insert").first()).toBeVisible();
    await expect(vscode.notification("1 round; 120 tokens in, 30 out")).toBeVisible();
    await picture("diff");
    await vscode.button("Discard Fix").click();
    await expect(diff).toHaveCount(0);
    await press("Apply", "Take page first in editor");
    await expect(vscode.notification("no longer on offer")).toBeVisible();
    await expect(page.locator(".tab.dirty")).toHaveCount(0);
  });

  await test.step("Apply is refused once a file has changed", async () => {
    await askClaude();
    await expect(diff).toBeVisible();
    machine.write({ "ir.json": review["ir.json"] });
    await vscode.button("Apply Fix").click();
    await expect(vscode.notification("The files have changed since")).toBeVisible();
    await expect(page.locator(".tab.dirty")).toHaveCount(0);
  });

  await test.step("Apply edits the buffer, which then verifies", async () => {
    await askClaude();
    await press("Apply", "Take page first in editor");
    await vscode.expectVerdict("verified");
    expect(machine.read("Protocol.tla")).toBe(DEADLOCKED);
    await vscode.save();
    expect(machine.read("Protocol.tla")).toContain("e_index:\n    acquire_lock(page);");
  });

  await test.step("a description becomes a workspace, which opens", async () => {
    await vscode.runCommand("Interlock: Design with Claude");
    await vscode.answer("Design with Claude", "A cook stirs the soup.");
    await vscode.answer("New Interlock workspace", "kitchen");
    await expect(vscode.notification("The design is verified")).toBeVisible();
    await expect(vscode.editor).toHaveAttribute("data-uri", /kitchen\/Protocol\.tla$/);
    expect(machine.read("kitchen/Protocol.tla")).toContain(COOK);
    await picture("design");
  });

  await test.step("the workspace's settings were ignored, and the trace has no key", async () => {
    expect((await model.requests()).map((request) => request.model)).not.toContain(
      overrides["interlock.model"],
    );
    expect(machine.log()).toContain('"description": "A cook stirs the soup."');
    expect(machine.log()).not.toContain(KEY);
  });

  await test.step("the key can be cleared", async () => {
    await vscode.runCommand("Interlock: Clear API Key");
    await expect.poll(() => machine.log().match(/Starting .*interlock/g)).toHaveLength(3);
    await vscode.runCommand("Interlock: Design with Claude");
    await vscode.answer("Design with Claude", "A baker bakes.");
    await vscode.answer("New Interlock workspace", "bakery");
    await expect(vscode.notification("There is no API key")).toBeVisible();
  });

  await test.step("VS Code starts the MCP server, and finds its tools", async () => {
    await page.keyboard.press("F9");
    await expect(page.locator(".output-view")).toContainText(/Discovered\s6\stools/);
  });
});
